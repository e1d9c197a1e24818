//! Running an op's region on whole vectors: fills, copies, elementwise ops, depthwise convolutions and poolings.
//!
//! One parallel loop, along which the outputs are contiguous, becomes the lanes. Reductions run inside it, with the
//! outputs in registers. Each lane does just what the scalar loop does, in the same order, so the results are the same.

use inreg_dialects::{arith, linalg, math, vector};
use inreg_ir::{Body, Op, Traits, Type, Value};
use inreg_rewrite::{Emitter, Values};
use rustc_hash::FxHashMap;

use crate::Target;
use crate::lanes::{Lanes, Spacing, broadcast, can_gather, lanes_of, scalable, scaled};
use crate::loops::{divide, for_all, rest};
use crate::memory::{Operands, Run, add_scaled};
use crate::nest::{Loop, Nest};
use crate::refusal::Refusal;

/// How many vectors a turn of the main loop computes, if the region has at most `SMALL_REGION` ops.
const VECTORS_PER_TURN: i64 = 4;
const SMALL_REGION: usize = 16;
/// The innermost reductions are unrolled as long as they make no more turns than this, as a 3x3 window does.
const UNROLLED_TURNS: i64 = 9;

pub(crate) struct Lanewise {
    outer: Vec<Loop>,
    along: Loop,
    reductions: Vec<Loop>,
    /// A vector has `vscale` times as many lanes: those of the widest type.
    least: i64,
}

impl Lanewise {
    pub(crate) fn plan(body: &Body<'_>, nest: &Nest, target: Target) -> Result<Self, Refusal> {
        let cx = body.cx();
        let mut least = 16;
        for operand in &nest.operands {
            least = least.min(lanes_of(cx, operand.element).ok_or(Refusal::ElementType)?);
        }
        for op in body.ops(nest.block).filter(|&op| !body.has(op, Traits::TERMINATOR)) {
            if !has_vector_form(body, op) {
                return Err(Refusal::Unvectorizable(body.op_name(op).to_owned()));
            }
            for ty in body.types(body.operands(op)).chain(body.types(body.results(op))).filter(|&ty| ty != Type::I1) {
                least = least.min(lanes_of(cx, ty).ok_or(Refusal::ElementType)?);
            }
        }
        let counts = body.ops(nest.block).any(|op| body.kind(op) == linalg::INDEX);
        let loops = |reduces| match counts {
            true => nest.loops.iter().filter(|it| it.reduces == reduces && !it.extent.is(1)).cloned().collect(),
            false => nest.merged_loops(reduces),
        };
        let mut outer: Vec<Loop> = loops(false);
        let is_contiguous = |turns: &Loop| nest.outputs().all(|output| turns.strides[output].is(1));
        let along = outer.remove(outer.iter().position(is_contiguous).ok_or(Refusal::NoContiguousLoop)?);
        let plan = Self { outer, along, reductions: loops(true), least };
        if plan.gathers() && !can_gather(target, least) { Err(Refusal::StridedInput) } else { Ok(plan) }
    }

    /// Whether an input's lanes are too far apart for a plain load.
    pub(crate) fn gathers(&self) -> bool {
        !self.along.strides.iter().all(|stride| matches!(stride.as_constant(), Some(0..=2)))
    }

    pub(crate) fn reduces(&self) -> bool {
        !self.reductions.is_empty()
    }

    pub(crate) fn emit(&self, e: &mut Emitter<'_, '_>, nest: &Nest, target: Target) {
        let operands = Operands::of(e, nest);
        let (outer, along) = (operands.runs(e, &self.outer), operands.run(e, &self.along));
        let reductions = operands.runs(e, &self.reductions);
        let kernel = Kernel { plan: self, nest, operands: &operands, along: &along, reductions, target };
        let one = scaled(e, self.least);
        let is_short = self.along.extent.as_constant().is_some_and(|extent| extent < VECTORS_PER_TURN * self.least);
        let blocks = (!is_short && e.body.ops(nest.block).count() <= SMALL_REGION).then(|| {
            let width = scaled(e, VECTORS_PER_TURN * self.least);
            let turns = divide(e, along.count, width);
            (e.mul(turns, width), width)
        });
        for_all(e, &outer, &operands.start, &|e, at, counters| {
            let counters: Vec<_> = self.outer.iter().map(|turns| turns.dim).zip(counters.iter().copied()).collect();
            let mut done = e.index(0);
            if let Some((end, width)) = blocks {
                let lanes = Lanes::all(self.least);
                e.for_each((0, end, width), |e, start| kernel.strip(e, at, &counters, start, lanes, VECTORS_PER_TURN));
                done = end;
            }
            e.for_each((done, along.count, one), |e, start| {
                let count = rest(e, along.count, start, one);
                let lanes = Lanes::first(e, self.least, count);
                kernel.strip(e, at, &counters, start, lanes, 1);
            });
        });
    }
}

/// Whether an op works on scalable vectors, in streaming mode too, without a call for each lane.
fn has_vector_form(body: &Body<'_>, op: Op) -> bool {
    match body.kind(op) {
        linalg::INDEX | math::ABSF | math::ABSI | math::CEIL | math::COPYSIGN | math::FLOOR | math::FMA => true,
        math::ROUND | math::ROUNDEVEN | math::RSQRT | math::SQRT | math::TRUNC | math::CTLZ | math::CTPOP => true,
        arith::REMF | arith::SCALING_EXTF | arith::SCALING_TRUNCF => false,
        arith::ADDUI_EXTENDED | arith::MULSI_EXTENDED | arith::MULUI_EXTENDED => false,
        arith::TRUNCF => body.attr(op, "roundingmode").is_none(),
        _ => body.op_name(op).starts_with("arith."),
    }
}

fn divides(body: &Body<'_>, op: Op) -> bool {
    use arith::{CEILDIVSI, CEILDIVUI, DIVSI, DIVUI, FLOORDIVSI, REMSI, REMUI};
    matches!(body.kind(op), DIVSI | DIVUI | CEILDIVSI | CEILDIVUI | FLOORDIVSI | REMSI | REMUI)
}

/// The counter of each loop around a point, with the loop's number in the op.
type Counters = [(Option<usize>, Value)];

struct Kernel<'a> {
    plan: &'a Lanewise,
    nest: &'a Nest,
    operands: &'a Operands,
    along: &'a Run,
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
    /// Computes some vectors of each output.
    fn strip(&self, e: &mut Emitter<'_, '_>, at: &[Value], outer: &Counters, start: Value, lanes: Lanes, vectors: i64) {
        let (strip, at) = (Strip { start, lanes, vectors }, self.along.advance(e, at, start));
        let places = || (0..vectors).flat_map(|vector| self.nest.outputs().map(move |output| (vector, output)));
        let old: Values = places().map(|(vector, output)| self.load(e, output, at[output], lanes, vector)).collect();
        let new = self.reduce(e, 0, &at, outer, strip, &old);
        for ((vector, output), value) in places().zip(new) {
            let (view, index) = (self.operands.buffer(output).view(e, at[output]), scaled(e, vector * lanes.least));
            lanes.store(e, value, view, index);
        }
    }

    /// The elements of an operand for one vector of a strip, or poison if nothing looks at them.
    fn load(&self, e: &mut Emitter<'_, '_>, operand: usize, offset: Value, lanes: Lanes, vector: i64) -> Value {
        let (body, it) = (&*e.body, &self.nest.operands[operand]);
        let argument = body.args(self.nest.block)[operand];
        let is_used = body.ops(self.nest.block).any(|op| body.operands(op).contains(&argument));
        // A reduction with no turns leaves its outputs as they were.
        if !is_used && (operand < self.nest.inputs || !self.plan.reduces()) {
            return e.poison(scalable(e.cx(), lanes.least, it.element));
        }
        if !it.is_memref {
            return broadcast(e, it.value, lanes.least);
        }
        let (stride, lane) = (self.along.strides[operand], scaled(e, vector * lanes.least));
        let index = e.mul(lane, stride);
        let view = self.operands.buffer(operand).view(e, offset);
        Spacing { stride, target: self.target }.load(e, lanes, view, index)
    }

    /// Runs the reductions from `depth` inwards on the vectors of the outputs.
    fn reduce(
        &self,
        e: &mut Emitter<'_, '_>,
        depth: usize,
        at: &[Value],
        counters: &Counters,
        strip: Strip,
        outputs: &[Value],
    ) -> Values {
        let Some(run) = self.reductions.get(depth) else {
            let vectors = outputs.chunks(self.nest.outputs().len()).zip(0..strip.vectors);
            return vectors.flat_map(|(old, vector)| self.compute(e, at, counters, strip, vector, old)).collect();
        };
        let loops = &self.plan.reductions[depth..];
        let turn = |e: &mut Emitter<'_, '_>, counter: Value, outputs: &[Value]| {
            let at = run.advance(e, at, counter);
            self.reduce(e, depth + 1, &at, &[counters, &[(loops[0].dim, counter)]].concat(), strip, outputs)
        };
        match loops.iter().try_fold(1, |turns: i64, it| turns.checked_mul(it.extent.as_constant()?)) {
            Some(1..=UNROLLED_TURNS) => (0..loops[0].extent.factor).fold(outputs.into(), |outputs: Values, counter| {
                let counter = e.index(counter);
                turn(e, counter, &outputs)
            }),
            _ => e.for_loop((0, run.count, 1), outputs, turn),
        }
    }

    /// Emits the region for one vector of a strip.
    fn compute(
        &self,
        e: &mut Emitter<'_, '_>,
        at: &[Value],
        counters: &Counters,
        strip: Strip,
        vector: i64,
        outputs: &[Value],
    ) -> Values {
        let (block, least) = (self.nest.block, self.plan.least);
        let inputs: Values = (0..self.nest.inputs).map(|it| self.load(e, it, at[it], strip.lanes, vector)).collect();
        let mut vectors: FxHashMap<Value, Value> =
            e.body.args(block).iter().copied().zip(inputs.iter().chain(outputs).copied()).collect();
        for op in e.body.ops(block).collect::<Vec<_>>() {
            let mut operands = Values::from_slice(e.body.operands(op));
            for operand in &mut operands {
                *operand = *vectors.entry(*operand).or_insert_with(|| broadcast(e, *operand, least));
            }
            if e.body.has(op, Traits::TERMINATOR) {
                return operands;
            }
            let result = e.body.result(op);
            let ty = scalable(e.cx(), least, e.ty(result));
            let value = if e.body.kind(op) == linalg::INDEX {
                self.counter(e, op, counters, strip, vector)
            } else if let Some(constant) = e.body.constant_of(result) {
                let scalar = e.constant(constant);
                broadcast(e, scalar, least)
            } else {
                if divides(e.body, op) && !strip.lanes.is_all() {
                    let mask = strip.lanes.mask(e);
                    operands[1] = e.select(mask, operands[1], 1);
                }
                let new = e.like(op, &operands, &[ty]);
                e.body.result(new)
            };
            vectors.insert(result, value);
        }
        unreachable!("the region ends in a yield")
    }

    /// What a `linalg.index` gives in each lane.
    fn counter(&self, e: &mut Emitter<'_, '_>, op: Op, counters: &Counters, strip: Strip, vector: i64) -> Value {
        let (dim, least) = (e.body.int_attr(op, "dim").map(|dim| dim as usize), self.plan.least);
        if dim != self.plan.along.dim {
            let counter = counters.iter().find(|counter| counter.0 == dim).map_or_else(|| e.index(0), |it| it.1);
            return broadcast(e, counter, least);
        }
        let (vector, width) = (e.index(vector), scaled(e, least));
        let first = add_scaled(e, strip.start, vector, width);
        let first = broadcast(e, first, least);
        let steps = e.value(vector::STEP, &[], e.ty(first), &[]);
        e.add(first, steps)
    }
}
