//! Copying a band of an input into a panel, from which every step of the reduction loads whole
//! vectors.
//!
//! A widening step takes two or four turns of the innermost reduction, which lie side by side in
//! each lane. Turns past its end are zeros. Lanes past the band's end are undefined, as their sums
//! are never stored.

use inreg_dialects::vector;
use inreg_ir::{Builder, Value};
use inreg_rewrite::Compare;
use inreg_rewrite::helpers::*;
use smallvec::smallvec;

use super::Packing;
use super::schedule::{Kernel, Panel, Source};
use crate::lanes::{Lanes, Spacing, scalable, scaled};
use crate::loops::{divide, divide_up, for_all, for_pieces, unrolled};
use crate::memory::{Run, SharedStride, add_scaled};
use crate::split::Splitter;
use crate::za::{Lines, Transposer, tile_of};

/// The loops that fill a band's panel. Their strides are for the input, in elements, and for the
/// panel, in words; the innermost one's are for a turn and for a step.
struct Filling {
    side: usize,
    panel: Panel,
    outer: Vec<Run>,
    inner: Run,
    at: [Value; 2],
}

impl Kernel<'_> {
    /// Packs a band, if its side has a panel: these `turns` of each reduction, from `offset` in the
    /// first band. `line` takes the place of the outermost one's stride.
    pub(super) fn pack(
        &self,
        e: &mut Builder<'_, '_>,
        side: usize,
        offset: Value,
        source: Source<'_>,
        turns: &[Value],
        line: Option<Value>,
    ) {
        let (Some(panel), Some(packed_at)) = (self.panels[side], source.packed_at) else {
            return;
        };
        let ways = self.plan.engine.ways();
        let mut words = self.step_words(e, side);
        let mut runs: Vec<Run> = Vec::new();
        for (level, &count) in turns.iter().enumerate().rev() {
            let line = line.filter(|_| level == 0);
            let steps = if runs.is_empty() {
                divide_up(e, count, ways)
            } else {
                count
            };
            match runs.first_mut() {
                Some(inner) if ways == 1 && line.is_none() && self.plan.continues(side, level) => {
                    inner.count = e.mul(inner.count, count);
                }
                _ => {
                    let stride = line.unwrap_or(self.reductions[level].strides[side]);
                    runs.insert(
                        0,
                        Run {
                            count,
                            strides: smallvec![stride, words],
                        },
                    );
                }
            }
            words = e.mul(words, steps);
        }
        let inner = runs.pop().expect("there is a reduction");
        let at = [e.add(offset, source.band.offsets[side]), packed_at];
        let filling = Filling {
            side,
            panel,
            outer: runs,
            inner,
            at,
        };
        match self.plan.sides[side].packing {
            Packing::Transposed => self.transpose(e, &filling, source),
            _ => self.interleave(e, &filling, source.band.count),
        }
    }

    fn transpose(&self, e: &mut Builder<'_, '_>, filling: &Filling, source: Source<'_>) {
        let bands = &self.bands[filling.side];
        let least = self.plan.least;
        let ways = self.plan.engine.ways();
        let known_words = e
            .body
            .int_constant_of(filling.inner.count)
            .map(|turns| (turns + ways - 1) / ways);
        let words = Splitter {
            capacity: scaled(e, least),
            choices: Splitter::up_to(2),
            is_even: true,
        };
        let tile = tile_of(e, filling.panel.words.element);
        let transposer = Transposer {
            tile,
            ways,
            words: words.within(known_words, least),
            target: self.plan.target,
        };
        let stretch = scaled(e, transposer.words.choices[0] * least * ways);
        bands.split(e, source.band, &|e, shares| {
            let places: Vec<_> = (0..shares.len() as i64)
                .map(|it| (scaled(e, it * least), Lanes::all(least)))
                .collect();
            for_all(e, &filling.outer, &filling.at, &|e, at, _| {
                for_pieces(e, filling.inner.count, stretch, |e, start, length| {
                    let buffer = self.buffers[filling.side];
                    let stride = bands.lanes.strides[filling.side];
                    let from = Lines {
                        buffer,
                        offset: e.add(at[0], start),
                        stride,
                    };
                    let step = divide(e, start, ways);
                    let stride = filling.inner.strides[1];
                    let to = Lines {
                        buffer: filling.panel.words,
                        offset: add_scaled(e, at[1], step, stride),
                        stride,
                    };
                    transposer.transpose(e, (from, shares, length), (to, &places));
                });
            });
        });
    }

    /// Loads as many lanes at once as a register has room for, from each turn of a step, and stores
    /// them interleaved.
    fn interleave(&self, e: &mut Builder<'_, '_>, filling: &Filling, count: Value) {
        let bands = &self.bands[filling.side];
        let ways = self.plan.engine.ways();
        let least = self.plan.least * bands.splitter.choices[0].min(ways);
        // A band of three vectors is taken one at a time.
        let least = if least.count_ones() == 1 {
            least
        } else {
            self.plan.least
        };
        let spacing = Spacing {
            stride: bands.lanes.strides[filling.side],
            target: self.plan.target,
        };
        let factor = if matches!(e.body.int_constant_of(spacing.stride), Some(1 | 2)) {
            4 / ways
        } else {
            1
        };
        let stride = filling.inner.strides[0];
        let width = scaled(e, least);
        let shared = SharedStride::new(e, stride);
        let step_elements = bands.splitter.choices[0] * self.plan.least * ways;
        for_pieces(e, count, width, |e, first, count| {
            let lanes = Lanes::first(e, least, count);
            let at = [
                add_scaled(e, filling.at[0], first, spacing.stride),
                e.add(filling.at[1], first),
            ];
            for_all(e, &filling.outer, &at, &|e, at, _| {
                let from = self.buffers[filling.side].view(e, at[0]);
                let start = [e.index(0), e.mul(at[1], ways)];
                let store = |e: &mut Builder<'_, '_>, turns: &[Value], offset: Value| {
                    let step = interleaved(e, turns);
                    let view = filling.panel.elements.view(e, offset);
                    let zero = e.index(0);
                    Lanes::all(least * ways).store(e, step, view, zero);
                    let size = scaled(e, step_elements);
                    e.add(offset, size)
                };
                let whole = divide(e, filling.inner.count, ways);
                let end = unrolled(e, whole, factor, &start, &|e, _, steps, carried| {
                    let mut index = carried[0];
                    let mut offset = carried[1];
                    for _ in 0..steps {
                        let mut turns = Vec::new();
                        for _ in 0..ways {
                            turns.push(spacing.load(e, lanes, from, index));
                            index = shared.step(e, index);
                        }
                        offset = store(e, &turns, offset);
                    }
                    smallvec![index, offset]
                });
                let done = e.mul(whole, ways);
                let left = e.sub(filling.inner.count, done);
                if ways == 1 || e.body.int_constant_of(left) == Some(0) {
                    return;
                }
                let is_ragged = e.compare(Compare::Ne, left, 0);
                e.if_then(is_ragged, |e| {
                    let ty = scalable(e.cx(), least, filling.panel.elements.element);
                    let mut turns = vec![e.zero(ty); ways as usize];
                    for (turn, vector) in (0..ways - 1).zip(&mut turns) {
                        let turn = e.index(turn);
                        let zero = *vector;
                        let exists = e.compare(Compare::Slt, turn, left);
                        let index = add_scaled(e, end[0], turn, stride);
                        *vector = e.if_else(
                            exists,
                            &[ty],
                            |e| [spacing.load(e, lanes, from, index)],
                            |_| [zero],
                        )[0];
                    }
                    store(e, &turns, end[1]);
                });
            });
        });
    }
}

/// One vector with the first lane of each of `vectors`, then the second of each, and so on. They
/// are 1, 2 or 4.
fn interleaved(e: &mut Builder<'_, '_>, vectors: &[Value]) -> Value {
    let pair = match *vectors {
        [a, b] => [a, b],
        [a, b, c, d] => [interleaved(e, &[a, c]), interleaved(e, &[b, d])],
        _ => return vectors[0],
    };
    let cx = e.cx();
    let ty = e.ty(pair[0]);
    let least = cx.ty(ty).shape().expect("it is a vector")[0];
    e.value(
        vector::INTERLEAVE,
        &pair,
        scalable(cx, 2 * least, cx.element_or_self(ty)),
        &[],
    )
}
