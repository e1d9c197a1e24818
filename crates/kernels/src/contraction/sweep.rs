//! The innermost loops of a contraction. Each step loads a few vectors of both sides, and adds the product of every pair
//! to an accumulator of its own.

use inreg_dialects::{arith, vector};
use inreg_ir::Value;
use inreg_rewrite::{Emitter, Values};

use super::schedule::{Depth, Kernel, Source};
use super::{COLUMNS, Engine, ROWS};
use crate::lanes::{Lanes, broadcast, scalable, scaled};
use crate::loops::unrolled;
use crate::memory::{Buffer, add_scaled, step_opaquely};
use crate::split::Share;

/// How many steps a turn of the innermost loop takes.
const TILE_STEPS: i64 = 8;
const REGISTER_STEPS: i64 = 4;
/// Outer reductions of a static size are unrolled as long as they make no more steps than this, as a 3x3 window does.
const UNROLLED_STEPS: i64 = 9;

/// Where the steps find one side's vectors, given an index that they carry.
pub(super) enum Stream {
    /// Each step has room for `room` vectors, of which it uses the first `vectors`.
    Panel { buffer: Buffer, start: Value, vectors: i64, room: i64 },
    /// A view for each vector.
    Vectors(Vec<(Value, Lanes)>),
    /// A view for each scalar.
    Scalars(Values),
}

/// A loop of a sweep, with the stride of each stream's index.
#[derive(Clone, Copy)]
struct Level {
    count: Value,
    strides: [Value; 2],
}

impl Kernel<'_> {
    pub(super) fn stream_of(
        &self,
        e: &mut Emitter<'_, '_>,
        side: usize,
        offset: Value,
        source: Source<'_>,
        shares: &[Share],
    ) -> Stream {
        let (bands, ways) = (&self.bands[side], self.plan.engine.ways());
        if let (Some(panel), Some(packed_at)) = (self.panels[side], source.packed_at) {
            let (vectors, room) = (shares.len() as i64, bands.splitter.choices[0]);
            return Stream::Panel { buffer: panel.elements, start: e.mul(packed_at, ways), vectors, room };
        }
        let start = e.add(offset, source.band.offsets[side]);
        let view = |e: &mut Emitter<'_, '_>, share: &Share| {
            let offset = add_scaled(e, start, share.start, bands.cut.strides[side]);
            self.buffers[side].view(e, offset)
        };
        if self.plan.engine == Engine::Registers && side == ROWS {
            return Stream::Scalars(shares.iter().map(|share| view(e, share)).collect());
        }
        let vectors = shares.iter().map(|share| {
            let elements = Share { count: e.mul(share.count, ways), ..*share };
            (view(e, share), elements.lanes(e, self.plan.least * ways))
        });
        Stream::Vectors(vectors.collect())
    }

    /// Runs one block of the reduction on `sums`.
    pub(super) fn sweep(
        &self,
        e: &mut Emitter<'_, '_>,
        streams: &[Stream; 2],
        depth: &Depth,
        sums: &[Value],
    ) -> Values {
        let start = streams.each_ref().map(|it| if let Stream::Panel { start, .. } = *it { start } else { e.index(0) });
        let levels = self.levels(e, depth);
        self.descend(e, streams, &levels, start, sums)
    }

    /// The reductions, with those merged that both streams go through seamlessly.
    fn levels(&self, e: &mut Emitter<'_, '_>, depth: &Depth) -> Vec<Level> {
        let (plan, mut levels, mut steps_inside) = (self.plan, Vec::<Level>::new(), e.index(1));
        for (level, &count) in depth.steps.iter().enumerate().rev() {
            let strides = [ROWS, COLUMNS].map(|side| {
                if self.panels[side].is_none() {
                    return self.reductions[level].strides[side];
                }
                let lines = plan.slide_of(side).filter(|_| level == 0).map_or(1, |slide| slide.dilation);
                let words = self.step_words(e, side);
                let elements = e.mul(words, lines * plan.engine.ways());
                e.mul(elements, steps_inside)
            });
            steps_inside = e.mul(steps_inside, count);
            match levels.first_mut() {
                Some(inner) if plan.is_seamless(ROWS, level) && plan.is_seamless(COLUMNS, level) => {
                    inner.count = e.mul(inner.count, count);
                }
                // An input that comes packed has a step's turns as its innermost loop.
                Some(inner) if e.body.int_constant_of(inner.count) == Some(1) => {
                    *inner = Level { count, strides };
                }
                _ => levels.insert(0, Level { count, strides }),
            }
        }
        levels
    }

    fn descend(
        &self,
        e: &mut Emitter<'_, '_>,
        streams: &[Stream; 2],
        levels: &[Level],
        at: [Value; 2],
        sums: &[Value],
    ) -> Values {
        let (level, inner) = levels.split_first().expect("there is a reduction");
        let steps = levels.iter().try_fold(1, |steps: i64, it| steps.checked_mul(e.body.int_constant_of(it.count)?));
        let factor = match self.plan.engine {
            _ if !inner.is_empty() && steps.is_none_or(|steps| steps > UNROLLED_STEPS) => 1,
            Engine::Registers => REGISTER_STEPS,
            Engine::Tiles { .. } => TILE_STEPS,
        };
        let end = unrolled(e, level.count, factor, &[&at, sums].concat(), &|e, _, turns, carried| {
            let (first, mut sums) = ([carried[ROWS], carried[COLUMNS]], Values::from_slice(&carried[2..]));
            let mut at = first;
            for turn in 0..turns {
                sums = if inner.is_empty() {
                    let factors = [ROWS, COLUMNS].map(|side| self.load(e, &streams[side], first[side], at[side], turn));
                    self.multiply(e, &factors, &sums)
                } else {
                    self.descend(e, streams, inner, at, &sums)
                };
                at = [ROWS, COLUMNS].map(|side| match streams[side] {
                    Stream::Vectors(_) => step_opaquely(e, at[side], level.strides[side]),
                    Stream::Panel { room, .. } if inner.is_empty() => {
                        let distance = scaled(e, (turn + 1) * room * self.plan.least * self.plan.engine.ways());
                        e.add(first[side], distance)
                    }
                    _ => {
                        let turns = e.index(turn + 1);
                        add_scaled(e, first[side], turns, level.strides[side])
                    }
                });
            }
            at.into_iter().chain(sums).collect()
        });
        end[2..].into()
    }

    /// One side's vectors for a step, which is at `index`, and `turn` steps after the one at `first`.
    fn load(&self, e: &mut Emitter<'_, '_>, stream: &Stream, first: Value, index: Value, turn: i64) -> Values {
        let least = self.plan.least * self.plan.engine.ways();
        match *stream {
            Stream::Panel { buffer, vectors, room, .. } => {
                let view = buffer.view(e, first);
                let load = |vector| {
                    let index = scaled(e, (turn * room + vector) * least);
                    Lanes::all(least).load(e, view, index)
                };
                (0..vectors).map(load).collect()
            }
            Stream::Vectors(ref views) => views.iter().map(|&(view, lanes)| lanes.load(e, view, index)).collect(),
            Stream::Scalars(ref views) => {
                let load = |&view| {
                    let scalar = e.load(view, &[index]);
                    broadcast(e, scalar, least)
                };
                views.iter().map(load).collect()
            }
        }
    }

    fn multiply(&self, e: &mut Emitter<'_, '_>, factors: &[Values; 2], sums: &[Value]) -> Values {
        let (plan, ty) = (self.plan, e.ty(sums[0]));
        let [rows, columns] = [ROWS, COLUMNS].map(|side| match (plan.engine, plan.product.factors[side].1) {
            (Engine::Registers, Some(widen)) => {
                let wide = scalable(e.cx(), plan.least, plan.product.sum);
                factors[side].iter().map(|&factor| e.cast(widen, factor, wide)).collect()
            }
            _ => factors[side].clone(),
        });
        let pairs = rows.iter().flat_map(|&row| columns.iter().map(move |&column| (row, column)));
        let add = |((row, column), &sum): ((Value, Value), &Value)| match plan.engine {
            Engine::Tiles { kind, .. } => {
                e.build_value(kind, ty, |op| op.operands(&[row, column]).group(&[]).group(&[]).group(&[sum]))
            }
            Engine::Registers if e.is_float(ty) => e.value(vector::FMA, &[row, column, sum], ty, &[]),
            Engine::Registers => {
                let product = e.value(arith::MULI, &[row, column], ty, &[]);
                e.add(sum, product)
            }
        };
        pairs.zip(sums).map(add).collect()
    }
}
