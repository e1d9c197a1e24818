//! Computes forms with `arith` ops.
//!
//! ```text
//! 3 * i + n - 1   =>   %0 = arith.muli %i, %c3
//!                      %1 = arith.addi %0, %n
//!                      %2 = arith.addi %1, %c-1
//! ```

use inreg_dialects::{arith, memref};
use inreg_ir::{Builder, OpKind, Type, Value};

use crate::model::address::Base;
use crate::model::linear::{Linear, Var};
use crate::model::vars::{Extreme, VarKind, Vars};

/// A constant of type `index`.
pub(crate) fn number(builder: &mut Builder<'_, '_>, value: i64) -> Value {
    let value = builder.cx().int_attr(Type::INDEX, value);
    arith::ConstantOp::build(builder, value).value(Type::INDEX)
}

/// A binary op of `arith` whose result has the type of its operands.
pub(crate) fn combine(
    builder: &mut Builder<'_, '_>,
    kind: OpKind,
    lhs: Value,
    rhs: Value,
) -> Value {
    let ty = builder.ty(lhs);
    builder.op(kind).operands(&[lhs, rhs]).value(ty)
}

/// The memref that a base stands for.
pub(crate) fn base_value(builder: &mut Builder<'_, '_>, base: Base) -> Value {
    match base {
        Base::Value(value) => value,
        Base::Global(name, ty) => memref::GetGlobalOp::build(builder, name).value(ty),
    }
}

/// Whether [`compute`] takes a form.
pub(crate) fn can_compute(vars: &Vars, form: &Linear) -> bool {
    !vars.any(form, &|var| matches!(vars[var].kind, VarKind::Unknown(_)))
}

/// The value of a form, wrapped to the width of `index`.
pub(crate) fn compute(builder: &mut Builder<'_, '_>, vars: &Vars, form: &Linear) -> Value {
    let mut terms = Vec::new();
    for &(var, coefficient) in &form.terms {
        let mut term = compute_var(builder, vars, var);
        if coefficient != 1 {
            let factor = number(builder, coefficient);
            term = combine(builder, arith::MULI, term, factor);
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
            return match builder.ty(value) {
                Type::INDEX => value,
                _ => arith::IndexCastOp::build(builder, value).value(Type::INDEX),
            };
        }
        &VarKind::Size { memref, dim } => {
            let dim = number(builder, dim);
            return memref::DimOp::build(builder, memref, dim).value(Type::INDEX);
        }
        VarKind::Unknown(_) => {
            unreachable!("an unknown variable is never fixed outside its access")
        }
        VarKind::Wrapped([form]) => return compute(builder, vars, form),
        VarKind::Remainder(operands) => {
            let [dividend, divisor] = operands.each_ref().map(|form| compute(builder, vars, form));
            let quotient = combine(builder, arith::FLOORDIVSI, dividend, divisor);
            let multiple = combine(builder, arith::MULI, quotient, divisor);
            return combine(builder, arith::SUBI, dividend, multiple);
        }
        VarKind::Quotient(operands) if operands.iter().all(|form| vars.is_natural(form)) => {
            arith::DIVSI
        }
        VarKind::Quotient(_) => arith::FLOORDIVSI,
        VarKind::CeilQuotient(_) => arith::CEILDIVSI,
        VarKind::Product(_) => arith::MULI,
        VarKind::Extremum {
            which: Extreme::Min,
            ..
        } => arith::MINSI,
        VarKind::Extremum {
            which: Extreme::Max,
            ..
        } => arith::MAXSI,
    };
    let operands = vars[var]
        .kind
        .operands()
        .iter()
        .map(|form| compute(builder, vars, form))
        .collect();
    fold(builder, kind, operands)
}

/// Combines at least one value with a binary op.
pub(crate) fn fold(builder: &mut Builder<'_, '_>, kind: OpKind, values: Vec<Value>) -> Value {
    values
        .into_iter()
        .reduce(|lhs, rhs| combine(builder, kind, lhs, rhs))
        .expect("there is an operand")
}
