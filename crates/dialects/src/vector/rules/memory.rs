//! The rules of the ops that read and write memory.

use inreg_ir::decl::OpVerifier;
use inreg_ir::{AffineKind, Body, Check, Context, Op, Type, TypeKind, Verdict, ensure};

use super::{vector, vector_of};
use crate::memref::{MemRef, Strides, check_subscripts, ranked};
use crate::mixed::numbers;
use crate::rules::{expect_count, expect_type, expect_types};
use crate::vector::TransferLike;
use crate::vector::shape::{Vector, transfer_mask_type, transfer_rank};
use crate::vector::{Dim, TRANSFER_READ};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("vector.access", access),
    ("vector.masked_access", masked_access),
    ("vector.indexed_access", indexed_access),
    ("vector.transfer", transfer),
    ("vector.type_cast", type_cast),
];

fn access(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    check_subscripts(body, op, "base", "indices")?;
    let ty = body.ty(*body.results(op).first().unwrap_or(&body.operands(op)[0]));
    let memref = ranked(body, body.operand(op, "base"));
    let vector = vector(cx, ty);
    let is_dense = memref
        .strides(cx)
        .is_some_and(|layout| layout.strides.last().is_none_or(|&stride| stride == 1));
    let is_single = vector.dims().all(|dim| dim == (1, false));
    ensure!(
        is_dense || is_single,
        "needs the stride 1 in the last dimension of its memref"
    );
    if matches!(cx.ty(memref.element), TypeKind::Vector { .. }) {
        return expect_type(cx, "the memref's element type", memref.element, ty);
    }
    ensure!(
        vector.shape.len() <= memref.shape.len(),
        "has a vector with more dimensions than its memref"
    );
    expect_type(cx, "a vector of", memref.element, vector.element)
}

fn transfer(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    check_subscripts(body, op, "base", "indices")?;
    let is_read = body.kind(op) == TRANSFER_READ;
    let base = body.ty(body.operand(op, "base"));
    let vector = vector(
        cx,
        body.ty(if is_read {
            body.result(op)
        } else {
            body.operands(op)[0]
        }),
    );
    let map = body
        .attr(op, TransferLike::PERMUTATION_MAP)
        .and_then(|map| cx.as_affine_map(map))
        .expect("the map is declared");
    let rank = transfer_rank(cx, base, vector)
        .ok_or("has a vector with fewer dimensions than an element")?;
    ensure!(map.symbols == 0, "cannot have symbols in its map");
    expect_count(
        "dimension(s) in its map",
        body.operand_group(op, "indices").len(),
        map.dims as usize,
    )?;
    expect_count("result(s) in its map", rank, map.results.len())?;
    expect_count(
        "flag(s) in 'in_bounds'",
        rank,
        numbers(body, op, TransferLike::IN_BOUNDS).len(),
    )?;
    let mut is_used = vec![false; map.dims as usize];
    for &result in map.results {
        match cx.affine(result) {
            AffineKind::Constant(0) if is_read => {}
            AffineKind::Dim(dim) if !std::mem::replace(&mut is_used[dim as usize], true) => {}
            _ => {
                return Err(
                    "needs distinct dimensions as the results of its map; a read may also have 0"
                        .to_owned(),
                );
            }
        }
    }
    let stored = cx.element_or_self(base);
    let row_bits = |row: Vector<'_>| {
        Some(
            i128::from(cx.ty(row.element).bit_width()?)
                * i128::from(*row.shape.last().unwrap_or(&1)),
        )
    };
    if let Some((row, unit)) = row_bits(vector).zip(row_bits(
        Vector::of(cx, stored).unwrap_or(Vector::scalar(stored)),
    )) {
        ensure!(
            row.checked_rem(unit).unwrap_or(0) == 0,
            "needs each row of its vector to cover whole elements"
        );
    }
    if let &[mask] = body.operand_group(op, "mask") {
        ensure!(
            Vector::of(cx, stored).is_none(),
            "cannot mask elements that are vectors"
        );
        expect_type(
            cx,
            "a mask of type",
            transfer_mask_type(cx, vector, map),
            body.ty(mask),
        )?;
    }
    if is_read {
        return Ok(());
    }
    let updated = matches!(cx.ty(base), TypeKind::Tensor { .. }).then_some(base);
    expect_types(
        cx,
        "the results",
        updated.into_iter(),
        body.types(body.results(op)),
    )
}

/// The lanes of a masked access, which has the vector that it stores, or passes through, as its
/// last operand.
fn accessed<'cx>(body: &Body<'cx>, op: Op) -> Result<Vector<'cx>, String> {
    let cx = body.cx();
    let lanes = vector_of(body, body.operands(op)[body.operands(op).len() - 1]);
    let stored = cx.element_or_self(body.ty(body.operand(op, "base")));
    expect_type(cx, "a vector of", stored, lanes.element).map(|()| lanes)
}

fn masked_access(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    check_subscripts(body, op, "base", "indices")?;
    accessed(body, op).map(drop)
}

fn indexed_access(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    check_subscripts(body, op, "base", "offsets")?;
    let lanes = accessed(body, op)?;
    let indices = vector_of(body, body.operand(op, "indices"));
    ensure!(
        lanes.dims().eq(indices.dims()),
        "needs an index for each lane, in the same shape"
    );
    Ok(())
}

/// The dimensions of a memref followed by those of its elements, and the scalars in those.
fn unfolded(cx: &Context, memref: MemRef<'_>) -> (Vec<Dim>, Type) {
    let element = Vector::of(cx, memref.element).unwrap_or(Vector::scalar(memref.element));
    (
        memref
            .shape
            .iter()
            .map(|&size| (size, false))
            .chain(element.dims())
            .collect(),
        element.element,
    )
}

fn type_cast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let from = ranked(body, body.operands(op)[0]);
    let to = ranked(body, body.result(op));
    let is_dense = |memref: MemRef<'_>| {
        let dense = Strides::row_major(memref.shape);
        memref
            .strides(cx)
            .is_some_and(|layout| layout.offset == 0 && layout.strides == dense.strides)
    };
    ensure!(
        is_dense(from) && is_dense(to),
        "needs memrefs with the identity layout"
    );
    ensure!(from.space == to.space, "cannot change the memory space");
    ensure!(
        unfolded(cx, from) == unfolded(cx, to),
        "can only move dimensions between a memref and its elements"
    );
    Ok(())
}
