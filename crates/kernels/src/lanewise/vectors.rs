//! What every order of the loops does with one vector: loading it, running the region, and storing it.

use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::Kernel;
use crate::combiner::Combiner;
use crate::lanes::{Lanes, Spacing};
use crate::region::{Counter, Site};

/// The greatest cost of a region whose loop is unrolled.
const SMALL_REGION: usize = 15;
/// With scalable vectors, `llc` builds the constants of a long region anew in each iteration, so
/// unrolling pays up to this cost.
const LONG_REGION: usize = 30;

impl Kernel<'_> {
    /// How many vectors an iteration computes with `taps` runs of the region each, if vectors are
    /// scalable and their length is known. Such loops have no remainders that would need more code.
    pub(super) fn known_unrolling(&self, e: &Builder<'_, '_>, taps: usize) -> Option<i64> {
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

    pub(super) fn is_worth_unrolling(&self, e: &Builder<'_, '_>) -> bool {
        let most = if self.machine.is_scalable() {
            LONG_REGION
        } else {
            SMALL_REGION
        };
        self.plan.region.cost(e.body) <= most
    }

    /// The next vectors of the outputs, from the last ones and those of the used inputs.
    pub(super) fn compute(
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
    pub(super) fn terms(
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
    pub(super) fn store(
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
    pub(super) fn first_value(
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

    /// A vector of an operand's elements from `offset + index` on.
    pub(super) fn load(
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
