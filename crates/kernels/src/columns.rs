//! Reading the columns of a matrix whose rows are contiguous, as vectors with a lane for each row.
//!
//! Square blocks are loaded by rows and transposed: in a tile of ZA, or else by shuffles.

use inreg_dialects::arm_sme::Layout;
use inreg_dialects::vector;
use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::Machine;
use crate::lanes::{Lanes, Length, Spacing};
use crate::loops::{piece_length, round_down, unrolled};
use crate::machine::bytes_of;
use crate::memory::{Lines, add_scaled};
use crate::za::{Block, Patch, UNROLLED_KNOWN_SLICES, UNROLLED_SLICES, extract_slice, tile_of};

/// Emits the work on one column: given its number, its vector from each matrix, and what is
/// carried. Returns what is carried on.
pub(crate) type Column<'a> = &'a dyn Fn(&mut Builder<'_, '_>, Value, &[Value], &[Value]) -> Values;

/// The same rows of some matrices.
pub(crate) struct Rows<'a> {
    pub(crate) matrices: &'a [Lines],
    /// A lane for each row. In ZA the elements must fill such a vector.
    pub(crate) lanes: Lanes,
    pub(crate) machine: Machine,
}

impl Rows<'_> {
    /// Goes through the first `count` columns in order.
    pub(crate) fn for_columns(
        &self,
        e: &mut Builder<'_, '_>,
        count: Value,
        carried: &[Value],
        column: Column<'_>,
    ) -> Values {
        if self.machine.has_tiles() {
            self.through_tiles(e, count, carried, column)
        } else {
            self.through_shuffles(e, count, carried, column)
        }
    }

    /// ```text
    /// for each block of columns:
    ///   for each row: load it as a horizontal slice of a tile
    ///   for each column: column(a vertical slice of the tile)
    /// ```
    fn through_tiles(
        &self,
        e: &mut Builder<'_, '_>,
        count: Value,
        carried: &[Value],
        column: Column<'_>,
    ) -> Values {
        let length = self.lanes.length;
        let side = length.value(e);
        let slices = self.lanes.count(e);
        let spacing = Spacing {
            stride: e.index(1),
            machine: self.machine,
        };
        e.for_loop((0, count, side), carried, |e, start, carried| {
            let columns = piece_length(e, count, start, side);
            let lanes = Lanes::first(e, length, columns);
            let load = |lines: &Lines| {
                let offset = e.add(lines.offset, start);
                let view = lines.buffer.view(e, offset);
                let block = Block {
                    tile: tile_of(e, lines.buffer.element),
                    patches: vec![Patch {
                        view,
                        slices,
                        lanes,
                    }],
                    stride: lines.stride,
                    spacing,
                };
                block.load(e, None)[0]
            };
            let tiles: Values = self.matrices.iter().map(load).collect();
            let factor = e
                .body
                .int_constant_of(columns)
                .map_or(UNROLLED_SLICES, |_| UNROLLED_KNOWN_SLICES);
            unrolled(e, columns, factor, carried, &|e, first, count, carried| {
                (0..count).fold(carried.into(), |carried: Values, offset| {
                    let slice = e.add(first, offset);
                    let extract = |&tile| extract_slice(e, tile, slice, Layout::Vertical);
                    let vectors: Values = tiles.iter().map(extract).collect();
                    let number = e.add(start, slice);
                    column(e, number, &vectors, &carried)
                })
            })
        })
    }

    /// ```text
    /// for each whole block of columns: load its rows, transpose them, column(each result)
    /// for each column that is left: column(its elements, loaded one by one)
    /// ```
    fn through_shuffles(
        &self,
        e: &mut Builder<'_, '_>,
        count: Value,
        carried: &[Value],
        column: Column<'_>,
    ) -> Values {
        let length = self.lanes.length;
        // Unused lanes repeat the last row, so that no load needs a mask.
        let views_of = |lines: &Lines| {
            let view = |row| {
                let row = self.lanes.clamp(e, row);
                let offset = add_scaled(e, lines.offset, row, lines.stride);
                lines.buffer.view(e, offset)
            };
            Values::from_iter((0..length.least).map(view))
        };
        let views = Vec::from_iter(self.matrices.iter().map(views_of));
        let whole = round_down(e, count, length.least);
        let mut carried = Values::from_slice(carried);
        if e.body.int_constant_of(whole) != Some(0) {
            carried = e.for_loop((0, whole, length.least), &carried, |e, start, carried| {
                let transpose = |views: &Values| transposed_block(e, views, start, length);
                let blocks = Vec::from_iter(views.iter().map(transpose));
                (0..length.least).fold(carried.into(), |carried: Values, offset| {
                    let vectors: Values =
                        blocks.iter().map(|block| block[offset as usize]).collect();
                    let number = e.add(start, offset);
                    column(e, number, &vectors, &carried)
                })
            });
        }
        if e.body
            .int_constant_of(count)
            .is_some_and(|count| count % length.least == 0)
        {
            return carried;
        }
        e.for_loop((whole, count, 1), &carried, |e, number, carried| {
            let gather = |(lines, views): (&Lines, &Values)| {
                let spacing = Spacing {
                    stride: lines.stride,
                    machine: self.machine,
                };
                spacing.load(e, self.lanes, views[0], number)
            };
            let vectors: Values = self.matrices.iter().zip(&views).map(gather).collect();
            column(e, number, &vectors, carried)
        })
    }
}

/// The columns of the square block that starts at `start` in each of `rows`.
///
/// Shuffles are cheap only within segments of 128 bits. So each vector is first put together from
/// one segment each of several rows, which loads can do. What remains is to transpose small squares
/// within segments, by rounds of interleaving. For `f32` at 256 bits, with rows `a` to `h`:
///
/// ```text
/// a0 a1 a2 a3 | e0 e1 e2 e3      a0 c0 a1 c1 | e0 g0 e1 g1      a0 b0 c0 d0 | e0 f0 g0 h0
/// b0 b1 b2 b3 | f0 f1 f2 f3  ->  a2 c2 a3 c3 | e2 g2 e3 g3  ->  a1 b1 c1 d1 | e1 f1 g1 h1
/// c0 c1 c2 c3 | g0 g1 g2 g3      b0 d0 b1 d1 | f0 h0 f1 h1      a2 b2 c2 d2 | e2 f2 g2 h2
/// d0 d1 d2 d3 | h0 h1 h2 h3      b2 d2 b3 d3 | f2 h2 f3 h3      a3 b3 c3 d3 | e3 f3 g3 h3
/// ```
fn transposed_block(
    e: &mut Builder<'_, '_>,
    rows: &[Value],
    start: Value,
    length: Length,
) -> Values {
    let cx = e.cx();
    let element = cx.element_or_self(e.ty(rows[0]));
    let bytes = bytes_of(cx, element).expect("the plan accepted the type");
    let side = length.least.min(16 / bytes);
    let segment = Lanes::all(Length {
        least: side,
        ..length
    });
    let interleave = |e: &mut Builder<'_, '_>, a, b, half: i64| {
        let pick = |lane: i64| {
            lane / side * side + half * side / 2 + lane % side / 2 + lane % 2 * length.least
        };
        let picks = Vec::from_iter((0..length.least).map(pick));
        vector::ShuffleOp::build(e, a, b, &picks).value(length.ty(cx, element))
    };
    let mut columns = Values::new();
    for first in (0..length.least).step_by(side as usize) {
        let index = e.add(start, first);
        let assemble = |row: i64| {
            let rows = rows[row as usize..].iter().step_by(side as usize);
            let segments: Values = rows.map(|&row| segment.load(e, row, index)).collect();
            concatenate(e, &segments)
        };
        let mut square: Values = (0..side).map(assemble).collect();
        for _ in 0..side.ilog2() {
            let (top, bottom) = square.split_at(square.len() / 2);
            let pairs = top.iter().zip(bottom);
            square = pairs
                .flat_map(|(&a, &b)| [0, 1].map(|half| interleave(e, a, b, half)))
                .collect();
        }
        columns.extend(square);
    }
    columns
}

/// One vector with the lanes of all of `parts`, whose number is a power of two.
fn concatenate(e: &mut Builder<'_, '_>, parts: &[Value]) -> Value {
    if let [whole] = *parts {
        return whole;
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    let low = concatenate(e, low);
    let high = concatenate(e, high);
    let length = Length::of(e, low).times(2);
    let ty = length.ty(e.cx(), e.cx().element_or_self(e.ty(low)));
    vector::ShuffleOp::build(e, low, high, &Vec::from_iter(0..length.least)).value(ty)
}
