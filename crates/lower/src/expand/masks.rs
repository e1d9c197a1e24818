//! Masks that are described by their bounds, and `vector.mask`.

use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{self, Dim, Masking};
use inreg_ir::{Body, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, Values, cannot_lower};

use super::rows::{from_rows, line_type, shape, statically};
use super::{has_rows, memory, products, transfers};
use crate::Lowered;

/// Whether a value is the result of `vector.create_mask` or `vector.constant_mask`.
pub(super) fn is_described(body: &Body<'_>, value: Value) -> bool {
    body.defining_op(value)
        .is_some_and(|op| matches!(body.kind(op), vector::CREATE_MASK | vector::CONSTANT_MASK))
}

/// How many lanes are on in each dimension of such a mask.
fn bounds(e: &mut Builder<'_, '_>, mask: Value) -> Option<Values> {
    let op = e
        .body
        .defining_op(mask)
        .filter(|_| is_described(e.body, mask))?;
    if e.body.kind(op) == vector::CREATE_MASK {
        e.body.refresh(op);
        return Some(e.body.operands(op).into());
    }
    let scalable = shape(e, mask).scalable;
    let counts = vector::ConstantMaskOp::new(e.body, op).mask_dim_sizes();
    let bound = |(count, dim): (i64, u32)| e.length((count, scalable.unbounded_shr(dim) & 1 == 1));
    Some(counts.into_iter().zip(0..).map(bound).collect())
}

/// A row whose first `count` lanes are on.
pub(super) fn first_lanes(e: &mut Builder<'_, '_>, dim: Dim, count: Value) -> Value {
    let ty = line_type(e, dim, Type::I1);
    match e.body.int_constant_of(count) {
        Some(..=0) => e.int(ty, 0),
        Some(count) if !dim.1 => e.constant(e.cx().dense_attr(
            ty,
            &Vec::from_iter((0..dim.0).map(|at| u8::from(at < count))),
        )),
        _ => e.create_mask(&[dim], &[count]),
    }
}

/// How many lanes of a described mask are on along `dim`, with the other dimensions at `position`.
pub(super) fn described_count(
    e: &mut Builder<'_, '_>,
    mask: Value,
    dim: usize,
    position: &[Mixed],
) -> Option<Value> {
    let bounds = bounds(e, mask)?;
    let others = position
        .iter()
        .zip(&bounds)
        .enumerate()
        .filter(|&(other, _)| other != dim);
    Some(others.fold(bounds[dim], |count, (_, (&at, &bound))| {
        let is_on = e.compare(Compare::Slt, at, bound);
        e.select(is_on, count, 0)
    }))
}

/// Those lanes, as a row.
pub(super) fn described_line(
    e: &mut Builder<'_, '_>,
    mask: Value,
    dim: usize,
    position: &[Mixed],
) -> Option<Value> {
    let count = described_count(e, mask, dim, position)?;
    Some(first_lanes(e, shape(e, mask).dim(dim), count))
}

/// The result of `op`, if that extracts a row from a described mask.
pub(super) fn row_of_mask(e: &mut Builder<'_, '_>, op: Op) -> Option<Value> {
    let mask = vector::ExtractOp::of(e.body, op)?.source();
    let position = vector::position(e.body, op);
    (!position.is_empty() && position.len() + 1 == shape(e, mask).rank())
        .then(|| described_line(e, mask, position.len(), &position))?
}

/// `vector.create_mask` and `vector.constant_mask`.
pub(super) fn expand(e: &mut Builder<'_, '_>, op: Op) -> Option<Value> {
    let mask = e.body.result(op);
    let ty = e.ty(mask);
    let vector = shape(e, mask);
    if e.body.kind(op) == vector::CONSTANT_MASK
        && vector::ConstantMaskOp::new(e.body, op).mask_dim_sizes()[..] == *vector.shape
    {
        return Some(e.int(ty, 1));
    }
    match vector.rank() {
        1 if e.body.kind(op) == vector::CREATE_MASK => None,
        0 => {
            let count = bounds(e, mask)?[0];
            let is_on = e.compare(Compare::Sgt, count, 0);
            Some(e.splat(is_on, ty))
        }
        rank => Some(from_rows(e, ty, |e, at| {
            described_line(e, mask, rank - 1, &statically(at)).expect("it is described")
        })),
    }
}

/// `vector.mask`, together with the op inside it.
pub(super) fn masked(
    e: &mut Builder<'_, '_>,
    op: Op,
    Masking {
        mask,
        passthru,
        op: inner,
    }: Masking,
) -> Lowered<Rewrite> {
    let block = e.body.entry_of(op, 0).expect("it has a block");
    let is_transfer = inner.is_some_and(|inner| {
        matches!(
            e.body.kind(inner),
            vector::TRANSFER_READ | vector::TRANSFER_WRITE
        )
    });
    e.body.refresh_inside(op);
    if !(has_rows(e.body, op)? || is_transfer && is_described(e.body, mask))
        || !inner.map_or(Ok(true), |inner| has_rows(e.body, inner))?
    {
        return Ok(Rewrite::Keep);
    }
    let transfer = inner
        .filter(|_| is_transfer)
        .map(|inner| vector::Transfer::of(e.body, inner));
    if passthru.is_some() && transfer.is_some_and(|transfer| !transfer.dims.is_sorted()) {
        return Err(cannot_lower(
            e.body,
            op,
            "a transposed read cannot have a pass-through value",
        ));
    }
    let rewritten = match inner.map(|inner| (inner, e.body.kind(inner))) {
        None => e.inline(block, &[]).into(),
        Some((inner, _)) if is_transfer => transfers::expand(e, inner, Some(mask)),
        Some((inner, vector::GATHER)) => memory::expand(e, inner, Some(mask)),
        Some((
            inner,
            vector::CONTRACT | vector::OUTERPRODUCT | vector::MULTI_REDUCTION | vector::REDUCTION,
        )) => products::expand(e, inner, Some(mask))?.into(),
        Some((inner, _)) => return Err(cannot_lower(e.body, inner, "it has no masked form")),
    };
    Ok(match (rewritten, passthru) {
        (Rewrite::Replace(results), Some(passthru))
            if e.ty(mask) == e.cx().with_element(e.ty(passthru), Type::I1) =>
        {
            e.select(mask, results[0], passthru).into()
        }
        (_, Some(_)) => {
            return Err(cannot_lower(
                e.body,
                op,
                "its mask and its pass-through value differ in shape",
            ));
        }
        (rewritten, None) => rewritten,
    })
}
