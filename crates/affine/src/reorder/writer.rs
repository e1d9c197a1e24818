//! Builds affine loops and conditions from forms.
//!
//! New bounds may overflow where the old ones did not: `n - 3` does for the least `n`. Where that
//! cannot be ruled out, the nest's [guard](Guard) learns to test that its symbols are small.

use inreg_dialects::{Build, affine};
use inreg_ir::{AffineExpr, Block, Body, Builder, Location, Op, Point, Region, Type, Value};
use rustc_hash::FxHashMap;

use super::guard::Guard;
use super::nests::{counted, flat_bounds};
use crate::emit::control::{Test, conditional, initial_values, loop_body, replace_op, terminator};
use crate::emit::expressions::{Known, Operands, computes_to_symbol, is_safe};
use crate::model::Model;
use crate::model::linear::{Interval, Linear, Var};
use crate::model::scopes::Scope;
use crate::model::vars::{Extreme, Role, VarKind, Vars};

/// The values of a copy, by the values that they stand for.
pub(super) type Copies = FxHashMap<Value, Value>;

pub(super) fn copy_of(copies: &Copies, value: Value) -> Value {
    copies.get(&value).copied().unwrap_or(value)
}

pub(super) fn copies_of(copies: &Copies, values: &[Value]) -> Vec<Value> {
    values.iter().map(|&value| copy_of(copies, value)).collect()
}

/// The values that an induction variable takes: from the greatest of `lower`, to short of the least
/// of `upper`.
#[derive(Clone)]
pub(super) struct Range {
    pub(super) lower: Vec<Linear>,
    pub(super) upper: Vec<Linear>,
    pub(super) step: i64,
}

impl Range {
    pub(super) fn of(model: &Model, vars: &Vars, scope: Scope) -> Self {
        let (counted, step) = counted(model, scope);
        Self {
            lower: flat_bounds(vars, &counted.lower, Extreme::Max),
            upper: flat_bounds(vars, &counted.upper, Extreme::Min),
            step,
        }
    }

    /// The number of trips, if that is the same wherever the loop runs.
    pub(super) fn trips(&self) -> Option<i64> {
        let ([lower], [upper]) = (&self.lower[..], &self.upper[..]) else {
            return None;
        };
        let span = upper.minus(lower)?.as_constant()?.max(0);
        Some(span.checked_add(self.step - 1)? / self.step)
    }
}

/// The bounds on one side of a loop, without those that another plainly makes needless.
fn tightest(vars: &Vars, bounds: &[Linear], side: Extreme) -> Vec<Linear> {
    let implies = |a: &Linear, b: &Linear| {
        let margin = if side == Extreme::Max {
            a.minus(b)
        } else {
            b.minus(a)
        };
        margin.is_some_and(|margin| vars.is_natural(&margin))
    };
    let mut kept: Vec<Linear> = Vec::new();
    for bound in bounds {
        if !kept.iter().any(|other| implies(other, bound)) {
            kept.retain(|other| !implies(bound, other));
            kept.push(bound.clone());
        }
    }
    kept
}

/// Changes the copy of a nest in a [trial](super::trial). A method that gives `None` has met a
/// number that is too large, and the trial must be dropped.
pub(super) struct Writer<'a, 'cx> {
    pub(super) body: &'a mut Body<'cx>,
    pub(super) model: &'a Model,
    pub(super) vars: &'a Vars,
    pub(super) guard: &'a mut Guard,
    /// A scope that encloses the nest's loops, and no loop around the nest.
    pub(super) nest: Scope,
}

impl<'cx> Writer<'_, 'cx> {
    pub(super) fn builder(&mut self, point: Point, location: Location) -> Builder<'_, 'cx> {
        Builder {
            body: self.body,
            point,
            location,
        }
    }

    pub(super) fn copy(&mut self, point: Point, op: Op, copies: &mut Copies) -> Op {
        self.builder(point, self.body.location(op)).copy(op, copies)
    }

    /// Makes sure that no step of a form overflows, by a test at run time if need be.
    pub(super) fn require_safe(&mut self, form: &Linear, total: Interval) -> Option<()> {
        if is_safe(self.body, self.vars, form, total) {
            return Some(());
        }
        let magnitude = self.limit(form, &mut FxHashMap::default())?;
        (magnitude <= self.vars.index_range().most as u128).then_some(())
    }

    /// Has the guard limit the form's symbols. Returns a bound on every step of the form under
    /// those limits.
    fn limit(&mut self, form: &Linear, known: &mut FxHashMap<Var, u128>) -> Option<u128> {
        let mut sum = u128::from(form.constant.unsigned_abs());
        for &(var, coefficient) in &form.terms {
            let magnitude = match known.get(&var) {
                Some(&magnitude) => magnitude,
                None => self.limit_var(var, known)?,
            };
            known.insert(var, magnitude);
            sum = sum.checked_add(
                magnitude
                    .max(1)
                    .checked_mul(coefficient.unsigned_abs().into())?,
            )?;
        }
        Some(sum)
    }

    fn limit_var(&mut self, var: Var, known: &mut FxHashMap<Var, u128>) -> Option<u128> {
        let vars = self.vars;
        let info = &vars[var];
        // This leaves room for coefficients and sums, and is more trips than any real loop makes.
        let limit = 1i64 << (vars.index_bits * 5 / 8);
        let is_induction = matches!(info.role, Role::Dimension | Role::Induction);
        let forms = if computes_to_symbol(self.body, vars, var) || is_induction {
            if info.interval.magnitude() <= limit as u128 {
                return Some(info.interval.magnitude());
            } else if !self.model.scopes.encloses(self.nest, info.home) {
                self.guard.require_small(self.body, vars, var, limit);
                return Some(limit as u128);
            } else if !is_induction {
                return None;
            }
            let range = Range::of(self.model, vars, info.home);
            [range.lower, range.upper].concat()
        } else if let VarKind::Product(_) = info.kind {
            return None;
        } else {
            info.kind.operands().to_vec()
        };
        // An induction variable is within its bounds, and a quotient or remainder within its
        // operands.
        forms.iter().try_fold(0, |most: u128, form| {
            Some(most.max(self.limit(form, known)?))
        })
    }

    fn expressions(
        &mut self,
        forms: &[Linear],
        total: Interval,
        copies: &Copies,
    ) -> Option<(Operands, Vec<AffineExpr>)> {
        let mut operands = Operands::default();
        let mut exprs = Vec::new();
        for form in forms {
            self.require_safe(form, total)?;
            let expr = operands.form(self.body, self.vars, form, Known::Safe)?;
            if !exprs.contains(&expr) {
                exprs.push(expr);
            }
        }
        operands.rename_dims(|value| copy_of(copies, value));
        Some((operands, exprs))
    }

    /// The value of a form in which each induction variable stands for its copy.
    pub(super) fn apply(
        &mut self,
        point: Point,
        location: Location,
        form: Linear,
        copies: &Copies,
    ) -> Option<Value> {
        let (operands, exprs) = self.expressions(&[form], Interval::UNBOUNDED, copies)?;
        let builder = &mut Builder {
            body: self.body,
            point,
            location,
        };
        let map = operands.map(builder.cx(), &exprs);
        let operands = operands.build(builder, self.vars);
        Some(
            affine::ApplyOp::build(builder, map)
                .map_operands(&operands)
                .value(Type::INDEX),
        )
    }

    /// An `affine.if` on whether none of the forms is negative. Each is known to be within `total`.
    pub(super) fn conditional(
        &mut self,
        point: Point,
        location: Location,
        forms: &[Linear],
        total: Interval,
        copies: &Copies,
    ) -> Option<Op> {
        let (operands, exprs) = self.expressions(forms, total, copies)?;
        Some(conditional(
            &mut Builder {
                body: self.body,
                point,
                location,
            },
            self.vars,
            Test::Affine(operands, exprs),
        ))
    }

    /// A loop whose body is empty. [`end_loop`](Self::end_loop) must follow.
    pub(super) fn begin_loop(
        &mut self,
        point: Point,
        location: Location,
        range: &Range,
        initial: &[Value],
        copies: &Copies,
    ) -> Option<(Op, Block)> {
        let types: Vec<_> = [Type::INDEX]
            .into_iter()
            .chain(self.body.types(initial))
            .collect();
        let (region, block) = self.builder(point, location).new_region(&types);
        Some((
            self.loop_around(region, point, location, range, initial, copies)?,
            block,
        ))
    }

    pub(super) fn end_loop(&mut self, block: Block, location: Location, next: &[Value]) {
        affine::YieldOp::build(&mut self.builder(Point::End(block), location))
            .operands(next)
            .build(&[]);
    }

    fn loop_around(
        &mut self,
        region: Region,
        point: Point,
        location: Location,
        range: &Range,
        initial: &[Value],
        copies: &Copies,
    ) -> Option<Op> {
        let lower = self.expressions(
            &tightest(self.vars, &range.lower, Extreme::Max),
            Interval::UNBOUNDED,
            copies,
        )?;
        let upper = self.expressions(
            &tightest(self.vars, &range.upper, Extreme::Min),
            Interval::UNBOUNDED,
            copies,
        )?;
        let builder = &mut Builder {
            body: self.body,
            point,
            location,
        };
        let [(lower_map, lower), (upper_map, upper)] = [lower, upper].map(|(operands, exprs)| {
            (
                operands.map(builder.cx(), &exprs),
                operands.build(builder, self.vars),
            )
        });
        let types = builder.types(initial);
        let op = affine::ForOp::build(builder, lower_map, upper_map, range.step)
            .lower_bound_operands(&lower)
            .upper_bound_operands(&upper)
            .inits(initial);
        Some(op.region(region).build(&types))
    }

    /// Replaces a loop of either dialect by an `affine.for` with the same body and another range.
    /// `initial` is what it starts from, if that changes.
    pub(super) fn set_range(
        &mut self,
        old: Op,
        range: &Range,
        initial: Option<&[Value]>,
        copies: &Copies,
    ) -> Option<Op> {
        let location = self.body.location(old);
        let initial = initial.unwrap_or(initial_values(self.body, old)).to_vec();
        let block = loop_body(self.body, old);
        let end = terminator(self.body, block);
        if self.body.kind(end) != affine::YIELD {
            let next = self.body.operands(end).to_vec();
            self.end_loop(block, location, &next);
            self.body.remove(end);
        }
        let new = self.loop_around(
            self.body.regions(old)[0],
            Point::Before(old),
            location,
            range,
            &initial,
            copies,
        )?;
        let results = self.body.results(new).to_vec();
        replace_op(self.body, old, &results);
        Some(new)
    }

    /// Copies a loop with another range and other initial values. Returns its results.
    pub(super) fn copy_with_range(
        &mut self,
        point: Point,
        op: Op,
        range: &Range,
        initial: &[Value],
        outside: &Copies,
    ) -> Option<(Vec<Value>, Copies)> {
        let mut copies = outside.clone();
        let copy = self.copy(point, op, &mut copies);
        let new = self.set_range(copy, range, Some(initial), outside)?;
        Some((self.body.results(new).to_vec(), copies))
    }
}
