//! The faults of llc 22 in streaming mode, and the ways around them.

use inreg_dialects::llvm;
use inreg_dialects::vector::vector_type;
use inreg_ir::{Body, Builder, Context, Op, OpKind, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use super::add_target_features;
use crate::types::{is_za_intrinsic, shape_of};

/// Assembly that does nothing, but that llc cannot see through. It gives back the value that it
/// takes, if any.
fn empty_assembly(e: &mut Builder<'_, '_>, constraints: &str, value: Option<Value>) -> Op {
    let [text, constraints] = ["", constraints].map(|text| e.cx().name(text));
    let types = e.types(value.as_slice());
    llvm::InlineAsmOp::build(e, text, constraints)
        .operands(value.as_slice())
        .has_side_effects(true)
        .build(&types)
}

/// The same value, which llc cannot relate to any other. Unlike [`empty_assembly`], this may move.
/// `registers` is the letter of a constraint.
pub(super) fn hide(e: &mut Builder<'_, '_>, registers: &str, value: Value) -> Value {
    let op = empty_assembly(e, &format!("={registers},0"), Some(value));
    e.body
        .set_attr(op, e.cx().name(llvm::InlineAsmOp::HAS_SIDE_EFFECTS), None);
    e.body.result(op)
}

/// llc moves constant vectors out of a loop until they fill every register, and the loop then spends
/// a third of its instructions on copies. If there are many, some are hidden: llc counts those as
/// live values, and leaves room.
pub(super) fn keep_constants_in_registers(body: &mut Body<'_>, function: Op) {
    const KEPT: usize = 18;
    let cx = body.cx();
    let floats = vector_type(cx, [(4, true)], Type::F32);
    let is_wanted =
        |&op: &Op| body.kind(op) == llvm::MLIR_CONSTANT && body.ty(body.result(op)) == floats;
    let constants = Vec::from_iter(body.walk(function).filter(is_wanted));
    if constants.len() <= KEPT {
        return;
    }
    for op in constants.into_iter().take(KEPT) {
        let e = &mut Builder::before(body, op);
        let copy = e.like(op, &[], &[floats]);
        let hidden = hide(e, "w", e.body.result(copy));
        body.replace_later(body.result(op), hidden);
        body.remove(op);
    }
    body.refresh_inside(function);
}

/// llc selects `ld2` for a masked load only if it sees, in the same block, that the mask has equal
/// pairs of lanes. So each load gets its own copy of such a mask.
pub(super) fn sink_paired_masks(body: &mut Body<'_>, function: Op) {
    for op in Vec::from_iter(body.walk(function)) {
        let Some(mask) = llvm::IntrMaskedLoadOp::of(body, op).map(|load| load.mask()) else {
            continue;
        };
        let is_paired = |&source: &Op| body.kind(source) == llvm::INTR_VECTOR_INTERLEAVE2;
        if let Some(source) = body.defining_op(mask).filter(is_paired) {
            let copy = Builder::before(body, op).copy(source, &mut FxHashMap::default());
            let copy = body.result(copy);
            body.operands_mut(op)
                .iter_mut()
                .filter(|it| **it == mask)
                .for_each(|it| *it = copy);
        }
    }
}

/// A function that turns ZA on may first call `__arm_tpidr2_save`, which llc forgets when it lays
/// out the frame of a leaf. Claiming to change the link register reminds it.
pub(super) fn save_return_address(body: &mut Body<'_>, function: Op) {
    let start = body.start_of(body.entry_of(function, 0).expect("the function has a body"));
    empty_assembly(
        &mut Builder::before(body, function).at(start),
        "~{lr}",
        None,
    );
}

/// After a call, a function that has ZA may call `__arm_tpidr2_restore`, across which llc would
/// keep a value in the link register.
pub(super) fn reserve_link_register(body: &mut Body<'_>, function: Op) {
    add_target_features(body, function, &["+reserve-lr-for-ra"]);
}

/// llc takes a small constant that selects a slice of ZA for an offset from a register, and never
/// sets that register to zero. So each block gets the multiples of four, which are the most
/// that an instruction can add, in a form that llc cannot see.
///
/// ```text
/// read.horiz(.., 7)      %four = asm "", "=r,0"(4)
///                        read.horiz(.., %four + 3)
/// ```
pub(super) fn hide_constant_slices(body: &mut Body<'_>, function: Op) {
    const LARGEST_OFFSET: i64 = 15;
    let mut bases = FxHashMap::default();
    for op in Vec::from_iter(body.walk(function)) {
        let Some(at) = slice_operand(body, op) else {
            continue;
        };
        body.refresh(op);
        let slice = body.operands(op)[at];
        let Some(number @ 0..=LARGEST_OFFSET) = body.int_constant_of(slice) else {
            continue;
        };
        let e = &mut Builder::before(body, op);
        let base = *bases
            .entry((e.body.block_of(op), number / 4))
            .or_insert_with(|| {
                let base = e.llvm_int(Type::I32, number / 4 * 4);
                let hidden = empty_assembly(e, "=r,0", Some(base));
                e.body.result(hidden)
            });
        let offset = e.llvm_int(Type::I32, number % 4);
        let sum = llvm::AddOp::build(e, base, offset).value(Type::I32);
        e.body.operands_mut(op)[at] = sum;
    }
}

/// Which operand of an intrinsic selects a slice of a tile, or a group of ZA's vectors.
fn slice_operand(body: &Body<'_>, op: Op) -> Option<usize> {
    let mut integers =
        (0..body.operands(op).len()).filter(|&at| body.ty(body.operands(op)[at]) == Type::I32);
    let Some(call) = llvm::CallIntrinsicOp::of(body, op) else {
        return integers.next().filter(|_| is_za_intrinsic(body, op));
    };
    let name = body.cx().show_name(call.intrin());
    let mut parts = name.strip_prefix("llvm.aarch64.sme.")?.split('.');
    // The slice comes after the tile's number, and before a lane's.
    parts.find_map(|part| match part {
        "horiz" | "vert" | "hor" | "ver" => integers.next_back(),
        "vg1x2" | "vg1x4" | "vg2x1" | "vg2x2" | "vg2x4" | "vg4x1" | "vg4x2" | "vg4x4" => {
            integers.next()
        }
        _ => None,
    })
}

/// llc copies a float to or from a call's register outside streaming mode. If that float is a lane
/// of a vector, it may spill or reload the whole vector there, at the wrong length. A trip through
/// an integer register parts the two.
pub(super) fn isolate_floats_of_calls(body: &mut Body<'_>, function: Op) {
    let is_call = |&op: &Op| body.kind(op) == llvm::CALL || calls_libm(body.kind(op));
    for call in body.walk(function).filter(is_call).collect::<Vec<_>>() {
        let after = body.after(call);
        let e = &mut Builder::before(body, call);
        e.body.refresh(call);
        for at in 0..e.body.operands(call).len() {
            e.body.operands_mut(call)[at] = through_integers(e, e.body.operands(call)[at]);
        }
        if let Some(&old) = e
            .body
            .results(call)
            .first()
            .filter(|&&result| integer_twin(e.cx(), e.ty(result)).is_some())
        {
            let new = e.body.new_value(e.ty(old), e.location);
            e.body.retain_results(call, |_| false);
            e.body.add_results(call, &[new]);
            let isolated = through_integers(&mut e.at(after), new);
            e.body.replace_later(old, isolated);
        }
    }
    body.refresh_inside(function);
}

/// The integers with the bits of a float, or of a vector that a call has in one register.
fn integer_twin(cx: &Context, ty: Type) -> Option<Type> {
    let bits = match cx.ty(ty) {
        kind @ TypeKind::Float(_) => u64::from(kind.bit_width()?),
        kind @ TypeKind::Vector {
            scalable: 0,
            element,
            ..
        } => kind.element_count()? * u64::from(cx.ty(element).bit_width()?),
        _ => return None,
    };
    matches!(bits, 16 | 32 | 64 | 128).then(|| cx.int_type(bits as u32))
}

fn through_integers(e: &mut Builder<'_, '_>, value: Value) -> Value {
    let Some(twin) = integer_twin(e.cx(), e.ty(value)) else {
        return value;
    };
    let bits = e.cast(llvm::BITCAST, value, twin);
    let opaque = empty_assembly(e, "=r,0", Some(bits));
    e.cast(llvm::BITCAST, e.body.result(opaque), e.ty(value))
}

/// Whether llc aborts on a conversion, or gives it an instruction of Neon. It does neither on
/// scalable vectors.
pub(super) fn is_faulty_conversion(body: &Body<'_>, op: Op) -> bool {
    if !matches!(body.kind(op), llvm::FPTRUNC | llvm::SITOFP | llvm::UITOFP) {
        return false;
    }
    let from = shape_of(body, body.operands(op)[0]);
    let to = shape_of(body, body.result(op));
    match to.shape {
        [] => to.element == Type::BF16 && matches!(from.element, Type::F64 | Type::I32 | Type::I64),
        _ => to.scalable == 0 && (to.element == Type::BF16 || to.shape[0].count_ones() != 1),
    }
}

/// Does such a conversion of a scalar in the first lane of a scalable vector.
pub(super) fn convert_in_lane(e: &mut Builder<'_, '_>, op: Op) -> Value {
    let scalar = e.body.operands(op)[0];
    let result = e.ty(e.body.result(op));
    let [from, to] =
        [e.ty(scalar), result].map(|element| vector_type(e.cx(), [(2, true)], element));
    let blank = e.llvm_zero(from);
    let lane = e.i64(0);
    let vector = e.insert_element(blank, lane, scalar);
    let converted = e.like(op, &[vector], &[to]);
    e.extract_element(e.body.result(converted), lane)
}

/// Whether llc makes such an op a call of the C library.
pub(super) fn calls_libm(kind: OpKind) -> bool {
    use llvm::*;
    let is_circular = matches!(
        kind,
        INTR_SIN | INTR_COS | INTR_TAN | INTR_ASIN | INTR_ACOS | INTR_ATAN | INTR_ATAN2
    );
    let is_exponential = matches!(
        kind,
        INTR_EXP | INTR_EXP2 | INTR_EXP10 | INTR_POW | INTR_POWI | INTR_LDEXP
    );
    is_circular
        || is_exponential
        || matches!(
            kind,
            FREM | INTR_SINH | INTR_COSH | INTR_TANH | INTR_LOG | INTR_LOG2 | INTR_LOG10
        )
}
