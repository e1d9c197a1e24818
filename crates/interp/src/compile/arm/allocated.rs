//! What a `tile_id` promises: that the op finds its tile in that place, and leaves its result
//! there.
//!
//! Tiles stay values. Besides, an op with an id writes its result to that tile of
//! [`Za`](crate::za::Za), and stops the run unless its operand is still there. So an allocation
//! that lets two live tiles overlap, or that forgets a copy on an edge, is caught at the op that it
//! harms. An id from 16 on names a place of its own in the frame.

use inreg_dialects::arm_sme::{self, Tile};
use inreg_ir::{Op, Type, Value};
use rustc_hash::FxHashSet;

use crate::cell::{Cell, low_bits};
use crate::compile::{Compiler, Direction, Val};
use crate::stop::{Fault, Result};
use crate::za::Slice;

const FIRST_ID_IN_MEMORY: i64 = 16;

/// Whether `found` is one of the values that `wanted` could be, in the low `width` bits.
fn refines(found: Cell, wanted: Cell, width: u32) -> bool {
    let known = if wanted.is_poison() {
        0
    } else {
        !wanted.unwritten & low_bits(width)
    };
    known == 0
        || (!found.is_poison() && ((found.bits ^ wanted.bits) | found.unwritten) & known == 0)
}

impl Compiler<'_> {
    /// Checks that the tile which an op takes is where the op looks for it.
    pub(super) fn expect_in_place(&mut self, op: Op) -> Result {
        let is_tile = |value: &&Value| Tile::of(self.cx, self.body.ty(**value)).is_some();
        let Some((own, &operand)) = self
            .body
            .int_attr(op, arm_sme::TILE_ID)
            .zip(self.body.operands(op).iter().find(is_tile))
        else {
            return Ok(());
        };
        // A tile that an op without an id may have made, or that is an argument, is taken to be in
        // place.
        let Some(made_in) = self.allocated_source(operand) else {
            return Ok(());
        };
        let id = if self.body.kind(op) == arm_sme::COPY_TILE {
            made_in
        } else {
            own
        };
        let (wanted, side) = self
            .val(operand)
            .map(|tile| (tile, self.shape(tile)[0] as usize))?;
        let found = match id {
            FIRST_ID_IN_MEMORY.. => self.tile_in_memory(id, wanted.ty)?,
            _ => self
                .temporary(wanted.ty)
                .and_then(|found| self.move_tile(id, found, Direction::Read).map(|()| found))?,
        };
        self.step(move |cells, world| {
            let differs = |&cell: &usize| {
                !refines(
                    cells[found.reg + cell],
                    cells[wanted.reg + cell],
                    wanted.width(),
                )
            };
            let Some(cell) = (0..wanted.cells).find(differs) else {
                return Ok(());
            };
            let fault = Fault::undefined(format!(
                "tile {id} does not hold the value that this op takes from it"
            ));
            let row = cell / (wanted.cells / side) * (wanted.width() as usize / 8) + id as usize;
            match (id < FIRST_ID_IN_MEMORY)
                .then(|| world.za().writer(row))
                .flatten()
            {
                Some(writer) => {
                    Err(fault.with_note(writer, "that part of ZA was last written here"))
                }
                None => Err(fault),
            }
        });
        Ok(())
    }

    /// Puts the tile that an op gives where its id says.
    pub(super) fn put_in_place(&mut self, op: Op) -> Result {
        let gives_tile =
            self.body.kind(op) != arm_sme::GET_TILE && arm_sme::makes_allocated_tile(self.body, op);
        let Some(id) = self
            .body
            .int_attr(op, arm_sme::TILE_ID)
            .filter(|_| gives_tile)
        else {
            return Ok(());
        };
        let result = self.result(op)?;
        match id {
            FIRST_ID_IN_MEMORY.. => self
                .tile_in_memory(id, result.ty)
                .map(|place| self.copy(place, result)),
            _ => self.move_tile(id, result, Direction::Write),
        }
    }

    /// The id of the ops that made a tile, looking back through the arguments of blocks, if they
    /// all have one.
    fn allocated_source(&self, tile: Value) -> Option<i64> {
        let body = self.body;
        let mut pending = vec![tile];
        let mut seen = FxHashSet::default();
        let mut id = None;
        while let Some(value) = pending.pop() {
            if let Some(maker) = body.defining_op(value) {
                // What is undefined is in every place.
                if body.kind(maker) != arm_sme::GET_TILE {
                    id = Some(body.int_attr(maker, arm_sme::TILE_ID)?);
                }
                continue;
            }
            let block = body.defining_block(value)?;
            let region = body
                .region_of(block)
                .filter(|&region| body.entry(region) != Some(block))?;
            let index = body
                .args(block)
                .iter()
                .position(|&argument| argument == value)?;
            let edges = body.blocks(region).flat_map(|from| body.successors(from));
            let passed = edges
                .filter(|edge| edge.target == block)
                .map(|&edge| body.edge_args(edge)[index]);
            pending.extend(passed.filter(|&source| seen.insert(source)));
        }
        id
    }

    fn tile_in_memory(&mut self, id: i64, ty: Type) -> Result<Val> {
        let key = (id, self.layout(ty)?.cells, self.layout(ty)?.size);
        let place = self
            .tiles_in_memory
            .get(&key)
            .copied()
            .map_or_else(|| self.temporary(ty), Ok)?;
        Ok(*self.tiles_in_memory.entry(key).or_insert(place))
    }

    /// The number of a tile with elements of `bytes` each.
    pub(super) fn tile_number(&mut self, id: i64, bytes: u64) -> Result<usize> {
        self.uses_za = true;
        match u64::try_from(id) {
            Ok(id) if id < bytes => Ok(id as usize),
            _ => Err(Fault::undefined(format!(
                "ZA has no tile {id} with elements of {} bits",
                8 * bytes
            ))),
        }
    }

    /// Copies a whole tile to or from ZA.
    pub(super) fn move_tile(&mut self, id: i64, value: Val, direction: Direction) -> Result {
        let element = self.access(self.cx.element_or_self(value.ty))?;
        let tile = self.tile_number(id, element.layout.size)?;
        let row_cells = value.cells / self.shape(value)[0] as usize;
        self.charge(value.cells);
        self.step(move |cells, world| {
            let at = world.at;
            let za = world.za();
            for (index, row) in cells[value.range()].chunks_mut(row_cells).enumerate() {
                let slice = Slice {
                    tile,
                    index,
                    is_vertical: false,
                };
                if direction == Direction::Write {
                    za.write(slice, &element, row, at)
                } else {
                    za.read(slice, &element, row)
                }
            }
            Ok(())
        });
        Ok(())
    }
}
