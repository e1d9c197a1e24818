//! Finding inputs that give a term of a [`Trace`] another value.
//!
//! It is a local search, after Niemetz, Preiner and Biere's propagation-based one for bit-vectors.
//! The wanted value is pushed down from the term, through one operand of each op, until it arrives
//! at an input. Then all terms are evaluated again, and the first branch that would now go another
//! way is mended in the same manner. An answer is only a guess, which the next run tries.

use std::cmp::Ordering;

use fastrand::Rng;

use crate::cell::{low_bits, sign_extend};
use crate::choices::{Choice, unusual};
use crate::layout::Scalar;
use crate::memory::Zones;
use crate::number::float::FloatOp;
use crate::number::int::{IntOp, Ring, Sign};
use crate::trace::{Decision, Node, Operator, Term, Trace, from_real, to_real, way};

/// How many inputs one attempt may set, and how many attempts are made.
const MOVES: usize = 8;
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    /// That a decision goes this way.
    Turn(&'a Decision, u32),
    Value(Term, u64),
    /// That an address leads into open memory.
    Pointer(Term),
}

pub(super) struct Solver<'a> {
    trace: &'a Trace,
    zones: Zones,
    rng: &'a mut Rng,
    /// One for each term, under the inputs that are set so far.
    values: Vec<u64>,
    /// The work done, in steps.
    pub(super) cost: u64,
}

impl<'a> Solver<'a> {
    pub(super) fn new(trace: &'a Trace, zones: Zones, rng: &'a mut Rng) -> Self {
        Self {
            trace,
            zones,
            rng,
            values: Vec::new(),
            cost: 0,
        }
    }

    /// The choices to change so that a goal is met, and as many as possible of the first `kept`
    /// decisions go as they did.
    pub(super) fn solve(&mut self, goal: Goal<'_>, kept: usize) -> Option<Vec<Choice>> {
        let branches = &self.trace.decisions[..kept];
        let mut best: Option<(usize, Vec<Choice>)> = None;
        for _ in 0..ATTEMPTS {
            self.values.clear();
            self.values
                .extend(self.trace.nodes.iter().map(|node| node.value));
            let mut unmet = goal;
            for _ in 0..MOVES {
                if self.pursue(unmet).is_none() {
                    continue;
                }
                if !self.is_met(goal) {
                    unmet = goal;
                    continue;
                }
                let is_broken = |decision: &Decision| {
                    decision.is_branch && !self.is_met(Goal::Turn(decision, decision.turn.way))
                };
                let Some(broken) = branches.iter().position(is_broken) else {
                    return Some(self.changes());
                };
                if best.as_ref().is_none_or(|(reached, _)| broken > *reached) {
                    best = Some((broken, self.changes()));
                }
                unmet = Goal::Turn(&branches[broken], branches[broken].turn.way);
            }
        }
        best.map(|(_, changes)| changes)
    }

    fn is_met(&self, goal: Goal<'_>) -> bool {
        match goal {
            Goal::Turn(decision, wanted) => {
                way(&decision.cases, self.value(decision.term)) == wanted
            }
            // An op such as a product cannot give every value, and another may do as well.
            Goal::Value(term, _) => self.value(term) != self.node(term).value,
            Goal::Pointer(term) => self.zones.is_shared(self.value(term)),
        }
    }

    fn node(&self, term: Term) -> &'a Node {
        &self.trace.nodes[term as usize]
    }

    fn value(&self, term: Term) -> u64 {
        self.values[term as usize]
    }

    /// The inputs that have another value, and those whose address has. The latter move along, so
    /// that a changed pointer or index still finds what it found.
    fn changes(&self) -> Vec<Choice> {
        let changed = self.trace.inputs.iter().filter_map(|&(term, mut choice)| {
            let address = self.node(term).operands[0];
            let distance = self.value(address).wrapping_sub(self.node(address).value);
            let is_changed = distance != 0 || self.value(term) != choice.bits;
            choice.bits = self.value(term);
            choice.site.offset = choice.site.offset.wrapping_add(distance);
            is_changed.then_some(choice)
        });
        changed.collect()
    }

    pub(super) fn fresh_pointer(&mut self) -> u64 {
        self.zones.shared(self.rng.u64(64..4096))
    }

    /// Sets one input in the hope of meeting a goal.
    fn pursue(&mut self, goal: Goal<'_>) -> Option<()> {
        let (mut term, mut wanted) = match goal {
            Goal::Turn(decision, way) => {
                let scalar = self.node(decision.term).scalar;
                let other = match scalar.width() {
                    1 => decision.cases.first().map_or(0, |case| case ^ 1),
                    _ => unusual(scalar, self.rng),
                };
                (
                    decision.term,
                    decision.cases.get(way as usize).copied().unwrap_or(other),
                )
            }
            Goal::Value(term, value) => (term, value),
            Goal::Pointer(mut term) => {
                while let Node {
                    operator: Operator::Int(IntOp::Wrapping(Ring::Add)),
                    operands: [base, _],
                    ..
                } = *self.node(term)
                {
                    term = base;
                }
                (term, self.fresh_pointer())
            }
        };
        loop {
            self.cost += 2;
            let node = self.node(term);
            wanted &= low_bits(node.scalar.width());
            match node.operator {
                Operator::Constant => return None,
                Operator::Input => return self.set(term, wanted),
                _ => (term, wanted) = self.descend(node, wanted)?,
            }
        }
    }

    fn set(&mut self, input: Term, mut value: u64) -> Option<()> {
        let nodes = &self.trace.nodes;
        if matches!(self.node(input).scalar, Scalar::Pointer(bits) if value != 0 && (bits != self.zones.pointer_bits || !self.zones.is_shared(value)))
        {
            let may_point = self.value(input) == 0
                && self.node(input).scalar.width() == self.zones.pointer_bits;
            value = may_point.then(|| self.fresh_pointer())?;
        }
        if std::mem::replace(&mut self.values[input as usize], value) == value {
            return None;
        }
        let mut is_changed = vec![false; nodes.len()];
        is_changed[input as usize] = true;
        self.cost += nodes.len() as u64 / 8;
        for (index, node) in nodes.iter().enumerate().skip(input as usize + 1) {
            if node
                .operands
                .iter()
                .any(|&operand| is_changed[operand as usize])
                && !matches!(node.operator, Operator::Input)
            {
                let value = node.evaluate(nodes, node.operands.map(|operand| self.value(operand)));
                is_changed[index] = std::mem::replace(&mut self.values[index], value) != value;
                self.cost += 1;
            }
        }
        Some(())
    }

    /// One operand of an op, and the value of it that brings the op's nearer to `wanted`.
    fn descend(&mut self, node: &Node, wanted: u64) -> Option<(Term, u64)> {
        let [left, right] = node
            .operands
            .map(|operand| !matches!(self.node(operand).operator, Operator::Constant));
        let side = match node.operator {
            _ if !(left && right) || node.operands[0] == node.operands[1] => usize::from(!left),
            // An address is better changed by its index, and a condition by a part that is wrong.
            Operator::Int(IntOp::Wrapping(Ring::Add))
                if matches!(node.scalar, Scalar::Pointer(_)) =>
            {
                usize::from(wanted != 0 && self.rng.u8(..4) > 0)
            }
            Operator::Int(IntOp::And | IntOp::Or)
                if node.scalar.width() == 1 && self.value(node.operands[0]) == wanted =>
            {
                1
            }
            Operator::Int(IntOp::Shl | IntOp::Shr(_) | IntOp::Div(_) | IntOp::Rem(_)) => {
                usize::from(self.rng.u8(..4) == 0)
            }
            _ => self.rng.usize(..2),
        };
        let operand = node.operands[side];
        let scalar = self.node(operand).scalar;
        let own = self.value(operand);
        let other = self.value(node.operands[1 - side]);
        let value = match node.operator {
            Operator::Int(IntOp::Compare(..)) | Operator::CompareFloats(..) => {
                let scalar = if let Operator::CompareFloats(_, kind) = node.operator {
                    Scalar::Float(kind)
                } else {
                    scalar
                };
                (0..8).find_map(|_| {
                    let candidate = self.near(scalar, own, other) & low_bits(scalar.width());
                    let operands = if side == 0 {
                        [candidate, other]
                    } else {
                        [other, candidate]
                    };
                    (node.evaluate(&self.trace.nodes, operands) == wanted).then_some(candidate)
                })?
            }
            Operator::Int(op) => invert(
                op,
                side,
                [own, other],
                wanted,
                scalar.width(),
                node.scalar.width(),
            ),
            Operator::Float(op) => {
                let [other, wanted] = [other, wanted].map(|bits| to_real(node.scalar, bits));
                let real = match (op, side) {
                    (FloatOp::Add, _) => wanted - other,
                    (FloatOp::Sub, 0) => wanted + other,
                    (FloatOp::Sub, _) => other - wanted,
                    (FloatOp::Mul, _) => wanted / other,
                    (_, 0) => wanted * other,
                    _ => other / wanted,
                };
                from_real(node.scalar, real)
            }
            Operator::Convert(from) => from_real(from, to_real(node.scalar, wanted)),
            Operator::Constant | Operator::Input => return None,
        };
        Some((operand, value))
    }

    /// A value worth trying for `own`, which is compared with `other`.
    fn near(&mut self, scalar: Scalar, own: u64, other: u64) -> u64 {
        let rng = &mut *self.rng;
        let direction = [Ordering::Less, Ordering::Equal, Ordering::Greater][rng.usize(..3)] as i64;
        let distance = match (scalar, rng.u8(..8)) {
            (Scalar::Float(_), 0..2) => return unusual(scalar, rng),
            (Scalar::Float(_), _) => {
                let real = to_real(scalar, other);
                return from_real(
                    scalar,
                    real + direction as f64 * rng.f64() * (2.0 + real.abs() / 4.0),
                );
            }
            (Scalar::Pointer(_), _) if other == 0 => return direction.unsigned_abs(),
            (Scalar::Pointer(_), _) => [1, 2, 4, 8, 16, 16, 32, 48, 96, 1680][rng.usize(..10)],
            (_, 0) => return rng.u64(..9),
            (_, 1) if rng.bool() => return !own,
            (_, 1) => return unusual(scalar, rng),
            (_, 2) => rng.i64(2..40),
            (_, 3) => rng.i64(2..5),
            _ => 1,
        };
        other.wrapping_add_signed(direction * distance)
    }
}

/// A value for the operand on one `side` of an op that gives about `wanted`. `from` and `to` are the
/// widths of the operands and of the result.
fn invert(op: IntOp, side: usize, [own, other]: [u64; 2], wanted: u64, from: u32, to: u32) -> u64 {
    let signed = |bits| sign_extend(bits, from);
    let places = other.min(63) as u32;
    match (op, side) {
        (IntOp::Wrapping(Ring::Add), _) => wanted.wrapping_sub(other),
        (IntOp::Wrapping(Ring::Sub), 0) => wanted.wrapping_add(other),
        (IntOp::Wrapping(Ring::Sub), _) => other.wrapping_sub(wanted),
        (IntOp::Wrapping(Ring::Mul), _) => {
            let quotient = signed(wanted).checked_div(signed(other)).unwrap_or(1);
            // Rounding must not lead back to where it started.
            let is_stuck = quotient == signed(own);
            quotient.wrapping_add(i64::from(is_stuck) * signed(wanted).signum()) as u64
        }
        (IntOp::Xor, _) => wanted ^ other,
        // If the mask cannot give what is wanted, it is at least to give something else.
        (IntOp::And, _) if (own ^ wanted) & other == 0 => own ^ other,
        (IntOp::And, _) => own & !other | wanted & other,
        (IntOp::Or, _) => own & other | wanted & !other,
        (IntOp::Shl, 0) => (signed(wanted) >> places) as u64,
        (IntOp::Shl, _) => wanted
            .checked_ilog2()
            .unwrap_or(0)
            .saturating_sub(other.checked_ilog2().unwrap_or(0))
            .into(),
        (IntOp::Shr(_), 0) => wanted << places | own & low_bits(places),
        (IntOp::Shr(_), _) => other
            .checked_ilog2()
            .unwrap_or(0)
            .saturating_sub(wanted.checked_ilog2().unwrap_or(0))
            .into(),
        (IntOp::Div(_), 0) => wanted.wrapping_mul(other),
        (IntOp::Div(_), _) => other.checked_div(wanted).unwrap_or(other.wrapping_add(1)),
        (IntOp::Rem(_), 0) => (own - own.checked_rem(other).unwrap_or(0)).wrapping_add(wanted),
        (IntOp::Resize(_), _) if to < from && signed(own) == sign_extend(own, to) => {
            sign_extend(wanted, to) as u64
        }
        (IntOp::Resize(_), _) if to < from => own & !low_bits(to) | wanted,
        (IntOp::Resize(Sign::Unsigned), _) if wanted > low_bits(from) => low_bits(from),
        (IntOp::SwapBytes, _) => wanted.swap_bytes() >> (64 - from),
        _ => wanted,
    }
}
