//! The maps and sets of affine ops, each with its operands. The ops must have been verified.

use std::ops::RangeInclusive;

use inreg_base::recurse;
use inreg_ir::{
    AffineExpr, AffineKind, AffineMap, AffineOperator, AttrKind, Body, IntegerSet, Op, Value,
};
use smallvec::{SmallVec, smallvec};

use super::{APPLY, FOR, IF, LOAD, MAX, MIN, PARALLEL, STORE, VECTOR_LOAD, VECTOR_STORE};
use crate::mixed::numbers;
use crate::rules::block;

/// A map, applied to values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Applied<'a> {
    /// The map.
    pub map: AffineMap<'a>,
    /// Its dimensions, then its symbols.
    pub operands: &'a [Value],
}

impl<'a> Applied<'a> {
    /// What an `affine.apply`, `affine.min` or `affine.max` evaluates.
    pub fn of(body: &'a Body<'_>, op: Op) -> Option<Self> {
        matches!(body.kind(op), APPLY | MIN | MAX)
            .then(|| Self::new(body, op, "map", body.operands(op)))
    }

    /// The op's declared map `attr`, applied to `operands`.
    pub(super) fn new(body: &'a Body<'_>, op: Op, attr: &str, operands: &'a [Value]) -> Self {
        let map = body
            .attr(op, attr)
            .and_then(|map| body.cx().as_affine_map(map));
        Self {
            map: map.expect("the op is declared to have this map"),
            operands,
        }
    }

    /// The lower and the upper bounds of an `affine.for`, or of all the loops of an
    /// `affine.parallel`.
    pub fn bounds(body: &'a Body<'_>, op: Op) -> [Self; 2] {
        if body.kind(op) == FOR {
            return [
                ("lowerBoundMap", "lowerBoundOperands"),
                ("upperBoundMap", "upperBoundOperands"),
            ]
            .map(|(map, operands)| Self::new(body, op, map, body.operand_group(op, operands)));
        }
        let all = body.operands(op);
        let lower = Self::new(body, op, "lowerBoundsMap", &[]);
        let (operands, rest) = all.split_at(lower.map.inputs().min(all.len()));
        [
            Self { operands, ..lower },
            Self::new(body, op, "upperBoundsMap", rest),
        ]
    }

    /// The values of the map's dimensions.
    pub fn dims(self) -> &'a [Value] {
        &self.operands[..self.map.dims as usize]
    }

    /// The values of the map's symbols.
    pub fn symbols(self) -> &'a [Value] {
        &self.operands[self.map.dims as usize..]
    }

    /// The value of an expression of these operands, if it needs only constants and each step stays
    /// within `range`.
    pub fn evaluate(
        self,
        body: &Body<'_>,
        expr: AffineExpr,
        range: &RangeInclusive<i64>,
    ) -> Option<i64> {
        let number = match body.cx().affine(expr) {
            AffineKind::Constant(number) => number,
            AffineKind::Dim(at) => body.int_constant_of(self.dims()[at as usize])?,
            AffineKind::Symbol(at) => body.int_constant_of(self.symbols()[at as usize])?,
            AffineKind::Binary(operator, lhs, rhs) => recurse(|| {
                let divides = !matches!(operator, AffineOperator::Add | AffineOperator::Mul);
                let rhs = self
                    .evaluate(body, rhs, range)
                    .filter(|&rhs| rhs > 0 || !divides)?;
                operator.apply(self.evaluate(body, lhs, range)?, rhs)
            })?,
        };
        range.contains(&number).then_some(number)
    }

    /// Removes the first `count` results, and returns them with the same operands.
    pub(super) fn take_results(&mut self, count: usize) -> Self {
        let (results, rest) = self.map.results.split_at(count);
        self.map.results = rest;
        Self {
            map: AffineMap {
                results,
                ..self.map
            },
            ..*self
        }
    }
}

/// An `affine.load`, `affine.store`, `affine.vector_load` or `affine.vector_store`.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    /// The buffer.
    pub memref: Value,
    /// One result for each dimension of the buffer.
    pub subscripts: Applied<'a>,
    /// What is loaded or stored.
    pub value: Value,
    /// Whether it is stored.
    pub is_store: bool,
}

impl<'a> Access<'a> {
    /// The access that `op` is, if it is one.
    pub fn of(body: &'a Body<'_>, op: Op) -> Option<Self> {
        let (value, is_store, rest) = match body.kind(op) {
            LOAD | VECTOR_LOAD => (body.result(op), false, body.operands(op)),
            STORE | VECTOR_STORE => (body.operands(op)[0], true, &body.operands(op)[1..]),
            _ => return None,
        };
        Some(Self {
            memref: rest[0],
            subscripts: Applied::new(body, op, "map", &rest[1..]),
            value,
            is_store,
        })
    }
}

/// An `affine.for`, or one dimension of an `affine.parallel`.
#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    /// The induction variable.
    pub induction: Value,
    /// It starts at the greatest of these results.
    pub lower: Applied<'a>,
    /// It stays below all of these.
    pub upper: Applied<'a>,
    /// It grows by this much, which is positive.
    pub step: i64,
}

impl<'a> Loop<'a> {
    /// The loops that `op` is: one, several or, for any other op, none.
    pub fn all_of(body: &'a Body<'_>, op: Op) -> SmallVec<[Self; 1]> {
        if !matches!(body.kind(op), FOR | PARALLEL) {
            return SmallVec::new();
        }
        let [mut lower, mut upper] = Applied::bounds(body, op);
        let args = body.args(block(body, op, 0));
        if body.kind(op) == FOR {
            let step = body.int_attr(op, "step").expect("the step is declared");
            return smallvec![Self {
                induction: args[0],
                lower,
                upper,
                step
            }];
        }
        let [lowers, uppers, steps] =
            ["lowerBoundsGroups", "upperBoundsGroups", "steps"].map(|n| numbers(body, op, n));
        let dimension = |dim: usize| Self {
            induction: args[dim],
            lower: lower.take_results(lowers[dim] as usize),
            upper: upper.take_results(uppers[dim] as usize),
            step: steps[dim],
        };
        (0..args.len()).map(dimension).collect()
    }
}

/// What an `affine.if` tests.
#[derive(Clone, Copy, Debug)]
pub struct Condition<'a> {
    /// The first region runs if all its constraints hold.
    pub set: IntegerSet<'a>,
    /// Its dimensions, then its symbols.
    pub operands: &'a [Value],
}

impl<'a> Condition<'a> {
    /// The condition of `op`, if it is an `affine.if`.
    pub fn of(body: &'a Body<'_>, op: Op) -> Option<Self> {
        match body
            .cx()
            .attr(body.attr(op, "condition").filter(|_| body.kind(op) == IF)?)
        {
            AttrKind::IntegerSet(set) => Some(Self {
                set,
                operands: body.operands(op),
            }),
            _ => None,
        }
    }
}
