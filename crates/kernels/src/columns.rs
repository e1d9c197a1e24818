//! Reading the columns of a matrix whose rows are contiguous, as vectors with a lane for each row.
//!
//! Square blocks are loaded by rows and transposed: in a tile of ZA, or else by shuffles.

use inreg_dialects::arm_sme::Layout;
use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::Machine;
use crate::lanes::{Lanes, Length, Spacing, shuffle};
use crate::loops::{piece_length, round_down, unrolled};
use crate::machine::{CACHE_LINE, bytes_of};
use crate::memory::{Lines, add_scaled};
use crate::za::{Block, Patch, UNROLLED_KNOWN_SLICES, UNROLLED_SLICES, extract_slice, tile_of};

/// Emits the work on one column: given its number, its vector from each matrix, and what is
/// carried. Returns what is carried on.
pub(crate) type Column<'a> = &'a dyn Fn(&mut Builder<'_, '_>, Value, &[Value], &[Value]) -> Values;

/// The same for one of several groups of rows, whose number comes first. It carries its own share.
pub(crate) type GroupColumn<'a> =
    &'a dyn Fn(&mut Builder<'_, '_>, usize, Value, &[Value], &[Value]) -> Values;

/// Goes through the columns of several groups of rows by turns, so that the work on one need not
/// wait for that on another. In ZA there is one group.
pub(crate) fn for_columns_of_groups(
    e: &mut Builder<'_, '_>,
    groups: &[Rows<'_>],
    count: Value,
    carried: &[Value],
    column: GroupColumn<'_>,
) -> Values {
    match groups {
        [rows] => rows.for_columns(e, count, carried, &|e, number, vectors, carried| {
            column(e, 0, number, vectors, carried)
        }),
        _ => through_shuffles(e, groups, count, carried, column),
    }
}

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
            let column: GroupColumn<'_> =
                &|e, _, number, vectors, own| column(e, number, vectors, own);
            through_shuffles(e, std::slice::from_ref(self), count, carried, column)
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

    /// A view of each row in each matrix. Unused lanes repeat the last row, so that no load needs a
    /// mask.
    fn views(&self, e: &mut Builder<'_, '_>) -> Vec<Values> {
        let views_of = |lines: &Lines| {
            let view = |row| {
                let row = self.lanes.clamp(e, row);
                let offset = add_scaled(e, lines.offset, row, lines.stride);
                lines.buffer.view(e, offset)
            };
            Values::from_iter((0..self.lanes.length.least).map(view))
        };
        self.matrices.iter().map(views_of).collect()
    }
}

/// ```text
/// for each whole block of columns, for each group: load and transpose it, column(each result)
/// for each column that is left, for each group: column(its elements, loaded one by one)
/// ```
fn through_shuffles(
    e: &mut Builder<'_, '_>,
    groups: &[Rows<'_>],
    count: Value,
    carried: &[Value],
    column: GroupColumn<'_>,
) -> Values {
    let Rows {
        matrices,
        lanes,
        machine,
    } = groups[0];
    let side = lanes.length.least;
    let views = Vec::from_iter(groups.iter().map(|rows| rows.views(e)));
    let share = carried.len() / groups.len();
    let own =
        |carried: &[Value], group: usize| Values::from_slice(&carried[group * share..][..share]);
    // Many rows may crowd into one set of the cache, so a group finishes each line that it starts.
    let bytes = bytes_of(e.cx(), matrices[0].buffer.element).expect("the plan accepted the type");
    let step = if groups.len() == 1 {
        side
    } else {
        side.max(CACHE_LINE / bytes.max(4))
    };
    let blocks = |e: &mut Builder<'_, '_>, group: usize, first: Value, mut carried: Values| {
        for offset in (0..step).step_by(side as usize) {
            let start = e.add(first, offset);
            let transpose = |views: &Values| transposed_block(e, views, start, lanes.length);
            let blocks = Vec::from_iter(views[group].iter().map(transpose));
            for offset in 0..side {
                let vectors: Values = blocks.iter().map(|block| block[offset as usize]).collect();
                let number = e.add(start, offset);
                carried = column(e, group, number, &vectors, &carried);
            }
        }
        carried
    };
    let whole = round_down(e, count, step);
    let mut carried = Values::from_slice(carried);
    if e.body.int_constant_of(whole) != Some(0) {
        carried = e.for_loop((0, whole, step), &carried, |e, first, carried| {
            let each = |group| blocks(e, group, first, own(carried, group));
            Values::from_iter((0..groups.len()).flat_map(each))
        });
    }
    if e.body
        .int_constant_of(count)
        .is_some_and(|count| count % step == 0)
    {
        return carried;
    }
    e.for_loop((whole, count, 1), &carried, |e, number, carried| {
        let each = |group: usize| {
            let gather = |(lines, views): (&Lines, &Values)| {
                let stride = lines.stride;
                Spacing { stride, machine }.load(e, lanes, views[0], number)
            };
            let vectors: Values = matrices.iter().zip(&views[group]).map(gather).collect();
            column(e, group, number, &vectors, &own(carried, group))
        };
        Values::from_iter((0..groups.len()).flat_map(each))
    })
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
        shuffle(e, a, b, (0..length.least).map(pick))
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
    shuffle(e, low, high, 0..2 * Length::of(e, low).least)
}
