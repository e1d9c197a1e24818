//! The maps and sets of affine ops, each with its operands. The ops must have been verified.

use std::ops::RangeInclusive;

use inreg_base::recurse;
use inreg_ir::{
    AffineExpr, AffineKind, AffineMap, AffineOperator, Attr, AttrKind, Body, IntegerSet, Op, Value,
};
use smallvec::{SmallVec, smallvec};

use super::{
    APPLY, ApplyOp, ExtremumLike, FOR, ForOp, IfOp, LOAD, LoadLike, MAX, MIN, PARALLEL, ParallelOp,
    STORE, StoreLike, VECTOR_LOAD, VECTOR_STORE,
};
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
        let (map, operands) = match body.kind(op) {
            APPLY => {
                let apply = ApplyOp::new(body, op);
                (apply.map(), apply.map_operands())
            }
            MIN | MAX => {
                let extremum = ExtremumLike::new(body, op);
                (extremum.map(), extremum.operands())
            }
            _ => return None,
        };
        Some(Self::new(body, map, operands))
    }

    /// An attribute that is declared to be a map, applied to `operands`.
    pub(super) fn new(body: &'a Body<'_>, map: Attr, operands: &'a [Value]) -> Self {
        let map = body
            .cx()
            .as_affine_map(map)
            .expect("the attribute is declared to be a map");
        Self { map, operands }
    }

    /// The lower and the upper bounds of an `affine.for`, or of all the loops of an
    /// `affine.parallel`.
    pub fn bounds(body: &'a Body<'_>, op: Op) -> [Self; 2] {
        if let Some(counted) = ForOp::of(body, op) {
            return [
                Self::new(
                    body,
                    counted.lower_bound_map(),
                    counted.lower_bound_operands(),
                ),
                Self::new(
                    body,
                    counted.upper_bound_map(),
                    counted.upper_bound_operands(),
                ),
            ];
        }
        let parallel = ParallelOp::new(body, op);
        let all = parallel.map_operands();
        let lower = Self::new(body, parallel.lower_bounds_map(), &[]);
        let (operands, rest) = all.split_at(lower.map.inputs().min(all.len()));
        [
            Self { operands, ..lower },
            Self::new(body, parallel.upper_bounds_map(), rest),
        ]
    }

    /// The memref and the subscripts of a load, a store or a prefetch.
    pub(super) fn subscripts(body: &'a Body<'_>, op: Op) -> (Value, Self) {
        match Access::of(body, op) {
            Some(access) => (access.memref, access.subscripts),
            None => {
                let prefetch = super::PrefetchOp::new(body, op);
                (
                    prefetch.memref(),
                    Self::new(body, prefetch.map(), prefetch.indices()),
                )
            }
        }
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
        match body.kind(op) {
            LOAD | VECTOR_LOAD => {
                let load = LoadLike::new(body, op);
                let subscripts = Applied::new(body, load.map(), load.indices());
                Some(Self {
                    memref: load.memref(),
                    subscripts,
                    value: body.result(op),
                    is_store: false,
                })
            }
            STORE | VECTOR_STORE => {
                let store = StoreLike::new(body, op);
                let subscripts = Applied::new(body, store.map(), store.indices());
                Some(Self {
                    memref: store.memref(),
                    subscripts,
                    value: store.value(),
                    is_store: true,
                })
            }
            _ => None,
        }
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
        if let Some(counted) = ForOp::of(body, op) {
            let step = counted.step();
            return smallvec![Self {
                induction: args[0],
                lower,
                upper,
                step
            }];
        }
        let [lowers, uppers, steps] = [
            ParallelOp::LOWER_BOUNDS_GROUPS,
            ParallelOp::UPPER_BOUNDS_GROUPS,
            ParallelOp::STEPS,
        ]
        .map(|n| numbers(body, op, n));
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
        let choice = IfOp::of(body, op)?;
        match body.cx().attr(choice.condition()) {
            AttrKind::IntegerSet(set) => Some(Self {
                set,
                operands: choice.operands(),
            }),
            _ => None,
        }
    }
}
