//! The innermost loops of a contraction. Each step loads a few vectors of both sides, and adds the
//! product of every pair to an accumulator of its own.

use inreg_dialects::{arith, vector};
use inreg_ir::{Builder, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::schedule::{Depth, Kernel, Source};
use super::{COLUMNS, Engine, ROWS};
use crate::Target;
use crate::lanes::{Lanes, broadcast, scalable, scaled};
use crate::loops::unrolled;
use crate::memory::{Buffer, SharedStride, add_scaled};
use crate::split::Share;

/// How many steps a turn of the innermost loop takes.
const TILE_STEPS: i64 = 8;
const REGISTER_STEPS: i64 = 4;
/// Outer reductions of a static size are unrolled as long as they make no more steps than this, as
/// a 3x3 window does.
const UNROLLED_STEPS: i64 = 9;

/// Where the steps find one side's vectors, given an index that they carry.
pub(super) enum Stream {
    /// Each step has room for `room` vectors, of which it uses the first `vectors`.
    Panel {
        buffer: Buffer,
        start: Value,
        vectors: i64,
        room: i64,
    },
    /// A view for each load, of one vector or of several.
    Vectors(Vec<(Value, Lanes)>),
    /// The offset of each scalar.
    Scalars { buffer: Buffer, offsets: Values },
}

/// A loop of a sweep, with the stride of each stream's index.
#[derive(Clone, Copy)]
struct Level {
    count: Value,
    strides: [Value; 2],
    shared: [SharedStride; 2],
}

impl Kernel<'_> {
    pub(super) fn stream_of(
        &self,
        e: &mut Builder<'_, '_>,
        side: usize,
        offset: Value,
        source: Source<'_>,
        shares: &[Share],
    ) -> Stream {
        let bands = &self.bands[side];
        let ways = self.plan.engine.ways();
        if let (Some(panel), Some(packed_at)) = (self.panels[side], source.packed_at) {
            let vectors = shares.len() as i64;
            let room = bands.splitter.choices[0];
            return Stream::Panel {
                buffer: panel.elements,
                start: e.mul(packed_at, ways),
                vectors,
                room,
            };
        }
        let start = e.add(offset, source.band.offsets[side]);
        let offset = |e: &mut Builder<'_, '_>, share: &Share| {
            add_scaled(e, start, share.start, bands.cut.strides[side])
        };
        let buffer = self.buffers[side];
        if self.plan.engine == Engine::Registers && side == ROWS {
            return Stream::Scalars {
                buffer,
                offsets: shares.iter().map(|share| offset(e, share)).collect(),
            };
        }
        let view = |e: &mut Builder<'_, '_>, share: &Share| {
            let offset = offset(e, share);
            buffer.view(e, offset)
        };
        let count = shares.len() as i64;
        if count > 1 && !bands.splitter.is_even && self.registers_per_load(count, count) == count {
            let elements = e.mul(source.band.count, ways);
            let lanes = Lanes::first(e, count * self.plan.least * ways, elements);
            return Stream::Vectors(vec![(view(e, &shares[0]), lanes)]);
        }
        let vectors = shares.iter().map(|share| {
            let elements = Share {
                count: e.mul(share.count, ways),
                ..*share
            };
            (view(e, share), elements.lanes(e, self.plan.least * ways))
        });
        Stream::Vectors(vectors.collect())
    }

    /// Runs one block of the reduction on `sums`.
    pub(super) fn sweep(
        &self,
        e: &mut Builder<'_, '_>,
        streams: &[Stream; 2],
        depth: &Depth,
        sums: &[Value],
    ) -> Values {
        let start = streams.each_ref().map(|it| {
            if let Stream::Panel { start, .. } = *it {
                start
            } else {
                e.index(0)
            }
        });
        let levels = self.levels(e, depth);
        self.descend(e, streams, &levels, start, sums)
    }

    /// The reductions, with those merged that both streams go through seamlessly.
    fn levels(&self, e: &mut Builder<'_, '_>, depth: &Depth) -> Vec<Level> {
        let plan = self.plan;
        let mut levels = Vec::<Level>::new();
        let mut steps_inside = e.index(1);
        for (level, &count) in depth.steps.iter().enumerate().rev() {
            let strides = [ROWS, COLUMNS].map(|side| {
                if self.panels[side].is_none() {
                    return self.reductions[level].strides[side];
                }
                let lines = plan
                    .slide_of(side)
                    .filter(|_| level == 0)
                    .map_or(1, |slide| slide.dilation);
                let words = self.step_words(e, side);
                let elements = e.mul(words, lines * plan.engine.ways());
                e.mul(elements, steps_inside)
            });
            let this = Level {
                count,
                strides,
                shared: strides.map(|stride| SharedStride::new(e, stride)),
            };
            steps_inside = e.mul(steps_inside, count);
            match levels.first_mut() {
                Some(inner)
                    if plan.is_seamless(ROWS, level) && plan.is_seamless(COLUMNS, level) =>
                {
                    inner.count = e.mul(inner.count, count);
                }
                // A loop of one step is left out, unless the steps of the next are not side by side
                // in a panel.
                Some(inner)
                    if e.body.int_constant_of(inner.count) == Some(1)
                        && !plan.skips_lines(level) =>
                {
                    *inner = this;
                }
                _ => levels.insert(0, this),
            }
        }
        levels
    }

    fn descend(
        &self,
        e: &mut Builder<'_, '_>,
        streams: &[Stream; 2],
        levels: &[Level],
        at: [Value; 2],
        sums: &[Value],
    ) -> Values {
        let (level, inner) = levels.split_first().expect("there is a reduction");
        let steps = levels.iter().try_fold(1, |steps: i64, it| {
            steps.checked_mul(e.body.int_constant_of(it.count)?)
        });
        let factor = match self.plan.engine {
            _ if !inner.is_empty() && steps.is_none_or(|steps| steps > UNROLLED_STEPS) => 1,
            Engine::Registers => REGISTER_STEPS,
            Engine::Tiles { .. } => TILE_STEPS,
        };
        let end = unrolled(
            e,
            level.count,
            factor,
            &[&at, sums].concat(),
            &|e, _, turns, carried| {
                let first = [carried[ROWS], carried[COLUMNS]];
                let mut sums = Values::from_slice(&carried[2..]);
                let mut at = first;
                let mut loaded = [Values::new(), Values::new()];
                for turn in 0..turns {
                    sums = if inner.is_empty() {
                        let factors = [ROWS, COLUMNS].map(|side| {
                            if loaded[side].is_empty() {
                                // A scalar's load has room for a constant, but not for an index
                                // register.
                                let index = match streams[side] {
                                    Stream::Scalars { .. } => e.mul(level.strides[side], turn),
                                    _ => at[side],
                                };
                                loaded[side] =
                                    self.load(e, &streams[side], [first[side], index], turn, turns);
                            }
                            let count = match streams[side] {
                                Stream::Panel { vectors, .. } => vectors as usize,
                                _ => loaded[side].len(),
                            };
                            loaded[side].drain(..count).collect()
                        });
                        self.multiply(e, &factors, &sums)
                    } else {
                        self.descend(e, streams, inner, at, &sums)
                    };
                    at = [ROWS, COLUMNS].map(|side| match streams[side] {
                        Stream::Vectors(_) => level.shared[side].step(e, at[side]),
                        Stream::Panel { room, .. } if inner.is_empty() => {
                            let distance = scaled(
                                e,
                                (turn + 1) * room * self.plan.least * self.plan.engine.ways(),
                            );
                            e.add(first[side], distance)
                        }
                        _ => {
                            let turns = e.index(turn + 1);
                            add_scaled(e, first[side], turns, level.strides[side])
                        }
                    });
                }
                at.into_iter().chain(sums).collect()
            },
        );
        end[2..].into()
    }

    /// One side's vectors for the step at `index`, which is `turn` steps after the one at `first`.
    /// Where one load can, it adds those of the steps that follow, up to `turns`.
    fn load(
        &self,
        e: &mut Builder<'_, '_>,
        stream: &Stream,
        [first, index]: [Value; 2],
        turn: i64,
        turns: i64,
    ) -> Values {
        let least = self.plan.least * self.plan.engine.ways();
        match *stream {
            Stream::Panel {
                buffer,
                vectors,
                room,
                ..
            } => {
                let in_a_row = if vectors == room {
                    (turns - turn) * room
                } else {
                    vectors
                };
                let view = buffer.view(e, first);
                let registers = self.registers_per_load(vectors, in_a_row);
                let load = |vector| {
                    let index = scaled(e, (turn * room + vector) * least);
                    let loaded = Lanes::all(registers * least).load(e, view, index);
                    cut(e, loaded, least)
                };
                (0..vectors)
                    .step_by(registers as usize)
                    .flat_map(load)
                    .collect()
            }
            Stream::Vectors(ref views) => {
                let load = |&(view, lanes): &(Value, Lanes)| {
                    let loaded = lanes.load(e, view, index);
                    cut(e, loaded, least)
                };
                views.iter().flat_map(load).collect()
            }
            Stream::Scalars {
                buffer,
                ref offsets,
            } => {
                let load = |&offset| {
                    let offset = e.add(offset, first);
                    let view = buffer.view(e, offset);
                    let scalar = e.load(view, &[index]);
                    broadcast(e, scalar, least)
                };
                offsets.iter().map(load).collect()
            }
        }
    }

    /// How many registers to load at once, if a step has `vectors` and so many lie `in_a_row`.
    fn registers_per_load(&self, vectors: i64, in_a_row: i64) -> i64 {
        let fits = |&registers: &i64| registers <= in_a_row && registers % vectors == 0;
        [4, 2]
            .into_iter()
            .find(fits)
            .filter(|_| self.plan.target == Target::Sme2)
            .unwrap_or(1)
    }

    fn multiply(&self, e: &mut Builder<'_, '_>, factors: &[Values; 2], sums: &[Value]) -> Values {
        let plan = self.plan;
        let ty = e.ty(sums[0]);
        let [rows, columns] =
            [ROWS, COLUMNS].map(|side| match (plan.engine, plan.product.factors[side].1) {
                (Engine::Registers, Some(widen)) => {
                    let wide = scalable(e.cx(), plan.least, plan.product.sum);
                    factors[side]
                        .iter()
                        .map(|&factor| e.cast(widen, factor, wide))
                        .collect()
                }
                _ => factors[side].clone(),
            });
        let pairs = rows
            .iter()
            .flat_map(|&row| columns.iter().map(move |&column| (row, column)));
        let add = |((row, column), &sum): ((Value, Value), &Value)| match plan.engine {
            Engine::Tiles { kind, .. } => e.build_value(kind, ty, |op| {
                op.operands(&[row, column])
                    .group(&[])
                    .group(&[])
                    .group(&[sum])
            }),
            Engine::Registers if e.is_float(ty) => {
                e.value(vector::FMA, &[row, column, sum], ty, &[])
            }
            Engine::Registers => {
                let product = e.value(arith::MULI, &[row, column], ty, &[]);
                e.add(sum, product)
            }
        };
        pairs.zip(sums).map(add).collect()
    }
}

/// The parts of a vector that have `least` lanes each for every 128 bits.
fn cut(e: &mut Builder<'_, '_>, whole: Value, least: i64) -> Values {
    let cx = e.cx();
    let ty = e.ty(whole);
    let lanes = cx.ty(ty).shape().expect("it is a vector")[0];
    let part = scalable(cx, least, cx.element_or_self(ty));
    if lanes == least {
        return Values::from_slice(&[whole]);
    }
    let extract = |lane| {
        e.value(
            vector::SCALABLE_EXTRACT,
            &[whole],
            part,
            &[("pos", cx.int_attr(Type::I64, lane))],
        )
    };
    (0..lanes).step_by(least as usize).map(extract).collect()
}
