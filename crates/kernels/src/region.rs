//! An op's region, with a vector for each of its scalars.
//!
//! ```text
//! ^bb0(%a: f32, %out: f32):                  %t = arith.truncf %scale : f64 to f32
//!   %t = arith.truncf %scale : f64 to f32    %ts = vector.broadcast %t : f32 to vector<8xf32>
//!   %r = arith.mulf %a, %t : f32             %r = arith.mulf %as, %ts : vector<8xf32>
//! ```
//!
//! What is *uniform*, the same in every iteration, stays a scalar.

use inreg_dialects::arm_sme::{self, Layout};
use inreg_dialects::{arith, linalg, math, vector};
use inreg_ir::{Block, Body, Builder, Op, OpKind, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Machine;
use crate::elementary::Elementary;
use crate::lanes::{Lanes, Length};
use crate::refusal::Refusal;

/// The most lanes of a region that calls the C library for each. Every vector that is in use is
/// saved around every call.
const CALLING_LANES: i64 = 4;
const CALL_COST: usize = 100;

#[derive(Clone)]
pub(crate) struct Region {
    block: Block,
    /// The values that differ between iterations.
    varying: FxHashSet<Value>,
    /// The lanes of a register of its widest type.
    pub(crate) length: Length,
}

/// The counter of a loop, in the first lane.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    /// The loop's number in the op.
    pub(crate) dim: Option<usize>,
    pub(crate) value: Value,
    /// Whether it goes up from lane to lane.
    pub(crate) is_along: bool,
}

/// The iterations that a region is emitted for, one in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    /// Arguments of the region, each with its vector.
    pub(crate) arguments: &'a [(Value, Value)],
    /// A loop that has no counter here runs once.
    pub(crate) counters: &'a [Counter],
    pub(crate) lanes: Lanes,
}

impl Region {
    /// Fails if some op has no form on vectors.
    pub(crate) fn check(body: &Body<'_>, block: Block, machine: Machine) -> Result<(), Refusal> {
        let can_run =
            |op| has_vector_form(body, op) || !machine.is_scalable() && calls_library(body, op);
        match body.ops(block).find(|&op| !can_run(op)) {
            Some(op) => Err(Refusal::Unvectorizable(body.op_name(op).to_owned())),
            None => Ok(()),
        }
    }

    /// For a block that has passed [`check`](Self::check), and that uses no argument which stands
    /// for a scalar operand.
    pub(crate) fn plan(body: &Body<'_>, block: Block, machine: Machine) -> Result<Self, Refusal> {
        let mut varying = FxHashSet::from_iter(body.args(block).iter().copied());
        let mut types = Vec::new();
        for op in body.ops(block) {
            // A scalar elementary function would be a call, which leaves streaming mode.
            let varies = matches!(body.kind(op), linalg::INDEX | linalg::YIELD)
                || Elementary::of(body, op).is_some()
                || body.operands(op).iter().any(|it| varying.contains(it));
            if varies {
                varying.extend(body.results(op));
                let operands = body.operands(op);
                match Elementary::of(body, op) {
                    Some(_) => types.push(Type::F32),
                    None => types.extend(body.types(operands).chain(body.types(body.results(op)))),
                }
            }
        }
        let mut length = machine
            .length_of(body.cx(), Type::I8)
            .expect("bytes are held");
        for ty in types.into_iter().filter(|&ty| ty != Type::I1) {
            let own = machine
                .length_of(body.cx(), ty)
                .ok_or(Refusal::ElementType)?;
            length.least = length.least.min(own.least);
        }
        if body
            .ops(block)
            .any(|op| calls_library(body, op) && varying.contains(&body.result(op)))
        {
            length.least = length.least.min(CALLING_LANES);
        }
        Ok(Self {
            block,
            varying,
            length,
        })
    }

    /// What it yields.
    pub(crate) fn results<'b>(&self, body: &'b Body<'_>) -> &'b [Value] {
        let last = body
            .last_op(self.block)
            .expect("the region ends in a yield");
        linalg::YieldOp::new(body, last).values()
    }

    pub(crate) fn is_uniform(&self, value: Value) -> bool {
        !self.varying.contains(&value)
    }

    /// The ops that `values` depend on, in order.
    pub(crate) fn slice(&self, body: &Body<'_>, values: &[Value]) -> Vec<Op> {
        let mut needed = FxHashSet::from_iter(values.iter().copied());
        let mut slice = Vec::new();
        for op in Vec::from_iter(body.ops(self.block)).into_iter().rev() {
            if body.results(op).iter().any(|it| needed.contains(it)) {
                needed.extend(body.operands(op));
                slice.push(op);
            }
        }
        slice.reverse();
        slice
    }

    /// Whether any of `values` is `argument` or depends on it.
    pub(crate) fn depends(&self, body: &Body<'_>, values: &[Value], argument: Value) -> bool {
        let slice = self.slice(body, values);
        values.contains(&argument)
            || slice
                .iter()
                .any(|&op| body.operands(op).contains(&argument))
    }

    /// Whether what it yields depends on an argument.
    pub(crate) fn uses(&self, body: &Body<'_>, argument: Value) -> bool {
        self.depends(body, self.results(body), argument)
    }

    /// Whether it asks for the counter of a loop.
    pub(crate) fn counts(&self, body: &Body<'_>) -> bool {
        let slice = self.slice(body, self.results(body));
        slice.iter().any(|&op| body.kind(op) == linalg::INDEX)
    }

    /// About how many instructions it takes for one vector.
    pub(crate) fn cost(&self, body: &Body<'_>) -> usize {
        let cost = |op| match Elementary::of(body, op) {
            Some(function) => function.cost(),
            None if self.is_uniform(body.result(op)) => 0,
            None if calls_library(body, op) => CALL_COST,
            None => 1,
        };
        self.slice(body, self.results(body))
            .into_iter()
            .map(cost)
            .sum()
    }

    /// Emits vectors of some of the region's values.
    pub(crate) fn emit(&self, e: &mut Builder<'_, '_>, values: &[Value], site: Site<'_>) -> Values {
        let length = site.lanes.length;
        let mut copies = FxHashMap::from_iter(site.arguments.iter().copied());
        let vector = |e: &mut Builder<'_, '_>, copies: &FxHashMap<Value, Value>, value: Value| {
            if self.is_uniform(value) {
                length.broadcast(e, *copies.get(&value).unwrap_or(&value))
            } else {
                copies[&value]
            }
        };
        for op in self.slice(e.body, values) {
            let result = e.body.result(op);
            if self.is_uniform(result) {
                e.copy(op, &mut copies);
                continue;
            }
            let mut operands = Values::from_slice(e.body.operands(op));
            let copy = if let Some(index) = linalg::IndexOp::of(e.body, op) {
                let dim = Some(index.dim() as usize);
                counter(e, site.counters.iter().find(|it| it.dim == dim), length)
            } else if let Some(function) = Elementary::of(e.body, op) {
                let argument = vector(e, &copies, operands[0]);
                function.emit(e, argument)
            } else {
                operands
                    .iter_mut()
                    .for_each(|it| *it = vector(e, &copies, *it));
                // An unused lane must not divide by zero.
                if divides(e.body, op) && !site.lanes.is_all() {
                    let mask = site.lanes.mask(e);
                    operands[1] = e.select(mask, operands[1], 1);
                }
                let ty = length.ty(e.cx(), e.ty(result));
                if length.is_scalable && is_relu(e.body, op) && is_quiet(e.body, operands[1]) {
                    e.binary(arith::MAXIMUMF, operands[1], operands[2])
                } else if let Some(only) = without_neutral(e, e.body.kind(op), &operands) {
                    only
                } else {
                    let copy = e.like(op, &operands, &[ty]);
                    e.body.result(copy)
                }
            };
            copies.insert(result, copy);
        }
        values
            .iter()
            .map(|&value| vector(e, &copies, value))
            .collect()
    }
}

fn counter(e: &mut Builder<'_, '_>, counter: Option<&Counter>, length: Length) -> Value {
    let first = counter.map_or_else(|| e.index(0), |counter| counter.value);
    let first = length.broadcast(e, first);
    if counter.is_none_or(|counter| !counter.is_along) {
        return first;
    }
    let steps = length.steps(e);
    e.add(first, steps)
}

/// `x`, for the maximum of `x` and a vector of minus infinity, which is how a pooling starts.
fn without_neutral(e: &mut Builder<'_, '_>, kind: OpKind, operands: &[Value]) -> Option<Value> {
    let (arith::MAXIMUMF, &[a, b]) = (kind, operands) else {
        return None;
    };
    let lowest = e.float(e.cx().element_or_self(e.ty(a)), f64::NEG_INFINITY);
    let is_lowest = |vector| {
        let broadcast = e
            .body
            .defining_op(vector)
            .and_then(|op| vector::BroadcastOp::of(e.body, op));
        broadcast.is_some_and(|it| e.body.constant_of(it.source()) == e.body.constant_of(lowest))
    };
    [(a, b), (b, a)]
        .into_iter()
        .find(|it| is_lowest(it.0))
        .map(|it| it.1)
}

/// Whether an op is `x ugt 0.0 ? x : 0.0`, as exporters write a ReLU. That is the maximum, except
/// that it keeps a signalling NaN as it is.
fn is_relu(body: &Body<'_>, op: Op) -> bool {
    let (arith::SELECT, &[condition, x, zero]) = (body.kind(op), body.operands(op)) else {
        return false;
    };
    let test = body
        .defining_op(condition)
        .and_then(|op| arith::CmpfOp::of(body, op));
    let is_zero = |it| body.constant_of(it) == Some(body.cx().float_attr(Type::F32, 0));
    test.is_some_and(|test| {
        test.predicate() == arith::FloatPredicate::Ugt
            && test.lhs() == x
            && is_zero(test.rhs())
            && is_zero(zero)
    })
}

/// Whether a vector is a result of arithmetic, and so has no signalling NaN. The rows of a tile are
/// sums.
fn is_quiet(body: &Body<'_>, vector: Value) -> bool {
    body.defining_op(vector)
        .is_some_and(|op| match body.kind(op) {
            arith::ADDF | arith::SUBF | arith::MULF | arith::DIVF => true,
            arm_sme::EXTRACT_TILE_SLICE => Layout::of(body, op) == Layout::Horizontal,
            _ => false,
        })
}

/// Whether an op works on vectors, in streaming mode too, without a call for each lane.
fn has_vector_form(body: &Body<'_>, op: Op) -> bool {
    use math::{
        ABSF, ABSI, CEIL, COPYSIGN, CTLZ, CTPOP, FLOOR, FMA, ROUND, ROUNDEVEN, RSQRT, SQRT, TRUNC,
    };
    if let Some(truncf) = arith::TruncfOp::of(body, op) {
        // To round from f64 to bf16 only once takes an instruction of SVE2.
        let types = [truncf.in_(), truncf.out()].map(|value| body.ty(value));
        return truncf.roundingmode().is_none() && types != [Type::F64, Type::BF16];
    }
    match body.kind(op) {
        linalg::INDEX | linalg::YIELD => true,
        ABSF | ABSI | CEIL | COPYSIGN | CTLZ | CTPOP | FLOOR | FMA => true,
        ROUND | ROUNDEVEN | RSQRT | SQRT | TRUNC => true,
        arith::REMF | arith::SCALING_EXTF | arith::SCALING_TRUNCF => false,
        arith::ADDUI_EXTENDED | arith::MULSI_EXTENDED | arith::MULUI_EXTENDED => false,
        kind => arith::declares(kind) || Elementary::of(body, op).is_some(),
    }
}

/// Whether an op is a call of the C library, which a vector of a fixed length makes for each lane.
pub(crate) fn calls_library(body: &Body<'_>, op: Op) -> bool {
    use math::*;
    let kind = body.kind(op);
    let is_circular = matches!(kind, SIN | COS | TAN | ASIN | ACOS | ATAN | ATAN2);
    let is_hyperbolic = matches!(kind, SINH | COSH | TANH | ASINH | ACOSH | ATANH);
    let is_power = matches!(kind, EXP | EXP2 | EXPM1 | POWF | CBRT);
    let is_other = matches!(kind, LOG | LOG2 | LOG10 | LOG1P | ERF | ERFC | arith::REMF);
    (is_circular || is_hyperbolic || is_power || is_other) && Elementary::of(body, op).is_none()
}

/// Whether an op divides integers, which is undefined for a divisor of zero.
pub(crate) fn divides(body: &Body<'_>, op: Op) -> bool {
    use arith::{CEILDIVSI, CEILDIVUI, DIVSI, DIVUI, FLOORDIVSI, REMSI, REMUI};
    matches!(
        body.kind(op),
        DIVSI | DIVUI | CEILDIVSI | CEILDIVUI | FLOORDIVSI | REMSI | REMUI
    )
}
