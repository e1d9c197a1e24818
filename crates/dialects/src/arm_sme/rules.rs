//! The rules of the arm_sme ops, and the types that follow from others.

use inreg_ir::{AttrKind, Check, Context, Op, Type, Verdict, ensure};

use super::{STORE_TILE_SLICE, TILE_LOAD, TILE_STORE, Tile};
use crate::arm_sme::IntrProductLike;
use crate::memref::{check_subscripts, ranked};
use crate::rules::expect_type;
use crate::vector::{Vector, vector_type};

pub(super) fn register(cx: &mut Context) {
    crate::rules::add(
        cx,
        &[
            ("arm_sme.tile_id", tile_id),
            ("arm_sme.access", access),
            ("arm_sme.product_masks", product_masks),
        ],
    );
    let hooks = cx.hooks_mut();
    hooks
        .type_predicates
        .insert("arm_sme.tile", |cx, ty| Tile::of(cx, ty).is_some());
    hooks.type_predicates.insert("arm_sme.lanes", |cx, ty| {
        matches!(
            Vector::of(cx, ty),
            Some(Vector {
                shape: [1 | 2 | 4 | 8 | 16],
                scalable: 1,
                ..
            })
        )
    });
    hooks.type_predicates.insert("arm_sme.one_lane", |cx, ty| {
        cx.ty(ty).element_count() == Some(1)
    });
    hooks.type_derivations.insert("arm_sme.slice", |cx, ty| {
        Some(Tile::of(cx, ty)?.slice_type(cx))
    });
    hooks
        .type_derivations
        .insert("arm_sme.slice_mask", |cx, ty| {
            Some(Tile::of(cx, ty)?.predicate_type(cx))
        });
    hooks.type_derivations.insert("arm_sme.square", square);
    hooks
        .type_derivations
        .insert("arm_sme.four_times_as_wide", |cx, ty| {
            square(cx, crate::arm_sve::four_times_as_wide(cx, ty)?)
        });
}

/// The matrix whose rows and columns are like the vector `ty`.
fn square(cx: &Context, ty: Type) -> Option<Type> {
    let row = Vector::of(cx, ty).filter(|row| row.rank() == 1)?;
    Some(vector_type(cx, [row.dim(0); 2], row.element))
}

fn tile_id(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let is_i32 = |id| matches!(cx.attr(id), AttrKind::Int { ty: Type::I32, .. });
    ensure!(
        body.attr(op, IntrProductLike::TILE_ID).is_none_or(is_i32),
        "needs an i32 as its 'tile_id'"
    );
    Ok(())
}

fn access(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let kind = body.kind(op);
    let memref = ranked(body, body.operand(op, "base"));
    let tile = if matches!(kind, TILE_STORE | STORE_TILE_SLICE) {
        body.operands(op)[0]
    } else {
        body.result(op)
    };
    expect_type(
        cx,
        "a memref of",
        cx.element_or_self(body.ty(tile)),
        memref.element,
    )?;
    if matches!(kind, TILE_LOAD | TILE_STORE)
        || body.operand_group(op, "indices").len() > memref.shape.len()
    {
        check_subscripts(body, op, "base", "indices")?;
    }
    let has = |name| body.operand_group(op, name).len();
    ensure!(
        kind != TILE_LOAD || has("padding") == has("mask"),
        "needs both a padding and a mask, or neither"
    );
    Ok(())
}

fn product_masks(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let has = |name| body.operand_group(op, name).len();
    ensure!(
        has("lhsMask") == has("rhsMask"),
        "needs a mask for both operands, or for neither"
    );
    Ok(())
}
