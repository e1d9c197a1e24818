//! An op's region, with a vector for each of its scalars.

use inreg_dialects::{arith, linalg, math, vector};
use inreg_ir::{Block, Body, Builder, Op, Traits, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use crate::contraction::sums_products;
use crate::lanes::{Lanes, broadcast, lanes_of, scalable};
use crate::nest::Nest;
use crate::refusal::Refusal;

pub(super) struct Region {
    block: Block,
    /// A vector has `vscale` times as many lanes: those of the widest type.
    pub(super) least: i64,
    /// Whether it adds a product without rounding that first, as the kernels of contractions do.
    fuses: bool,
}

/// The counter of a loop, in the first lane.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    /// The loop's number in the op.
    pub(super) dim: Option<usize>,
    pub(super) value: Value,
    /// Whether it goes up from lane to lane.
    pub(super) is_along: bool,
}

impl Region {
    pub(super) fn plan(body: &Body<'_>, nest: &Nest) -> Result<Self, Refusal> {
        let mut types = Vec::from_iter(nest.operands.iter().map(|operand| operand.element));
        for op in body
            .ops(nest.block)
            .filter(|&op| !body.has(op, Traits::TERMINATOR))
        {
            if !has_vector_form(body, op) {
                return Err(Refusal::Unvectorizable(body.op_name(op).to_owned()));
            }
            types.extend(
                body.types(body.operands(op))
                    .chain(body.types(body.results(op)))
                    .filter(|&it| it != Type::I1),
            );
        }
        let least = types
            .into_iter()
            .try_fold(16, |least, ty| Some(lanes_of(body.cx(), ty)?.min(least)));
        Ok(Self {
            block: nest.block,
            least: least.ok_or(Refusal::ElementType)?,
            fuses: sums_products(body, nest),
        })
    }

    /// Whether it asks for the counter of a loop.
    pub(super) fn counts(&self, body: &Body<'_>) -> bool {
        body.ops(self.block)
            .any(|op| body.kind(op) == linalg::INDEX)
    }

    pub(super) fn uses(&self, body: &Body<'_>, operand: usize) -> bool {
        body.ops(self.block)
            .any(|op| body.operands(op).contains(&body.args(self.block)[operand]))
    }

    /// Emits it for a vector of each operand, and returns what it yields. A loop that has no
    /// counter runs once.
    pub(super) fn emit(
        &self,
        e: &mut Builder<'_, '_>,
        args: &[Value],
        counters: &[Counter],
        lanes: Lanes,
    ) -> Values {
        let mut vectors = FxHashMap::from_iter(
            e.body
                .args(self.block)
                .iter()
                .copied()
                .zip(args.iter().copied()),
        );
        let mut factors = Values::new();
        for op in e.body.ops(self.block).collect::<Vec<_>>() {
            let mut operands = Values::from_slice(e.body.operands(op));
            for operand in &mut operands {
                *operand = *vectors
                    .entry(*operand)
                    .or_insert_with(|| broadcast(e, *operand, self.least));
            }
            if e.body.has(op, Traits::TERMINATOR) {
                return operands;
            }
            let kind = e.body.kind(op);
            let result = e.body.result(op);
            let ty = scalable(e.cx(), self.least, e.ty(result));
            let value = if kind == linalg::INDEX {
                let dim = e.body.int_attr(op, "dim").map(|dim| dim as usize);
                self.counter(e, counters.iter().find(|counter| counter.dim == dim))
            } else if let Some(constant) = e.body.constant_of(result) {
                let scalar = e.constant(constant);
                broadcast(e, scalar, self.least)
            } else if self.fuses && kind == arith::ADDF {
                e.value(vector::FMA, &[factors[0], factors[1], args[2]], ty, &[])
            } else {
                if divides(e.body, op) && !lanes.is_all() {
                    let mask = lanes.mask(e);
                    operands[1] = e.select(mask, operands[1], 1);
                }
                let new = e.like(op, &operands, &[ty]);
                e.body.result(new)
            };
            if kind == arith::MULF {
                factors = operands;
            }
            vectors.insert(result, value);
        }
        unreachable!("the region ends in a yield")
    }

    fn counter(&self, e: &mut Builder<'_, '_>, counter: Option<&Counter>) -> Value {
        let first = counter.map_or_else(|| e.index(0), |counter| counter.value);
        let first = broadcast(e, first, self.least);
        if counter.is_none_or(|counter| !counter.is_along) {
            return first;
        }
        let steps = e.value(vector::STEP, &[], e.ty(first), &[]);
        e.add(first, steps)
    }
}

/// Whether an op works on scalable vectors, in streaming mode too, without a call for each lane.
fn has_vector_form(body: &Body<'_>, op: Op) -> bool {
    match body.kind(op) {
        linalg::INDEX
        | math::ABSF
        | math::ABSI
        | math::CEIL
        | math::COPYSIGN
        | math::FLOOR
        | math::FMA => true,
        math::ROUND
        | math::ROUNDEVEN
        | math::RSQRT
        | math::SQRT
        | math::TRUNC
        | math::CTLZ
        | math::CTPOP => true,
        arith::REMF | arith::SCALING_EXTF | arith::SCALING_TRUNCF => false,
        arith::ADDUI_EXTENDED | arith::MULSI_EXTENDED | arith::MULUI_EXTENDED => false,
        // To round only once, that takes an instruction of SVE2.
        arith::TRUNCF
            if body.ty(body.operands(op)[0]) == Type::F64
                && body.ty(body.result(op)) == Type::BF16 =>
        {
            false
        }
        arith::TRUNCF => body.attr(op, "roundingmode").is_none(),
        _ => body.op_name(op).starts_with("arith."),
    }
}

fn divides(body: &Body<'_>, op: Op) -> bool {
    use arith::{CEILDIVSI, CEILDIVUI, DIVSI, DIVUI, FLOORDIVSI, REMSI, REMUI};
    matches!(
        body.kind(op),
        DIVSI | DIVUI | CEILDIVSI | CEILDIVUI | FLOORDIVSI | REMSI | REMUI
    )
}
