//! Reads the counted loops of `affine` and `scf`.

use inreg_base::Id;
use inreg_dialects::{affine, scf};
use inreg_ir::{Op, Value};

use super::build::{NewScope, Reader};
use super::linear::{Interval, Linear};
use super::scopes::{Clause, Constraint, Loop, Scope, ScopeKind};
use super::vars::{Extreme, Role};

/// No program runs for long enough to make more trips than this, which bounds an induction variable
/// whose upper bound is unknown.
pub(crate) const MOST_TRIPS: i128 = 1 << 48;

/// The bounds of one loop, or of one dimension of a parallel loop.
pub(super) struct Bounds {
    lower: Vec<Linear>,
    upper: Vec<Linear>,
    step: Option<i64>,
}

impl Reader<'_, '_> {
    /// The bounds of each dimension of a counted loop.
    pub(super) fn bounds(&mut self, op: Op) -> Option<Vec<Bounds>> {
        let body = self.body;
        match body.kind(op) {
            affine::FOR | affine::PARALLEL => {
                let dimension = |affine::Loop {
                                     lower, upper, step, ..
                                 }| Bounds {
                    lower: self.map_results(lower),
                    upper: self.map_results(upper),
                    step: Some(step).filter(|&step| self.constant(step).is_some()),
                };
                Some(
                    affine::Loop::all_of(body, op)
                        .into_iter()
                        .map(dimension)
                        .collect(),
                )
            }
            scf::FOR => {
                let counted = scf::ForOp::new(body, op);
                let bounds =
                    self.scf_bounds(counted.lower_bound(), counted.upper_bound(), counted.step())?;
                // On numbers that are not negative, the unsigned comparison is the signed one.
                let step = self.exact(counted.step());
                let is_signed = !counted.unsigned_cmp()
                    || bounds
                        .lower
                        .iter()
                        .chain(&bounds.upper)
                        .chain([&step])
                        .all(|form| self.vars.is_natural(form));
                is_signed.then(|| vec![bounds])
            }
            scf::PARALLEL => {
                let counted = scf::ParallelOp::new(body, op);
                let ranges = counted.lower_bound().iter().zip(counted.upper_bound());
                ranges
                    .zip(counted.step())
                    .map(|((&lower, &upper), &step)| self.scf_bounds(lower, upper, step))
                    .collect()
            }
            _ => None,
        }
        .filter(|all: &Vec<Bounds>| {
            !all.is_empty()
                && all
                    .iter()
                    .all(|b| !b.lower.is_empty() && !b.upper.is_empty())
        })
    }

    fn scf_bounds(&mut self, lower: Value, upper: Value, step: Value) -> Option<Bounds> {
        self.width(lower)?;
        Some(Bounds {
            lower: vec![self.exact(lower)],
            upper: vec![self.exact(upper)],
            step: self.exact(step).as_constant().filter(|&step| step > 0),
        })
    }

    /// Reads a loop as one scope for each of its dimensions.
    pub(super) fn nest(&mut self, op: Op, dimensions: &mut dyn Iterator<Item = (usize, Bounds)>) {
        let body = self.body;
        let block = body.entry_of(op, 0).expect("a loop has a body");
        let Some((dimension, Bounds { lower, upper, step })) = dimensions.next() else {
            return self.block(block);
        };
        let start = self.vars.extremum(Extreme::Max, lower.clone(), None);
        let start = start.unwrap_or_else(|| self.vars.unknown(self.scope).into());

        let value = body.args(block)[dimension];
        let all = Interval::signed(self.width(value).expect("the bounds have this type"));
        let first = self.vars.interval(&start);
        let farthest = step.map_or(all.most, |step| {
            first.most.saturating_add(i128::from(step) * MOST_TRIPS)
        });
        let most = upper
            .iter()
            .map(|bound| self.vars.interval(bound).most.saturating_sub(1))
            .fold(farthest, i128::min);
        let least = first.least.clamp(all.least, all.most);
        let interval = Interval {
            least,
            most: most.clamp(least, all.most),
        };
        let role = if matches!(body.kind(op), affine::FOR | affine::PARALLEL) {
            Role::Dimension
        } else {
            Role::Induction
        };
        let induction =
            self.vars
                .value(value, role, Scope::new(self.model.scopes.0.len()), interval);
        let current = Linear::from(induction);
        self.define(value, current.clone());

        let mut constraints: Vec<_> = lower
            .iter()
            .map(|bound| Constraint::exceeds(&current, bound, 0))
            .collect();
        constraints.extend(
            upper
                .iter()
                .map(|bound| Constraint::exceeds(bound, &current, 1)),
        );
        if step != Some(1) {
            let phase =
                step.and_then(|step| self.vars.modulo(&current.minus(&start)?, &step.into()));
            constraints.push(phase.map(|form| Constraint {
                form,
                is_equality: true,
            }));
        }
        let is_exact = constraints.iter().all(Option::is_some);
        let clauses = constraints
            .into_iter()
            .flatten()
            .map(Clause::Holds)
            .collect();
        let is_parallel = matches!(body.kind(op), affine::PARALLEL | scf::PARALLEL);
        let kind = ScopeKind::Loop(Box::new(Loop {
            induction,
            lower,
            upper,
            start,
            step,
            is_parallel,
        }));
        self.scoped(
            NewScope {
                kind,
                op,
                clauses,
                is_exact,
            },
            |reader| reader.nest(op, dimensions),
        );
    }
}
