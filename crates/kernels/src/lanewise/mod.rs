//! Running an op's region on whole vectors: fills, copies, elementwise ops, depthwise convolutions
//! and poolings.
//!
//! One parallel loop, along which the outputs are contiguous, becomes the lanes. Reductions run
//! inside it, with the outputs in registers, so each lane does what the scalar loop does, in the
//! same order.

mod region;

use inreg_ir::{Body, Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use self::region::{Counter, Region};
use crate::Target;
use crate::lanes::{Lanes, Spacing, broadcast, can_gather, scalable, scaled};
use crate::loops::{divide, for_all, for_pieces, rest};
use crate::memory::{Operands, Run, SharedStride};
use crate::nest::{Loop, Nest};
use crate::refusal::Refusal;

/// How many vectors a turn of the main loop computes, if the region has at most `SMALL_REGION` ops.
const VECTORS_PER_TURN: i64 = 4;
const SMALL_REGION: usize = 16;
/// The most turns of reductions that make a window, as those of a 3x3 filter do.
const WINDOW_TAPS: i64 = 9;

pub(crate) struct Lanewise {
    region: Region,
    outer: Vec<Loop>,
    along: Loop,
    reductions: Vec<Loop>,
    /// If the reductions are a window, the loop that slides it. It runs inside the lanes' loop, and
    /// the inputs that it does not move stay in registers.
    sliding: Option<Loop>,
}

impl Lanewise {
    pub(crate) fn plan(body: &Body<'_>, nest: &Nest, target: Target) -> Result<Self, Refusal> {
        let region = Region::plan(body, nest)?;
        let counts = region.counts(body);
        let [mut outer, reductions] = [false, true].map(|reduces| match counts {
            true => nest
                .loops
                .iter()
                .filter(|it| it.reduces == reduces && !it.extent.is(1))
                .cloned()
                .collect(),
            false => nest.merged_loops(reduces),
        });
        let is_contiguous = |turns: &Loop| nest.outputs().all(|output| turns.strides[output].is(1));
        let along = outer.remove(
            outer
                .iter()
                .position(is_contiguous)
                .ok_or(Refusal::NoContiguousLoop)?,
        );
        let taps = reductions.iter().try_fold(1, |taps: i64, turns| {
            taps.checked_mul(turns.extent.as_constant()?)
        });
        let sliding = outer
            .iter()
            .rposition(|turns| (0..nest.inputs).any(|input| !turns.moves(input)));
        let sliding = sliding
            .filter(|_| matches!(taps, Some(2..=WINDOW_TAPS)) && !counts)
            .map(|it| outer.remove(it));
        let plan = Self {
            region,
            outer,
            along,
            reductions,
            sliding,
        };
        if plan.gathers() && !can_gather(target, plan.region.least) {
            Err(Refusal::StridedInput)
        } else {
            Ok(plan)
        }
    }

    /// Whether an input's lanes are too far apart for a plain load.
    pub(crate) fn gathers(&self) -> bool {
        !self
            .along
            .strides
            .iter()
            .all(|stride| matches!(stride.as_constant(), Some(0..=2)))
    }

    pub(crate) fn reduces(&self) -> bool {
        !self.reductions.is_empty()
    }

    pub(crate) fn emit(&self, e: &mut Builder<'_, '_>, nest: &Nest, target: Target) {
        let operands = Operands::of(e, nest);
        let outer = operands.runs(e, &self.outer);
        let along = operands.run(e, &self.along);
        let reductions = operands.runs(e, &self.reductions);
        let kernel = Kernel {
            plan: self,
            nest,
            operands,
            outer,
            along,
            reductions,
            target,
        };
        match &self.sliding {
            Some(sliding) => kernel.windows(e, sliding),
            None => kernel.strips(e),
        }
    }
}

struct Kernel<'a> {
    plan: &'a Lanewise,
    nest: &'a Nest,
    operands: Operands,
    outer: Vec<Run>,
    along: Run,
    reductions: Vec<Run>,
    target: Target,
}

/// Some vectors side by side.
#[derive(Clone, Copy)]
struct Strip {
    /// The turn of the lanes' loop that the first lane stands for.
    start: Value,
    lanes: Lanes,
    vectors: i64,
}

impl Kernel<'_> {
    /// Goes along the lanes' loop by several whole vectors while it can, and then by single masked
    /// ones.
    fn strips(&self, e: &mut Builder<'_, '_>) {
        let plan = self.plan;
        let count = self.along.count;
        let least = self.plan.region.least;
        let one = scaled(e, least);
        let is_short = plan
            .along
            .extent
            .as_constant()
            .is_some_and(|extent| extent < VECTORS_PER_TURN * least);
        let blocks =
            (!is_short && e.body.ops(self.nest.block).count() <= SMALL_REGION).then(|| {
                let width = scaled(e, VECTORS_PER_TURN * least);
                let turns = divide(e, count, width);
                (e.mul(turns, width), width)
            });
        for_all(e, &self.outer, &self.operands.start, &|e, at, counters| {
            let counter = |(turns, &value): (&Loop, _)| Counter {
                dim: turns.dim,
                value,
                is_along: false,
            };
            let counters = Vec::from_iter(plan.outer.iter().zip(counters).map(counter));
            let mut done = e.index(0);
            if let Some((end, width)) = blocks {
                e.for_each((0, end, width), |e, start| {
                    self.strip(
                        e,
                        at,
                        &counters,
                        Strip {
                            start,
                            lanes: Lanes::all(least),
                            vectors: VECTORS_PER_TURN,
                        },
                    );
                });
                done = end;
            }
            e.for_each((done, count, one), |e, start| {
                let count = rest(e, count, start, one);
                let lanes = Lanes::first(e, least, count);
                self.strip(
                    e,
                    at,
                    &counters,
                    Strip {
                        start,
                        lanes,
                        vectors: 1,
                    },
                );
            });
        });
    }

    fn strip(&self, e: &mut Builder<'_, '_>, at: &[Value], counters: &[Counter], strip: Strip) {
        let at = self.along.advance(e, at, strip.start);
        let lanes = strip.lanes;
        let places = || {
            (0..strip.vectors)
                .flat_map(|vector| self.nest.outputs().map(move |output| (vector, output)))
        };
        let old: Values = places()
            .map(|(vector, it)| self.load_in_strip(e, it, at[it], lanes, vector))
            .collect();
        let new = self.reduce(e, 0, &at, counters, strip, &old);
        for ((vector, output), value) in places().zip(new) {
            let view = self.operands.buffer(output).view(e, at[output]);
            let index = scaled(e, vector * lanes.least);
            lanes.store(e, value, view, index);
        }
    }

    /// Runs the reductions from `depth` inwards on the vectors of the outputs.
    fn reduce(
        &self,
        e: &mut Builder<'_, '_>,
        depth: usize,
        at: &[Value],
        counters: &[Counter],
        strip: Strip,
        outputs: &[Value],
    ) -> Values {
        if let Some(run) = self.reductions.get(depth) {
            return e.for_loop((0, run.count, 1), outputs, |e, value, outputs| {
                let counter = Counter {
                    dim: self.plan.reductions[depth].dim,
                    value,
                    is_along: false,
                };
                let at = run.advance(e, at, value);
                self.reduce(
                    e,
                    depth + 1,
                    &at,
                    &[counters, &[counter]].concat(),
                    strip,
                    outputs,
                )
            });
        }
        let compute = |(old, vector): (&[Value], i64)| {
            let inputs = (0..self.nest.inputs)
                .map(|input| self.load_in_strip(e, input, at[input], strip.lanes, vector));
            let args: Values = inputs.chain(old.iter().copied()).collect();
            let lane = scaled(e, vector * strip.lanes.least);
            let counter = Counter {
                dim: self.plan.along.dim,
                value: e.add(strip.start, lane),
                is_along: true,
            };
            self.plan
                .region
                .emit(e, &args, &[counters, &[counter]].concat(), strip.lanes)
        };
        outputs
            .chunks(self.nest.outputs().len())
            .zip(0..)
            .flat_map(compute)
            .collect()
    }

    fn load_in_strip(
        &self,
        e: &mut Builder<'_, '_>,
        operand: usize,
        offset: Value,
        lanes: Lanes,
        vector: i64,
    ) -> Value {
        let lane = scaled(e, vector * lanes.least);
        let index = e.mul(lane, self.along.strides[operand]);
        self.load(e, operand, offset, index, lanes)
    }

    /// Slides the unrolled window for one vector of lanes at a time. Each tap has a base register,
    /// and each operand an index.
    fn windows(&self, e: &mut Builder<'_, '_>, sliding: &Loop) {
        let run = self.operands.run(e, sliding);
        let least = self.plan.region.least;
        let inputs = 0..self.nest.inputs;
        let strides = Vec::from_iter(
            run.strides
                .iter()
                .map(|&stride| SharedStride::new(e, stride)),
        );
        let zero = e.index(0);
        let one = scaled(e, least);
        let mut taps = vec![Values::from_elem(zero, self.nest.operands.len())];
        for (turns, run) in self.plan.reductions.iter().zip(&self.reductions) {
            let pairs = taps
                .iter()
                .flat_map(|tap| (0..turns.extent.factor).map(move |turn| (tap, turn)));
            let advance = |(tap, turn): (&Values, i64)| {
                let turn = e.index(turn);
                run.advance(e, tap, turn)
            };
            taps = pairs.map(advance).collect();
        }
        for_all(e, &self.outer, &self.operands.start, &|e, at, _| {
            for_pieces(e, self.along.count, one, |e, start, count| {
                let at = self.along.advance(e, at, start);
                let lanes = Lanes::first(e, least, count);
                let mut hold = |tap: &Values, it| {
                    (!sliding.moves(it)).then(|| self.load(e, it, tap[it], at[it], lanes))
                };
                let held = Vec::from_iter(
                    taps.iter()
                        .map(|tap| Vec::from_iter(inputs.clone().map(|it| hold(tap, it)))),
                );
                e.for_loop((0, run.count, 1), &at, |e, _, at| {
                    let mut outputs: Values = self
                        .nest
                        .outputs()
                        .map(|it| self.load(e, it, zero, at[it], lanes))
                        .collect();
                    for (tap, held) in taps.iter().zip(&held) {
                        let load = |it: usize| {
                            held[it].unwrap_or_else(|| self.load(e, it, tap[it], at[it], lanes))
                        };
                        let args: Values = inputs.clone().map(load).chain(outputs).collect();
                        outputs = self.plan.region.emit(e, &args, &[], lanes);
                    }
                    for (output, value) in self.nest.outputs().zip(outputs) {
                        let view = self.operands.buffer(output).view(e, zero);
                        lanes.store(e, value, view, at[output]);
                    }
                    at.iter()
                        .zip(&strides)
                        .map(|(&index, stride)| stride.step(e, index))
                        .collect::<Values>()
                });
            });
        });
    }

    /// A vector of an operand's elements from `offset + index` on, or poison if nothing looks at
    /// them.
    fn load(
        &self,
        e: &mut Builder<'_, '_>,
        operand: usize,
        offset: Value,
        index: Value,
        lanes: Lanes,
    ) -> Value {
        let it = &self.nest.operands[operand];
        // A reduction with no turns leaves its outputs as they were.
        if !self.plan.region.uses(e.body, operand)
            && (operand < self.nest.inputs || !self.plan.reduces())
        {
            return e.poison(scalable(e.cx(), lanes.least, it.element));
        }
        if !it.is_memref {
            return broadcast(e, it.value, lanes.least);
        }
        let view = self.operands.buffer(operand).view(e, offset);
        Spacing {
            stride: self.along.strides[operand],
            target: self.target,
        }
        .load(e, lanes, view, index)
    }
}
