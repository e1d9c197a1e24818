//! Outer products: as one instruction where SME has it, and otherwise a row at a time.

use inreg_dialects::arith;
use inreg_dialects::arm_sme::{self, Product};
use inreg_dialects::vector::{self, CombiningKind, vector_type};
use inreg_ir::{Builder, Op, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::{Expander, Stage, bounds, loops};
use crate::Target;
use crate::emit::{accumulate, combine, extract, product, undefined};
use crate::types::{has_rows, is_tile, shape_of};

/// Whether the target has an instruction that adds such a product to a tile of this element type.
fn has_instruction(target: Option<Target>, ways: u32, element: Type) -> bool {
    match (ways, element) {
        (1, Type::F16 | Type::BF16) => target.is_none(),
        (1, _) => matches!(element, Type::F32 | Type::F64),
        (2, Type::I32) => target != Some(Target::Sme),
        _ => true,
    }
}

impl Expander<'_> {
    /// A `vector.outerproduct`. Where its mask is off, the result is the accumulator, or zero if
    /// there is none.
    pub(super) fn outer_product(
        &self,
        e: &mut Builder<'_, '_>,
        op: Op,
        mask: Option<Value>,
    ) -> Value {
        let kind = CombiningKind::of(e.body, op);
        let ty = e.ty(e.body.result(op));
        let view = vector::OuterproductOp::new(e.body, op);
        let factors = [view.lhs(), view.rhs()];
        let acc = view.acc();
        let shape = shape_of(e.body, e.body.result(op));
        let is_available = match self.stage {
            Stage::Slices(target) => has_instruction(target, 1, shape.element),
            Stage::Pieces => false,
            _ => has_rows(e.cx(), ty),
        };
        // The instruction always adds, and a product of -0 survives only a sum with -0. Under a
        // mask, the elements that are off would keep that sign.
        let needs_negative_zero = acc.is_none() && e.is_float(ty);
        if is_available
            && is_tile(e.cx(), ty)
            && (kind == CombiningKind::Add || acc.is_none())
            && !(needs_negative_zero && mask.is_some())
        {
            let masks = mask.map(|mask| {
                bounds(e, mask)
                    .map(|all| [0, 1].map(|at| e.create_mask(&[shape.dim(at)], &[all[at]])))
            });
            if masks != Some(None) {
                let row = crate::types::part_type(e.cx(), shape, 1);
                let negative_zero = || loops::build(e, ty, None, &|e, _, _| e.float(row, -0.0));
                let acc = acc.or(needs_negative_zero.then(negative_zero));
                let parts = Product {
                    factors,
                    masks: masks.flatten(),
                    acc,
                    subtracts: false,
                    ways: 1,
                    is_unsigned: [false; 2],
                };
                return product(e, arm_sme::OUTERPRODUCT, parts, ty);
            }
        }
        loops::build(e, ty, acc, &|e, at, carried| {
            // With a scalar on the right, the result has only the dimension of the left.
            let (left, right) = at.split_at(at.len().min(1));
            let piece_type = crate::types::part_type(e.cx(), shape, at.len());
            let pieces = [(factors[0], left), (factors[1], right)].map(|(factor, at)| {
                let piece = self.piece(e, factor, at);
                e.splat(piece, piece_type)
            });
            let old = if acc.is_some() {
                extract(e, carried, at)
            } else {
                e.zero(piece_type)
            };
            let new = match acc {
                Some(_) => accumulate(e, kind, pieces, old),
                None => combine(e, CombiningKind::Mul, pieces[0], pieces[1]),
            };
            mask.map_or(new, |mask| {
                let on = self.piece(e, mask, at);
                e.select(on, new, old)
            })
        })
    }

    /// A product of arm_sme, if the target has no instruction for it.
    pub(super) fn missing_product(
        &self,
        e: &mut Builder<'_, '_>,
        op: Op,
        parts: Product,
        target: Option<Target>,
    ) -> Option<Value> {
        let cx = e.cx();
        let ty = e.ty(e.body.result(op));
        let element = cx.element_or_self(ty);
        if has_instruction(target, parts.ways, element) {
            return None;
        }
        let rows = ways_of(e, parts.factors[1], parts.ways);
        let row_masks = parts.masks.map(|masks| ways_of(e, masks[1], parts.ways));
        let init = parts.acc.unwrap_or_else(|| undefined(e, ty));
        Some(loops::build(e, ty, Some(init), &|e, at, carried| {
            let piece_type = crate::types::part_type(cx, shape_of(e.body, carried), at.len());
            let mut sum = if parts.acc.is_some() {
                extract(e, carried, at)
            } else {
                e.zero(piece_type)
            };
            for (way, &row) in rows.iter().enumerate() {
                let first = e.mul(at[0], i64::from(parts.ways));
                let lane = [e.add(first, way as i64)];
                let pieces = [
                    self.piece(e, parts.factors[0], &lane),
                    self.piece(e, row, &at[1..]),
                ];
                let [mut left, right] = [0, 1].map(|side| {
                    let extend = if parts.is_unsigned[side] {
                        arith::EXTUI
                    } else {
                        arith::EXTSI
                    };
                    e.cast(
                        extend,
                        pieces[side],
                        cx.with_element(e.ty(pieces[side]), element),
                    )
                });
                if parts.subtracts {
                    left = if e.is_float(element) {
                        e.unary(arith::NEGF, left)
                    } else {
                        e.sub(0, left)
                    };
                }
                let left = e.splat(left, piece_type);
                let mut next = accumulate(e, CombiningKind::Add, [left, right], sum);
                if let (Some(masks), Some(row_masks)) = (parts.masks, &row_masks) {
                    for on in [
                        self.piece(e, masks[0], &lane),
                        self.piece(e, row_masks[way], &at[1..]),
                    ] {
                        next = e.select(on, next, sum);
                    }
                }
                sum = next;
            }
            sum
        }))
    }
}

/// A factor of a product of one or two ways, or its mask, as a vector for each way.
fn ways_of(e: &mut Builder<'_, '_>, factor: Value, ways: u32) -> Values {
    if ways == 1 {
        return Values::from_slice(&[factor]);
    }
    let shape = shape_of(e.body, factor);
    let half = vector_type(e.cx(), [(shape.shape[0] / 2, true)], shape.element);
    let op = vector::DeinterleaveOp::build(e, factor).build(&[half; 2]);
    Values::from_slice(e.body.results(op))
}
