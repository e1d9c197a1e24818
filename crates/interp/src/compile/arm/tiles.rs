//! The arm_sme ops, for which a tile is a value like any other vector.

use inreg_dialects::arm_sme;
use inreg_ir::Op;

use super::products::Mnemonic;
use crate::cell::Cell;
use crate::compile::vector::{Axis, Lanes};
use crate::compile::{Compiler, Val};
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
                let size = 1 << self.case(op, "type_size");
                self.measure(result, move |length| length.bytes() as u64 / size);
            }
            arm_sme::GET_TILE => self.result(op).and_then(|result| self.undef(result))?,
            arm_sme::ZERO => self.result(op).map(|result| self.clear(result))?,
            arm_sme::COPY_TILE => self.updated_tile(op).map(drop)?,
            arm_sme::TILE_LOAD | arm_sme::TILE_STORE => self.access_tile(op)?,
            arm_sme::LOAD_TILE_SLICE => {
                let slice = self.slice_for(op)?;
                self.clear(slice);
                self.access_slice(op, slice, false)?;
                self.updated_tile(op)
                    .and_then(|tile| self.move_slice(op, tile, slice, true))?;
            }
            arm_sme::STORE_TILE_SLICE => {
                let tile = self.operand(op, "tile")?;
                let slice = self.slice_for(op)?;
                self.move_slice(op, tile, slice, false)?;
                self.access_slice(op, slice, true)?;
            }
            arm_sme::INSERT_TILE_SLICE => {
                let tile = self.updated_tile(op)?;
                let slice = self.operand(op, "vector")?;
                self.move_slice(op, tile, slice, true)?;
            }
            arm_sme::EXTRACT_TILE_SLICE => {
                let tile = self.operand(op, "tile")?;
                let slice = self.result(op)?;
                self.move_slice(op, tile, slice, false)?;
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
    fn updated_tile(&mut self, op: Op) -> Result<Val> {
        let tile = self.operand(op, "tile")?;
        let result = self.result(op)?;
        self.copy(result, tile);
        Ok(result)
    }

    /// Room for the slice that an op loads or stores.
    fn slice_for(&mut self, op: Op) -> Result<Val> {
        let [mask, tile] = ["mask", "tile"].map(|name| self.body.ty(self.body.operand(op, name)));
        self.temporary(self.cx.with_element(mask, self.cx.element_or_self(tile)))
    }

    fn is_vertical(&self, op: Op) -> bool {
        self.case(op, "layout") == 1
    }

    fn access_tile(&mut self, op: Op) -> Result {
        let memref = self.operand(op, "base")?;
        let indices = self.group(op, "indices")?;
        let mask = self.group(op, "mask")?.pop();
        let is_store = self.body.kind(op) == arm_sme::TILE_STORE;
        let value = if is_store {
            self.operand(op, "valueToStore")?
        } else {
            self.result(op)?
        };
        if !is_store && let Some(padding) = self.group(op, "padding")?.pop() {
            self.splat(value, padding)?;
        }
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
                is_store,
            },
        )
    }

    fn access_slice(&mut self, op: Op, value: Val, is_store: bool) -> Result {
        let memref = self.operand(op, "base")?;
        let mut indices = self.group(op, "indices")?;
        let mask = self.operand(op, "mask")?;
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
                is_store,
            },
        )
    }

    /// Moves a row or a column into or out of a tile. An index that is out of range makes what was
    /// written poison.
    fn move_slice(&mut self, op: Op, tile: Val, slice: Val, is_insert: bool) -> Result {
        let index = self.operand(op, "tile_slice_index")?;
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
        let name = match self.body.kind(op) {
            arm_sme::OUTERPRODUCT => ["mopa", "mops"][self.case(op, "kind")],
            _ => self.body.op_name(op).trim_start_matches("arm_sme."),
        };
        let mnemonic = Mnemonic::of(name).ok_or_else(|| self.unsupported(op))?;
        let result = self.result(op)?;
        match self.group(op, "acc")?.pop() {
            Some(acc) => self.copy(result, acc),
            None => self.clear(result),
        }
        let masks = self
            .group(op, "lhsMask")?
            .pop()
            .zip(self.group(op, "rhsMask")?.pop());
        let factors = [self.operand(op, "lhs")?, self.operand(op, "rhs")?];
        self.update_tile(result, mnemonic, factors, masks.map(<[Val; 2]>::from))
    }
}
