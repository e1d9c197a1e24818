//! Reductions whose order does not matter, and a cheap form of the maximum and minimum of floats.
//!
//! On x86, an exact `arith.maximumf` takes six instructions that each wait for the last. So there
//! a reduction turns floats into *keys*, integers that are ordered as the floats are, and takes the
//! maximum of those:
//!
//! ```text
//! key = (bits ^ (bits >> 31 & 0x7FFFFFFF)) - 0x7FFFFF
//!
//! -inf < ... < -0.0 < 0.0 < ... < inf < every NaN
//! ```
//!
//! The first step reverses the negative numbers, which leaves NaNs at both ends. The subtraction
//! wraps those at the lower end around to the upper one. An addition would do the opposite.

use inreg_dialects::arith::{self, FastMath};
use inreg_dialects::vector::{self, CombiningKind};
use inreg_ir::{Body, Builder, OpKind, Type, Value};
use inreg_rewrite::helpers::*;

use crate::Machine;
use crate::lanes::{Length, part};
use crate::machine::is_sub_byte;
use crate::nest::Nest;
use crate::region::Region;

/// A region that yields `out ⊕ term` in a reduction, where `⊕` is commutative and associative.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Combiner {
    /// A value of the region that does not depend on the output.
    pub(crate) term: Value,
    /// The op that combines, which is one on integers if there are keys.
    kind: OpKind,
    keys: Option<Keys>,
}

#[derive(Clone, Copy, Debug)]
struct Keys {
    float: Type,
    width: u32,
    /// What is added to move all NaNs to one end.
    rotation: i64,
}

impl Combiner {
    pub(crate) fn of(
        body: &Body<'_>,
        nest: &Nest,
        region: &Region,
        machine: Machine,
    ) -> Option<Self> {
        use arith::*;
        let &[result] = region.results(body) else {
            return None;
        };
        let out = nest.operands[nest.outputs.start].argument;
        let op = body.defining_op(result)?;
        let term = match *body.operands(op) {
            [old, term] | [term, old] if old == out => term,
            _ => return None,
        };
        let may_reassociate = |flags: FastMath| flags.contains(FastMath::REASSOC);
        let kind = body.kind(op);
        let is_free = match kind {
            ADDI | MULI | ANDI | ORI | XORI | MAXSI | MAXUI | MINSI | MINUI => true,
            MAXIMUMF | MINIMUMF | MAXNUMF | MINNUMF => true,
            ADDF => may_reassociate(AddfOp::new(body, op).fastmath()),
            MULF => may_reassociate(MulfOp::new(body, op).fastmath()),
            _ => false,
        };
        let reduces = nest.loops.iter().any(|it| it.reduces());
        // SVE has no instruction that reduces the lanes of these.
        let is_lacking = matches!(kind, MULI | MULF)
            || body.ty(result) == Type::BF16
            || is_sub_byte(body.cx(), body.ty(result));
        if !is_free
            || !reduces
            || is_lacking && machine.is_scalable()
            || region.depends(body, &[term], out)
        {
            return None;
        }
        let (on_keys, direction) = match kind {
            MAXIMUMF => (MAXSI, -1),
            MINNUMF => (MINSI, -1),
            MAXNUMF => (MAXSI, 1),
            MINIMUMF => (MINSI, 1),
            _ => (kind, 0),
        };
        let keys = Keys::of(body.ty(result), direction)
            .filter(|_| on_keys != kind && !machine.has_float_extrema());
        Some(Self {
            term,
            kind: if keys.is_some() { on_keys } else { kind },
            keys,
        })
    }

    pub(crate) fn has_keys(self) -> bool {
        self.keys.is_some()
    }

    /// What is combined in place of a vector of elements.
    pub(crate) fn encode(self, e: &mut Builder<'_, '_>, elements: Value) -> Value {
        let Some(keys) = self.keys else {
            return elements;
        };
        let cx = e.cx();
        let ty = cx.with_element(e.ty(elements), cx.int_type(keys.width));
        let bits = e.cast(arith::BITCAST, elements, ty);
        let ordered = keys.reverse_negatives(e, bits);
        e.add(ordered, keys.rotation)
    }

    /// Undoes [`encode`](Self::encode).
    pub(crate) fn decode(self, e: &mut Builder<'_, '_>, encoded: Value) -> Value {
        let Some(keys) = self.keys else {
            return encoded;
        };
        let ordered = e.sub(encoded, keys.rotation);
        let bits = keys.reverse_negatives(e, ordered);
        let ty = e.cx().with_element(e.ty(bits), keys.float);
        e.cast(arith::BITCAST, bits, ty)
    }

    /// `a ⊕ b`, on encoded vectors.
    pub(crate) fn combine(self, e: &mut Builder<'_, '_>, a: Value, b: Value) -> Value {
        e.binary(self.kind, a, b)
    }

    /// A vector whose first lane combines all lanes of an encoded one. Unless it is scalable, it has no other.
    pub(crate) fn combine_lanes(self, e: &mut Builder<'_, '_>, lanes: Value) -> Value {
        let length = Length::of(e, lanes);
        if !length.is_scalable {
            let halves = (0..length.least.ilog2()).rev().map(|bit| 1 << bit);
            return halves.fold(lanes, |lanes, half| {
                let [low, high] = [0, half].map(|start| part(e, lanes, start, half));
                self.combine(e, low, high)
            });
        }
        let kind = match self.kind {
            arith::ADDI | arith::ADDF => CombiningKind::Add,
            arith::ANDI => CombiningKind::And,
            arith::ORI => CombiningKind::Or,
            arith::XORI => CombiningKind::Xor,
            arith::MAXSI => CombiningKind::Maxsi,
            arith::MAXUI => CombiningKind::Maxui,
            arith::MINSI => CombiningKind::Minsi,
            arith::MINUI => CombiningKind::Minui,
            arith::MAXIMUMF => CombiningKind::Maximumf,
            arith::MINIMUMF => CombiningKind::Minimumf,
            arith::MAXNUMF => CombiningKind::Maxnumf,
            arith::MINNUMF => CombiningKind::Minnumf,
            _ => unreachable!("no combiner of scalable vectors multiplies"),
        };
        let flags = if self.kind == arith::ADDF {
            FastMath::REASSOC
        } else {
            FastMath::NONE
        };
        let element = e.cx().element_or_self(e.ty(lanes));
        let total = vector::ReductionOp::build(e, lanes, kind)
            .fastmath(flags)
            .value(element);
        length.broadcast(e, total)
    }

    /// An encoded vector that changes nothing in a reduction which includes `first`.
    pub(crate) fn neutral(self, e: &mut Builder<'_, '_>, first: Value) -> Value {
        let ty = e.ty(first);
        match self.kind {
            arith::ADDI | arith::XORI => e.int(ty, 0),
            arith::MULI => e.int(ty, 1),
            arith::ADDF => e.float(ty, -0.0),
            arith::MULF => e.float(ty, 1.0),
            // For all the others, `x ⊕ x` is `x`.
            _ => first,
        }
    }
}

impl Keys {
    /// With a `direction` of -1 the NaNs go to the upper end, and with 1 to the lower.
    fn of(float: Type, direction: i64) -> Option<Self> {
        let (width, fraction_bits) = match float {
            Type::F16 => (16, 10),
            Type::BF16 => (16, 7),
            Type::F32 => (32, 23),
            Type::F64 => (64, 52),
            _ => return None,
        };
        Some(Self {
            float,
            width,
            rotation: direction * ((1 << fraction_bits) - 1),
        })
    }

    /// Flips all bits but the sign in each negative lane.
    fn reverse_negatives(self, e: &mut Builder<'_, '_>, bits: Value) -> Value {
        let signs = e.binary(arith::SHRSI, bits, i64::from(self.width) - 1);
        let magnitudes = e.and(signs, i64::MAX >> (64 - self.width));
        e.binary(arith::XORI, bits, magnitudes)
    }
}
