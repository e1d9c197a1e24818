//! Masks that are boxes: on below a bound in each dimension, and off elsewhere.

use inreg_dialects::arith;
use inreg_dialects::vector::{self, Dim};
use inreg_ir::{Body, Builder, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use super::splat_element;
use crate::emit::{both, position};
use crate::types::shape_of;

/// How many ops are looked through to find a box.
const REACH: u32 = 6;

/// Whether every lane of a mask is known to be on.
pub(crate) fn is_all_ones(body: &Body<'_>, mask: Value) -> bool {
    let Some(op) = body.defining_op(mask) else {
        return false;
    };
    match body.kind(op) {
        vector::CONSTANT_MASK => {
            vector::ConstantMaskOp::new(body, op).mask_dim_sizes()[..]
                == *shape_of(body, mask).shape
        }
        _ => splat_element(body, mask).is_some_and(|element| body.cx().as_int(element) != Some(0)),
    }
}

/// The bounds of a mask that is known to be a box. They may be negative, or beyond the mask's end.
pub(crate) fn bounds(e: &mut Builder<'_, '_>, mask: Value) -> Option<Values> {
    bounds_within(e, mask, REACH)
}

fn bounds_within(e: &mut Builder<'_, '_>, mask: Value, reach: u32) -> Option<Values> {
    let op = e.body.defining_op(mask).filter(|_| reach > 0)?;
    let shape = shape_of(e.body, mask);
    if is_all_ones(e.body, mask) {
        return Some(shape.dims().map(|dim| e.length(dim)).collect());
    }
    e.body.refresh(op);
    let kind = e.body.kind(op);
    let operands = Values::from_slice(e.body.operands(op));
    let mut of_operand = |at: usize| bounds_within(e, operands[at], reach - 1);
    match kind {
        vector::CREATE_MASK => Some(operands),
        vector::CONSTANT_MASK => {
            let sizes = vector::ConstantMaskOp::new(e.body, op)
                .mask_dim_sizes()
                .into_iter()
                .zip(shape.dims());
            Some(
                sizes
                    .map(|(size, (_, is_scalable))| e.length((size, is_scalable)))
                    .collect(),
            )
        }
        vector::TRANSPOSE => {
            let source = of_operand(0)?;
            Some(
                vector::TransposeOp::new(e.body, op)
                    .permutation()
                    .iter()
                    .map(|&dim| source[dim as usize])
                    .collect(),
            )
        }
        vector::EXTRACT => {
            let source = of_operand(0)?;
            let at = position(e, op);
            Some(bounds_of_part(e, &source, &at))
        }
        arith::ANDI => {
            let a = of_operand(0)?;
            let b = of_operand(1)?;
            Some(a.into_iter().zip(b).map(|(a, b)| e.min(a, b)).collect())
        }
        _ => None,
    }
}

/// Whether each index is below its bound; `None` if there are no indices.
fn is_inside(e: &mut Builder<'_, '_>, bounds: &[Value], at: &[Value]) -> Option<Value> {
    at.iter().zip(bounds).fold(None, |all, (&index, &bound)| {
        let below = e.compare(Compare::Slt, index, bound);
        both(e, all, Some(below))
    })
}

/// The bounds of the part of a box at `at`.
pub(crate) fn bounds_of_part(e: &mut Builder<'_, '_>, bounds: &[Value], at: &[Value]) -> Values {
    let mut rest = Values::from_slice(&bounds[at.len()..]);
    if let (Some(inside), Some(last)) = (is_inside(e, bounds, at), rest.last_mut()) {
        *last = e.select(inside, *last, 0);
    }
    rest
}

/// A row or an element of a box whose last dimension is `lanes`.
pub(super) fn piece_of_box(
    e: &mut Builder<'_, '_>,
    bounds: &[Value],
    lanes: Dim,
    at: &[Value],
) -> Value {
    if at.len() == bounds.len() {
        return is_inside(e, bounds, at).expect("an oversized mask has a dimension");
    }
    let bound = bounds_of_part(e, bounds, at);
    e.create_mask(&[lanes], &bound)
}
