//! Vector ops that change nothing, that undo each other, or that rearrange lanes which are all
//! alike.

use std::iter::zip;

use inreg_dialects::vector::{self, Dim, Vector};
use inreg_dialects::{arith, arm_sve};
use inreg_ir::{Body, Op, Value};

use super::numbers::{constant, small_int, uniform};
use super::{Folded, aggregates, made_by, round_trip};

/// Folds an op of the vector dialects. The caller drops a value of another type than the op's
/// result.
pub(super) fn fold(body: &Body<'_>, op: Op) -> Option<Folded> {
    let source = body.operands(op).first().copied();
    let whole = || {
        source
            .filter(|&source| body.ty(source) == body.ty(body.result(op)))
            .map(Folded::Value)
    };
    let splat = || constant(body, op, &[uniform(body, source?)?]);
    match body.kind(op) {
        vector::EXTRACT => whole()
            .or_else(|| aggregates::extract_lane(body, op))
            .or_else(|| extract(body, op))
            .or_else(splat),
        vector::FROM_ELEMENTS => aggregates::from_elements(body, op),
        vector::BROADCAST | vector::EXTRACT_STRIDED_SLICE => whole().or_else(splat),
        vector::INSERT | vector::INSERT_STRIDED_SLICE => whole(),
        vector::SHAPE_CAST => round_trip(body, op).or_else(splat),
        vector::BITCAST => round_trip(body, op),
        vector::TRANSPOSE => transpose(body, op).or_else(splat),
        vector::CREATE_MASK => create_mask(body, op),
        vector::CONSTANT_MASK => constant_mask(body, op),
        arm_sve::CONVERT_FROM_SVBOOL => made_by(body, source?, arm_sve::CONVERT_TO_SVBOOL)
            .map(|widening| Folded::Value(body.operands(widening)[0])),
        _ => None,
    }
}

/// What was inserted at the same position, or what every such part was broadcast from.
fn extract(body: &Body<'_>, op: Op) -> Option<Folded> {
    let maker = body.defining_op(body.operands(op)[0])?;
    let gives_operand = match body.kind(maker) {
        vector::INSERT => vector::position(body, maker) == vector::position(body, op),
        vector::BROADCAST => true,
        _ => false,
    };
    let part = *body.operands(maker).first().filter(|_| gives_operand)?;
    (body.ty(part) == body.ty(body.result(op))).then_some(Folded::Value(part))
}

fn transpose(body: &Body<'_>, op: Op) -> Option<Folded> {
    let source = body.operands(op)[0];
    let order = vector::TransposeOp::new(body, op).permutation();
    if order.is_sorted() {
        return Some(Folded::Value(source));
    }
    let earlier = made_by(body, source, vector::TRANSPOSE)?;
    let first = vector::TransposeOp::new(body, earlier).permutation();
    order
        .iter()
        .map(|&dim| first[dim as usize])
        .is_sorted()
        .then(|| Folded::Value(body.operands(earlier)[0]))
}

/// `n`, if a value is `n * vscale`.
fn vscale_multiple(body: &Body<'_>, value: Value) -> Option<i64> {
    let is_vscale = |value| made_by(body, value, vector::VSCALE).is_some();
    match made_by(body, value, arith::MULI).map(|product| body.operands(product)) {
        Some(&[factor, other] | &[other, factor]) if is_vscale(other) => small_int(body, factor),
        _ => is_vscale(value).then_some(1),
    }
}

/// A mask that is all off or all on, whatever `vscale` is.
fn create_mask(body: &Body<'_>, op: Op) -> Option<Folded> {
    let bounds = body.operands(op);
    let mask = Vector::of(body.cx(), body.ty(body.result(op)))?;
    if bounds
        .iter()
        .any(|&bound| small_int(body, bound).is_some_and(|bound| bound <= 0))
    {
        return constant(body, op, &[0]);
    }
    let covers = |(&bound, (size, is_scalable)): (&Value, Dim)| {
        let fixed = small_int(body, bound).filter(|_| !is_scalable);
        fixed
            .or_else(|| vscale_multiple(body, bound))
            .is_some_and(|least| least >= size)
    };
    zip(bounds, mask.dims().chain([(1, false)]))
        .all(covers)
        .then(|| constant(body, op, &[1]))?
}

fn constant_mask(body: &Body<'_>, op: Op) -> Option<Folded> {
    let counts = vector::ConstantMaskOp::new(body, op).mask_dim_sizes();
    let mask = Vector::of(body.cx(), body.ty(body.result(op)))?;
    match () {
        () if counts.contains(&0) => constant(body, op, &[0]),
        () if zip(&counts, mask.shape).all(|(count, size)| count == size) => {
            constant(body, op, &[1])
        }
        () => None,
    }
}
