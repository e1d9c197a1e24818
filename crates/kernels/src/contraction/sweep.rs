//! The innermost loops of a contraction. Each step loads a few vectors of both sides, and adds the
//! product of every pair to an accumulator of its own.
//!
//! ```text
//! in tiles:      %r0, %r1 = load rows    %c0, %c1 = load columns    %t00 += %r0 ⊗ %c0  ...
//! in registers:  %c0, %c1 = load columns    for each row: %r = broadcast    %v00 += %r * %c0  ...
//! ```

use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::engine::Engine;
use super::pack::interleaved;
use super::schedule::{Depth, Kernel, PlacedBand};
use super::side::Packing;
use super::{COLUMNS, ROWS, groups};
use crate::lanes::{Lanes, Length, cut};
use crate::loops::unrolled;
use crate::memory::{Buffer, SharedStride, add_scaled};
use crate::split::{Share, Sharing};

/// How many steps an iteration of the innermost loop takes.
const TILE_STEPS: i64 = 16;
const GROUP_STEPS: i64 = 8;
const SCALABLE_REGISTER_STEPS: i64 = 8;
const FIXED_REGISTER_STEPS: i64 = 2;
/// Outer reductions of a static size are unrolled as long as they make no more steps than this, as
/// a 3x3 window does.
const UNROLLED_STEPS: i64 = 9;

/// Where the steps find one side's factors, given an index that they carry.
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
    /// A view for each vector, whose words are made of several lines, a stride apart.
    Lines(Vec<(Value, Lanes)>, SharedStride),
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

/// How far some unrolled steps have come in a stream.
struct Cursor {
    /// The index at the first of them, and at the current one.
    first: Value,
    index: Value,
    /// Vectors for later steps, which a load of several registers has brought.
    ahead: Values,
}

/// One of some unrolled steps.
#[derive(Clone, Copy)]
struct Step {
    number: i64,
    count: i64,
}

impl Kernel<'_> {
    pub(super) fn stream_of(
        &self,
        e: &mut Builder<'_, '_>,
        side: usize,
        offset: Value,
        placed: PlacedBand<'_>,
        shares: &[Share],
    ) -> Stream {
        let plan = self.plan;
        let bands = &self.bands[side];
        let ways = plan.engine.ways();
        let vectors = shares.len() as i64;
        if let (Some(panel), Some(packed_at)) = (self.panels[side], placed.packed_at) {
            return Stream::Panel {
                buffer: panel.elements,
                start: e.mul(packed_at, ways),
                vectors,
                room: bands.splitter.vectors,
            };
        }
        let buffer = self.operands.buffer(side);
        let start = e.add(offset, placed.band.offsets[side]);
        if plan.sides[side].packing == Packing::Constant && !plan.length.is_scalable {
            return Stream::Panel {
                buffer,
                start,
                vectors,
                room: bands.splitter.vectors,
            };
        }
        let offset = |share: &Share| add_scaled(e, start, share.start, bands.cut.strides[side]);
        let offsets: Values = shares.iter().map(offset).collect();
        if !plan.engine.uses_tiles() && side == ROWS {
            return Stream::Scalars { buffer, offsets };
        }
        if !plan.engine.uses_tiles() && ways > 1 && plan.sides[side].packing == Packing::InPlace {
            let stride = SharedStride::new(e, plan.machine, self.reductions[0].strides[side]);
            let load = |(share, offset): (&Share, Value)| {
                (buffer.view(e, offset), share.lanes(e, plan.length))
            };
            return Stream::Lines(shares.iter().zip(offsets).map(load).collect(), stride);
        }
        let length = plan.length.times(ways);
        let is_in_order = bands.splitter.sharing == Sharing::InOrder;
        if vectors > 1 && is_in_order && self.registers_per_load(vectors, vectors) == vectors {
            let elements = e.mul(placed.band.count, ways);
            let lanes = Lanes::first(e, length.times(vectors), elements);
            return Stream::Vectors(vec![(buffer.view(e, offsets[0]), lanes)]);
        }
        let load = |(share, offset): (&Share, Value)| {
            let elements = Share {
                count: e.mul(share.count, ways),
                ..*share
            };
            (buffer.view(e, offset), elements.lanes(e, length))
        };
        Stream::Vectors(shares.iter().zip(offsets).map(load).collect())
    }

    /// Runs one block of the reduction on `sums`.
    pub(super) fn sweep(
        &self,
        e: &mut Builder<'_, '_>,
        streams: &[Stream; 2],
        depth: &Depth,
        sums: &[Value],
    ) -> Values {
        let start = streams.each_ref().map(|stream| match *stream {
            Stream::Panel { start, .. } => start,
            _ => e.index(0),
        });
        let levels = self.levels(e, depth);
        if !matches!(self.plan.engine, Engine::Groups(_)) {
            return self.descend(e, streams, &levels, start, sums);
        }
        sums.iter()
            .enumerate()
            .for_each(|(group, &sum)| groups::write(e, group, sum));
        self.descend(e, streams, &levels, start, &[]);
        sums.iter()
            .enumerate()
            .map(|(group, &sum)| groups::read(e, group, sum))
            .collect()
    }

    /// The reductions, with those merged that both streams go through seamlessly.
    fn levels(&self, e: &mut Builder<'_, '_>, depth: &Depth) -> Vec<Level> {
        let plan = self.plan;
        let ways = plan.engine.ways();
        let mut levels = Vec::<Level>::new();
        let mut steps_inside = e.index(1);
        for (level, &count) in depth.steps.iter().enumerate().rev() {
            let strides = [ROWS, COLUMNS].map(|side| {
                if self.panels[side].is_none() {
                    let iterations = if levels.is_empty() { ways } else { 1 };
                    return e.mul(self.reductions[level].strides[side], iterations);
                }
                let lines = plan
                    .slide_of(side)
                    .filter(|_| level == 0)
                    .map_or(1, |slide| slide.dilation);
                let elements = self.bands[side]
                    .splitter
                    .width()
                    .times(lines * ways)
                    .value(e);
                e.mul(elements, steps_inside)
            });
            let shared = strides.map(|stride| SharedStride::new(e, plan.machine, stride));
            let this = Level {
                count,
                strides,
                shared,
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

    /// Emits the loop of the first of `levels`, which carries the streams' indices and the sums.
    fn descend(
        &self,
        e: &mut Builder<'_, '_>,
        streams: &[Stream; 2],
        levels: &[Level],
        at: [Value; 2],
        sums: &[Value],
    ) -> Values {
        let (level, inner) = levels.split_first().expect("there is a reduction");
        let all_steps = levels.iter().try_fold(1, |steps: i64, it| {
            steps.checked_mul(e.body.int_constant_of(it.count)?)
        });
        let factor = match self.plan.engine {
            _ if !inner.is_empty() && all_steps.is_none_or(|steps| steps > UNROLLED_STEPS) => 1,
            Engine::Tiles { .. } => TILE_STEPS,
            Engine::Groups(_) => GROUP_STEPS,
            Engine::Registers if self.plan.length.is_scalable => SCALABLE_REGISTER_STEPS,
            // `llc` mixes the steps of one iteration, and would spill the sums of a large block.
            Engine::Registers if 2 * sums.len() as i64 > self.plan.machine.registers => 1,
            Engine::Registers => FIXED_REGISTER_STEPS,
        };
        let end = unrolled(
            e,
            level.count,
            factor,
            &[&at, sums].concat(),
            &|e, _, count, carried| {
                let (indices, sums) = carried.split_at(at.len());
                let mut sums = Values::from_slice(sums);
                let mut cursors = [ROWS, COLUMNS].map(|side| Cursor {
                    first: indices[side],
                    index: indices[side],
                    ahead: Values::new(),
                });
                for number in 0..count {
                    sums = if inner.is_empty() {
                        self.step(
                            e,
                            streams,
                            &mut cursors,
                            level,
                            Step { number, count },
                            &sums,
                        )
                    } else {
                        self.descend(
                            e,
                            streams,
                            inner,
                            cursors.each_ref().map(|it| it.index),
                            &sums,
                        )
                    };
                    for (side, cursor) in cursors.iter_mut().enumerate() {
                        cursor.index = match streams[side] {
                            Stream::Vectors(_) | Stream::Lines(..) => {
                                level.shared[side].step(e, cursor.index)
                            }
                            // A multiple of the vector length that is computed here folds into the
                            // add.
                            Stream::Panel { room, .. } if inner.is_empty() => {
                                let distance =
                                    self.step_length().times((number + 1) * room).value(e);
                                e.add(cursor.first, distance)
                            }
                            _ => add_scaled(e, cursor.first, number + 1, level.strides[side]),
                        };
                    }
                }
                cursors.iter().map(|it| it.index).chain(sums).collect()
            },
        );
        end[at.len()..].into()
    }

    /// The elements of one vector in one step.
    fn step_length(&self) -> Length {
        self.plan.length.times(self.plan.engine.ways())
    }

    fn step(
        &self,
        e: &mut Builder<'_, '_>,
        streams: &[Stream; 2],
        cursors: &mut [Cursor; 2],
        level: &Level,
        step: Step,
        sums: &[Value],
    ) -> Values {
        let plan = self.plan;
        let mut new = Values::new();
        if let Stream::Scalars { buffer, offsets } = &streams[ROWS] {
            // A scalar's load has room for a constant, but not for an index register.
            let index = e.mul(level.strides[ROWS], step.number);
            let first = cursors[ROWS].first;
            let load_row = |e: &mut Builder<'_, '_>, offset| {
                let offset = e.add(offset, first);
                let view = buffer.view(e, offset);
                if let ways @ 2.. = plan.engine.ways() {
                    return groups::broadcast_word(e, (view, index), ways, plan.length);
                }
                let scalar = e.load(view, &[index]);
                let row = plan.length.broadcast(e, scalar);
                plan.convert(e, ROWS, row)
            };
            // Where registers are few, each row is loaded just before it is used. For SVE, `llc`
            // copies fewer registers if all are loaded first.
            let early = |&offset| plan.length.is_scalable.then(|| load_row(e, offset));
            let rows = Vec::from_iter(offsets.iter().map(early));
            let columns =
                self.next_vectors(e, COLUMNS, &streams[COLUMNS], &mut cursors[COLUMNS], step);
            for (&offset, row) in offsets.iter().zip(rows) {
                let row = row.unwrap_or_else(|| load_row(e, offset));
                for (index, &column) in columns.iter().enumerate() {
                    match plan.engine {
                        Engine::Groups(add) => add.emit(e, index, row, column),
                        _ => new.push(plan.product.multiply_add(e, row, column, sums[new.len()])),
                    }
                }
            }
        } else if let Engine::Tiles {
            add, zero_point, ..
        } = plan.engine
        {
            let [rows, columns] = [ROWS, COLUMNS]
                .map(|side| self.next_vectors(e, side, &streams[side], &mut cursors[side], step));
            for mut pair in rows
                .iter()
                .flat_map(|&row| columns.iter().map(move |&column| [row, column]))
            {
                let mut tile = (add.emit)(e, pair[ROWS], pair[COLUMNS], sums[new.len()]);
                if let Some(zero_point) = zero_point {
                    pair[zero_point.side] = e.int(e.ty(pair[zero_point.side]), zero_point.value);
                    tile = (zero_point.subtract.emit)(e, pair[ROWS], pair[COLUMNS], tile);
                }
                new.push(tile);
            }
        }
        new
    }

    /// One side's factors for a step.
    fn next_vectors(
        &self,
        e: &mut Builder<'_, '_>,
        side: usize,
        stream: &Stream,
        cursor: &mut Cursor,
        step: Step,
    ) -> Values {
        let length = self.step_length();
        let loaded: Values = match *stream {
            Stream::Panel {
                buffer,
                vectors,
                room,
                ..
            } => {
                if cursor.ahead.is_empty() {
                    let in_a_row = if vectors == room {
                        (step.count - step.number) * room
                    } else {
                        vectors
                    };
                    let registers = self.registers_per_load(vectors, in_a_row);
                    let view = buffer.view(e, cursor.first);
                    for vector in (0..vectors).step_by(registers as usize) {
                        let index = length.times(step.number * room + vector).value(e);
                        let whole = Lanes::all(length.times(registers)).load(e, view, index);
                        cursor.ahead.extend(cut(e, whole, length));
                    }
                }
                cursor.ahead.drain(..vectors as usize).collect()
            }
            Stream::Vectors(ref views) => {
                let load = |&(view, lanes): &(Value, Lanes)| {
                    let whole = lanes.load(e, view, cursor.index);
                    cut(e, whole, length)
                };
                views.iter().flat_map(load).collect()
            }
            Stream::Lines(ref views, stride) => {
                let mut indices = vec![cursor.index];
                for line in 1..self.plan.engine.ways() as usize {
                    indices.push(stride.step(e, indices[line - 1]));
                }
                let load = |&(view, lanes): &(Value, Lanes)| {
                    let lines: Values = indices.iter().map(|&it| lanes.load(e, view, it)).collect();
                    interleaved(e, &lines)
                };
                views.iter().map(load).collect()
            }
            Stream::Scalars { .. } => {
                unreachable!("only the rows of a block of registers are scalars")
            }
        };
        if self.panels[side].is_some() {
            return loaded;
        }
        loaded
            .into_iter()
            .map(|elements| self.plan.convert(e, side, elements))
            .collect()
    }

    /// How many registers to load at once, if a step has `vectors` and so many lie `in_a_row`.
    fn registers_per_load(&self, vectors: i64, in_a_row: i64) -> i64 {
        let fits = |&registers: &i64| registers <= in_a_row && registers % vectors == 0;
        let registers = [4, 2].into_iter().find(fits);
        // The vectors of groups are four registers long already.
        let can_join =
            self.plan.machine.has_multi_vectors() && !matches!(self.plan.engine, Engine::Groups(_));
        registers.filter(|_| can_join).unwrap_or(1)
    }
}
