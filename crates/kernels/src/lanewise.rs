//! Running an op's region on whole vectors: fills, copies, elementwise ops, reductions, depthwise
//! convolutions and poolings.
//!
//! One parallel loop, along which the outputs are contiguous, becomes the lanes. Reductions run
//! inside it, with the outputs in registers, so each lane does what the scalar loop does, in the
//! same order.
//!
//! ```text
//! for the other parallel loops:
//!   for each vector of the lanes' loop:
//!     %out = load the outputs
//!     for the reductions: %out = region(load the inputs, %out)
//!     store %out
//! ```

use inreg_dialects::linalg::IteratorType::{Parallel, Reduction};
use inreg_ir::{Body, Builder, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::Machine;
use crate::columns::Rows;
use crate::lanes::{Lanes, Spacing};
use crate::loops::{for_all, for_range, for_vectors, round_down, unrolled};
use crate::memory::{Lines, Operands, Run, SharedStride};
use crate::nest::{Loop, Nest};
use crate::product::Product;
use crate::refusal::Refusal;
use crate::region::{Counter, Region, Site};
use crate::term::Term;

/// How many vectors an iteration of the main loop computes, if the region costs no more than
/// `SMALL_REGION`.
const UNROLLED_VECTORS: i64 = 4;
const SMALL_REGION: usize = 15;
/// With scalable vectors, `llc` builds the constants of a long region anew in each iteration, so
/// unrolling pays up to this cost.
const LONG_REGION: usize = 30;
/// The most iterations of reductions that make a window, as those of a 3x3 filter do.
const WINDOW_TAPS: i64 = 9;
/// The most inputs that are transposed at once. Each takes a tile, or a block of registers.
const MOST_TRANSPOSED: usize = 2;

pub(crate) struct Lanewise {
    region: Region,
    /// If the region sums products, it adds each without rounding it first, as contractions do.
    product: Option<Product>,
    outer: Vec<Loop>,
    along: Loop,
    reductions: Vec<Loop>,
    /// The inputs that the region uses.
    inputs: Vec<usize>,
    /// Those whose lanes are too far apart for a plain load.
    strided: Vec<usize>,
    order: Order,
}

/// How the reductions are gone through.
enum Order {
    Plain,
    /// They are a small window, or there are none, and this loop slides it. It runs inside the
    /// lanes' loop, and the inputs that it does not move stay in registers.
    Sliding(Box<Loop>),
    /// The innermost one runs along the rows of the strided inputs, which are transposed.
    AlongRows,
}

impl Lanewise {
    pub(crate) fn plan(
        body: &Body<'_>,
        nest: &Nest,
        region: &Region,
        machine: Machine,
    ) -> Result<Self, Refusal> {
        let counts = region.counts(body);
        let [mut outer, reductions] = [Parallel, Reduction].map(|kind| match counts {
            true => nest.repeating_loops(kind),
            false => nest.merged_loops(kind),
        });
        let is_contiguous = |it: &Loop| nest.outputs.clone().all(|output| it.strides[output].is(1));
        let along = match outer.iter().position(is_contiguous) {
            Some(index) => outer.remove(index),
            // One lane still keeps the sums out of memory. In streaming mode it would be slower.
            None if !reductions.is_empty() && !machine.has_tiles() => single_lane(nest),
            None => return Err(Refusal::NoContiguousLoop),
        };

        let is_used = |&input: &usize| region.uses(body, nest.operands[input].argument);
        let inputs = Vec::from_iter(nest.inputs().filter(is_used));
        let is_strided =
            |&input: &usize| !matches!(along.strides[input].as_constant(), Some(0..=2));
        let strided = Vec::from_iter(inputs.iter().copied().filter(is_strided));
        let can_transpose = |&input: &usize| {
            let element = nest.operands[input].element;
            let fills_tile = element != Type::INDEX
                && machine.length_of(body.cx(), element) == Some(region.length);
            reductions.last().is_some_and(|it| it.strides[input].is(1))
                && (!machine.is_scalable() && region.length.least <= 16
                    || machine.has_tiles()
                        && fills_tile
                        && (region.length.least < 16 || strided.len() == 1))
        };
        let taps = reductions.iter().try_fold(1, |taps: i64, it| {
            taps.checked_mul(it.extent.as_constant()?)
        });
        let sliding = outer
            .iter()
            .rposition(|it| nest.inputs().any(|input| !it.moves(input)));

        // A row that is a few vectors long takes more instructions to count and mask than to
        // compute. Streaming vectors are likely to be whole cache lines, so going down the columns
        // costs nothing.
        let is_short = |extent| extent <= UNROLLED_VECTORS * machine.likely_lanes(region.length);
        let has_short_rows = machine.has_tiles()
            && reductions.is_empty()
            && along.extent.as_constant().is_some_and(is_short);

        let order = if (1..=MOST_TRANSPOSED).contains(&strided.len())
            && strided.iter().all(can_transpose)
        {
            Order::AlongRows
        } else if !strided.is_empty() && machine.is_scalable() && !machine.can_gather(region.length)
        {
            return Err(Refusal::StridedInput);
        } else if let Some(sliding) =
            sliding.filter(|_| matches!(taps, Some(2..=WINDOW_TAPS)) && !counts)
        {
            Order::Sliding(Box::new(outer.remove(sliding)))
        } else if let Some(rows) = outer.pop_if(|_| has_short_rows && !counts) {
            Order::Sliding(Box::new(rows))
        } else {
            Order::Plain
        };
        Ok(Self {
            region: region.clone(),
            product: Product::of(body, nest, region).filter(|it| it.sum != Type::BF16),
            outer,
            along,
            reductions,
            inputs,
            strided,
            order,
        })
    }

    /// Whether it loads some vectors element by element, or with a gather.
    pub(crate) fn gathers(&self) -> bool {
        !self.strided.is_empty() && !self.transposes()
    }

    pub(crate) fn transposes(&self) -> bool {
        matches!(self.order, Order::AlongRows)
    }

    pub(crate) fn has_one_lane(&self) -> bool {
        self.along.extent.is(1)
    }

    pub(crate) fn reduces(&self) -> bool {
        !self.reductions.is_empty()
    }

    /// `fill` is what the outputs are filled with first.
    pub(crate) fn emit(
        &self,
        e: &mut Builder<'_, '_>,
        nest: &Nest,
        machine: Machine,
        fill: Option<Value>,
    ) {
        let operands = Operands::of(e, nest);
        let kernel = Kernel {
            plan: self,
            nest,
            outer: operands.runs(e, &self.outer),
            along: operands.run(e, &self.along),
            reductions: operands.runs(e, &self.reductions),
            operands,
            machine,
            fill,
        };
        match &self.order {
            Order::Sliding(sliding) => kernel.windows(e, sliding),
            _ => kernel.strips(e),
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
    machine: Machine,
    fill: Option<Value>,
}

/// Some vectors side by side.
#[derive(Clone, Copy)]
struct Strip<'a> {
    /// The iteration of the lanes' loop that the first lane stands for.
    start: Value,
    lanes: Lanes,
    vectors: i64,
    /// Inputs that are already in registers, each with its vector.
    loaded: &'a [(usize, Value)],
}

/// A loop that runs once, for an op that has none along its outputs.
fn single_lane(nest: &Nest) -> Loop {
    let stride = |operand| Term::constant(nest.outputs.contains(&operand).into());
    Loop {
        extent: Term::constant(1),
        strides: (0..nest.operands.len()).map(stride).collect(),
        kind: Parallel,
        dim: None,
    }
}

fn counter(it: &Loop, value: Value) -> Counter {
    Counter {
        dim: it.dim,
        value,
        is_along: false,
    }
}

impl Kernel<'_> {
    /// Goes along the lanes' loop by several whole vectors while it can, and then by single ones.
    fn strips(&self, e: &mut Builder<'_, '_>) {
        let plan = self.plan;
        let length = plan.region.length;
        let count = self.along.count;
        let likely_width = UNROLLED_VECTORS * self.machine.likely_lanes(length);
        let is_short = plan
            .along
            .extent
            .as_constant()
            .is_some_and(|extent| extent < likely_width);
        let is_unrolled = !is_short && plan.strided.is_empty() && self.is_worth_unrolling(e);
        let mut vectors = UNROLLED_VECTORS;
        if let Some((most, count)) = self
            .known_unrolling(e, 1)
            .zip(plan.along.extent.as_constant())
        {
            let whole = count / self.machine.likely_lanes(length);
            vectors = (1..=most)
                .rev()
                .min_by_key(|it| whole / it + whole % it)
                .unwrap_or(1);
        }
        let width = length.times(vectors).value(e);
        let unrolled_end = if is_unrolled {
            round_down(e, count, width)
        } else {
            e.index(0)
        };

        for_all(e, &self.outer, &self.operands.start, &|e, at, counters| {
            let counters = Vec::from_iter(
                plan.outer
                    .iter()
                    .zip(counters)
                    .map(|(it, &value)| counter(it, value)),
            );
            // These are loaded out here so that what is computed from them can be hoisted too.
            let is_invariant = |&&input: &&usize| {
                !plan.along.moves(input) && plan.reductions.iter().all(|it| !it.moves(input))
            };
            let lanes = Lanes::all(length);
            let load = |&input| (input, self.load_in_strip(e, input, at[input], lanes, 0));
            let loaded = &Vec::from_iter(plan.inputs.iter().filter(is_invariant).map(load));
            for_range(e, (0, unrolled_end, width), |e, start| {
                self.strip(
                    e,
                    at,
                    &counters,
                    Strip {
                        start,
                        lanes,
                        vectors,
                        loaded,
                    },
                );
            });
            for_vectors(e, (unrolled_end, count), length, &|e, start, lanes| {
                self.strip(
                    e,
                    at,
                    &counters,
                    Strip {
                        start,
                        lanes,
                        vectors: 1,
                        loaded,
                    },
                );
            });
        });
    }

    /// How many vectors an iteration computes with `taps` runs of the region each, if vectors are
    /// scalable and their length is known. Such loops have no remainders that would need more code.
    fn known_unrolling(&self, e: &Builder<'_, '_>, taps: usize) -> Option<i64> {
        const INSTRUCTIONS: usize = 128;
        let region = &self.plan.region;
        region
            .length
            .known(e)
            .filter(|_| region.length.is_scalable)?;
        let each = taps * (region.cost(e.body) + self.plan.inputs.len() + 1);
        let most = if self.is_worth_unrolling(e) {
            INSTRUCTIONS / each
        } else {
            1
        };
        Some(1 << most.clamp(1, 16).ilog2())
    }

    fn is_worth_unrolling(&self, e: &Builder<'_, '_>) -> bool {
        let most = if self.machine.is_scalable() {
            LONG_REGION
        } else {
            SMALL_REGION
        };
        self.plan.region.cost(e.body) <= most
    }

    fn strip(&self, e: &mut Builder<'_, '_>, at: &[Value], counters: &[Counter], strip: Strip<'_>) {
        let at = self.along.advance(e, at, strip.start);
        let lanes = strip.lanes;
        let places = (0..strip.vectors).flat_map(|vector| {
            self.nest
                .outputs
                .clone()
                .map(move |output| (vector, output))
        });
        let first_value = |(vector, output): (i64, usize)| {
            let index = lanes.length.times(vector).value(e);
            self.first_value(e, output, at[output], index, lanes)
        };
        let old: Values = places.clone().map(first_value).collect();
        let new = self.reduce(e, 0, &at, counters, strip, &old);
        for ((vector, output), value) in places.zip(new) {
            let view = self.operands.buffer(output).view(e, at[output]);
            let index = lanes.length.times(vector).value(e);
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
        strip: Strip<'_>,
        outputs: &[Value],
    ) -> Values {
        let plan = self.plan;
        let Some(run) = self.reductions.get(depth) else {
            return self.compute_strip(e, at, counters, strip, outputs);
        };
        let iteration =
            |e: &mut Builder<'_, '_>, number: Value, strip: Strip<'_>, outputs: &[Value]| {
                let counters = [counters, &[counter(&plan.reductions[depth], number)]].concat();
                let at = run.advance(e, at, number);
                self.reduce(e, depth + 1, &at, &counters, strip, outputs)
            };
        if !plan.transposes() || depth + 1 < self.reductions.len() {
            return e.for_loop((0, run.count, 1), outputs, |e, number, outputs| {
                iteration(e, number, strip, outputs)
            });
        }
        let lines = |&input: &usize| Lines {
            buffer: self.operands.buffer(input),
            offset: at[input],
            stride: self.along.strides[input],
        };
        let rows = Rows {
            matrices: &Vec::from_iter(plan.strided.iter().map(lines)),
            lanes: strip.lanes,
            machine: self.machine,
        };
        rows.for_columns(e, run.count, outputs, &|e, number, columns, outputs| {
            let columns = plan.strided.iter().copied().zip(columns.iter().copied());
            let loaded = &Vec::from_iter(columns.chain(strip.loaded.iter().copied()));
            iteration(e, number, Strip { loaded, ..strip }, outputs)
        })
    }

    /// Runs the region once for each vector of a strip.
    fn compute_strip(
        &self,
        e: &mut Builder<'_, '_>,
        at: &[Value],
        counters: &[Counter],
        strip: Strip<'_>,
        outputs: &[Value],
    ) -> Values {
        let compute = |(old, vector): (&[Value], i64)| {
            let load = |&input: &usize| match strip.loaded.iter().find(|it| it.0 == input) {
                Some(&(_, loaded)) => loaded,
                None => self.load_in_strip(e, input, at[input], strip.lanes, vector),
            };
            let inputs: Values = self.plan.inputs.iter().map(load).collect();
            let lane = strip.lanes.length.times(vector).value(e);
            let along = Counter {
                dim: self.plan.along.dim,
                value: e.add(strip.start, lane),
                is_along: true,
            };
            self.compute(e, &inputs, old, &[counters, &[along]].concat(), strip.lanes)
        };
        outputs
            .chunks(self.nest.outputs.len())
            .zip(0..)
            .flat_map(compute)
            .collect()
    }

    /// The next vectors of the outputs, from the last ones and those of the used inputs.
    fn compute(
        &self,
        e: &mut Builder<'_, '_>,
        inputs: &[Value],
        outputs: &[Value],
        counters: &[Counter],
        lanes: Lanes,
    ) -> Values {
        let plan = self.plan;
        let operands = plan.inputs.iter().copied().chain(self.nest.outputs.clone());
        let arguments = operands.map(|operand| self.nest.operands[operand].argument);
        let arguments = &Vec::from_iter(arguments.zip(inputs.iter().chain(outputs).copied()));
        let site = Site {
            arguments,
            counters,
            lanes,
        };
        let Some(product) = &plan.product else {
            let results = Values::from_slice(plan.region.results(e.body));
            return plan.region.emit(e, &results, site);
        };
        let factors = plan
            .region
            .emit(e, &product.factors.map(|it| it.value), site);
        Values::from_slice(&[product.multiply_add(e, factors[0], factors[1], outputs[0])])
    }

    /// Slides the unrolled window for one vector of lanes at a time. Each tap has a base register,
    /// and each operand an index.
    fn windows(&self, e: &mut Builder<'_, '_>, sliding: &Loop) {
        let plan = self.plan;
        let run = self.operands.run(e, sliding);
        let strides = Vec::from_iter(
            run.strides
                .iter()
                .map(|&stride| SharedStride::new(e, self.machine, stride)),
        );
        let zero = e.index(0);
        let taps = self.taps(e);
        let factor = if let Some(factor) = self.known_unrolling(e, taps.len()) {
            factor
        } else if taps.len() == 1 && self.is_worth_unrolling(e) {
            UNROLLED_VECTORS
        } else {
            1
        };
        for_all(e, &self.outer, &self.operands.start, &|e, at, _| {
            for_vectors(
                e,
                (zero, self.along.count),
                plan.region.length,
                &|e, start, lanes| {
                    let at = self.along.advance(e, at, start);
                    let hold = |tap: &Values| {
                        let hold = |&input: &usize| {
                            (!sliding.moves(input))
                                .then(|| self.load(e, input, tap[input], at[input], lanes))
                        };
                        Vec::from_iter(plan.inputs.iter().map(hold))
                    };
                    let held = Vec::from_iter(taps.iter().map(hold));
                    let slide_once = |e: &mut Builder<'_, '_>, at: &[Value]| {
                        let first_value =
                            |output: usize| self.first_value(e, output, zero, at[output], lanes);
                        let mut outputs: Values =
                            self.nest.outputs.clone().map(first_value).collect();
                        for (tap, held) in taps.iter().zip(&held) {
                            let load = |(&input, held): (&usize, &Option<Value>)| {
                                held.unwrap_or_else(|| {
                                    self.load(e, input, tap[input], at[input], lanes)
                                })
                            };
                            let inputs: Values = plan.inputs.iter().zip(held).map(load).collect();
                            outputs = self.compute(e, &inputs, &outputs, &[], lanes);
                        }
                        for (output, value) in self.nest.outputs.clone().zip(outputs) {
                            let view = self.operands.buffer(output).view(e, zero);
                            lanes.store(e, value, view, at[output]);
                        }
                        let next = at
                            .iter()
                            .zip(&strides)
                            .map(|(&index, stride)| stride.step(e, index));
                        Values::from_iter(next)
                    };
                    unrolled(e, run.count, factor, &at, &|e, _, count, at| {
                        (0..count).fold(at.into(), |at: Values, _| slide_once(e, &at))
                    });
                },
            );
        });
    }

    /// For each iteration of the reductions, in order, how far it is from the first in each
    /// operand.
    fn taps(&self, e: &mut Builder<'_, '_>) -> Vec<Values> {
        let mut taps = vec![Values::from_elem(e.index(0), self.nest.operands.len())];
        for (it, run) in self.plan.reductions.iter().zip(&self.reductions) {
            let pairs = taps
                .iter()
                .flat_map(|tap| (0..it.extent.factor).map(move |number| (tap, number)));
            let advance = |(tap, number): (&Values, i64)| {
                let number = e.index(number);
                run.advance(e, tap, number)
            };
            taps = pairs.map(advance).collect();
        }
        taps
    }

    /// What a vector of an output holds before the op runs, or poison if nothing looks at it.
    fn first_value(
        &self,
        e: &mut Builder<'_, '_>,
        output: usize,
        offset: Value,
        index: Value,
        lanes: Lanes,
    ) -> Value {
        let operand = &self.nest.operands[output];
        if !self.plan.region.uses(e.body, operand.argument) {
            return e.poison(lanes.length.ty(e.cx(), operand.element));
        }
        match self.fill {
            Some(scalar) => lanes.length.broadcast(e, scalar),
            None => self.load(e, output, offset, index, lanes),
        }
    }

    fn load_in_strip(
        &self,
        e: &mut Builder<'_, '_>,
        operand: usize,
        offset: Value,
        lanes: Lanes,
        vector: i64,
    ) -> Value {
        let lane = lanes.length.times(vector).value(e);
        let index = e.mul(lane, self.along.strides[operand]);
        self.load(e, operand, offset, index, lanes)
    }

    /// A vector of an operand's elements from `offset + index` on.
    fn load(
        &self,
        e: &mut Builder<'_, '_>,
        operand: usize,
        offset: Value,
        index: Value,
        lanes: Lanes,
    ) -> Value {
        let view = self.operands.buffer(operand).view(e, offset);
        let spacing = Spacing {
            stride: self.along.strides[operand],
            machine: self.machine,
        };
        spacing.load(e, lanes, view, index)
    }
}
