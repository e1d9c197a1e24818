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

mod rows;
mod windows;

use inreg_dialects::linalg::IteratorType::{Parallel, Reduction};
use inreg_ir::{Body, Builder, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::Machine;
use crate::columns::{Rows, for_columns_of_groups};
use crate::combiner::Combiner;
use crate::lanes::{Lanes, Spacing};
use crate::loops::{for_all, for_range, for_vectors, round_down};
use crate::memory::{Lines, Operands, Run};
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
/// The most iterations of reductions whose weights stay in registers, as those of a 3x3 filter do.
/// With scalable vectors, no more make a window.
const HELD_TAPS: i64 = 9;
/// The most that make a window otherwise, as those of a 7x7 filter do.
const WINDOW_TAPS: i64 = 49;
/// How many rows are multiplied by a vector at a time. With fewer, each multiply-add waits for the
/// last. More may not fit in the one set of the cache that they all fall into.
const MULTIPLIED_ROWS: i64 = 16;
/// The most inputs that are transposed at once. Each takes a tile, or a block of registers.
const MOST_TRANSPOSED: usize = 2;

pub(crate) struct Lanewise {
    region: Region,
    /// If the region sums products, it adds each without rounding it first, as contractions do.
    product: Option<Product>,
    /// If there is one, the outputs are kept as it encodes them.
    combiner: Option<Combiner>,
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
    /// The same, but their order does not matter, so the lanes run along the rows.
    Any(Combiner),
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

        let mut region = region.clone();
        let is_used = |&input: &usize| region.uses(body, nest.operands[input].argument);
        let inputs = Vec::from_iter(nest.inputs().filter(is_used));
        let is_strided =
            |&input: &usize| !matches!(along.strides[input].as_constant(), Some(0..=2));
        let strided = Vec::from_iter(inputs.iter().copied().filter(is_strided));
        let combiner =
            Combiner::of(body, nest, &region, machine).filter(|_| !machine.is_scalable());
        let has_long_rows = reductions.last().is_some_and(|row| {
            let is_plain = |&input: &usize| row.strides[input].is(0) || row.strides[input].is(1);
            let is_long = |extent| extent >= 2 * region.length.least;
            inputs.iter().all(is_plain) && row.extent.as_constant().is_none_or(is_long)
        });
        let has_poor_lanes = !strided.is_empty() || along.extent.is(1);
        let in_any_order = combiner.filter(|_| has_long_rows && has_poor_lanes && !counts);
        if in_any_order.is_none() {
            region.length = region.length.shortened_for(&along.extent);
        }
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

        let most_taps = if machine.is_scalable() {
            HELD_TAPS
        } else {
            WINDOW_TAPS
        };
        let is_window = taps.is_some_and(|taps| (2..=most_taps).contains(&taps));

        let order = if let Some(combiner) = in_any_order {
            Order::Any(combiner)
        } else if (1..=MOST_TRANSPOSED).contains(&strided.len())
            && strided.iter().all(can_transpose)
        {
            Order::AlongRows
        } else if !strided.is_empty() && machine.is_scalable() && !machine.can_gather(region.length)
        {
            return Err(Refusal::StridedInput);
        } else if let Some(sliding) = sliding.filter(|_| is_window && !counts) {
            Order::Sliding(Box::new(outer.remove(sliding)))
        } else if let Some(rows) = outer.pop_if(|_| has_short_rows && !counts) {
            Order::Sliding(Box::new(rows))
        } else {
            Order::Plain
        };
        Ok(Self {
            product: Product::of(body, nest, &region).filter(|it| it.sum != Type::BF16),
            combiner: combiner.filter(|it| it.has_keys()),
            region,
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
        !self.strided.is_empty() && !self.transposes() && !self.reorders()
    }

    /// Whether its lanes run along a reduction.
    pub(crate) fn reorders(&self) -> bool {
        matches!(self.order, Order::Any(_))
    }

    pub(crate) fn transposes(&self) -> bool {
        matches!(self.order, Order::AlongRows)
    }

    pub(crate) fn has_one_lane(&self) -> bool {
        self.along.extent.is(1) && !self.reorders()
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
            Order::Any(combiner) => kernel.rows(e, *combiner),
            Order::Plain | Order::AlongRows => kernel.strips(e),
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
        let multiplies_rows = plan.transposes()
            && plan.product.is_some()
            && !length.is_scalable
            && length.least < MULTIPLIED_ROWS;
        let mut vectors = match multiplies_rows {
            true => (MULTIPLIED_ROWS / length.least).min(UNROLLED_VECTORS),
            false => UNROLLED_VECTORS,
        };
        let likely_width = vectors * self.machine.likely_lanes(length);
        let is_short = plan
            .along
            .extent
            .as_constant()
            .is_some_and(|extent| extent < likely_width);
        let is_unrolled =
            !is_short && (plan.strided.is_empty() || multiplies_rows) && self.is_worth_unrolling(e);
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
            self.store(e, lanes, value, view, index);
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
        let iteration = |e: &mut Builder<'_, '_>,
                         at: &[Value],
                         number: Value,
                         strip: Strip<'_>,
                         outputs: &[Value]| {
            let counters = [counters, &[counter(&plan.reductions[depth], number)]].concat();
            let at = run.advance(e, at, number);
            self.reduce(e, depth + 1, &at, &counters, strip, outputs)
        };
        if !plan.transposes() || depth + 1 < self.reductions.len() {
            return e.for_loop((0, run.count, 1), outputs, |e, number, outputs| {
                iteration(e, at, number, strip, outputs)
            });
        }
        // Each vector of the strip is a group of rows, with its first lane and its offsets.
        let place_of = |vector| {
            let lane = strip.lanes.length.times(vector).value(e);
            (e.add(strip.start, lane), self.along.advance(e, at, lane))
        };
        let places = Vec::from_iter((0..strip.vectors).map(place_of));
        let matrices = Vec::from_iter(places.iter().map(|(_, at)| {
            Vec::from_iter(plan.strided.iter().map(|&input| Lines {
                buffer: self.operands.buffer(input),
                offset: at[input],
                stride: self.along.strides[input],
            }))
        }));
        let groups = Vec::from_iter(matrices.iter().map(|matrices| Rows {
            matrices,
            lanes: strip.lanes,
            machine: self.machine,
        }));
        for_columns_of_groups(
            e,
            &groups,
            run.count,
            outputs,
            &|e, group, number, columns, outputs| {
                let (start, at) = &places[group];
                let columns = plan.strided.iter().copied().zip(columns.iter().copied());
                let strip = Strip {
                    start: *start,
                    vectors: 1,
                    loaded: &Vec::from_iter(columns.chain(strip.loaded.iter().copied())),
                    ..strip
                };
                iteration(e, at, number, strip, outputs)
            },
        )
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
        if let Some(combiner) = plan.combiner {
            let terms = self.terms(e, combiner, inputs, counters, lanes);
            return Values::from_slice(&[combiner.combine(e, outputs[0], terms)]);
        }
        let arguments = &self.arguments(inputs, outputs);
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

    /// What a combiner combines the output with, encoded.
    fn terms(
        &self,
        e: &mut Builder<'_, '_>,
        combiner: Combiner,
        inputs: &[Value],
        counters: &[Counter],
        lanes: Lanes,
    ) -> Value {
        let site = Site {
            arguments: &self.arguments(inputs, &[]),
            counters,
            lanes,
        };
        let terms = self.plan.region.emit(e, &[combiner.term], site)[0];
        combiner.encode(e, terms)
    }

    /// Arguments of the region, each with its vector.
    fn arguments(&self, inputs: &[Value], outputs: &[Value]) -> Vec<(Value, Value)> {
        let operands = self
            .plan
            .inputs
            .iter()
            .copied()
            .chain(self.nest.outputs.clone());
        let arguments = operands.map(|operand| self.nest.operands[operand].argument);
        arguments
            .zip(inputs.iter().chain(outputs).copied())
            .collect()
    }

    /// Stores a vector of an output.
    fn store(
        &self,
        e: &mut Builder<'_, '_>,
        lanes: Lanes,
        value: Value,
        view: Value,
        index: Value,
    ) {
        let value = self.plan.combiner.map_or(value, |it| it.decode(e, value));
        lanes.store(e, value, view, index);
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
        let value = match self.fill {
            Some(scalar) => lanes.length.broadcast(e, scalar),
            None => self.load(e, output, offset, index, lanes),
        };
        self.plan.combiner.map_or(value, |it| it.encode(e, value))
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
