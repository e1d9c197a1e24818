//! The arm_sme ops, for which a tile is a value like any other vector.

use inreg_dialects::arm_sme::{self, TypeSize};
use inreg_ir::{Op, Value};

use super::products::Mnemonic;
use crate::cell::Cell;
use crate::compile::vector::{Axis, Lanes};
use crate::compile::{Compiler, Direction, Val};
use crate::layout::Scalar;
use crate::stop::Result;

impl Compiler<'_> {
    pub(super) fn on_tiles(&mut self, op: Op) -> Result {
        self.expect_in_place(op)?;
        self.tile_op(op)?;
        self.put_in_place(op)
    }

    fn tile_op(&mut self, op: Op) -> Result {
        match self.body.kind(op) {
            arm_sme::STREAMING_VL => {
                let result = self.result(op)?;
                let size = match arm_sme::StreamingVlOp::new(self.body, op).type_size() {
                    TypeSize::Byte => 1,
                    TypeSize::Half => 2,
                    TypeSize::Word => 4,
                    TypeSize::Double => 8,
                };
                self.measure(result, move |length| length.bytes() as u64 / size);
            }
            arm_sme::GET_TILE => self.result(op).and_then(|result| self.undef(result))?,
            arm_sme::ZERO => self.result(op).map(|result| self.clear(result))?,
            arm_sme::COPY_TILE => self
                .updated_tile(op, arm_sme::CopyTileOp::new(self.body, op).tile())
                .map(drop)?,
            arm_sme::TILE_LOAD => {
                let load = arm_sme::TileLoadOp::new(self.body, op);
                let tile = self.result(op)?;
                if let Some(padding) = self.optional(load.padding())? {
                    self.splat(tile, padding)?;
                }
                self.access_tile(
                    op,
                    (load.base(), load.indices(), load.mask()),
                    tile,
                    Direction::Read,
                )?;
            }
            arm_sme::TILE_STORE => {
                let store = arm_sme::TileStoreOp::new(self.body, op);
                let tile = self.val(store.value_to_store())?;
                self.access_tile(
                    op,
                    (store.base(), store.indices(), store.mask()),
                    tile,
                    Direction::Write,
                )?;
            }
            arm_sme::LOAD_TILE_SLICE => {
                let load = arm_sme::LoadTileSliceOp::new(self.body, op);
                let slice = self.slice_for(load.mask(), load.tile())?;
                self.clear(slice);
                self.access_slice(
                    op,
                    (load.base(), load.indices(), load.mask()),
                    slice,
                    Direction::Read,
                )?;
                let tile = self.updated_tile(op, load.tile())?;
                self.move_slice(op, tile, load.tile_slice_index(), slice, Direction::Write)?;
            }
            arm_sme::STORE_TILE_SLICE => {
                let store = arm_sme::StoreTileSliceOp::new(self.body, op);
                let tile = self.val(store.tile())?;
                let slice = self.slice_for(store.mask(), store.tile())?;
                self.move_slice(op, tile, store.tile_slice_index(), slice, Direction::Read)?;
                self.access_slice(
                    op,
                    (store.base(), store.indices(), store.mask()),
                    slice,
                    Direction::Write,
                )?;
            }
            arm_sme::INSERT_TILE_SLICE => {
                let insert = arm_sme::InsertTileSliceOp::new(self.body, op);
                let tile = self.updated_tile(op, insert.tile())?;
                let slice = self.val(insert.vector())?;
                self.move_slice(op, tile, insert.tile_slice_index(), slice, Direction::Write)?;
            }
            arm_sme::EXTRACT_TILE_SLICE => {
                let extract = arm_sme::ExtractTileSliceOp::new(self.body, op);
                let tile = self.val(extract.tile())?;
                let slice = self.result(op)?;
                self.move_slice(op, tile, extract.tile_slice_index(), slice, Direction::Read)?;
            }
            _ => self.outer_product(op)?,
        }
        Ok(())
    }

    pub(super) fn clear(&mut self, value: Val) {
        self.charge(value.cells);
        self.step(move |cells, _| {
            cells[value.range()].fill(Cell::ZERO);
            Ok(())
        });
    }

    /// The result of an op, which starts as its operand `tile`.
    fn updated_tile(&mut self, op: Op, tile: Value) -> Result<Val> {
        let tile = self.val(tile)?;
        let result = self.result(op)?;
        self.copy(result, tile);
        Ok(result)
    }

    /// Room for the slice that an op loads or stores.
    fn slice_for(&mut self, mask: Value, tile: Value) -> Result<Val> {
        let [mask, tile] = [mask, tile].map(|value| self.body.ty(value));
        self.temporary(self.cx.with_element(mask, self.cx.element_or_self(tile)))
    }

    fn is_vertical(&self, op: Op) -> bool {
        arm_sme::OrientedLike::new(self.body, op).layout() == arm_sme::Layout::Vertical
    }

    fn access_tile(
        &mut self,
        op: Op,
        (base, indices, mask): (Value, &[Value], Option<Value>),
        value: Val,
        direction: Direction,
    ) -> Result {
        let memref = self.val(base)?;
        let indices = self.vals(indices)?;
        let mask = self.optional(mask)?;
        let mut axes = Axis::innermost(2, 2);
        if self.is_vertical(op) {
            axes.reverse();
        }
        self.move_lanes(
            op,
            memref,
            &indices,
            Lanes {
                value,
                axes,
                mask,
                direction,
            },
        )
    }

    fn access_slice(
        &mut self,
        op: Op,
        (base, indices, mask): (Value, &[Value], Value),
        value: Val,
        direction: Direction,
    ) -> Result {
        let memref = self.val(base)?;
        let mut indices = self.vals(indices)?;
        let mask = self.val(mask)?;
        indices.resize(
            self.cx.ty(memref.ty).shape().map_or(0, <[i64]>::len),
            self.index(0)?,
        );
        let axes = Axis::innermost(1, indices.len());
        self.move_lanes(
            op,
            memref,
            &indices,
            Lanes {
                value,
                axes,
                mask: Some(mask),
                direction,
            },
        )
    }

    /// Moves a row or a column into or out of a tile. An index that is out of range makes what was
    /// written poison.
    fn move_slice(
        &mut self,
        op: Op,
        tile: Val,
        index: Value,
        slice: Val,
        direction: Direction,
    ) -> Result {
        let index = self.val(index)?;
        let is_insert = direction == Direction::Write;
        let side = slice.lanes();
        let size = slice.scalar.map_or(1, Scalar::cells);
        let (across, along) = if self.is_vertical(op) {
            (1, side)
        } else {
            (side, 1)
        };
        self.charge(slice.cells);
        self.step(move |cells, world| {
            let index = cells[index.reg];
            world.note_choice(index);
            if index.is_poison() || index.bits >= side as u64 {
                cells[if is_insert { tile } else { slice }.range()].fill(Cell::POISON);
                return Ok(());
            }
            for lane in 0..side {
                let inside = tile.reg + (index.bits as usize * across + lane * along) * size;
                let (from, to) = if is_insert {
                    (slice.reg + lane * size, inside)
                } else {
                    (inside, slice.reg + lane * size)
                };
                cells.copy_within(from..from + size, to);
            }
            Ok(())
        });
        Ok(())
    }

    fn outer_product(&mut self, op: Op) -> Result {
        let name =
            match arm_sme::OuterproductOp::of(self.body, op).map(arm_sme::OuterproductOp::kind) {
                Some(arm_sme::CombiningKind::Add) => "mopa",
                Some(arm_sme::CombiningKind::Sub) => "mops",
                // The others are named after their instructions.
                None => self.body.op_name(op).trim_start_matches("arm_sme."),
            };
        let mnemonic = Mnemonic::of(name).ok_or_else(|| self.unsupported(op))?;
        let result = self.result(op)?;
        let product = arm_sme::ProductLike::new(self.body, op);
        match self.optional(product.acc())? {
            Some(acc) => self.copy(result, acc),
            None => self.clear(result),
        }
        let masks = self
            .optional(product.lhs_mask())?
            .zip(self.optional(product.rhs_mask())?);
        let factors = [self.val(product.lhs())?, self.val(product.rhs())?];
        self.update_tile(result, mnemonic, factors, masks.map(<[Val; 2]>::from))
    }
}
