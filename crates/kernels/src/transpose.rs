//! A copy whose source and destination are contiguous along different loops. It goes by square
//! blocks, which are transposed in ZA or in registers.

use inreg_dialects::linalg::IteratorType::{Parallel, Reduction};
use inreg_ir::{Body, Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::Machine;
use crate::columns::Rows;
use crate::lanes::Length;
use crate::loops::{for_all, for_pieces, for_vectors};
use crate::machine::fits_tile;
use crate::memory::{Lines, Operands, Run};
use crate::nest::{Loop, Nest};
use crate::region::Region;
use crate::split::{Sharing, Splitter};
use crate::za::{Transposer, tile_of};

const SOURCE: usize = 0;
const DESTINATION: usize = 1;

/// The side of the largest block that is transposed in registers.
const MOST_SHUFFLED: i64 = 16;
/// How many lines of the destination are written at a time without ZA. A block fills only part of
/// a cache line in each, which should still be cached when the next block comes.
const OPEN_LINES: i64 = 64;

pub(crate) struct Transposition {
    length: Length,
    outer: Vec<Loop>,
    /// The loop that is contiguous in the destination.
    lines: Loop,
    /// The loop that is contiguous in the source.
    along: Loop,
}

impl Transposition {
    pub(crate) fn plan(
        body: &Body<'_>,
        nest: &Nest,
        region: &Region,
        machine: Machine,
    ) -> Option<Self> {
        let [source, _] = &nest.operands[..] else {
            return None;
        };
        let copies = nest.outputs.len() == 1 && region.results(body) == [source.argument];
        let can_transpose = machine.has_tiles() || !machine.is_scalable();
        let has_tile = fits_tile(body.cx(), source.element);
        if !copies || !can_transpose || !has_tile || !nest.merged_loops(Reduction).is_empty() {
            return None;
        }
        let mut outer = nest.merged_loops(Parallel);
        let lines = outer.remove(outer.iter().position(|it| it.strides[DESTINATION].is(1))?);
        let along = outer.remove(outer.iter().position(|it| it.strides[SOURCE].is(1))?);
        let length = machine.length_of(body.cx(), source.element)?;
        let is_turned = lines.moves(SOURCE) && !lines.strides[SOURCE].is(1);
        is_turned.then_some(Self {
            length,
            outer,
            lines,
            along,
        })
    }

    pub(crate) fn emit(&self, e: &mut Builder<'_, '_>, nest: &Nest, machine: Machine) {
        let operands = Operands::of(e, nest);
        let outer = operands.runs(e, &self.outer);
        let kernel = Kernel {
            plan: self,
            lines: operands.run(e, &self.lines),
            along: operands.run(e, &self.along),
            operands,
            machine,
        };
        for_all(e, &outer, &kernel.operands.start, &|e, at, _| {
            if machine.has_tiles() {
                kernel.through_tiles(e, at);
            } else {
                kernel.through_registers(e, at);
            }
        });
    }
}

struct Kernel<'a> {
    plan: &'a Transposition,
    operands: Operands,
    lines: Run,
    along: Run,
    machine: Machine,
}

impl Kernel<'_> {
    /// The lines of the source and of the destination that start at these offsets.
    fn lines_at(&self, at: &[Value]) -> [Lines; 2] {
        [(SOURCE, &self.lines), (DESTINATION, &self.along)].map(|(operand, run)| Lines {
            buffer: self.operands.buffer(operand),
            offset: at[operand],
            stride: run.strides[operand],
        })
    }

    /// Goes by blocks of up to two by two tiles.
    fn through_tiles(&self, e: &mut Builder<'_, '_>, at: &[Value]) {
        let length = self.plan.length;
        let tile = tile_of(e, self.operands.buffer(SOURCE).element);
        let tiles = i64::from(tile.bytes);
        let splitter =
            |most, it: &Loop| Splitter::new(length, most, Sharing::Even, it.extent.as_constant());
        let rows = splitter((tiles / 2).clamp(1, 2), &self.plan.lines);
        let transposer = Transposer {
            tile,
            ways: 1,
            words: splitter(tiles.min(2), &self.plan.along),
            convert: None,
            machine: self.machine,
        };
        let height = rows.width().value(e);
        let width = transposer.words.width().value(e);
        for_pieces(e, self.lines.count, height, |e, line, count| {
            let at = self.lines.advance(e, at, line);
            rows.split(e, count, &|e, shares| {
                let places = Vec::from_iter(
                    shares
                        .iter()
                        .map(|share| (share.start, share.lanes(e, length))),
                );
                for_pieces(e, self.along.count, width, |e, start, count| {
                    let [from, to] = self.lines_at(&self.along.advance(e, &at, start));
                    transposer.transpose(e, (from, shares, count), (to, &places));
                });
            });
        });
    }

    fn through_registers(&self, e: &mut Builder<'_, '_>, at: &[Value]) {
        let mut length = self.plan.length;
        length.least = length.least.min(MOST_SHUFFLED);
        let zero = e.index(0);
        let open_lines = e.index(OPEN_LINES);
        for_pieces(e, self.along.count, open_lines, |e, start, count| {
            let at = self.along.advance(e, at, start);
            for_vectors(e, (zero, self.lines.count), length, &|e, line, lanes| {
                let [from, to] = self.lines_at(&self.lines.advance(e, &at, line));
                let view = to.buffer.view(e, to.offset);
                let rows = Rows {
                    matrices: &[from],
                    lanes,
                    machine: self.machine,
                };
                rows.for_columns(e, count, &[], &|e, number, columns, _| {
                    let index = e.mul(number, to.stride);
                    lanes.store(e, columns[0], view, index);
                    Values::new()
                });
            });
        });
    }
}
