//! Builds the `if`s that passes add: around a loop that may not run, and to tell which of its
//! bounds it starts at.
//!
//! An `affine.if` compares `a` with `b` by the sign of `a - b`, which may overflow though neither
//! does. So it is used only in the first two of these cases:
//!
//! ```text
//! the difference is known to fit     affine.if (a - b >= 0)
//! b is known not to be negative      affine.if (a >= 0, a - b >= 0)
//! otherwise                          scf.if (arith.cmpi a, b)
//! ```

use inreg_dialects::{affine, arith, scf};
use inreg_ir::{
    AffineConstraint, AffineExpr, AffineKind, AffineOperator, Attr, AttrKind, Builder, Context,
    IntegerSet, Op, Point, Type, Value,
};

use super::Round;
use super::emit::{Operands, binary, constant, number};
use crate::model::linear::{Interval, Linear};
use crate::model::scopes::{Clause, Constraint, Scope};

/// What an `if` tests.
pub(super) enum Test {
    /// That no expression is negative.
    Affine(Operands, Vec<AffineExpr>),
    Flag(Value),
}

/// A bound of a loop, as the model has it and as it is written in a test.
type Bound<'a> = (&'a Linear, AffineExpr);

/// The numbers that can be negated.
const SYMMETRIC: Interval = Interval {
    least: -(i64::MAX as i128),
    most: i64::MAX as i128,
};

impl Round<'_, '_> {
    /// The test that a sequential loop, whose op is `op` by now, runs at least once.
    pub(super) fn entry_test(&mut self, scope: Scope, op: Op) -> Test {
        let bounds = match self.body.kind(op) {
            affine::FOR => match self.affine_entry_test(scope, op) {
                Some(test) => return test,
                None => self.bound_values(op),
            },
            _ => ["lowerBound", "upperBound"].map(|name| self.body.operand(op, name)),
        };
        // An unsigned loop is counted only if its bounds are not negative, so the signed test
        // serves for both.
        const SIGNED_LESS: i64 = 2;
        let mut builder = Builder::before(self.body, op);
        let predicate = builder.cx().int_attr(Type::I64, SIGNED_LESS);
        Test::Flag(
            builder
                .op(arith::CMPI)
                .operands(&bounds)
                .attr("predicate", predicate)
                .value(Type::I1),
        )
    }

    fn affine_entry_test(&mut self, scope: Scope, op: Op) -> Option<Test> {
        let cx = self.body.cx();
        let counted = self.model.scopes[scope].as_loop()?;
        let mut operands = Operands::default();
        let mut exprs = Vec::new();
        let [lowers, uppers] = affine::Applied::bounds(self.body, op).map(|side| {
            side.map
                .results
                .iter()
                .map(|&expr| operands.adopt(cx, expr, side))
                .collect::<Vec<_>>()
        });
        for upper in counted.upper.iter().zip(uppers) {
            for lower in counted.lower.iter().zip(lowers.iter().copied()) {
                self.push_exceeds(scope, upper, lower, 1, &mut exprs)?;
            }
        }
        Some(Test::Affine(operands, exprs))
    }

    /// Computes the greatest lower bound and the least upper bound of an `affine.for`.
    fn bound_values(&mut self, op: Op) -> [Value; 2] {
        let cx = self.body.cx();
        let [lower, upper] =
            affine::Applied::bounds(self.body, op).map(|side| side.operands.to_vec());
        [
            ("lowerBoundMap", affine::MAX, lower),
            ("upperBoundMap", affine::MIN, upper),
        ]
        .map(|(name, kind, operands)| {
            let attr = self.body.attr(op, name).expect("the op is verified");
            let map = cx.as_affine_map(attr).expect("the op is verified");
            let kind = match *map.results {
                [only] => match cx.affine(only) {
                    AffineKind::Dim(dim) => return operands[dim as usize],
                    AffineKind::Symbol(symbol) => return operands[(map.dims + symbol) as usize],
                    AffineKind::Constant(value) => {
                        return number(&mut Builder::before(self.body, op), value);
                    }
                    AffineKind::Binary(..) => affine::APPLY,
                },
                _ => kind,
            };
            Builder::before(self.body, op)
                .op(kind)
                .group(&operands)
                .attr("map", attr)
                .value(Type::INDEX)
        })
    }

    /// The test, just before a loop, that `first` is at least each of `others`, if an `affine.if`
    /// can make it.
    pub(super) fn greatest_test(
        &mut self,
        scope: Scope,
        first: &Linear,
        others: &[Linear],
    ) -> Option<Test> {
        let mut operands = Operands::default();
        let mut exprs = Vec::new();
        for other in others {
            let [greater, lesser] =
                [first, other].map(|form| operands.form(self.body, &self.prover.vars, form));
            self.push_exceeds(scope, (first, greater?), (other, lesser?), 0, &mut exprs)?;
        }
        Some(Test::Affine(operands, exprs))
    }

    /// Adds expressions, none of which is negative just when `greater - lesser >= gap` just before
    /// a loop. Each is free of overflow wherever those before it are not negative. `gap` is 0 or 1.
    fn push_exceeds(
        &mut self,
        scope: Scope,
        greater: Bound<'_>,
        lesser: Bound<'_>,
        gap: i64,
        exprs: &mut Vec<AffineExpr>,
    ) -> Option<()> {
        let cx = self.body.cx();
        let vars = &self.prover.vars;
        let difference = Constraint::exceeds(greater.0, lesser.0, gap)?.form;
        if let Some(known) = difference.as_constant() {
            exprs.push(constant(cx, known));
            return Some(());
        }
        let fits = [&greater.0.minus(lesser.0)?, lesser.0]
            .iter()
            .all(|form| vars.interval(form).is_within(SYMMETRIC));
        if !fits && !self.is_natural_before(scope, lesser.0) {
            return None;
        } else if !fits && !self.is_natural_before(scope, greater.0) && !exprs.contains(&greater.1)
        {
            exprs.push(greater.1);
        }
        let negated = binary(cx, AffineOperator::Mul, lesser.1, constant(cx, -1));
        let difference = binary(cx, AffineOperator::Add, greater.1, negated);
        let difference = binary(cx, AffineOperator::Add, difference, constant(cx, -gap));
        if !exprs.contains(&difference) {
            exprs.push(difference);
        }
        Some(())
    }

    fn is_natural_before(&mut self, scope: Scope, form: &Linear) -> bool {
        self.prover.earn();
        let natural = vec![Clause::Holds(Constraint {
            form: form.clone(),
            is_equality: false,
        })];
        self.prover.vars.interval(form).least >= 0
            || self
                .prover
                .is_covered(self.model.scopes.outside(scope), &[], &[natural])
    }

    /// An `if` with no results, whose `then` block only yields and which has no `else`.
    pub(super) fn conditional(&mut self, before: Op, test: Test) -> Op {
        let regions = [self.body.new_region(), self.body.new_region()];
        let mut builder = Builder::before(self.body, before);
        let op = match test {
            Test::Affine(operands, exprs) => {
                let set = integer_set(builder.cx(), &operands, exprs);
                let operands = operands.build(&mut builder, &self.prover.vars);
                builder
                    .op(affine::IF)
                    .group(&operands)
                    .attr("condition", set)
            }
            Test::Flag(flag) => builder.op(scf::IF).operands(&[flag]),
        };
        let op = op.region(regions[0]).region(regions[1]).build(&[]);
        self.branch_end(op, 0);
        op
    }

    /// The terminator of one of the two regions of an `if`, which gets a block if it has none.
    pub(super) fn branch_end(&mut self, op: Op, region: usize) -> Op {
        if let Some(end) = self
            .body
            .entry_of(op, region)
            .and_then(|block| self.body.last_op(block))
        {
            return end;
        }
        let block = self.body.new_block();
        self.body.append_block(self.body.regions(op)[region], block);
        let kind = if self.body.kind(op) == affine::IF {
            affine::YIELD
        } else {
            scf::YIELD
        };
        Builder {
            location: self.body.location(op),
            body: self.body,
            point: Point::End(block),
        }
        .op(kind)
        .build(&[])
    }
}

fn integer_set(cx: &Context, operands: &Operands, mut exprs: Vec<AffineExpr>) -> Attr {
    exprs.retain(|&expr| cx.affine_constant(expr).is_none_or(|value| value < 0));
    if exprs.is_empty() {
        exprs.push(constant(cx, 0));
    }
    let constraints: Vec<_> = exprs
        .into_iter()
        .map(|expr| AffineConstraint {
            expr,
            is_equality: false,
        })
        .collect();
    let (dims, symbols) = operands.counts();
    cx.intern_attr(AttrKind::IntegerSet(IntegerSet {
        dims,
        symbols,
        constraints: &constraints,
    }))
}
