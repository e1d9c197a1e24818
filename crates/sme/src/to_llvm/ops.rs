//! Lowering one op on a tile, which is in ZA or in a slot.

use inreg_dialects::arm_sme::{self, Layout, Product, SliceAccess};
use inreg_dialects::vector::{self, vector_type};
use inreg_dialects::{arith, llvm};
use inreg_ir::{Builder, Op, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::Lowering;
use super::address::row_address;
use super::intrinsics::{self, Slice, on_tile};
use super::moves::Transfer;
use crate::allocate::{Place, Slot, StepPlan};
use crate::emit::{all_lanes, extract, insert, position};
use crate::expand::is_all_ones;
use crate::types::{is_tile, values_of};
use crate::za::{Tile, Width};
use crate::{Lowered, cannot_lower};

impl Lowering<'_> {
    pub(super) fn lower_op(
        &mut self,
        e: &mut Builder<'_, '_>,
        op: Op,
        planned: &StepPlan,
    ) -> Lowered {
        let Some(&place) = planned.writes.iter().chain(&planned.reads).next() else {
            return Ok(());
        };
        let shape = values_of(e.body, op)
            .find_map(|value| arm_sme::Tile::of(e.cx(), e.ty(value)))
            .expect("it has a tile");
        let result = match (e.body.kind(op), place) {
            (arm_sme::GET_TILE, _) => None,
            (arm_sme::ZERO, to) => {
                self.emit_transfers(
                    e,
                    &[Transfer {
                        from: None,
                        to,
                        width: Width(shape.bytes as u8),
                    }],
                );
                None
            }
            (
                arm_sme::LOAD_TILE_SLICE
                | arm_sme::STORE_TILE_SLICE
                | arm_sme::INSERT_TILE_SLICE
                | arm_sme::EXTRACT_TILE_SLICE,
                _,
            ) => match place {
                Place::Za(tile) => self.slice_in_za(e, op, shape, tile)?,
                Place::Memory(slot) => self.row_in_slot(e, op, shape, slot)?,
            },
            (vector::EXTRACT | vector::INSERT, Place::Za(tile)) if tile.width == Width::QUAD => {
                quad_element(e, op, tile)
            }
            _ if e.body.decl(op).is_none() => {
                stand_in_for_operands(e, op, &planned.reads);
                return Ok(());
            }
            _ => {
                let (Some(parts), Place::Za(tile)) = (Product::of(e.body, op), place) else {
                    return Err(cannot_lower(
                        e.body,
                        op,
                        "SME has no way to do that with a tile",
                    ));
                };
                product(e, op, parts, tile);
                None
            }
        };
        if let Some(result) = result {
            e.body.replace_later(e.body.result(op), result);
        }
        e.body.remove(op);
        Ok(())
    }

    fn slice_in_za(
        &mut self,
        e: &mut Builder<'_, '_>,
        op: Op,
        shape: arm_sme::Tile,
        tile: Tile,
    ) -> Lowered<Option<Value>> {
        let index = e.resize(arm_sme::slice_index(e.body, op), Type::I32);
        let slice = Slice {
            tile,
            layout: Layout::of(e.body, op),
            index,
        };
        match e.body.kind(op) {
            arm_sme::EXTRACT_TILE_SLICE => {
                return Ok(Some(slice.read(e, shape.slice_type(e.cx()))));
            }
            arm_sme::INSERT_TILE_SLICE => {
                slice.write(e, arm_sme::InsertTileSliceOp::new(e.body, op).vector())
            }
            kind => {
                let address = self.address(e, op)?;
                let mask = mask_of(e, op);
                let is_full = is_all_ones(e.body, mask);
                let mask = if is_full { all_lanes(e, shape) } else { mask };
                if kind == arm_sme::STORE_TILE_SLICE {
                    slice.store(e, address, mask);
                } else if is_full || slice.layout == Layout::Horizontal {
                    slice.load(e, address, mask);
                } else {
                    // QEMU's vertical load does not zero the lanes after the last active one.
                    let column = load_or_zero(e, shape, address, mask);
                    slice.write(e, column);
                }
            }
        }
        Ok(None)
    }

    fn row_in_slot(
        &mut self,
        e: &mut Builder<'_, '_>,
        op: Op,
        shape: arm_sme::Tile,
        slot: Slot,
    ) -> Lowered<Option<Value>> {
        // The index wraps, as it does in ZA.
        let rows = e.length((shape.lanes(), true));
        let last = e.sub(rows, 1);
        let index = e.and(arm_sme::slice_index(e.body, op), last);
        let index = e.resize(index, Type::I64);
        let row = row_address(e, self.slots[slot], index);
        let ty = shape.slice_type(e.cx());
        let stored = match e.body.kind(op) {
            arm_sme::EXTRACT_TILE_SLICE => return Ok(Some(e.read(row, ty))),
            arm_sme::INSERT_TILE_SLICE => arm_sme::InsertTileSliceOp::new(e.body, op).vector(),
            arm_sme::LOAD_TILE_SLICE => {
                let address = self.address(e, op)?;
                load_or_zero(e, shape, address, mask_of(e, op))
            }
            _ => {
                let lanes = e.read(row, ty);
                let address = self.address(e, op)?;
                let mask = mask_of(e, op);
                llvm::IntrMaskedStoreOp::build(e, lanes, address, mask, shape.bytes.into())
                    .build(&[]);
                return Ok(None);
            }
        };
        e.write(stored, row);
        Ok(None)
    }
}

fn load_or_zero(
    e: &mut Builder<'_, '_>,
    shape: arm_sme::Tile,
    address: Value,
    mask: Value,
) -> Value {
    let ty = shape.slice_type(e.cx());
    let zeros = e.zero(ty);
    llvm::IntrMaskedLoadOp::build(e, address, mask, shape.bytes.into())
        .pass_thru(zeros)
        .value(ty)
}

/// The mask of a load or a store of a slice.
fn mask_of(e: &Builder<'_, '_>, op: Op) -> Value {
    SliceAccess::of(e.body, op)
        .expect("the op reaches memory")
        .mask
}

fn product(e: &mut Builder<'_, '_>, op: Op, parts: Product, tile: Tile) {
    if parts.acc.is_none() {
        intrinsics::zero(e, tile.mask());
    }
    let [lhs, rhs] = parts.factors;
    let [lhs_mask, rhs_mask] = parts
        .masks
        .unwrap_or_else(|| [e.int(e.cx().with_element(e.ty(lhs), Type::I1), 1); 2]);
    let plain = if parts.subtracts {
        arm_sme::INTR_MOPS
    } else {
        arm_sme::INTR_MOPA
    };
    let kind = intrinsics::widening_product(e.body.kind(op)).unwrap_or(plain);
    on_tile(e, kind, tile, &[lhs_mask, rhs_mask, lhs, rhs], &[]);
}

/// Reads or writes a 128-bit element. LLVM has no vectors of those, so its row is seen as one of a
/// 64-bit tile.
fn quad_element(e: &mut Builder<'_, '_>, op: Op, tile: Tile) -> Option<Value> {
    let at = position(e, op);
    let quad = e.cx().int_type(128);
    let row = e.resize(at[0], Type::I32);
    let row = e.mul(row, 2);
    let index = e.add(row, i64::from(tile.number / 8));
    let slice = Slice {
        tile: Tile {
            width: Width(8),
            number: tile.number % 8,
        },
        layout: Layout::Horizontal,
        index,
    };
    let mut halves = slice.read(e, vector_type(e.cx(), [(2, true)], Type::I64));
    let low_lane = e.mul(at[1], 2);
    let lanes = [low_lane, e.add(low_lane, 1)];
    if e.body.kind(op) == vector::EXTRACT {
        let [low, high] = lanes.map(|lane| {
            let half = extract(e, halves, &[lane]);
            e.cast(arith::EXTUI, half, quad)
        });
        let high = e.binary(arith::SHLI, high, 64);
        return Some(e.binary(arith::ORI, high, low));
    }
    let value = vector::InsertOp::new(e.body, op).value_to_store();
    for (lane, half) in lanes
        .into_iter()
        .zip([value, e.binary(arith::SHRUI, value, 64)])
    {
        let half = e.cast(arith::TRUNCI, half, Type::I64);
        halves = insert(e, half, halves, &[lane]);
    }
    slice.write(e, halves);
    None
}

/// Gives an op of an unknown dialect an `arm_sme.get_tile` for each tile that it uses, which says
/// where that is.
fn stand_in_for_operands(e: &mut Builder<'_, '_>, op: Op, places: &[Place]) {
    let operands = Values::from_slice(e.body.operands(op));
    let tiles: Vec<_> = operands
        .iter()
        .enumerate()
        .filter(|&(_, &value)| is_tile(e.cx(), e.ty(value)))
        .collect();
    for ((at, &value), place) in tiles.into_iter().zip(places) {
        let id = e.cx().int_attr(Type::I32, place.id());
        let ty = e.ty(value);
        e.body.operands_mut(op)[at] = arm_sme::GetTileOp::build(e)
            .attr(arm_sme::TILE_ID, id)
            .value(ty);
    }
}
