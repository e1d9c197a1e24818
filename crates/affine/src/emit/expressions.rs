//! Writes forms as affine expressions that cannot overflow.
//!
//! What is known of a form's total helps: if `n + i` is a valid subscript and `i` is small, then no
//! part of the sum overflows. Where that is not enough, the symbols are first added up in `arith`,
//! which may wrap on the way:
//!
//! ```text
//! 3 * p - 3 * q + i   =>   %s = <3 * %p - 3 * %q in arith>
//!                          affine.load %a[%i + symbol(%s)]
//! ```

use inreg_base::recurse;
use inreg_dialects::affine;
use inreg_ir::{
    AffineConstraint, AffineExpr, AffineKind, AffineOperator, Attr, AttrKind, Body, Builder,
    Context, IntegerSet, Type, Value,
};

use super::arithmetic::compute;
use crate::model::linear::{Interval, Linear, Var};
use crate::model::vars::{Role, VarKind, Vars};

pub(crate) fn binary(
    cx: &Context,
    operator: AffineOperator,
    lhs: AffineExpr,
    rhs: AffineExpr,
) -> AffineExpr {
    cx.affine_expr(AffineKind::Binary(operator, lhs, rhs))
}

pub(crate) fn constant(cx: &Context, value: i64) -> AffineExpr {
    cx.affine_expr(AffineKind::Constant(value))
}

/// Whether [`compute`] gives a value for `var` that affine ops take as a symbol.
pub(crate) fn computes_to_symbol(body: &Body<'_>, vars: &Vars, var: Var) -> bool {
    match &vars[var].kind {
        &VarKind::Value(value) => vars[var].role == Role::Symbol && body.ty(value) == Type::INDEX,
        VarKind::Size { .. }
        | VarKind::Extremum {
            symbol: Some(_), ..
        } => true,
        // A division may trap, so it is not pure enough.
        VarKind::Unknown(_)
        | VarKind::Quotient(_)
        | VarKind::CeilQuotient(_)
        | VarKind::Remainder(_) => false,
        kind => kind
            .operands()
            .iter()
            .flat_map(Linear::vars)
            .all(|inner| computes_to_symbol(body, vars, inner)),
    }
}

/// What the writer of an expression knows about its value.
#[derive(Clone, Copy)]
pub(crate) enum Known {
    /// The total is in this interval.
    Total(Interval),
    /// The caller has made sure that no step overflows, and that every induction variable will be
    /// that of an affine loop.
    Safe,
}

/// One term of a sum, as it will be written.
struct Addend {
    factor: Factor,
    coefficient: i64,
    /// The values of the term.
    interval: Interval,
}

enum Factor {
    One,
    Var(Var),
    /// `dividend mod divisor`
    Remainder(Linear, i64),
    /// A form of symbols, which `arith` computes.
    Symbols(Linear),
}

/// The terms of a form, with the constant last.
fn addends(vars: &Vars, form: &Linear) -> Vec<Addend> {
    let addend = |factor, coefficient, values: Interval| Addend {
        factor,
        coefficient,
        interval: values.times(Interval::point(coefficient)),
    };
    let mut rest = form.clone();
    let mut remainders = Vec::new();
    // `k * (x mod m)` has become `k * x - k * m * (x floordiv m)`, whose terms are far larger.
    for &(var, _) in form.terms.iter().rev() {
        if let VarKind::Quotient(_) = vars[var].kind
            && let Some((dividend, divisor, values)) = vars[var].kind.as_affine_quotient()
            && let multiple = rest.coefficient(var)
            && let Some(times) = multiple
                .checked_div(-divisor)
                .filter(|&times| times != 0 && multiple % divisor == 0)
            && let Some(remainder) = dividend
                .plus(-divisor, &var.into())
                .and_then(|form| form.times(times))
            && let Some(others) = rest.minus(&remainder)
            && dividend.vars().all(|inner| others.coefficient(inner) == 0)
        {
            remainders.push(addend(
                Factor::Remainder(dividend.clone(), divisor),
                times,
                values,
            ));
            rest = others;
        }
    }
    let mut all: Vec<_> = rest
        .terms
        .iter()
        .map(|&(var, coefficient)| addend(Factor::Var(var), coefficient, vars[var].interval))
        .collect();
    all.extend(remainders);
    all.extend(
        (rest.constant != 0).then(|| addend(Factor::One, rest.constant, Interval::point(1))),
    );
    all
}

/// Whether every sum of some of the addends fits in `index`, so that they may be added in any
/// order.
fn sums_fit(vars: &Vars, addends: &[Addend], total: Interval) -> bool {
    let fits = |values: Interval| values.is_within(vars.index_range());
    if !addends
        .iter()
        .all(|addend| fits(Interval::point(addend.coefficient)))
    {
        return false;
    }
    let Some(widest) = (0..addends.len()).max_by_key(|&index| addends[index].interval.magnitude())
    else {
        return true;
    };
    // The sums that leave out the widest addend.
    let others = addends.iter().enumerate().filter(|entry| entry.0 != widest);
    let without = others.fold(Interval::point(0), |sum, (_, addend)| {
        sum.plus(Interval::new(
            addend.interval.least.min(0),
            addend.interval.most.max(0),
        ))
    });
    // A sum that has it is also the total less a sum that does not.
    let with = addends[widest]
        .interval
        .plus(without)
        .intersect(total.minus(without));
    let is_single_step = addends.len() == 2 && fits(addends[widest].interval) && fits(total);
    fits(without) && (fits(with) || is_single_step)
}

/// Replaces the addends that are symbols by their sum, if that fits in `index`.
fn gather_symbols(
    body: &Body<'_>,
    vars: &Vars,
    addends: Vec<Addend>,
    total: Interval,
) -> Option<Vec<Addend>> {
    let mut symbols = Linear::default();
    let mut interval = total;
    let mut kept = Vec::new();
    for addend in addends {
        match addend.factor {
            Factor::Var(var) if computes_to_symbol(body, vars, var) => {
                symbols.terms.push((var, addend.coefficient))
            }
            Factor::One if kept.is_empty() => symbols.constant = addend.coefficient,
            _ => {
                interval = interval.minus(addend.interval);
                kept.push(addend);
            }
        }
    }
    kept.push(Addend {
        factor: Factor::Symbols(symbols),
        coefficient: 1,
        interval,
    });
    (interval.is_within(vars.index_range()) && sums_fit(vars, &kept, total)).then_some(kept)
}

/// Whether a form and the forms in its variables can be written as they are, with no overflow.
pub(crate) fn is_safe(body: &Body<'_>, vars: &Vars, form: &Linear, total: Interval) -> bool {
    let is_safe_inside = |var: Var| match &vars[var].kind {
        _ if computes_to_symbol(body, vars, var) => true,
        VarKind::Product(_) if vars[var].interval == vars.index_range() => false,
        kind => kind
            .operands()
            .iter()
            .all(|inner| is_safe(body, vars, inner, Interval::UNBOUNDED)),
    };
    sums_fit(vars, &addends(vars, form), total) && form.vars().all(is_safe_inside)
}

#[derive(Clone, PartialEq, Eq)]
enum Operand {
    Value(Value),
    /// A symbol that is computed anew, as the op that gave it may be out of reach.
    Computed(Linear),
}

/// The operands of an affine map or set that is being written.
#[derive(Default)]
pub(crate) struct Operands {
    dims: Vec<Operand>,
    symbols: Vec<Operand>,
}

/// The index of an operand in a list, to which it is added if it is new.
fn index_in(list: &mut Vec<Operand>, operand: Operand) -> u32 {
    let known = list.iter().position(|known| *known == operand);
    known.unwrap_or_else(|| {
        list.push(operand);
        list.len() - 1
    }) as u32
}

impl Operands {
    fn dim(&mut self, cx: &Context, value: Value) -> AffineExpr {
        cx.affine_expr(AffineKind::Dim(index_in(
            &mut self.dims,
            Operand::Value(value),
        )))
    }

    fn symbol(&mut self, cx: &Context, operand: Operand) -> AffineExpr {
        cx.affine_expr(AffineKind::Symbol(index_in(&mut self.symbols, operand)))
    }

    /// A form as an expression, unless affine ops cannot name its variables or it might overflow.
    pub(crate) fn form(
        &mut self,
        body: &Body<'_>,
        vars: &Vars,
        form: &Linear,
        known: Known,
    ) -> Option<AffineExpr> {
        let cx = body.cx();
        let mut addends = addends(vars, form);
        // The program computes the operand of each division, so that total fits.
        let mut inner = known;
        if let Known::Total(total) = known {
            inner = Known::Total(vars.index_range());
            if !sums_fit(vars, &addends, total) {
                addends = gather_symbols(body, vars, addends, total)?;
            }
        }
        addends
            .into_iter()
            .try_fold(constant(cx, 0), |sum, addend| {
                let factor = match addend.factor {
                    Factor::One => constant(cx, 1),
                    Factor::Var(var) => self.var(body, vars, var, inner)?,
                    Factor::Remainder(dividend, divisor) => {
                        let dividend = self.form(body, vars, &dividend, inner)?;
                        binary(cx, AffineOperator::Mod, dividend, constant(cx, divisor))
                    }
                    Factor::Symbols(symbols) => self.symbol(cx, Operand::Computed(symbols)),
                };
                let term = binary(
                    cx,
                    AffineOperator::Mul,
                    factor,
                    constant(cx, addend.coefficient),
                );
                Some(binary(cx, AffineOperator::Add, sum, term))
            })
    }

    fn var(&mut self, body: &Body<'_>, vars: &Vars, var: Var, known: Known) -> Option<AffineExpr> {
        let cx = body.cx();
        let (operator, [lhs, rhs]) = match &vars[var].kind {
            &VarKind::Value(value) => {
                return match (vars[var].role, known) {
                    _ if body.ty(value) != Type::INDEX => None,
                    (Role::Symbol, _) => Some(self.symbol(cx, Operand::Value(value))),
                    (Role::Dimension, _) | (Role::Induction, Known::Safe) => {
                        Some(self.dim(cx, value))
                    }
                    (Role::Induction | Role::Other, _) => None,
                };
            }
            &VarKind::Extremum {
                symbol: Some(value),
                ..
            } => return Some(self.symbol(cx, Operand::Value(value))),
            _ if computes_to_symbol(body, vars, var) => {
                return Some(self.symbol(cx, Operand::Computed(var.into())));
            }
            VarKind::Quotient(operands) => (AffineOperator::FloorDiv, operands),
            VarKind::CeilQuotient(operands) => (AffineOperator::CeilDiv, operands),
            VarKind::Remainder(operands) => (AffineOperator::Mod, operands),
            // A product that may take any value may have wrapped.
            VarKind::Product(operands) if vars[var].interval != vars.index_range() => {
                (AffineOperator::Mul, operands)
            }
            _ => return None,
        };
        let lhs = self.form(body, vars, lhs, known)?;
        let rhs = self.form(body, vars, rhs, known)?;
        let is_valid = cx.affine_is_symbolic(rhs)
            || (operator == AffineOperator::Mul && cx.affine_is_symbolic(lhs));
        is_valid.then(|| binary(cx, operator, lhs, rhs))
    }

    /// An expression of another map, in these operands.
    pub(crate) fn adopt(
        &mut self,
        cx: &Context,
        expr: AffineExpr,
        from: affine::Applied<'_>,
    ) -> AffineExpr {
        match cx.affine(expr) {
            AffineKind::Constant(_) => expr,
            AffineKind::Dim(dim) => self.dim(cx, from.dims()[dim as usize]),
            AffineKind::Symbol(symbol) => {
                self.symbol(cx, Operand::Value(from.symbols()[symbol as usize]))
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

    /// Names other values in place of the dimensions so far.
    pub(crate) fn rename_dims(&mut self, rename: impl Fn(Value) -> Value) {
        for operand in &mut self.dims {
            if let Operand::Value(value) = operand {
                *value = rename(*value);
            }
        }
    }

    /// The map with these results.
    pub(crate) fn map(&self, cx: &Context, results: &[AffineExpr]) -> Attr {
        cx.affine_map_attr(self.dims.len() as u32, self.symbols.len() as u32, results)
    }

    /// The set in which none of the expressions is negative.
    pub(crate) fn set(&self, cx: &Context, mut exprs: Vec<AffineExpr>) -> Attr {
        exprs.retain(|&expr| cx.affine_constant(expr).is_none_or(|value| value < 0));
        if exprs.is_empty() {
            exprs.push(constant(cx, 0));
        }
        let constraints: Vec<_> = exprs
            .into_iter()
            .map(|expr| AffineConstraint {
                expr,
                is_equality: false,
            })
            .collect();
        cx.intern_attr(AttrKind::IntegerSet(IntegerSet {
            dims: self.dims.len() as u32,
            symbols: self.symbols.len() as u32,
            constraints: &constraints,
        }))
    }

    /// The values of the dimensions and then of the symbols.
    pub(crate) fn build(self, builder: &mut Builder<'_, '_>, vars: &Vars) -> Vec<Value> {
        let build = |operand| match operand {
            Operand::Value(value) => value,
            Operand::Computed(form) => compute(builder, vars, &form),
        };
        self.dims
            .into_iter()
            .chain(self.symbols)
            .map(build)
            .collect()
    }
}
