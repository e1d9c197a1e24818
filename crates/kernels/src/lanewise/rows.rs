//! Reducing contiguous rows where the order does not matter, as for a maximum. The lanes run along
//! the row, so nothing is transposed.
//!
//! ```text
//! for each element of the output:
//!   for the reductions, the innermost by vectors: %parts = %parts ⊕ term(load the inputs)
//!   store the old element ⊕ all lanes of %parts
//! ```

use inreg_dialects::vector;
use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::{Kernel, UNROLLED_VECTORS};
use crate::combiner::Combiner;
use crate::conditions::{known, less};
use crate::lanes::{Lanes, Length, Spacing};
use crate::loops::{divide, for_all, unrolled};
use crate::memory::Run;

impl Kernel<'_> {
    pub(super) fn rows(&self, e: &mut Builder<'_, '_>, combiner: Combiner) {
        let length = self.plan.region.length;
        let single = if length.is_scalable {
            let one = e.index(1);
            Lanes::first(e, length, one)
        } else {
            Lanes::all(Length { least: 1, ..length })
        };
        let output = self.nest.outputs.start;
        let runs = [&self.outer[..], std::slice::from_ref(&self.along)].concat();
        for_all(e, &runs, &self.operands.start, &|e, at, _| {
            let zero = e.index(0);
            let old = self.first_value(e, output, at[output], zero, single);
            let element = e.cx().element_or_self(e.ty(old));
            let scalar = vector::ExtractOp::build(e, old, &[0]).value(element);
            let everywhere = length.broadcast(e, scalar);
            let neutral = combiner.neutral(e, everywhere);

            let lanes = self.combine_rows(e, combiner, &self.reductions, at, neutral);
            let total = combiner.combine_lanes(e, lanes);
            let new = combiner.combine(e, old, total);
            let view = self.operands.buffer(output).view(e, at[output]);
            self.store(e, single, new, view, zero);
        });
    }

    /// Combines `so_far` with the terms of all iterations of `runs`.
    fn combine_rows(
        &self,
        e: &mut Builder<'_, '_>,
        combiner: Combiner,
        runs: &[Run],
        at: &[Value],
        so_far: Value,
    ) -> Value {
        let (run, inner) = runs.split_first().expect("there is a reduction");
        if !inner.is_empty() {
            return e.fold_loop((0, run.count, 1), so_far, |e, number, so_far| {
                let at = run.advance(e, at, number);
                self.combine_rows(e, combiner, inner, &at, so_far)
            });
        }
        let length = self.plan.region.length;
        let width = length.value(e);
        let terms = |e: &mut Builder<'_, '_>, vector: Value, lanes: Lanes| {
            let start = e.mul(vector, width);
            let load = |&input: &usize| {
                let spacing = Spacing {
                    stride: run.strides[input],
                    machine: self.machine,
                };
                let view = self.operands.buffer(input).view(e, at[input]);
                let index = e.mul(start, spacing.stride);
                spacing.load(e, lanes, view, index)
            };
            let inputs: Values = self.plan.inputs.iter().map(load).collect();
            self.terms(e, combiner, &inputs, &[], lanes)
        };

        let whole = divide(e, run.count, width);
        let so_far = unrolled(
            e,
            whole,
            UNROLLED_VECTORS,
            &[so_far],
            &|e, first, count, so_far| {
                // The new vectors are combined first, so that only one op waits for the last iteration.
                let vector = |number| {
                    let vector = e.add(first, number);
                    terms(e, vector, Lanes::all(length))
                };
                let vectors = Values::from_iter((0..count).map(vector));
                let all = vectors.into_iter().chain([so_far[0]]);
                all.reduce(|a, b| combiner.combine(e, a, b))
                    .into_iter()
                    .collect()
            },
        )[0];

        let done = e.mul(whole, width);
        let left = e.sub(run.count, done);
        let with_rest = |e: &mut Builder<'_, '_>| {
            let lanes = Lanes::first(e, length, left);
            let rest = terms(e, whole, lanes);
            let combined = combiner.combine(e, so_far, rest);
            let mask = lanes.mask(e);
            [e.select(mask, combined, so_far)]
        };
        let is_ragged = less(e, 0, left);
        match known(e, is_ragged) {
            Some(true) => with_rest(e)[0],
            Some(false) => so_far,
            None => {
                let ty = e.ty(so_far);
                e.if_else(is_ragged, &[ty], with_rest, |_| [so_far])[0]
            }
        }
    }
}
