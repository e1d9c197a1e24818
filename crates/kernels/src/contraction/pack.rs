//! Copying a band of an input into a panel, from which every step of the reduction loads whole
//! vectors.
//!
//! A widening step takes two or four iterations of the innermost reduction, which lie side by side
//! in each lane. Iterations past its end are zeros. Lanes past the band's end are undefined, as
//! their sums are never stored. Other panels hold the factors, already converted.
//!
//! ```text
//! rows a and b, two ways:   a0 a1 a2      panel:   a0 a1 b0 b1 | a2 0 b2 0
//!                           b0 b1 b2
//! ```

use inreg_dialects::vector;
use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use smallvec::smallvec;

use super::band::Band;
use super::schedule::{Kernel, Panel, PlacedBand};
use super::side::{Packing, Wrap};
use crate::columns::Rows;
use crate::conditions::{less, when};
use crate::lanes::{Convert, Lanes, Length, Spacing};
use crate::loops::{divide, divide_up, for_all, for_pieces, for_range, for_vectors, unrolled};
use crate::memory::{Lines, Run, SharedStride, add_scaled};
use crate::split::{Sharing, Splitter};
use crate::za::{Transposer, tile_of};

/// The loops that fill a band's panel. Their strides are for the input, in elements, and for the
/// panel, in words; the innermost one's are for an iteration and for a step.
struct Filling<'a> {
    kernel: &'a Kernel<'a>,
    side: usize,
    band: &'a Band,
    panel: Panel,
    outer: Vec<Run>,
    inner: Run,
    at: [Value; 2],
}

/// The positions of the input and of the panel in a [`Filling`]'s strides and offsets.
const INPUT: usize = 0;
const PANEL: usize = 1;

impl Kernel<'_> {
    /// Packs a band, if its side has a panel: these `iterations` of each reduction, from `offset`
    /// in the first band. `line` takes the place of the outermost one's stride.
    pub(super) fn pack(
        &self,
        e: &mut Builder<'_, '_>,
        side: usize,
        offset: Value,
        placed: PlacedBand<'_>,
        iterations: &[Value],
        line: Option<Value>,
    ) {
        let (Some(panel), Some(packed_at)) = (self.panels[side], placed.packed_at) else {
            return;
        };
        let plan = self.plan;
        let ways = plan.engine.ways();
        let mut words = self.bands[side].splitter.width().value(e);
        let mut runs: Vec<Run> = Vec::new();
        for (level, &count) in iterations.iter().enumerate().rev() {
            let line = line.filter(|_| level == 0);
            let steps = if runs.is_empty() {
                divide_up(e, count, ways)
            } else {
                count
            };
            match runs.first_mut() {
                Some(inner) if ways == 1 && line.is_none() && plan.continues(side, level) => {
                    inner.count = e.mul(inner.count, count);
                }
                _ => {
                    let strides =
                        smallvec![line.unwrap_or(self.reductions[level].strides[side]), words];
                    runs.insert(0, Run { count, strides });
                }
            }
            words = e.mul(words, steps);
        }
        let filling = Filling {
            kernel: self,
            side,
            band: placed.band,
            panel,
            inner: runs.pop().expect("there is a reduction"),
            outer: runs,
            at: [e.add(offset, placed.band.offsets[side]), packed_at],
        };
        if let Some(wrap) = &plan.sides[side].wrap {
            return filling.copy_rows(e, wrap);
        }
        match plan.sides[side].packing {
            Packing::Transposed if plan.engine.uses_tiles() => filling.transpose_in_tiles(e),
            Packing::Transposed => filling.transpose_in_registers(e),
            _ if plan.length.is_scalable => filling.interleave(e),
            _ => filling.copy(e),
        }
    }
}

impl Filling<'_> {
    /// From one lane of the band to the next, in the input.
    fn spacing(&self) -> Spacing {
        Spacing {
            stride: self.kernel.bands[self.side].lanes.strides[self.side],
            machine: self.kernel.plan.machine,
        }
    }

    /// The lines of the input that the lanes read, from `offset` on.
    fn lines(&self, offset: Value) -> Lines {
        Lines {
            buffer: self.kernel.operands.buffer(self.side),
            offset,
            stride: self.spacing().stride,
        }
    }

    fn transpose_in_tiles(&self, e: &mut Builder<'_, '_>) {
        let plan = self.kernel.plan;
        let ways = plan.engine.ways();
        let known_words = e
            .body
            .int_constant_of(self.inner.count)
            .map(|count| (count + ways - 1) / ways);
        let convert = |e: &mut Builder<'_, '_>, row| plan.convert(e, self.side, row);
        let transposer = Transposer {
            tile: tile_of(e, plan.accumulator),
            ways,
            words: Splitter::new(plan.length, 2, Sharing::Even, known_words),
            convert: plan.converts(self.side).then_some::<Convert<'_>>(&convert),
            machine: plan.machine,
        };
        let piece = transposer.words.width().times(ways).value(e);
        self.kernel.bands[self.side].split(e, self.band, &|e, shares| {
            let place = |vector| (plan.length.times(vector).value(e), Lanes::all(plan.length));
            let places = Vec::from_iter((0..shares.len() as i64).map(place));
            for_all(e, &self.outer, &self.at, &|e, at, _| {
                for_pieces(e, self.inner.count, piece, |e, start, count| {
                    let from = self.lines(e.add(at[INPUT], start));
                    let step = divide(e, start, ways);
                    let stride = self.inner.strides[PANEL];
                    let to = Lines {
                        buffer: self.panel.words,
                        offset: add_scaled(e, at[PANEL], step, stride),
                        stride,
                    };
                    transposer.transpose(e, (from, shares, count), (to, &places));
                });
            });
        });
    }

    fn transpose_in_registers(&self, e: &mut Builder<'_, '_>) {
        let plan = self.kernel.plan;
        let zero = e.index(0);
        for_vectors(
            e,
            (zero, self.band.count),
            plan.length,
            &|e, first, lanes| {
                let at = [
                    add_scaled(e, self.at[INPUT], first, self.spacing().stride),
                    e.add(self.at[PANEL], first),
                ];
                for_all(e, &self.outer, &at, &|e, at, _| {
                    let view = self.panel.elements.view(e, at[PANEL]);
                    let rows = Rows {
                        matrices: &[self.lines(at[INPUT])],
                        lanes,
                        machine: plan.machine,
                    };
                    rows.for_columns(e, self.inner.count, &[], &|e, step, columns, _| {
                        let factors = plan.convert(e, self.side, columns[0]);
                        let index = e.mul(step, self.inner.strides[PANEL]);
                        Lanes::all(plan.length).store(e, factors, view, index);
                        Values::new()
                    });
                });
            },
        );
    }

    /// Copies all the vectors of a step at once, as they are likely to share a cache line.
    fn copy(&self, e: &mut Builder<'_, '_>) {
        let plan = self.kernel.plan;
        let runs = [&self.outer[..], std::slice::from_ref(&self.inner)].concat();
        let spacing = self.spacing();
        self.kernel.bands[self.side].split(e, self.band, &|e, shares| {
            let lanes = Vec::from_iter(shares.iter().map(|share| share.lanes(e, plan.length)));
            for_all(e, &runs, &self.at, &|e, at, _| {
                let from = self.kernel.operands.buffer(self.side).view(e, at[INPUT]);
                let to = self.panel.elements.view(e, at[PANEL]);
                for (share, &lanes) in shares.iter().zip(&lanes) {
                    let index = e.mul(share.start, spacing.stride);
                    let elements = spacing.load(e, lanes, from, index);
                    let factors = plan.convert(e, self.side, elements);
                    Lanes::all(plan.length).store(e, factors, to, share.start);
                }
            });
        });
    }

    /// Copies the part of each row of an image that lies in the band.
    fn copy_rows(&self, e: &mut Builder<'_, '_>, wrap: &Wrap) {
        let plan = self.kernel.plan;
        let spacing = self.spacing();
        let [width, row_stride] =
            [&wrap.width, &wrap.stride].map(|it| self.kernel.operands.value(e, it));
        let Band { start, count, .. } = *self.band;
        let end = e.add(start, count);
        let skipped = e.mul(start, spacing.stride);
        let image = e.sub(self.at[INPUT], skipped);
        let rows = (divide(e, start, width), divide_up(e, end, width), 1);
        for_range(e, rows, |e, row| {
            let row_start = e.mul(row, width);
            let row_end = e.add(row_start, width);
            let inside = (e.max(row_start, start), e.min(row_end, end));
            let line = add_scaled(e, image, row, row_stride);
            for_vectors(e, inside, plan.length, &|e, first, lanes| {
                let [column, lane] = [row_start, start].map(|origin| e.sub(first, origin));
                let at = [
                    add_scaled(e, line, column, spacing.stride),
                    e.add(self.at[PANEL], lane),
                ];
                for_all(e, &self.outer, &at, &|e, at, _| {
                    let from = self.kernel.operands.buffer(self.side).view(e, at[INPUT]);
                    let to = self.panel.elements.view(e, at[PANEL]);
                    unrolled(e, self.inner.count, 2, &[], &|e, first, count, _| {
                        for number in 0..count {
                            let step = e.add(first, number);
                            let [source, target] =
                                [INPUT, PANEL].map(|it| e.mul(step, self.inner.strides[it]));
                            let elements = spacing.load(e, lanes, from, source);
                            let factors = plan.convert(e, self.side, elements);
                            lanes.store(e, factors, to, target);
                        }
                        Values::new()
                    });
                });
            });
        });
    }

    /// Goes through the band by as many lanes as one register has room for.
    fn interleave(&self, e: &mut Builder<'_, '_>) {
        let plan = self.kernel.plan;
        let ways = plan.engine.ways();
        let vectors = self.kernel.bands[self.side].splitter.vectors.min(ways);
        // A band of three vectors is taken one at a time.
        let length = plan.length.times(if vectors.count_ones() == 1 {
            vectors
        } else {
            1
        });
        let width = length.value(e);
        let stride = SharedStride::new(e, plan.machine, self.inner.strides[INPUT]);
        for_pieces(e, self.band.count, width, |e, first, count| {
            let lanes = Lanes::first(e, length, count);
            let at = [
                add_scaled(e, self.at[INPUT], first, self.spacing().stride),
                e.add(self.at[PANEL], first),
            ];
            for_all(e, &self.outer, &at, &|e, at, _| {
                self.interleave_steps(e, at, lanes, stride)
            });
        });
    }

    /// Loads some lanes of each iteration of a step, and stores them interleaved, step after step.
    fn interleave_steps(
        &self,
        e: &mut Builder<'_, '_>,
        at: &[Value],
        lanes: Lanes,
        stride: SharedStride,
    ) {
        let plan = self.kernel.plan;
        let ways = plan.engine.ways();
        let spacing = self.spacing();
        let from = self.kernel.operands.buffer(self.side).view(e, at[INPUT]);
        let load = |e: &mut Builder<'_, '_>, index| {
            let elements = spacing.load(e, lanes, from, index);
            plan.convert(e, self.side, elements)
        };
        let store = |e: &mut Builder<'_, '_>, iterations: &[Value], offset: Value| {
            let step = interleaved(e, iterations);
            let view = self.panel.elements.view(e, offset);
            let zero = e.index(0);
            Lanes::all(lanes.length.times(ways)).store(e, step, view, zero);
            let size = self.kernel.bands[self.side]
                .splitter
                .width()
                .times(ways)
                .value(e);
            e.add(offset, size)
        };

        let is_plain_load = matches!(e.body.int_constant_of(spacing.stride), Some(1 | 2));
        let factor = if is_plain_load { 4 / ways } else { 1 };
        let whole_steps = divide(e, self.inner.count, ways);
        let start = [e.index(0), e.mul(at[PANEL], ways)];
        let end = unrolled(e, whole_steps, factor, &start, &|e, _, steps, carried| {
            let mut index = carried[INPUT];
            let mut offset = carried[PANEL];
            for _ in 0..steps {
                let mut iterations = Vec::new();
                for _ in 0..ways {
                    iterations.push(load(e, index));
                    index = stride.step(e, index);
                }
                offset = store(e, &iterations, offset);
            }
            smallvec![index, offset]
        });
        if ways == 1 {
            return;
        }

        let done = e.mul(whole_steps, ways);
        let left = e.sub(self.inner.count, done);
        let is_ragged = less(e, 0, left);
        when(e, is_ragged, |e| {
            let ty = lanes.length.ty(e.cx(), self.panel.elements.element);
            let zero = e.zero(ty);
            let load_or_zero = |iteration: i64| {
                let exists = less(e, iteration, left);
                let index = add_scaled(e, end[INPUT], iteration, self.inner.strides[INPUT]);
                e.if_else(exists, &[ty], |e| [load(e, index)], |_| [zero])[0]
            };
            let iterations: Values = (0..ways - 1).map(load_or_zero).chain([zero]).collect();
            store(e, &iterations, end[PANEL]);
        });
    }
}

/// One vector with the first lane of each of `vectors`, then the second of each, and so on. They
/// are 1, 2 or 4.
pub(super) fn interleaved(e: &mut Builder<'_, '_>, vectors: &[Value]) -> Value {
    let [even, odd] = match *vectors {
        [a, b] => [a, b],
        [a, b, c, d] => [interleaved(e, &[a, c]), interleaved(e, &[b, d])],
        _ => return vectors[0],
    };
    let cx = e.cx();
    let ty = Length::of(e, even)
        .times(2)
        .ty(cx, cx.element_or_self(e.ty(even)));
    vector::InterleaveOp::build(e, even, odd).value(ty)
}
