//! The ops that can work on one tile of a vector at a time.

use inreg_dialects::vector::{self, Transfer, Vector};
use inreg_dialects::{arith, ub};
use inreg_ir::{AttrKind, Body, Builder, Op, Traits, TypeKind, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::{Grid, Splitter};
use crate::emit::masked;
use crate::expand::{bounds, splat_element, unmasked};
use crate::types::shape_of;

/// The grid by which an op is split, if it can be.
pub(super) fn grid_of(body: &Body<'_>, outer: Op) -> Option<Grid> {
    let cx = body.cx();
    let (op, masking) = unmasked(body, outer);
    let kind = body.kind(op);
    let operands = body.operands(op);
    let is_store = matches!(kind, vector::STORE | vector::TRANSFER_WRITE);
    let value = if is_store {
        operands[0]
    } else {
        *body
            .results(op)
            .first()
            .filter(|_| body.results(op).len() == 1)?
    };
    let grid = Grid::of(cx, body.ty(value))
        .filter(|_| masking.is_none_or(|masking| masking.passthru.is_none()))?;
    let has_scalar_base = || {
        let base = cx.ty(body.ty(operands[usize::from(is_store)]));
        let own = shape_of(body, value).element;
        matches!(base, TypeKind::MemRef { shape, element, .. } if shape.len() >= 2 && element == own)
    };
    let is_able = match kind {
        arith::CONSTANT => splat_element(body, value).is_some(),
        ub::POISON | vector::OUTERPRODUCT => true,
        vector::TRANSPOSE => vector::TransposeOp::new(body, op).permutation()[0] == 1,
        vector::BROADCAST => {
            shape_of(body, operands[0])
                .dims()
                .eq(shape_of(body, value).dims().skip(1))
                || shape_of(body, operands[0]).rank() == 0
        }
        vector::LOAD | vector::STORE => has_scalar_base(),
        vector::TRANSFER_READ | vector::TRANSFER_WRITE => {
            has_scalar_base() && !Transfer::of(body, op).dims.contains(&None)
        }
        _ => body.has(op, Traits::ELEMENTWISE | Traits::PURE),
    };
    is_able.then_some(grid)
}

impl Splitter {
    pub(super) fn split_op(&self, e: &mut Builder<'_, '_>, outer: Op) {
        let ((op, masking), grid) = (
            unmasked(e.body, outer),
            grid_of(e.body, outer).expect("the op can be split"),
        );
        for (at, coordinates) in grid.tiles().enumerate() {
            let mask = masking.map(|masking| {
                self.part(
                    e,
                    masking.mask,
                    grid,
                    mask_coordinates(e.body, op, coordinates),
                )
            });
            let results = masked(e, mask, |e| self.op_on_part(e, op, grid, coordinates));
            if let Some(&result) = results.first() {
                e.body
                    .replace_later(self.parts[&e.body.result(outer)][at], result);
            }
        }
    }

    /// The part of a value of two dimensions at these coordinates. The value need not have that
    /// grid itself.
    pub(super) fn part(
        &self,
        e: &mut Builder<'_, '_>,
        value: Value,
        grid: Grid,
        coordinates: [i64; 2],
    ) -> Value {
        let own_grid = Grid::of(e.cx(), e.ty(value)).filter(|own| own.lanes == grid.lanes);
        if let Some((parts, own)) = self.parts.get(&value).zip(own_grid) {
            return parts[(coordinates[0] * own.counts[1] + coordinates[1]) as usize];
        }
        if shape_of(e.body, value).element == inreg_ir::Type::I1 {
            if let Some(bounds) = bounds(e, value) {
                let bounds = [0, 1].map(|dim| {
                    // A bound far below zero must not wrap.
                    let bound = if coordinates[dim] == 0 {
                        bounds[dim]
                    } else {
                        e.max(bounds[dim], 0)
                    };
                    let start = grid.start(e, coordinates[dim]);
                    e.sub(bound, start)
                });
                return e.create_mask(&[(grid.lanes, true); 2], &bounds);
            }
            if let Some(comparison) = e
                .body
                .defining_op(value)
                .filter(|&op| compares_parts(e.body, op))
            {
                let op = self.op_on_part(e, comparison, grid, coordinates);
                return e.body.result(op);
            }
        }
        self.window(e, value, grid, coordinates)
    }

    fn op_on_part(&self, e: &mut Builder<'_, '_>, op: Op, grid: Grid, coordinates: [i64; 2]) -> Op {
        let cx = e.cx();
        let kind = e.body.kind(op);
        let types: Vec<_> = e
            .body
            .types(e.body.results(op))
            .map(|ty| grid.part_type(cx, ty))
            .collect();
        let mut operands = Values::from_slice(e.body.operands(op));
        for (at, operand) in operands.iter_mut().enumerate() {
            let Some(vector) = Vector::of(cx, e.ty(*operand)) else {
                continue;
            };
            *operand = match (vector.rank(), kind) {
                (0, _) => continue,
                (1, vector::OUTERPRODUCT) => grid.segment(e, *operand, coordinates[at]),
                (1, _) => grid.segment(e, *operand, coordinates[1]),
                (_, vector::TRANSPOSE) => {
                    self.part(e, *operand, grid, [coordinates[1], coordinates[0]])
                }
                _ if vector.element == inreg_ir::Type::I1 => {
                    self.part(e, *operand, grid, mask_coordinates(e.body, op, coordinates))
                }
                _ => self.part(e, *operand, grid, coordinates),
            };
        }
        if let Some(dims) = memory_dims(e.body, op) {
            // The indices follow the memref, and that follows what is stored.
            let first = 1 + usize::from(matches!(kind, vector::STORE | vector::TRANSFER_WRITE));
            for (dim, position) in dims.into_iter().zip(coordinates) {
                let start = grid.start(e, position);
                operands[first + dim] = e.add(operands[first + dim], start);
            }
        }
        let new = e.like(op, &operands, &types);
        if let Some(AttrKind::Dense { data, .. }) = e
            .body
            .attr(op, arith::ConstantOp::VALUE)
            .map(|value| cx.attr(value))
        {
            e.body.set_attr(
                new,
                cx.name(arith::ConstantOp::VALUE),
                Some(cx.dense_attr(types[0], data)),
            );
        }
        e.body
            .set_attr(new, cx.name(vector::LoadOp::ALIGNMENT), None);
        new
    }
}

/// For a load or store, the dimensions of the memref that those of the vector run along.
fn memory_dims(body: &Body<'_>, op: Op) -> Option<[usize; 2]> {
    match body.kind(op) {
        vector::LOAD | vector::STORE => {
            let rank = vector::MemoryAccess::of(body, op)?.indices.len();
            Some([2, 1].map(|from_end| rank - from_end))
        }
        vector::TRANSFER_READ | vector::TRANSFER_WRITE => {
            let dims = Transfer::of(body, op).dims;
            Some([dims[0]?, dims[1]?])
        }
        _ => None,
    }
}

/// The mask of a transfer has its dimensions in the order of memory.
fn mask_coordinates(body: &Body<'_>, op: Op, coordinates: [i64; 2]) -> [i64; 2] {
    if memory_dims(body, op).is_some_and(|dims| dims[0] > dims[1]) {
        [coordinates[1], coordinates[0]]
    } else {
        coordinates
    }
}

pub(super) fn compares_parts(body: &Body<'_>, op: Op) -> bool {
    matches!(body.kind(op), arith::CMPI | arith::CMPF)
        && Grid::of(body.cx(), body.ty(body.operands(op)[0])).is_some()
}
