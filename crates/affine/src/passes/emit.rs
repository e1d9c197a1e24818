//! Writes forms back as IR: new loads and stores, and the operands of maps and sets.
//!
//! An access is written as an affine op if the one that it stands for was one and its variables are
//! valid dimensions and symbols, and no remainder was multiplied out. Otherwise its subscripts are
//! computed with `arith`.

use inreg_base::recurse;
use inreg_dialects::{affine, arith, memref, ub, vector};
use inreg_ir::{
    AffineExpr, AffineKind, AffineOperator, Body, Builder, Context, Op, Point, Type, Value,
};

use super::Round;
use crate::model::Access;
use crate::model::address::Base;
use crate::model::linear::{Linear, Role, Var, VarKind, Vars};

pub(super) fn binary(
    cx: &Context,
    operator: AffineOperator,
    lhs: AffineExpr,
    rhs: AffineExpr,
) -> AffineExpr {
    cx.affine_expr(AffineKind::Binary(operator, lhs, rhs))
}

pub(super) fn constant(cx: &Context, value: i64) -> AffineExpr {
    cx.affine_expr(AffineKind::Constant(value))
}

pub(super) fn number(builder: &mut Builder<'_, '_>, value: i64) -> Value {
    let value = builder.cx().int_attr(Type::INDEX, value);
    builder
        .op(arith::CONSTANT)
        .attr("value", value)
        .value(Type::INDEX)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    Value(Value),
    /// A symbol that is computed anew, as the op that gave it may be out of reach.
    Computed(Var),
}

/// Whether [`compute_var`] gives a value that affine ops take as a symbol.
fn computes_to_symbol(body: &Body<'_>, vars: &Vars, var: Var) -> bool {
    match &vars[var].kind {
        &VarKind::Value(value) => vars[var].role == Role::Symbol && body.ty(value) == Type::INDEX,
        VarKind::Size { .. }
        | VarKind::Extremum {
            symbol: Some(_), ..
        } => true,
        // A division may trap, so it is not pure enough.
        VarKind::Unknown(_) | VarKind::Quotient(_) => false,
        kind => kind
            .operands()
            .iter()
            .flat_map(Linear::vars)
            .all(|inner| computes_to_symbol(body, vars, inner)),
    }
}

/// The operands of an affine map or set that is being written.
#[derive(Default)]
pub(super) struct Operands {
    dims: Vec<Operand>,
    symbols: Vec<Operand>,
}

impl Operands {
    fn name(&mut self, cx: &Context, operand: Operand, is_symbol: bool) -> AffineExpr {
        let list = if is_symbol {
            &mut self.symbols
        } else {
            &mut self.dims
        };
        let index = list
            .iter()
            .position(|&known| known == operand)
            .unwrap_or_else(|| {
                list.push(operand);
                list.len() - 1
            });
        cx.affine_expr(if is_symbol {
            AffineKind::Symbol(index as u32)
        } else {
            AffineKind::Dim(index as u32)
        })
    }

    /// A form as an expression, unless affine ops cannot name it.
    pub(super) fn form(
        &mut self,
        body: &Body<'_>,
        vars: &Vars,
        form: &Linear,
    ) -> Option<AffineExpr> {
        let cx = body.cx();
        let sum = form
            .terms
            .iter()
            .try_fold(constant(cx, 0), |sum, &(var, coefficient)| {
                // `k * (x mod m)` has become `k * x - k * m * (x floordiv m)`, which is right only in
                // arithmetic that wraps.
                if let Some((_, divisor)) = vars[var].kind.as_affine_quotient()
                    && coefficient.unsigned_abs() > divisor.unsigned_abs()
                    && !vars.fits(&Linear::from(var).times(coefficient)?)
                {
                    return None;
                }
                let term = binary(
                    cx,
                    AffineOperator::Mul,
                    self.var(body, vars, var)?,
                    constant(cx, coefficient),
                );
                Some(binary(cx, AffineOperator::Add, sum, term))
            })?;
        Some(binary(
            cx,
            AffineOperator::Add,
            sum,
            constant(cx, form.constant),
        ))
    }

    fn var(&mut self, body: &Body<'_>, vars: &Vars, var: Var) -> Option<AffineExpr> {
        let cx = body.cx();
        match (&vars[var].kind, vars[var].role) {
            (&VarKind::Value(value), role @ (Role::Dimension | Role::Symbol))
                if body.ty(value) == Type::INDEX =>
            {
                Some(self.name(cx, Operand::Value(value), role == Role::Symbol))
            }
            (
                &VarKind::Extremum {
                    symbol: Some(value),
                    ..
                },
                _,
            ) => Some(self.name(cx, Operand::Value(value), true)),
            // Arithmetic that wraps cannot be an affine expression, which must not overflow.
            _ if computes_to_symbol(body, vars, var) => {
                Some(self.name(cx, Operand::Computed(var), true))
            }
            (kind @ (VarKind::Quotient([lhs, rhs]) | VarKind::Product([lhs, rhs])), _) => {
                let lhs = self.form(body, vars, lhs)?;
                let rhs = self.form(body, vars, rhs)?;
                let is_product = matches!(kind, VarKind::Product(_));
                let operator = if is_product {
                    AffineOperator::Mul
                } else {
                    AffineOperator::FloorDiv
                };
                let is_valid =
                    cx.affine_is_symbolic(rhs) || (is_product && cx.affine_is_symbolic(lhs));
                is_valid.then(|| binary(cx, operator, lhs, rhs))
            }
            _ => None,
        }
    }

    /// An expression of another map, in these operands.
    pub(super) fn adopt(
        &mut self,
        cx: &Context,
        expr: AffineExpr,
        from: affine::Applied<'_>,
    ) -> AffineExpr {
        match cx.affine(expr) {
            AffineKind::Constant(_) => expr,
            AffineKind::Dim(dim) => self.name(cx, Operand::Value(from.dims()[dim as usize]), false),
            AffineKind::Symbol(symbol) => {
                self.name(cx, Operand::Value(from.symbols()[symbol as usize]), true)
            }
            AffineKind::Binary(operator, lhs, rhs) => recurse(|| {
                binary(
                    cx,
                    operator,
                    self.adopt(cx, lhs, from),
                    self.adopt(cx, rhs, from),
                )
            }),
        }
    }

    /// How many dimensions and symbols there are.
    pub(super) fn counts(&self) -> (u32, u32) {
        (self.dims.len() as u32, self.symbols.len() as u32)
    }

    pub(super) fn build(self, builder: &mut Builder<'_, '_>, vars: &Vars) -> Vec<Value> {
        let build = |operand| match operand {
            Operand::Value(value) => value,
            Operand::Computed(var) => compute_var(builder, vars, var),
        };
        self.dims
            .into_iter()
            .chain(self.symbols)
            .map(build)
            .collect()
    }
}

/// Whether [`Round::load`] and [`Round::store`] can compute a form.
pub(super) fn can_compute(vars: &Vars, form: &Linear) -> bool {
    !vars.any(form, &|var| matches!(vars[var].kind, VarKind::Unknown(_)))
}

fn compute(builder: &mut Builder<'_, '_>, vars: &Vars, form: &Linear) -> Value {
    let mut terms = Vec::new();
    for &(var, coefficient) in &form.terms {
        let mut term = compute_var(builder, vars, var);
        if coefficient != 1 {
            let factor = number(builder, coefficient);
            term = builder
                .op(arith::MULI)
                .operands(&[term, factor])
                .value(Type::INDEX);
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
        &(VarKind::Value(value)
        | VarKind::Extremum {
            symbol: Some(value),
            ..
        }) => {
            return match builder.body.ty(value) {
                Type::INDEX => value,
                _ => builder
                    .op(arith::INDEX_CAST)
                    .operands(&[value])
                    .value(Type::INDEX),
            };
        }
        &VarKind::Size { memref, dim } => {
            let dim = number(builder, dim);
            return builder
                .op(memref::DIM)
                .operands(&[memref, dim])
                .value(Type::INDEX);
        }
        VarKind::Unknown(_) => {
            unreachable!("an unknown variable is never fixed outside its access")
        }
        VarKind::Wrapped([form]) => return compute(builder, vars, form),
        VarKind::Quotient(operands)
            if operands.iter().all(|form| vars.interval(form).least >= 0) =>
        {
            arith::DIVSI
        }
        VarKind::Quotient(_) => arith::FLOORDIVSI,
        VarKind::Product(_) => arith::MULI,
        VarKind::Extremum { is_min: true, .. } => arith::MINSI,
        VarKind::Extremum { is_min: false, .. } => arith::MAXSI,
    };
    let operands = vars[var]
        .kind
        .operands()
        .iter()
        .map(|form| compute(builder, vars, form))
        .collect();
    fold(builder, kind, operands)
}

fn fold(builder: &mut Builder<'_, '_>, kind: inreg_ir::OpKind, values: Vec<Value>) -> Value {
    let combine = |lhs, rhs| builder.op(kind).operands(&[lhs, rhs]).value(Type::INDEX);
    values
        .into_iter()
        .reduce(combine)
        .expect("there is an operand")
}

impl Round<'_, '_> {
    /// Loads what `like` accesses, but at `subscripts`.
    pub(super) fn load(&mut self, point: Point, like: &Access, subscripts: &[Linear]) -> Value {
        let op = self.transfer(point, like, subscripts, None);
        self.body.result(op)
    }

    /// Stores to the address of `like`.
    pub(super) fn store(&mut self, point: Point, like: &Access, value: Value) {
        self.transfer(
            point,
            like,
            &self.model[like.plain().address].subscripts,
            Some(value),
        );
    }

    fn transfer(
        &mut self,
        point: Point,
        like: &Access,
        subscripts: &[Linear],
        stored: Option<Value>,
    ) -> Op {
        let cx = self.body.cx();
        let vars = &self.prover.vars;
        let address = &self.model[like.plain().address];
        let mut operands = Operands::default();
        let results = affine::Access::of(self.body, like.op).and_then(|_| {
            subscripts
                .iter()
                .map(|form| operands.form(self.body, vars, form))
                .collect::<Option<Vec<_>>>()
        });
        let (dims, symbols) = operands.counts();
        let map = results.map(|all| cx.affine_map_attr(dims, symbols, &all));

        let builder = &mut Builder {
            location: self.body.location(like.op),
            body: self.body,
            point,
        };
        let base = match address.base {
            Base::Value(base) => base,
            Base::Global(name, ty) => builder.op(memref::GET_GLOBAL).attr("name", name).value(ty),
        };
        let indices = match map {
            Some(_) => operands.build(builder, vars),
            None => subscripts
                .iter()
                .map(|form| compute(builder, vars, form))
                .collect(),
        };
        let is_element = cx.element_or_self(builder.body.ty(base)) == address.ty;
        let [load, store] = match (map.is_some(), is_element) {
            (true, true) => [affine::LOAD, affine::STORE],
            (true, false) => [affine::VECTOR_LOAD, affine::VECTOR_STORE],
            (false, true) => [memref::LOAD, memref::STORE],
            (false, false) => [vector::LOAD, vector::STORE],
        };
        match stored {
            Some(value) => builder
                .op(store)
                .operands(&[value, base])
                .group(&indices)
                .attr("map", map)
                .build(&[]),
            None => builder
                .op(load)
                .operands(&[base])
                .group(&indices)
                .attr("map", map)
                .build(&[address.ty]),
        }
    }

    /// A value for a register that is written before it is read.
    pub(super) fn placeholder(&mut self, before: Op, ty: Type) -> Value {
        Builder::before(self.body, before).op(ub::POISON).value(ty)
    }
}
