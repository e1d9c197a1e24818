//! Writes forms back as IR: new loads and stores, and conditions.
//!
//! An access is written as an affine op if the one that it stands for was one and its variables are valid
//! dimensions and symbols. Otherwise its subscripts are computed with `arith`.

use inreg_base::recurse;
use inreg_dialects::{affine, arith, memref, scf, ub, vector};
use inreg_ir::{
    AffineConstraint, AffineExpr, AffineKind, AffineOperator, Attr, AttrKind, Body, Builder, Context, IntegerSet, Op,
    Point, Type, Value,
};

use super::Round;
use crate::model::Access;
use crate::model::address::Base;
use crate::model::linear::{Linear, Role, Var, VarKind, Vars};

fn binary(cx: &Context, operator: AffineOperator, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
    cx.affine_expr(AffineKind::Binary(operator, lhs, rhs))
}

fn constant(cx: &Context, value: i64) -> AffineExpr {
    cx.affine_expr(AffineKind::Constant(value))
}

/// The operands of an affine map or set that is being written.
#[derive(Default)]
struct Operands {
    dims: Vec<Value>,
    symbols: Vec<Value>,
}

impl Operands {
    fn name(&mut self, cx: &Context, value: Value, is_symbol: bool) -> AffineExpr {
        let list = if is_symbol { &mut self.symbols } else { &mut self.dims };
        let index = list.iter().position(|&known| known == value).unwrap_or_else(|| {
            list.push(value);
            list.len() - 1
        });
        cx.affine_expr(if is_symbol { AffineKind::Symbol(index as u32) } else { AffineKind::Dim(index as u32) })
    }

    /// A form as an expression, unless affine ops cannot name it.
    fn form(&mut self, body: &Body<'_>, vars: &Vars, form: &Linear) -> Option<AffineExpr> {
        let cx = body.cx();
        let sum = form.terms.iter().try_fold(constant(cx, 0), |sum, &(var, coefficient)| {
            let term = binary(cx, AffineOperator::Mul, self.var(body, vars, var)?, constant(cx, coefficient));
            Some(binary(cx, AffineOperator::Add, sum, term))
        })?;
        Some(binary(cx, AffineOperator::Add, sum, constant(cx, form.constant)))
    }

    fn var(&mut self, body: &Body<'_>, vars: &Vars, var: Var) -> Option<AffineExpr> {
        let cx = body.cx();
        match (&vars[var].kind, vars[var].role) {
            (&VarKind::Value(value), role @ (Role::Dimension | Role::Symbol)) if body.ty(value) == Type::INDEX => {
                Some(self.name(cx, value, role == Role::Symbol))
            }
            (&VarKind::Extremum { symbol: Some(value), .. }, _) => Some(self.name(cx, value, true)),
            (VarKind::Wrapped([form]), _) => self.form(body, vars, form),
            (kind @ (VarKind::Quotient([lhs, rhs]) | VarKind::Product([lhs, rhs])), _) => {
                let (lhs, rhs) = (self.form(body, vars, lhs)?, self.form(body, vars, rhs)?);
                let is_product = matches!(kind, VarKind::Product(_));
                let operator = if is_product { AffineOperator::Mul } else { AffineOperator::FloorDiv };
                let is_valid = cx.affine_is_symbolic(rhs) || (is_product && cx.affine_is_symbolic(lhs));
                is_valid.then(|| binary(cx, operator, lhs, rhs))
            }
            _ => None,
        }
    }

    /// An expression of another map, in these operands.
    fn adopt(&mut self, cx: &Context, expr: AffineExpr, from: affine::Applied<'_>) -> AffineExpr {
        match cx.affine(expr) {
            AffineKind::Constant(_) => expr,
            AffineKind::Dim(dim) => self.name(cx, from.dims()[dim as usize], false),
            AffineKind::Symbol(symbol) => self.name(cx, from.symbols()[symbol as usize], true),
            AffineKind::Binary(operator, lhs, rhs) => {
                recurse(|| binary(cx, operator, self.adopt(cx, lhs, from), self.adopt(cx, rhs, from)))
            }
        }
    }

    fn into_values(self) -> Vec<Value> {
        [self.dims, self.symbols].concat()
    }

    /// The test that no expression is negative.
    fn into_test(self, cx: &Context, mut exprs: Vec<AffineExpr>) -> Test {
        exprs.retain(|&expr| cx.affine_constant(expr).is_none_or(|value| value < 0));
        if exprs.is_empty() {
            exprs.push(constant(cx, 0));
        }
        let constraints: Vec<_> = exprs.into_iter().map(|expr| AffineConstraint { expr, is_equality: false }).collect();
        let set =
            IntegerSet { dims: self.dims.len() as u32, symbols: self.symbols.len() as u32, constraints: &constraints };
        Test { set: Some(cx.intern_attr(AttrKind::IntegerSet(set))), operands: self.into_values() }
    }
}

/// What an `affine.if` tests or, without a set, an `scf.if`.
pub(super) struct Test {
    set: Option<Attr>,
    operands: Vec<Value>,
}

/// Whether [`Round::load`] and [`Round::store`] can compute a form.
pub(super) fn can_compute(vars: &Vars, form: &Linear) -> bool {
    !vars.any(form, &|var| matches!(vars[var].kind, VarKind::Unknown(_)))
}

fn compute(builder: &mut Builder<'_, '_>, vars: &Vars, form: &Linear) -> Value {
    let number = |builder: &mut Builder<'_, '_>, value| {
        let value = builder.cx().int_attr(Type::INDEX, value);
        builder.op(arith::CONSTANT).attr("value", value).value(Type::INDEX)
    };
    let mut terms = Vec::new();
    for &(var, coefficient) in &form.terms {
        let mut term = compute_var(builder, vars, var);
        if coefficient != 1 {
            let factor = number(builder, coefficient);
            term = builder.op(arith::MULI).operands(&[term, factor]).value(Type::INDEX);
        }
        terms.push(term);
    }
    if form.constant != 0 || terms.is_empty() {
        terms.push(number(builder, form.constant));
    }
    fold(builder, arith::ADDI, terms)
}

fn compute_var(builder: &mut Builder<'_, '_>, vars: &Vars, var: Var) -> Value {
    let kind = match &vars[var].kind {
        &(VarKind::Value(value) | VarKind::Extremum { symbol: Some(value), .. }) => {
            return match builder.body.ty(value) {
                Type::INDEX => value,
                _ => builder.op(arith::INDEX_CAST).operands(&[value]).value(Type::INDEX),
            };
        }
        VarKind::Unknown(_) => unreachable!("an unknown variable is never fixed outside its access"),
        VarKind::Wrapped([form]) => return compute(builder, vars, form),
        VarKind::Quotient(operands) if operands.iter().all(|form| vars.interval(form).least >= 0) => arith::DIVSI,
        VarKind::Quotient(_) => arith::FLOORDIVSI,
        VarKind::Product(_) => arith::MULI,
        VarKind::Extremum { is_min: true, .. } => arith::MINSI,
        VarKind::Extremum { is_min: false, .. } => arith::MAXSI,
    };
    let operands = vars[var].kind.operands().iter().map(|form| compute(builder, vars, form)).collect();
    fold(builder, kind, operands)
}

fn fold(builder: &mut Builder<'_, '_>, kind: inreg_ir::OpKind, values: Vec<Value>) -> Value {
    let combine = |lhs, rhs| builder.op(kind).operands(&[lhs, rhs]).value(Type::INDEX);
    values.into_iter().reduce(combine).expect("there is an operand")
}

impl Round<'_, '_> {
    /// Loads what `like` accesses, but at `subscripts`.
    pub(super) fn load(&mut self, point: Point, like: &Access, subscripts: &[Linear]) -> Value {
        let op = self.transfer(point, like, subscripts, None);
        self.body.result(op)
    }

    /// Stores to the address of `like`.
    pub(super) fn store(&mut self, point: Point, like: &Access, value: Value) {
        self.transfer(point, like, &self.model[like.plain().address].subscripts, Some(value));
    }

    fn transfer(&mut self, point: Point, like: &Access, subscripts: &[Linear], stored: Option<Value>) -> Op {
        let (cx, vars, address) = (self.body.cx(), &self.prover.vars, &self.model[like.plain().address]);
        let mut operands = Operands::default();
        let results = affine::Access::of(self.body, like.op).and_then(|_| {
            subscripts.iter().map(|form| operands.form(self.body, vars, form)).collect::<Option<Vec<_>>>()
        });
        let map =
            results.map(|all| cx.affine_map_attr(operands.dims.len() as u32, operands.symbols.len() as u32, &all));

        let builder = &mut Builder { location: self.body.location(like.op), body: self.body, point };
        let base = match address.base {
            Base::Value(base) => base,
            Base::Global(name, ty) => builder.op(memref::GET_GLOBAL).attr("name", name).value(ty),
        };
        let indices = match map {
            Some(_) => operands.into_values(),
            None => subscripts.iter().map(|form| compute(builder, vars, form)).collect(),
        };
        let is_element = cx.element_or_self(builder.body.ty(base)) == address.ty;
        let [load, store] = match (map.is_some(), is_element) {
            (true, true) => [affine::LOAD, affine::STORE],
            (true, false) => [affine::VECTOR_LOAD, affine::VECTOR_STORE],
            (false, true) => [memref::LOAD, memref::STORE],
            (false, false) => [vector::LOAD, vector::STORE],
        };
        match stored {
            Some(value) => builder.op(store).operands(&[value, base]).group(&indices).attr("map", map).build(&[]),
            None => builder.op(load).operands(&[base]).group(&indices).attr("map", map).build(&[address.ty]),
        }
    }

    /// A value for a register that is written before it is read.
    pub(super) fn placeholder(&mut self, before: Op, ty: Type) -> Value {
        Builder::before(self.body, before).op(ub::POISON).value(ty)
    }

    /// The test that no form is negative, unless affine ops cannot name one of them.
    pub(super) fn affine_test(&self, forms: &[Linear]) -> Option<Test> {
        let mut operands = Operands::default();
        let exprs =
            forms.iter().map(|form| operands.form(self.body, &self.prover.vars, form)).collect::<Option<_>>()?;
        Some(operands.into_test(self.body.cx(), exprs))
    }

    /// The test that an `affine.for` or `scf.for` runs at least once.
    pub(super) fn entry_test(&mut self, op: Op) -> Test {
        let cx = self.body.cx();
        if let Some(&affine::Loop { lower, upper, .. }) = affine::Loop::all_of(self.body, op).first() {
            let mut operands = Operands::default();
            let [lowers, uppers] = [lower, upper]
                .map(|side| side.map.results.iter().map(|&expr| operands.adopt(cx, expr, side)).collect::<Vec<_>>());
            let gap = |upper, lower| {
                let negated = binary(cx, AffineOperator::Mul, lower, constant(cx, -1));
                binary(cx, AffineOperator::Add, binary(cx, AffineOperator::Add, upper, negated), constant(cx, -1))
            };
            let gaps = uppers.iter().flat_map(|&upper| lowers.iter().map(move |&lower| gap(upper, lower))).collect();
            return operands.into_test(cx, gaps);
        }
        // An unsigned loop is counted only if its bounds are not negative, so the signed test serves for both.
        const SIGNED_LESS: i64 = 2;
        let bounds = ["lowerBound", "upperBound"].map(|name| self.body.operand(op, name));
        let mut builder = Builder::before(self.body, op);
        let compare = builder.op(arith::CMPI).operands(&bounds).attr("predicate", cx.int_attr(Type::I64, SIGNED_LESS));
        Test { set: None, operands: vec![compare.value(Type::I1)] }
    }

    /// An `if` with no results, whose `then` block only yields and which has no `else`.
    pub(super) fn conditional(&mut self, before: Op, test: Test) -> Op {
        let regions = [self.body.new_region(), self.body.new_region()];
        let mut builder = Builder::before(self.body, before);
        let op = match test.set {
            Some(set) => builder.op(affine::IF).group(&test.operands).attr("condition", set),
            None => builder.op(scf::IF).operands(&test.operands),
        };
        let op = op.region(regions[0]).region(regions[1]).build(&[]);
        self.branch_end(op, 0);
        op
    }

    /// The terminator of one of the two regions of an `if`, which gets a block if it has none.
    pub(super) fn branch_end(&mut self, op: Op, region: usize) -> Op {
        if let Some(end) = self.body.entry_of(op, region).and_then(|block| self.body.last_op(block)) {
            return end;
        }
        let block = self.body.new_block();
        self.body.append_block(self.body.regions(op)[region], block);
        let kind = if self.body.kind(op) == affine::IF { affine::YIELD } else { scf::YIELD };
        Builder { location: self.body.location(op), body: self.body, point: Point::End(block) }.op(kind).build(&[])
    }
}
