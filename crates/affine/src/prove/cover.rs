//! Proofs that some access is sure to happen: "for every run of this site, a store writes the same
//! element".
//!
//! The Omega test decides only emptiness, so the inner quantifier is met with a witness. The
//! induction variables of the store are solved for, from its subscripts where those determine them
//! and from its bounds where they do not. What is left of its constraints is a [`Cover`]: a
//! condition on the site's variables under which that run of the store exists. A poor witness only
//! makes a cover smaller, so nothing depends on the choice being good.

use inreg_omega::Answer;

use super::problem::{Problem, Side};
use super::{Prover, dimensions};
use crate::model::linear::{Linear, Var};
use crate::model::scopes::{Clause, Constraint, Loop, Scope};
use crate::model::vars::Extreme;
use crate::model::{Access, Site};

/// Clauses that, if they all hold, make an access sure to happen.
pub(crate) type Cover = Vec<Clause>;

/// What a store must write to cover a site.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    /// The same elements, as the same type.
    Exactly,
    /// Those elements and perhaps more.
    Around,
}

/// Which trip to take of a loop that the subscripts do not determine.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trip {
    /// That which just meets the innermost constraint on it, such as the start of the tile that
    /// holds an element.
    Tightest,
    First,
    Last,
}

/// A search for covers stops growing here, since each one multiplies the cases of the proof.
const MOST_COVERS: usize = 48;

impl Prover<'_> {
    /// Adds the conditions under which `store` writes the site's memory in the site's run of
    /// `level`. The two are in different children of `level`, or directly in it. Returns whether it
    /// added any.
    pub(crate) fn cover_site(
        &mut self,
        site: Site,
        store: &Access,
        level: Scope,
        fit: Fit,
        out: &mut Vec<Cover>,
    ) -> bool {
        let model = self.model;
        let Some((wanted, written)) = site
            .address
            .zip(store.site.address)
            .map(|(a, b)| (&model[a], &model[b]))
        else {
            return false;
        };
        if wanted.base != written.base || !model.scopes.encloses(written.base_home, level) {
            return false;
        }
        let pairs = || wanted.subscripts.iter().zip(&written.subscripts);
        let constraints: Option<Vec<_>> = if wanted.ty == written.ty {
            pairs()
                .map(|(wanted, written)| Constraint::equal(wanted, written))
                .collect()
        } else if fit == Fit::Around && wanted.extents.is_some() && written.extents.is_some() {
            let inside = |((wanted, written), (_, [inner, outer])): ((_, _), (_, [i128; 2]))| {
                [
                    Constraint::exceeds(wanted, written, 0),
                    Constraint::exceeds(written, wanted, (inner - outer) as i64),
                ]
            };
            pairs()
                .zip(dimensions(wanted, written))
                .flat_map(inside)
                .collect()
        } else {
            None
        };
        constraints.is_some_and(|all| {
            self.cover(
                all.into_iter().map(Clause::Holds).collect(),
                store,
                level,
                out,
            )
        })
    }

    /// Whether one of the accesses runs in each run of `level` in which the clauses `given` hold.
    pub(crate) fn is_sure_to_run(
        &mut self,
        accesses: &[&Access],
        level: Scope,
        given: &[Clause],
    ) -> bool {
        if accesses.iter().any(|access| access.site.scope == level) {
            return true;
        }
        let mut covers = Vec::new();
        for access in accesses.chunk_by(|a, b| a.site.scope == b.site.scope) {
            self.cover(Vec::new(), access[0], level, &mut covers);
        }
        !covers.is_empty() && self.is_covered(level, given, &covers)
    }

    /// Whether one of the covers holds in each run of `scope` in which the clauses `given` do.
    pub(crate) fn is_covered(&mut self, scope: Scope, given: &[Clause], covers: &[Cover]) -> bool {
        if covers.iter().any(Vec::is_empty) {
            return true;
        }
        // There is only one point, so everything is on the first side.
        let mut problem = Problem::new(&self.model.scopes, &self.vars, scope);
        given
            .iter()
            .for_each(|clause| problem.require_clause(clause, Side::First));
        covers.iter().for_each(|cover| problem.forbid(cover));
        problem.require_scopes(scope, scope);
        problem.solve(None, &mut self.solver, &mut self.budget) == Answer::Empty
    }

    fn cover(
        &mut self,
        mut clauses: Vec<Clause>,
        access: &Access,
        level: Scope,
        out: &mut Vec<Cover>,
    ) -> bool {
        let scopes = &self.model.scopes;
        let path = scopes.below(level, access.site.scope);
        let length = path.clone().count();
        if out.len() >= MOST_COVERS || self.visit(length * length, access.op).is_err() {
            return false;
        }
        if !path.clone().all(|scope| scopes[scope].is_exact) {
            return false;
        }
        clauses.extend(
            path.clone()
                .flat_map(|scope| &scopes[scope].clauses)
                .cloned(),
        );
        let nest = scopes.outermost_repeat(level, access.site.scope);
        let known = out.len();
        for trip in [Trip::Tightest, Trip::First, Trip::Last] {
            let mut cover = clauses.clone();
            let mut had_choice = false;
            let is_solved = path
                .clone()
                .filter_map(|scope| scopes[scope].as_loop())
                .all(|counted| {
                    let witness = self.solve_for(counted.induction, &cover).or_else(|| {
                        had_choice = true;
                        self.choose(counted, &cover, trip)
                    });
                    witness
                        .and_then(|witness| {
                            self.substitute(&mut cover, counted.induction, &witness)
                        })
                        .is_some()
                });
            // A value that is computed in the loops has a different value in each trip, so it
            // cannot stay.
            let varies =
                |var: Var| nest.is_some_and(|nest| scopes.encloses(nest, self.vars[var].home));
            let mut forms = cover
                .iter()
                .flat_map(Clause::constraints)
                .map(|constraint| &constraint.form);
            if is_solved && !forms.any(|form| self.vars.any(form, &varies)) && simplify(&mut cover)
            {
                out.extend((!out.contains(&cover)).then_some(cover));
            }
            if !had_choice {
                break;
            }
        }
        out.len() > known
    }

    /// The constraints that are linear in `var`, each as its coefficient and the rest.
    fn bounds_on<'c>(
        &self,
        var: Var,
        cover: &'c Cover,
    ) -> impl Iterator<Item = (&'c Constraint, i64, Linear)> {
        cover.iter().filter_map(move |clause| {
            let Clause::Holds(constraint) = clause else {
                return None;
            };
            let coefficient = constraint.form.coefficient(var);
            if coefficient == 0
                || coefficient == i64::MIN
                || self.vars.is_nested(var, &constraint.form)
            {
                return None;
            }
            Some((
                constraint,
                coefficient,
                constraint.form.plus(-coefficient, &var.into())?,
            ))
        })
    }

    /// The value of `var` at which `coefficient * var + rest` is zero, or else just above it.
    fn root(&mut self, coefficient: i64, rest: &Linear) -> Option<Linear> {
        match coefficient > 0 {
            true => self.vars.ceil_div(&rest.times(-1)?, &coefficient.into()),
            false => self.vars.floor_div(rest, &(-coefficient).into()),
        }
    }

    fn solve_for(&mut self, var: Var, cover: &Cover) -> Option<Linear> {
        let equalities = self
            .bounds_on(var, cover)
            .filter(|bound| bound.0.is_equality);
        let (_, coefficient, rest) = equalities.min_by_key(|bound| bound.1.abs())?;
        self.root(coefficient, &rest)
    }

    fn choose(&mut self, counted: &Loop, cover: &Cover, trip: Trip) -> Option<Linear> {
        let (bound, is_lower) = match trip {
            Trip::First => return Some(counted.start.clone()),
            Trip::Last => (
                self.vars
                    .extremum(Extreme::Min, counted.upper.clone(), None)?
                    .offset(-1)?,
                false,
            ),
            Trip::Tightest => {
                let (_, coefficient, rest) = self.bounds_on(counted.induction, cover).next()?;
                (self.root(coefficient, &rest)?, coefficient > 0)
            }
        };
        let step = counted.step?;
        let distance = bound.minus(&counted.start)?;
        let trips = match is_lower {
            true => self.vars.ceil_div(&distance, &step.into())?,
            false => self.vars.floor_div(&distance, &step.into())?,
        };
        counted.start.plus(step, &trips)
    }

    fn substitute(&mut self, cover: &mut Cover, var: Var, by: &Linear) -> Option<()> {
        for constraint in cover.iter_mut().flat_map(Clause::constraints_mut) {
            self.budget = self.budget.checked_sub(10)?;
            constraint.form = self.vars.substitute(&constraint.form, var, by)?;
        }
        Some(())
    }
}

/// Drops the clauses that are plainly true. Returns false if one is plainly false.
fn simplify(cover: &mut Cover) -> bool {
    let truth = |clause: &Clause| {
        let Clause::Holds(Constraint { form, is_equality }) = clause else {
            return None;
        };
        form.as_constant()
            .map(|value| value == 0 || (value > 0 && !is_equality))
    };
    cover.retain(|clause| truth(clause) != Some(true));
    cover.iter().all(|clause| truth(clause).is_none())
}
