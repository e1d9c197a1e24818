//! Conditions on sizes and addresses. They are decided while emitting wherever the numbers are
//! constants, so a kernel for static shapes has no code for the cases that cannot arise.

use inreg_dialects::arith::{self, IntPredicate};
use inreg_dialects::scf;
use inreg_ir::{Builder, Point, Type, Value};
use inreg_rewrite::Operand;
use inreg_rewrite::helpers::*;

/// What a condition is known to be.
pub(crate) fn known(e: &Builder<'_, '_>, condition: Value) -> Option<bool> {
    e.body.int_constant_of(condition).map(|number| number != 0)
}

pub(crate) fn truth(e: &mut Builder<'_, '_>, is_true: bool) -> Value {
    e.int(Type::I1, is_true.into())
}

fn compare(
    e: &mut Builder<'_, '_>,
    predicate: IntPredicate,
    decide: fn(&i64, &i64) -> bool,
    a: impl Operand,
    b: impl Operand,
) -> Value {
    if let Some((a, b)) = a.mixed().constant(e.body).zip(b.mixed().constant(e.body)) {
        return truth(e, decide(&a, &b));
    }
    let a = e.materialize(a, Type::INDEX);
    let b = e.materialize(b, Type::INDEX);
    arith::CmpiOp::build(e, a, b, predicate).value(Type::I1)
}

/// `a < b`, for signed indices.
pub(crate) fn less(e: &mut Builder<'_, '_>, a: impl Operand, b: impl Operand) -> Value {
    compare(e, IntPredicate::Slt, i64::lt, a, b)
}

/// `a <= b`, for signed indices.
pub(crate) fn at_most(e: &mut Builder<'_, '_>, a: impl Operand, b: impl Operand) -> Value {
    compare(e, IntPredicate::Sle, i64::le, a, b)
}

pub(crate) fn equal(e: &mut Builder<'_, '_>, a: impl Operand, b: impl Operand) -> Value {
    compare(e, IntPredicate::Eq, i64::eq, a, b)
}

pub(crate) fn all(e: &mut Builder<'_, '_>, conditions: &[Value]) -> Value {
    let start = truth(e, true);
    conditions
        .iter()
        .fold(start, |a, &b| match (known(e, a), known(e, b)) {
            (Some(true), _) | (_, Some(false)) => b,
            (Some(false), _) | (_, Some(true)) => a,
            _ => e.and(a, b),
        })
}

pub(crate) fn any(e: &mut Builder<'_, '_>, conditions: &[Value]) -> Value {
    let start = truth(e, false);
    conditions
        .iter()
        .fold(start, |a, &b| match (known(e, a), known(e, b)) {
            (Some(false), _) | (_, Some(true)) => b,
            (Some(true), _) | (_, Some(false)) => a,
            _ => e.binary(arith::ORI, a, b),
        })
}

/// Runs `then` if the condition holds, and else `otherwise`.
pub(crate) fn choose(
    e: &mut Builder<'_, '_>,
    condition: Value,
    then: impl FnOnce(&mut Builder<'_, '_>),
    otherwise: impl FnOnce(&mut Builder<'_, '_>),
) {
    match known(e, condition) {
        Some(true) => then(e),
        Some(false) => otherwise(e),
        None => {
            let then = |e: &mut Builder<'_, '_>| {
                then(e);
                []
            };
            e.if_else(condition, &[], then, |e| {
                otherwise(e);
                []
            });
        }
    }
}

/// Where to emit what runs if the condition holds, and what runs otherwise. A case that cannot
/// arise has no place.
pub(crate) fn branches(e: &mut Builder<'_, '_>, condition: Value) -> [Option<Point>; 2] {
    if let Some(holds) = known(e, condition) {
        return [holds, !holds].map(|arises| arises.then_some(e.point));
    }
    let blocks = [(); 2].map(|()| e.new_region(&[]));
    scf::IfOp::build(e, condition)
        .region(blocks[0].0)
        .region(blocks[1].0)
        .build(&[]);
    blocks.map(|(_, block)| {
        e.fill(block, |_| []);
        Some(e.body.start_of(block))
    })
}

/// Runs `then` if the condition holds.
pub(crate) fn when(
    e: &mut Builder<'_, '_>,
    condition: Value,
    then: impl FnOnce(&mut Builder<'_, '_>),
) {
    match known(e, condition) {
        Some(true) => then(e),
        Some(false) => {}
        None => e.if_then(condition, then),
    }
}
