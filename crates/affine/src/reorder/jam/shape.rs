//! Which loops and `if`s inside a loop its copies can share.

use inreg_ir::{Body, Op};
use rustc_hash::FxHashMap;

use crate::model::Model;
use crate::model::linear::{Linear, Var};
use crate::model::scopes::{Branch, Clause, Scope, ScopeKind};
use crate::model::vars::{Role, Vars};
use crate::prove::Prover;
use crate::reorder::nests::{counted, has_inner_loop, is_affine};
use crate::reorder::writer::Range;

/// What the copies do with a loop or an `if`. Any other is copied like a plain statement.
pub(super) enum Sharing {
    /// They share the loop, over the range that they all have.
    Loop(InnerRange),
    /// They share the `if`, whose condition is the same for all.
    Branch,
    /// They run the `then` block with no test. A tile is jammed only if the condition holds for
    /// all its trips.
    Assumed,
}

/// The range of a fused loop, in the jammed loop's induction variable.
pub(super) struct InnerRange {
    /// The bounds that are the same for all copies.
    pub(super) fixed: Range,
    /// The one bound on each side that may differ.
    pub(super) lower: Option<Linear>,
    pub(super) upper: Option<Linear>,
}

pub(crate) struct Shape {
    pub(super) scope: Scope,
    pub(super) induction: Var,
    pub(super) range: Range,
    /// By op, with its first scope.
    pub(super) shared: FxHashMap<Op, (Scope, Sharing)>,
    /// Further bounds on the induction variable, within which the assumed conditions hold.
    pub(super) assumed_lower: Vec<Linear>,
    pub(super) assumed_upper: Vec<Linear>,
}

impl Shape {
    pub(crate) fn of(body: &Body<'_>, prover: &mut Prover<'_>, scope: Scope) -> Self {
        let model = prover.model;
        let mut shape = Self {
            scope,
            induction: counted(model, scope).0.induction,
            range: Range::of(model, &prover.vars, scope),
            shared: FxHashMap::default(),
            assumed_lower: Vec::new(),
            assumed_upper: Vec::new(),
        };
        let mut pending = vec![scope];
        while let Some(outer) = pending.pop() {
            for inner in model.scopes.children(outer) {
                let sharing = match model.scopes[inner].kind {
                    ScopeKind::Loop(_) => shape
                        .inner_range(model, &prover.vars, inner)
                        .map(Sharing::Loop),
                    ScopeKind::Branch(Branch::Then) => shape.condition(body, prover, inner),
                    _ => None,
                };
                match sharing {
                    Some(Sharing::Branch) => {
                        pending.extend(model.scopes.branches(inner).expect("it is a branch"))
                    }
                    Some(_) => pending.push(inner),
                    None => {}
                }
                shape
                    .shared
                    .extend(sharing.map(|sharing| (model.scopes[inner].op, (inner, sharing))));
            }
        }
        shape
    }

    /// Whether the copies share a loop.
    pub(crate) fn fuses(&self, op: Op) -> bool {
        self.shared.contains_key(&op)
    }

    /// How far the last copy's induction variable is past the first's.
    pub(super) fn reach(&self, factor: u32) -> Option<i64> {
        self.range.step.checked_mul(i64::from(factor) - 1)
    }

    /// A form for the copy whose induction variable is `distance` past the first's.
    pub(super) fn shifted(&self, form: &Linear, distance: i64) -> Option<Linear> {
        form.offset(form.coefficient(self.induction).checked_mul(distance)?)
    }

    /// Where the range that all copies have starts and ends, in the first copy's induction
    /// variable, on the sides where the copies differ.
    pub(super) fn common(&self, range: &InnerRange, factor: u32) -> Option<[Option<Linear>; 2]> {
        let reach = self.reach(factor)?;
        let tightest = |bound: &Option<Linear>, sign: i64| match bound {
            Some(bound) if bound.coefficient(self.induction).signum() == sign => {
                self.shifted(bound, reach).map(Some)
            }
            other => Some(other.clone()),
        };
        Some([tightest(&range.lower, 1)?, tightest(&range.upper, -1)?])
    }

    fn inner_range(&self, model: &Model, vars: &Vars, scope: Scope) -> Option<InnerRange> {
        let mut fixed = Range::of(model, vars, scope);
        let take_varying = |bounds: &mut Vec<Linear>| {
            let is_linear = !bounds
                .iter()
                .any(|bound| vars.is_nested(self.induction, bound));
            let mut varying: Vec<_> = bounds
                .extract_if(.., |bound| bound.coefficient(self.induction) != 0)
                .collect();
            (is_linear && varying.len() <= 1).then(|| varying.pop())
        };
        let lower = take_varying(&mut fixed.lower)?;
        let upper = take_varying(&mut fixed.upper)?;
        // With a longer step, a head or a tail would have to find its place in the sequence.
        (fixed.step == 1 || (lower.is_none() && upper.is_none())).then_some(InnerRange {
            fixed,
            lower,
            upper,
        })
    }

    fn condition(
        &mut self,
        body: &Body<'_>,
        prover: &mut Prover<'_>,
        then: Scope,
    ) -> Option<Sharing> {
        let model = prover.model;
        let scopes = &model.scopes;
        let vars = &prover.vars;
        let [_, otherwise] = scopes.branches(then)?;
        let is_inside = |var: Var| scopes.encloses(self.scope, vars[var].home);
        // The loops around the `if` are fused, so all copies share their induction variables.
        let differs = |var: Var| {
            let is_derived = !vars[var].kind.operands().is_empty();
            var == self.induction
                || (is_inside(var) && vars[var].role != Role::Dimension && !is_derived)
        };
        let varies = |clause: &Clause| {
            clause
                .constraints()
                .iter()
                .any(|constraint| vars.any(&constraint.form, &differs))
        };
        let (varying, steady): (Vec<Clause>, Vec<Clause>) =
            scopes[then].clauses.iter().cloned().partition(varies);
        if varying.is_empty() {
            return (has_inner_loop(model, then) || has_inner_loop(model, otherwise))
                .then_some(Sharing::Branch);
        } else if !has_inner_loop(model, then) {
            return None;
        }
        let mut lower = Vec::new();
        let mut upper = Vec::new();
        for constraint in varying.iter().flat_map(Clause::constraints) {
            let sign = constraint.form.coefficient(self.induction);
            let rest = constraint
                .form
                .plus(sign.checked_neg()?, &self.induction.into())?;
            match sign {
                _ if constraint.is_equality
                    || vars.any(&rest, &is_inside)
                    || !is_affine(body, vars, &rest) =>
                {
                    return None;
                }
                1 => lower.push(rest.times(-1)?),
                -1 => upper.push(rest.offset(1)?),
                _ => return None,
            }
        }
        if !prover.is_covered(scopes.outside(then), &varying, &[steady]) {
            return None;
        }
        self.assumed_lower.extend(lower);
        self.assumed_upper.extend(upper);
        Some(Sharing::Assumed)
    }
}
