//! Which vectors LLVM can hold in registers, and the parts of those that it cannot.

use inreg_dialects::arm_sme::{self, Tile};
use inreg_dialects::func;
use inreg_dialects::memref::MemRef;
use inreg_dialects::vector::{Vector, vector_type};
use inreg_ir::{Attr, Body, Context, Op, Type, TypeKind, Value};

pub(crate) fn is_tile(cx: &Context, ty: Type) -> bool {
    Tile::of(cx, ty).is_some()
}

pub(crate) fn is_scalable(cx: &Context, ty: Type) -> bool {
    Vector::of(cx, ty).is_some_and(|vector| vector.scalable != 0)
}

/// Whether it is a vector that LLVM has no type or no registers for: one with a scalable dimension
/// that is not its last, such as a tile, or with rows that SVE cannot hold, such as
/// `vector<[1]xi128>`.
pub(crate) fn is_oversized(cx: &Context, ty: Type) -> bool {
    Vector::of(cx, ty).is_some_and(|vector| {
        vector.scalable != 0 && (vector.scalable != 1 << (vector.rank() - 1) || !has_rows(cx, ty))
    })
}

/// Whether a row of the vector can be in registers and be loaded and stored whole.
pub(crate) fn has_rows(cx: &Context, ty: Type) -> bool {
    let Some(vector) = Vector::of(cx, ty) else {
        return true;
    };
    // A predicate of one lane for each 128 bits is what the slices of a 128-bit tile take.
    let fewest = if vector.element == Type::I1 { 1 } else { 2 };
    let lanes_suit = |(size, is_scalable): (i64, bool)| {
        !is_scalable || (size >= fewest && size.count_ones() == 1)
    };
    let element_suits = match cx.ty(vector.element) {
        TypeKind::Integer { width, .. } => matches!(width, 1 | 8 | 16 | 32 | 64),
        TypeKind::Float(_) => matches!(
            vector.element,
            Type::F16 | Type::BF16 | Type::F32 | Type::F64
        ),
        _ => true,
    };
    element_suits && vector.dims().next_back().is_none_or(lanes_suit)
}

/// The parts of a value's type. A scalar counts as a vector without dimensions.
pub(crate) fn shape_of<'cx>(body: &Body<'cx>, value: Value) -> Vector<'cx> {
    Vector::of(body.cx(), body.ty(value)).unwrap_or(Vector::scalar(body.ty(value)))
}

/// The type of what `count` indices select from a vector: a smaller vector, or an element.
pub(crate) fn part_type(cx: &Context, vector: Vector<'_>, count: usize) -> Type {
    if count == vector.rank() {
        vector.element
    } else {
        vector_type(cx, vector.dims().skip(count), vector.element)
    }
}

/// The operands and results of an op.
pub(crate) fn values_of<'a>(body: &'a Body<'_>, op: Op) -> impl Iterator<Item = Value> + 'a {
    body.operands(op).iter().chain(body.results(op)).copied()
}

pub(crate) fn touches(body: &Body<'_>, op: Op, test: fn(&Context, Type) -> bool) -> bool {
    values_of(body, op).any(|value| test(body.cx(), body.ty(value)))
}

/// Whether the elements along a memref's last dimension are known to be adjacent, in memory that
/// SME can address.
pub(crate) fn has_dense_rows(cx: &Context, ty: Type) -> bool {
    let strides = MemRef::of(cx, ty)
        .filter(|memref| memref.space.is_none())
        .and_then(|memref| memref.strides(cx));
    strides.is_some_and(|strides| strides.strides.last().is_none_or(|&stride| stride == 1))
}

/// Whether an op is an intrinsic of arm_sme that reads or writes ZA.
pub(crate) fn is_za_intrinsic(body: &Body<'_>, op: Op) -> bool {
    matches!(body.kind(op), arm_sme::INTR_ZERO | arm_sme::INTR_STR)
        || arm_sme::IntrProductLike::of(body, op).is_some()
        || arm_sme::IntrLoadLike::of(body, op).is_some()
        || arm_sme::IntrStoreLike::of(body, op).is_some()
        || arm_sme::IntrReadLike::of(body, op).is_some()
        || arm_sme::IntrWriteLike::of(body, op).is_some()
}

/// The function that an op calls by name.
pub(crate) fn callee(body: &Body<'_>, op: Op) -> Option<Attr> {
    body.attr(op, func::CallOp::CALLEE)
}
