//! The plain order: along the lanes' loop by strips of a few vectors, with the reductions inside.
//! Rows that are reduced are transposed on the way.

use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::{Kernel, UNROLLED_VECTORS};
use crate::columns::{Rows, for_columns_of_groups};
use crate::lanes::Lanes;
use crate::loops::{for_all, for_range, for_vectors, round_down};
use crate::memory::Lines;
use crate::nest::Loop;
use crate::region::Counter;

/// How many rows are multiplied by a vector at a time. With fewer, each multiply-add waits for the
/// last. More may not fit in the one set of the cache that they all fall into.
const MULTIPLIED_ROWS: i64 = 16;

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

fn counter(it: &Loop, value: Value) -> Counter {
    Counter {
        dim: it.dim,
        value,
        is_along: false,
    }
}

impl Kernel<'_> {
    /// Goes along the lanes' loop by several whole vectors while it can, and then by single ones.
    pub(super) fn strips(&self, e: &mut Builder<'_, '_>) {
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
}
