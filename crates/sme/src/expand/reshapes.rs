//! The pieces of ops that only rearrange elements or bits.

use inreg_dialects::arith;
use inreg_dialects::vector::{self, Dim, vector_type};
use inreg_ir::{Builder, Op, OpKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use super::{Expander, loops};
use crate::emit::{both, extract};
use crate::types::{part_type, shape_of};

pub(super) fn has_rule(kind: OpKind) -> bool {
    use vector::*;
    let is_slice = matches!(
        kind,
        EXTRACT_STRIDED_SLICE | INSERT_STRIDED_SLICE | SCALABLE_EXTRACT | SCALABLE_INSERT
    );
    is_slice || matches!(kind, SHAPE_CAST | BITCAST | INTERLEAVE | DEINTERLEAVE)
}

impl Expander<'_> {
    /// The piece at `at` of the op's result with the index `result`; `None` for a row that takes a
    /// loop.
    pub(super) fn reshape(
        &self,
        e: &mut Builder<'_, '_>,
        op: Op,
        result: usize,
        at: &[Value],
    ) -> Option<Value> {
        let kind = e.body.kind(op);
        let operands = Values::from_slice(e.body.operands(op));
        let source = shape_of(e.body, operands[0]);
        let shape = shape_of(e.body, e.body.result(op));
        let ty = part_type(e.cx(), shape, at.len());
        let is_element = at.len() == shape.rank();
        if !is_element
            && matches!(
                kind,
                vector::BITCAST | vector::INTERLEAVE | vector::DEINTERLEAVE
            )
        {
            let rows: Values = operands
                .iter()
                .map(|&operand| self.piece(e, operand, at))
                .collect();
            let new = e.like(op, &rows, &vec![ty; e.body.results(op).len()]);
            return Some(e.body.results(new)[result]);
        }
        if !is_element && source.dims().next_back() != shape.dims().next_back() {
            return None;
        }
        let in_lane = |lane: Value| [&at[..at.len() - 1], &[lane]].concat();
        Some(match kind {
            vector::SHAPE_CAST => {
                let mut rest = e.index(0);
                for (&index, dim) in at.iter().zip(shape.dims()) {
                    let size = e.length(dim);
                    rest = e.mul(rest, size);
                    rest = e.add(rest, index);
                }
                let mut from = Values::new();
                for dim in source
                    .dims()
                    .take(source.rank() - usize::from(!is_element))
                    .rev()
                {
                    let size = e.length(dim);
                    from.insert(
                        0,
                        if dim == (1, false) {
                            e.index(0)
                        } else {
                            e.binary(arith::REMUI, rest, size)
                        },
                    );
                    rest = e.binary(arith::DIVUI, rest, size);
                }
                self.piece(e, operands[0], &from)
            }
            vector::INTERLEAVE => {
                let lane = e.binary(arith::SHRUI, at[at.len() - 1], 1);
                let parity = e.and(at[at.len() - 1], 1);
                let is_even = e.compare(Compare::Eq, parity, 0);
                let [even, odd] = [0, 1].map(|side| self.piece(e, operands[side], &in_lane(lane)));
                e.select(is_even, even, odd)
            }
            vector::DEINTERLEAVE => {
                let even = e.mul(at[at.len() - 1], 2);
                let lane = e.add(even, result as i64);
                self.piece(e, operands[0], &in_lane(lane))
            }
            vector::BITCAST => {
                // The fewest lanes of each side that hold the same bits are cast as vectors of a
                // fixed size.
                let sizes = [source, shape].map(|vector| vector.shape[vector.rank() - 1]);
                let common = (1..=sizes[0].min(sizes[1]))
                    .rev()
                    .find(|n| sizes[0] % n == 0 && sizes[1] % n == 0)?;
                let [from, to] = sizes.map(|size| size / common);
                let group = e.binary(arith::DIVUI, at[at.len() - 1], to);
                let lane = e.binary(arith::REMUI, at[at.len() - 1], to);
                let first = e.mul(group, from);
                let bits = loops::by_lanes(
                    e,
                    vector_type(e.cx(), [(from, false)], source.element),
                    &[],
                    &|e, offset| {
                        let lane = e.add(first, offset[0]);
                        self.piece(e, operands[0], &in_lane(lane))
                    },
                );
                let cast = e.cast(
                    vector::BITCAST,
                    bits,
                    vector_type(e.cx(), [(to, false)], shape.element),
                );
                extract(e, cast, &[lane])
            }
            vector::EXTRACT_STRIDED_SLICE | vector::SCALABLE_EXTRACT => {
                let mut from = Values::from_slice(at);
                for (index, offset) in from.iter_mut().zip(offsets(e, op, shape.dim(0))) {
                    *index = e.add(*index, offset);
                }
                self.piece(e, operands[0], &from)
            }
            _ => {
                let skipped = shape.rank() - source.rank();
                let sizes = std::iter::repeat_n((1, false), skipped).chain(source.dims());
                let mut from = Values::new();
                let mut is_inside = None;
                for ((&index, offset), size) in
                    at.iter().zip(offsets(e, op, source.dim(0))).zip(sizes)
                {
                    let index = e.sub(index, offset);
                    let size = e.length(size);
                    let below = e.compare(Compare::Ult, index, size);
                    is_inside = both(e, is_inside, Some(below));
                    from.push(e.select(below, index, 0));
                }
                let new = self.piece(e, operands[0], &from[skipped..]);
                let old = self.piece(e, operands[1], at);
                is_inside.map_or(new, |is_inside| e.select(is_inside, new, old))
            }
        })
    }
}

/// Where a slice starts. The position of a scalable slice, whose first dimension is `part`, is
/// scaled too.
fn offsets(e: &mut Builder<'_, '_>, op: Op, part: Dim) -> Values {
    let scaled = |e: &mut Builder<'_, '_>, start: u64| {
        Values::from_slice(&[e.length((start as i64, part.1))])
    };
    let offsets = match e.body.kind(op) {
        vector::SCALABLE_EXTRACT => {
            return scaled(e, vector::ScalableExtractOp::new(e.body, op).pos());
        }
        vector::SCALABLE_INSERT => {
            return scaled(e, vector::ScalableInsertOp::new(e.body, op).pos());
        }
        vector::EXTRACT_STRIDED_SLICE => vector::ExtractStridedSliceOp::new(e.body, op).offsets(),
        _ => vector::InsertStridedSliceOp::new(e.body, op).offsets(),
    };
    offsets
        .iter()
        .map(|&offset| e.index(e.cx().as_int(offset).expect("it is declared an integer")))
        .collect()
}
