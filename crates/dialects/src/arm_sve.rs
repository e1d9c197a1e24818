//! The arm_sve dialect: instructions of Arm's Scalable Vector Extension that no portable op stands
//! for.

use inreg_ir::{Context, Type};

use crate::vector::{Vector, resized, vector_type};

declarations!("arm_sve");

/// The bits in a register when `vscale` is 1.
const REGISTER_BITS: i64 = 128;
/// The lanes of a whole predicate register then: one for each byte.
const SVBOOL_LANES: i64 = REGISTER_BITS / 8;

pub(crate) fn register(cx: &mut Context) {
    let hooks = cx.hooks_mut();
    hooks
        .type_predicates
        .insert("arm_sve.register", fills_register);
    hooks
        .type_predicates
        .insert("arm_sve.predicates", |cx, ty| {
            predicate_lanes(cx, ty).is_some()
        });
    hooks.type_predicates.insert("arm_sve.svbools", |cx, ty| {
        predicate_lanes(cx, ty) == Some(SVBOOL_LANES)
    });
    hooks
        .type_derivations
        .insert("arm_sve.as_svbools", |cx, ty| {
            resized(cx, ty, |_| Some(SVBOOL_LANES))
        });
    hooks
        .type_derivations
        .insert("arm_sve.four_times_as_wide", four_times_as_wide);
}

fn fills_register(cx: &Context, ty: Type) -> bool {
    let Some(Vector {
        shape: &[lanes],
        scalable: 1,
        element,
    }) = Vector::of(cx, ty)
    else {
        return false;
    };
    cx.ty(element)
        .bit_width()
        .and_then(|width| lanes.checked_mul(width.into()))
        == Some(REGISTER_BITS)
}

/// The size of the last dimension of a mask, if each row is a predicate.
fn predicate_lanes(cx: &Context, ty: Type) -> Option<i64> {
    let mask = Vector::of(cx, ty)
        .filter(|mask| mask.element == Type::I1 && mask.scalable.count_ones() == 1)?;
    match mask.dims().next_back()? {
        (lanes @ (1 | 2 | 4 | 8 | 16), true) => Some(lanes),
        _ => None,
    }
}

/// The register that holds sums of four lanes of the register `ty`.
pub(crate) fn four_times_as_wide(cx: &Context, ty: Type) -> Option<Type> {
    let (lanes, element) = match cx.element_or_self(ty) {
        Type::I8 => (4, Type::I32),
        Type::I16 => (2, Type::I64),
        _ => return None,
    };
    Some(vector_type(cx, [(lanes, true)], element))
}
