//! Constant operands as bits, lane by lane, and bits as constants.

use inreg_dialects::{arith, index, llvm};
use inreg_ir::{Attr, AttrKind, Body, Context, Op, Signedness, Type, TypeKind, Value};
use smallvec::{SmallVec, smallvec};

use super::Folded;

/// Larger vectors and tensors are folded only if all their elements are equal.
const MAX_LANES: usize = 256;

/// The bits of each lane, or of all if there is one. Those above the width are zero.
type Lanes = SmallVec<[u128; 1]>;

/// The lowest `width` bits, which are 1 to 128.
pub(super) fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub(super) fn signed(bits: u128, width: u32) -> i128 {
    ((bits << (128 - width)) as i128) >> (128 - width)
}

/// The type of a scalar, or of the lanes of a vector or tensor.
pub(super) fn lane_type(body: &Body<'_>, value: Value) -> Type {
    match body.cx().ty(body.ty(value)) {
        TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } => element,
        _ => body.ty(value),
    }
}

/// The number of bits in a type whose values can be folded.
pub(super) fn width(cx: &Context, ty: Type) -> Option<u32> {
    let kind = cx.ty(ty);
    let has_sign = matches!(
        kind,
        TypeKind::Integer {
            signedness: Signedness::Signed | Signedness::Unsigned,
            ..
        }
    );
    kind.bit_width()
        .filter(|width| (1..=128).contains(width) && !has_sign)
}

fn lanes(body: &Body<'_>, value: Value) -> Option<Lanes> {
    let cx = body.cx();
    let op = body.defining_op(value)?;
    let attr = match body.kind(op) {
        arith::CONSTANT | index::CONSTANT | index::BOOL_CONSTANT | llvm::MLIR_CONSTANT => {
            body.constant_of(value)
        }
        llvm::MLIR_ZERO => None,
        _ => return None,
    };
    let ty = body.ty(value);
    let lane = lane_type(body, value);
    let mask = mask(width(cx, lane)?);
    let bits = match attr.map(|attr| cx.attr(attr)) {
        None => 0,
        Some(AttrKind::Int { ty: own, value }) if own == ty => value as u128,
        // `llvm.mlir.constant` allows an attribute of another integer type.
        Some(AttrKind::Int { value, .. }) if cx.int_width(ty).is_some() => {
            u128::try_from(value).ok()?
        }
        Some(
            AttrKind::WideInt {
                ty: own,
                words: &[low, high],
            }
            | AttrKind::Float {
                ty: own,
                bits: [low, high],
            },
        ) if own == ty => u128::from(high) << 64 | u128::from(low),
        Some(AttrKind::Dense { ty: own, data }) if own == ty => {
            let lanes = data.chunks(cx.dense_stride(lane)?);
            let bits = |bytes: &[u8]| {
                bytes
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u128::from(byte))
                    & mask
            };
            return (1..=MAX_LANES)
                .contains(&lanes.len())
                .then(|| lanes.map(bits).collect());
        }
        _ => return None,
    };
    Some(smallvec![bits & mask])
}

/// The bits of a constant scalar, or of each lane of a constant whose lanes are equal.
pub(super) fn uniform(body: &Body<'_>, value: Value) -> Option<u128> {
    lanes(body, value)
        .filter(|lanes| lanes.len() == 1)
        .map(|lanes| lanes[0])
}

/// The bits of a constant vector's lane, counted in row-major order.
pub(super) fn lane(body: &Body<'_>, value: Value, index: usize) -> Option<u128> {
    lanes(body, value)
        .and_then(|lanes| lanes.get(if lanes.len() == 1 { 0 } else { index }).copied())
}

/// The sign-extended value of a constant integer, if it fits 32 bits and so is the same index on
/// every target.
pub(crate) fn small_int(body: &Body<'_>, value: Value) -> Option<i64> {
    let width = width(body.cx(), body.ty(value))?;
    i32::try_from(signed(uniform(body, value)?, width))
        .ok()
        .map(i64::from)
}

/// Folds an op of one or two constant operands by applying `rule` to each lane. One operand is
/// given twice.
pub(super) fn lanewise(
    body: &Body<'_>,
    op: Op,
    rule: impl Fn(u128, u128) -> Option<u128>,
) -> Option<Folded> {
    let operands = body.operands(op);
    let right = lanes(body, *operands.last()?)?;
    let left = lanes(body, operands[0])?;
    let pairs = left
        .iter()
        .cycle()
        .zip(right.iter().cycle())
        .take(left.len().max(right.len()));
    constant(
        body,
        op,
        &pairs
            .map(|(&left, &right)| rule(left, right))
            .collect::<Option<Lanes>>()?,
    )
}

/// The constant with these lanes, in the dialect of `op` and of its result's type.
pub(super) fn constant(body: &Body<'_>, op: Op, lanes: &[u128]) -> Option<Folded> {
    let cx = body.cx();
    let result = body.result(op);
    let ty = body.ty(result);
    let lane = lane_type(body, result);
    let mask = mask(width(cx, lane)?);
    let kind = match (body.kind(op), ty) {
        // LLVM IR spells constant vectors in ways of its own.
        (kind, _) if llvm::declares(kind) => (ty == lane).then_some(llvm::MLIR_CONSTANT)?,
        (kind, Type::INDEX) if index::declares(kind) => index::CONSTANT,
        (kind, Type::I1) if index::declares(kind) => index::BOOL_CONSTANT,
        _ => arith::CONSTANT,
    };
    let attr = if ty == lane {
        scalar_attr(cx, ty, lanes[0] & mask)
    } else {
        cx.ty(ty).element_count().filter(|&count| count != 0)?;
        let stride = cx.dense_stride(lane)?;
        let bytes = lanes
            .iter()
            .flat_map(|bits| (bits & mask).to_le_bytes().into_iter().take(stride));
        cx.dense_attr(ty, &bytes.collect::<Vec<_>>())
    };
    Some(Folded::Constant(kind, Some(attr)))
}

fn scalar_attr(cx: &Context, ty: Type, bits: u128) -> Attr {
    match cx.ty(ty) {
        TypeKind::Float(_) => cx.float_attr(ty, bits),
        _ => cx.int_attr_from_words(ty, &[bits as u64, (bits >> 64) as u64]),
    }
}

/// A cast that keeps the bits of each lane. Not every encoding of more than 64 bits survives being
/// a float.
pub(super) fn bitcast(body: &Body<'_>, op: Op) -> Option<Folded> {
    let cx = body.cx();
    let from = body.operands(op)[0];
    let to = body.result(op);
    let bits = width(cx, lane_type(body, from)).filter(|&bits| bits <= 64)?;
    let is_lanewise = width(cx, lane_type(body, to)) == Some(bits)
        && cx.ty(body.ty(from)).shape() == cx.ty(body.ty(to)).shape();
    is_lanewise.then(|| lanewise(body, op, |bits, _| Some(bits)))?
}
