//! Copying, swapping, spilling and filling whole tiles.
//!
//! All tiles repeat every 16 rows of ZA. So any set of moves, of any mix of widths, is one loop
//! over such groups of rows that reads all of a group before it writes any. A swap needs neither a
//! free tile nor memory.

use inreg_dialects::arith;
use inreg_dialects::arm_sme::Layout;
use inreg_dialects::vector::vector_type;
use inreg_ir::{Builder, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::Lowering;
use super::address::row_address;
use super::intrinsics::{self, Slice};
use crate::allocate::{Move, Place};
use crate::emit::{Level, block_loop};
use crate::za::{ROWS, Tile, Width};

/// One row of a tile.
#[derive(Clone, Copy)]
enum Row {
    Za(Slice),
    Memory(Value),
}

/// A move that takes instructions. It comes from a place, or else writes zeros.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub(super) from: Option<Place>,
    pub(super) to: Place,
    pub(super) width: Width,
}

impl Lowering<'_> {
    pub(super) fn emit_moves(&self, e: &mut Builder<'_, '_>, moves: &[Move]) {
        let transfer = |copy: &Move| {
            let width = self.allocation.program.vars[copy.source].width;
            width
                .filter(|_| !self.allocation.is_undefined(e.body, copy))
                .map(|width| Transfer {
                    from: copy.from,
                    to: copy.to,
                    width,
                })
        };
        let transfers: Vec<Transfer> = moves.iter().filter_map(transfer).collect();
        self.emit_transfers(e, &transfers);
    }

    pub(super) fn emit_transfers(&self, e: &mut Builder<'_, '_>, transfers: &[Transfer]) {
        let zeroed = |copy: &Transfer| {
            copy.to
                .tile()
                .filter(|_| copy.from.is_none() && copy.width != Width::QUAD)
        };
        let by_rows: Vec<Transfer> = transfers
            .iter()
            .copied()
            .filter(|copy| zeroed(copy).is_none())
            .collect();
        if !by_rows.is_empty() {
            let doubles = intrinsics::count_doubles(e);
            let groups = e.binary(arith::SHRUI, doubles, 1);
            block_loop(e, Level::Cf, groups, &[], |e, group, _| {
                self.move_group(e, &by_rows, group);
                Values::new()
            });
        }
        if let Some(mask) = transfers
            .iter()
            .filter_map(zeroed)
            .map(Tile::mask)
            .reduce(|a, b| a | b)
        {
            intrinsics::zero(e, mask);
        }
    }

    fn move_group(&self, e: &mut Builder<'_, '_>, transfers: &[Transfer], group: Value) {
        let bytes = vector_type(e.cx(), [(ROWS.into(), true)], Type::I8);
        let all = e.int(e.cx().with_element(bytes, Type::I1), 1);
        let is_written = |place| transfers.iter().any(|copy| copy.to == place);
        let is_read = |place| transfers.iter().any(|copy| copy.from == Some(place));
        // A spill or fill takes one instruction a row, unless another move is in the way.
        let mut fills = Vec::new();
        let mut held = Vec::new();
        for (copy, index) in transfers
            .iter()
            .flat_map(|copy| (0..copy.width.rows()).map(move |index| (copy, index)))
        {
            let [from, to] = [copy.from, Some(copy.to)]
                .map(|place| Some(self.row(e, place?, copy.width, group, index)));
            match (from, to.expect("a move has a destination")) {
                (Some(Row::Za(slice)), Row::Memory(address)) if !is_read(copy.to) => {
                    slice.store(e, address, all)
                }
                (Some(Row::Memory(address)), Row::Za(slice))
                    if !copy.from.is_some_and(is_written) =>
                {
                    fills.push((slice, address))
                }
                (Some(Row::Za(slice)), to) => held.push((slice.read(e, bytes), to)),
                (Some(Row::Memory(address)), to) => held.push((e.read(address, bytes), to)),
                (None, to) => held.push((e.zero(bytes), to)),
            }
        }
        fills
            .into_iter()
            .for_each(|(slice, address)| slice.load(e, address, all));
        for (vector, to) in held {
            match to {
                Row::Za(slice) => slice.write(e, vector),
                Row::Memory(address) => e.write(vector, address),
            }
        }
    }

    /// The row at `index` among those that a tile has in a group. In ZA, it is seen as a row of
    /// `za0.b`.
    fn row(
        &self,
        e: &mut Builder<'_, '_>,
        place: Place,
        width: Width,
        group: Value,
        index: u32,
    ) -> Row {
        match place {
            Place::Za(tile) => {
                let group = e.resize(group, Type::I32);
                let first = e.mul(group, i64::from(ROWS));
                let index = e.add(
                    first,
                    i64::from(index * u32::from(width.0) + u32::from(tile.number)),
                );
                Row::Za(Slice {
                    tile: Tile {
                        width: Width::BYTE,
                        number: 0,
                    },
                    layout: Layout::Horizontal,
                    index,
                })
            }
            Place::Memory(slot) => {
                let first = e.mul(group, i64::from(width.rows()));
                let row = e.add(first, i64::from(index));
                Row::Memory(row_address(e, self.slots[slot], row))
            }
        }
    }
}
