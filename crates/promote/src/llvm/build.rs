//! The small ops of the llvm dialect that promotion builds again and again.

use std::ops::Range;

use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Builder, Context, OpKind, Type, Value};

/// An integer constant.
pub(super) fn integer(builder: &mut Builder<'_, '_>, ty: Type, value: i64) -> Value {
    let value = builder.cx().int_attr(ty, value);
    llvm::MlirConstantOp::build(builder, value).value(ty)
}

pub(super) fn undef(builder: &mut Builder<'_, '_>, ty: Type) -> Value {
    llvm::MlirUndefOp::build(builder).value(ty)
}

/// A cast, unless the value has the type already.
pub(super) fn cast(builder: &mut Builder<'_, '_>, kind: OpKind, value: Value, to: Type) -> Value {
    if builder.ty(value) == to {
        value
    } else {
        builder.op(kind).operands(&[value]).value(to)
    }
}

/// A vector of `count` elements, or the element itself if there is one.
pub(super) fn run_of(cx: &Context, element: Type, count: u64) -> Type {
    if count == 1 {
        return element;
    }
    LlvmType::Vector {
        count,
        scalable: false,
        element,
    }
    .intern(cx)
}

/// Some lanes of a vector, as a [run](run_of).
pub(super) fn extract_lanes(
    builder: &mut Builder<'_, '_>,
    vector: Value,
    lanes: Range<u64>,
) -> Value {
    if lanes.end - lanes.start > 1 {
        return shuffle(builder, vector, vector, lanes.collect());
    }
    let element = builder.cx().element_or_self(builder.ty(vector));
    let index = integer(builder, Type::I32, lanes.start as i64);
    llvm::ExtractelementOp::build(builder, vector, index).value(element)
}

/// A vector with the [run](run_of) `part` in place of some of its lanes.
pub(super) fn insert_lanes(
    builder: &mut Builder<'_, '_>,
    vector: Value,
    lanes: Range<u64>,
    part: Value,
) -> Value {
    let ty = builder.ty(vector);
    if lanes.end - lanes.start == 1 {
        let index = integer(builder, Type::I32, lanes.start as i64);
        return llvm::InsertelementOp::build(builder, vector, part, index).value(ty);
    }
    // Both operands of a shuffle have one type, so the part is first spread to the full length.
    let count = builder
        .cx()
        .ty(ty)
        .element_count()
        .expect("it is a fixed vector");
    let spread = (0..count).map(|lane| {
        if lanes.contains(&lane) {
            lane - lanes.start
        } else {
            0
        }
    });
    let spread = shuffle(builder, part, part, spread.collect());
    let blend = (0..count).map(|lane| {
        if lanes.contains(&lane) {
            count + lane
        } else {
            lane
        }
    });
    shuffle(builder, vector, spread, blend.collect())
}

fn shuffle(builder: &mut Builder<'_, '_>, first: Value, second: Value, mask: Vec<u64>) -> Value {
    let cx = builder.cx();
    let ty = run_of(cx, cx.element_or_self(builder.ty(first)), mask.len() as u64);
    let mask: Vec<i64> = mask.into_iter().map(|lane| lane as i64).collect();
    llvm::ShufflevectorOp::build(builder, first, second, &mask).value(ty)
}

/// The largest power of two that divides `bits`.
pub(super) fn lowest_bit(bits: u64) -> u64 {
    1 << bits.trailing_zeros()
}
