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

use inreg_dialects::{Build, affine, arith, scf};
use inreg_ir::{AffineExpr, AffineKind, AffineOperator, Builder, NewOp, Op, Point, Type, Value};

use super::Round;
use crate::emit::arithmetic::number;
use crate::emit::control::{Test, branch_end, conditional, initial_values, join};
use crate::emit::expressions::{Known, Operands, binary, constant};
use crate::model::linear::{Interval, Linear};
use crate::model::scopes::{Branch, Clause, Constraint, Scope};
use crate::model::vars::Extreme;

/// A bound of a loop, as the model has it and as it is written in a test.
type Bound<'a> = (&'a Linear, AffineExpr);

impl Round<'_, '_> {
    /// Puts a loop inside an `if` that is taken just when the loop runs, so that the loop can have
    /// accesses before and after it. Returns the op that stands for the loop from now on.
    pub(super) fn guard(&mut self, scope: Scope, old: Op) -> Op {
        let test = self.entry_test(scope, old);
        let guard = conditional(
            &mut Builder::before(self.body, old),
            &self.prover.vars,
            test,
        );
        let end = branch_end(self.body, guard, Branch::Then);
        // The old results become those of the `if`, so the loop needs new ones.
        let body = &mut *self.body;
        let sizes = body.group_sizes(old).to_vec();
        let initials = initial_values(body, old).to_vec();
        let operands = body.operands(old).to_vec();
        let results = body.results(old).to_vec();
        let attrs = body.attrs(old).to_vec();
        let regions = body.regions(old).to_vec();
        let parts = NewOp {
            location: body.location(old),
            operands: &operands,
            group_sizes: &sizes,
            results: &body.types(&results).collect::<Vec<_>>(),
            attrs: &attrs,
            regions: &regions,
        };
        let new = body.create(body.kind(old), parts);
        body.insert(Point::Before(end), new);
        body.remove(old);
        for (index, (&result, &initial)) in results.iter().zip(&initials).enumerate() {
            let joined = join(body, guard, [body.results(new)[index], initial]);
            body.replace_later(result, joined);
        }
        new
    }

    /// The test that a sequential loop, whose op is `op` by now, runs at least once.
    fn entry_test(&mut self, scope: Scope, op: Op) -> Test {
        let [lower, upper] = match scf::ForOp::of(self.body, op) {
            Some(counted) => [counted.lower_bound(), counted.upper_bound()],
            None => match self.affine_entry_test(scope, op) {
                Some(test) => return test,
                None => [Extreme::Max, Extreme::Min].map(|which| self.bound_value(op, which)),
            },
        };
        // An unsigned loop is counted only if its bounds are not negative, so the signed test
        // serves for both.
        let builder = &mut Builder::before(self.body, op);
        Test::Flag(
            arith::CmpiOp::build(builder, lower, upper, arith::IntPredicate::Slt).value(Type::I1),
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

    /// Computes the greatest lower bound, or the least upper bound, of an `affine.for`.
    fn bound_value(&mut self, op: Op, which: Extreme) -> Value {
        let cx = self.body.cx();
        let counted = affine::ForOp::new(self.body, op);
        let (attr, operands) = match which {
            Extreme::Max => (
                counted.lower_bound_map(),
                counted.lower_bound_operands().to_vec(),
            ),
            Extreme::Min => (
                counted.upper_bound_map(),
                counted.upper_bound_operands().to_vec(),
            ),
        };
        let map = cx.as_affine_map(attr).expect("the op is verified");
        let builder = &mut Builder::before(self.body, op);
        match (map.results, which) {
            (&[only], _) => match cx.affine(only) {
                AffineKind::Dim(dim) => operands[dim as usize],
                AffineKind::Symbol(symbol) => operands[(map.dims + symbol) as usize],
                AffineKind::Constant(value) => number(builder, value),
                AffineKind::Binary(..) => affine::ApplyOp::build(builder, attr)
                    .map_operands(&operands)
                    .value(Type::INDEX),
            },
            (_, Extreme::Max) => affine::MaxOp::build(builder, attr)
                .operands(&operands)
                .value(Type::INDEX),
            (_, Extreme::Min) => affine::MinOp::build(builder, attr)
                .operands(&operands)
                .value(Type::INDEX),
        }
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
            // The loop computes its bounds, so each of them fits.
            let vars = &self.prover.vars;
            let [greater, lesser] = [first, other]
                .map(|form| operands.form(self.body, vars, form, Known::Total(vars.index_range())));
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
        // The simplifier of expressions moves a constant to the end of its sum, so
        // `(n + 5) - m` is computed as `(n - m) + 5`.
        let unshifted = greater
            .0
            .offset(greater.0.constant.checked_neg()?)?
            .minus(lesser.0)?;
        let negatable = Interval::new(-vars.index_range().most, vars.index_range().most);
        let fits = [&greater.0.minus(lesser.0)?, &unshifted, lesser.0]
            .iter()
            .all(|form| vars.interval(form).is_within(negatable));
        let is_shift_safe = vars
            .interval(lesser.0)
            .most
            .saturating_add(greater.0.constant.into())
            <= negatable.most + 1
            || greater.0.constant <= 1;
        if !(fits || (is_shift_safe && self.is_natural_before(scope, lesser.0))) {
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
        self.prover.vars.is_natural(form)
            || self
                .prover
                .is_covered(self.model.scopes.outside(scope), &[], &[natural])
    }
}
