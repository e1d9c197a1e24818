//! Keeps an element in a register throughout a loop that does not change its address.
//!
//! ```text
//! affine.for %k = 0 to %n {            affine.if (%n > 0) {
//!   %s = affine.load %c[%i]              %first = affine.load %c[%i]
//!   %t = f(%s, %k)               =>      %last = affine.for %k = 0 to %n iter_args(%s = %first) {
//!   affine.store %t, %c[%i]                affine.yield f(%s, %k)
//! }                                      }
//!                                        affine.store %last, %c[%i]
//!                                      }
//! ```
//!
//! The loads go if no other write can touch the element. The stores go too if no other read can,
//! and otherwise stay where they are. A load before the loop or a store after it is added only
//! where the loop was sure to make one. A call that may unwind counts as a read of all that the
//! caller can see, so no store moves past it.

use inreg_ir::{Op, Point, Value};
use rustc_hash::FxHashSet;

use super::registers::Use;
use super::trace::KnownValue;
use super::{Declined, Round};
use crate::emit::control::{carry, carry_on, loop_body, terminator};
use crate::model::address::Address;
use crate::model::scopes::Scope;
use crate::model::{Access, Mode, Site};
use crate::prove::Relation;
use crate::refusal::Obstacle;
use crate::{Cause, Rewrite};

/// Which elements a pass takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    ReadOnly,
    Written,
}

struct Plan<'a> {
    scope: Scope,
    accesses: Vec<&'a Access>,
    initial: Initial<'a>,
    sinks_stores: bool,
    /// A store before the loop that the store after it takes the place of.
    absorbed: Option<&'a Access>,
    needs_guard: bool,
}

/// The element's value when the loop starts.
#[derive(Clone, Copy)]
enum Initial<'a> {
    Known(KnownValue<'a>),
    Load,
    Unused,
}

/// For this many rounds, a loop that would need a guard is put off while the loop before it is
/// being rewritten. That loop's result may be the initial value, which needs no load and so no
/// guard.
const PATIENT_ROUNDS: u32 = 3;

impl<'a> Round<'a, '_> {
    pub(super) fn promote_invariants(&mut self, kind: Kind, round_number: u32) {
        let mut plans = Vec::new();
        let mut claimed = FxHashSet::default();
        for (scope, address) in self.invariant_addresses() {
            let accesses = self
                .prover
                .index
                .all_at(address, self.model.scopes[scope].accesses.clone());
            let is_written = accesses.iter().any(|access| access.mode == Mode::Write);
            if is_written != (kind == Kind::Written) || claimed.contains(&accesses[0].op) {
                continue;
            }
            let waits_for = |op| round_number < PATIENT_ROUNDS && claimed.contains(&op);
            match self.decide(|round| round.plan_element(scope, &accesses, &waits_for)) {
                Ok(plan) => {
                    claimed.extend(
                        plan.accesses
                            .iter()
                            .chain(&plan.absorbed)
                            .map(|access| access.op),
                    );
                    plans.push(plan);
                }
                // Each access is explained by the innermost loop around it.
                Err(declined) if self.explains => {
                    let scopes = &self.model.scopes;
                    let is_innermost = |access: &&Access| {
                        scopes.outermost_repeat(scope, access.site.scope).is_none()
                    };
                    for access in accesses.into_iter().filter(is_innermost) {
                        self.refuse(
                            access,
                            if access.mode == Mode::Read {
                                Rewrite::Hoist
                            } else {
                                Rewrite::Sink
                            },
                            declined,
                        );
                    }
                }
                Err(_) => {}
            }
        }
        // Outer loops come first, so that a loop has all its results before a guard takes them
        // over.
        plans.sort_by_key(|plan| (plan.scope, plan.needs_guard, plan.accesses[0].site.position));
        for group in plans.chunk_by(|a, b| (a.scope, a.needs_guard) == (b.scope, b.needs_guard)) {
            let op = self.model.scopes[group[0].scope].op;
            let op = if group[0].needs_guard {
                self.guard(group[0].scope, op)
            } else {
                op
            };
            let after = self.body.after(op);
            group
                .iter()
                .for_each(|plan| self.apply_element(plan, op, after));
        }
    }

    /// Each loop with each address that it accesses and does not change, outer loops first.
    fn invariant_addresses(&mut self) -> Vec<(Scope, Address)> {
        let model = self.model;
        let mut elements = FxHashSet::default();
        for (access, address) in model
            .accesses
            .iter()
            .filter_map(|access| Some((access, access.site.address?)))
        {
            self.prover.earn();
            for scope in model.scopes.below(model[address].home, access.site.scope) {
                let is_loop = model.scopes[scope].as_sequential_loop().is_some();
                if self.prover.visit(1, access.op).is_err()
                    || (is_loop && !elements.insert((scope, address)))
                {
                    break;
                }
            }
        }
        let mut elements: Vec<_> = elements.into_iter().collect();
        elements.sort_unstable();
        elements
    }

    fn plan_element(
        &mut self,
        scope: Scope,
        accesses: &[&'a Access],
        waits_for: &dyn Fn(Op) -> bool,
    ) -> Result<Plan<'a>, Declined> {
        let model = self.model;
        let first = accesses[0];
        let info = &model.scopes[scope];
        let site = model.before(scope, first.site);
        self.check_paths(
            scope,
            &accesses.iter().copied().map(Use::of).collect::<Vec<_>>(),
        )?;
        self.check_unshared(scope, site, Mode::Write)?;

        let stores: Vec<_> = accesses
            .iter()
            .copied()
            .filter(|access| access.mode == Mode::Write)
            .collect();
        let known = self.trace(site, first.op);
        let absorbed = known
            .ok()
            .and_then(|source| source.access)
            .filter(|access| {
                let between = access.site.position..site.position;
                let is_beside = !stores.is_empty()
                    && access.mode == Mode::Write
                    && access.site.scope == site.scope;
                is_beside
                    && self
                        .prover
                        .no_conflict(
                            site,
                            Mode::Read,
                            between,
                            Relation::Within(site.scope),
                            |_, _| true,
                        )
                        .is_ok()
            });
        let sinking = match stores.is_empty() {
            true => Err(None),
            false => self.check_unshared(scope, site, Mode::Read).map_err(Some),
        };
        let sinking = sinking
            .and_then(|()| absorbed.map_or_else(|| self.check_sure(scope, &stores), |_| Ok(())));
        let is_read_first = stores.len() < accesses.len()
            && (first.mode == Mode::Read || first.site.scope != scope);
        if !is_read_first {
            sinking?;
        }
        let absorbed = absorbed.filter(|_| sinking.is_ok());
        let initial = match known {
            Ok(source) => Initial::Known(source),
            Err(_) if !is_read_first => Initial::Unused,
            Err(_) => {
                let stop = || Obstacle {
                    cause: Cause::Conditional,
                    op: model.stops[info.stops.start as usize],
                };
                let unstoppable = self.unstoppable(scope, accesses);
                if unstoppable.is_empty() {
                    return Err(Some(stop()));
                }
                self.check_sure(scope, &unstoppable)?;
                Initial::Load
            }
        };
        let adds_access =
            matches!(initial, Initial::Load) || (sinking.is_ok() && absorbed.is_none());
        let needs_guard = adds_access && !self.always_runs(scope);
        if needs_guard && matches!(known, Err(Some(obstacle)) if waits_for(obstacle.op)) {
            return Err(None);
        }
        Ok(Plan {
            scope,
            accesses: accesses.to_vec(),
            initial,
            sinks_stores: sinking.is_ok(),
            absorbed,
            needs_guard,
        })
    }

    /// Fails if the loop may read, or write, the element by way of another address.
    fn check_unshared(&mut self, scope: Scope, element: Site, mode: Mode) -> Result<(), Obstacle> {
        let inside = self.model.scopes[scope].accesses.clone();
        let relation = Relation::Within(element.scope);
        self.prover
            .no_conflict(element, mode, inside, relation, |_, other| {
                other.site.address != element.address
            })
    }

    /// Fails unless a loop that runs at all makes one of the accesses.
    fn check_sure(&mut self, scope: Scope, accesses: &[&Access]) -> Result<(), Declined> {
        let scopes = &self.model.scopes;
        let entry = scopes[scope]
            .as_loop()
            .and_then(|counted| counted.entry_condition())
            .unwrap_or_default();
        let is_sure = self.prover.is_sure_to_run(accesses, scope, &[])
            || self
                .prover
                .is_sure_to_run(accesses, scopes.outside(scope), &entry);
        let obstacle = Obstacle {
            cause: Cause::Conditional,
            op: scopes[accesses[0].site.scope].op,
        };
        if is_sure { Ok(()) } else { Err(Some(obstacle)) }
    }

    /// `op` is the plan's loop, which a guard may have made anew.
    fn apply_element(&mut self, plan: &Plan<'_>, op: Op, after: Point) {
        if let Some(result) = self.carried_already(plan, op) {
            self.sink_stores(plan, after, result);
            return;
        }
        let first = plan.accesses[0];
        let address = &self.model[plan.accesses[0].plain().address];
        let initial = match plan.initial {
            Initial::Known(source) => self.materialize(source, op),
            Initial::Load => {
                let unstoppable = self.unstoppable(plan.scope, &plan.accesses);
                match unstoppable.iter().find(|it| it.site.scope == plan.scope) {
                    Some(sure) => self.load_again(Point::Before(op), sure, plan.scope),
                    None => self.load(Point::Before(op), first, &address.subscripts),
                }
            }
            Initial::Unused => self.placeholder(op, address.ty),
        };
        let uses: Vec<_> = plan.accesses.iter().copied().map(Use::of).collect();
        if plan.accesses.iter().all(|access| access.mode == Mode::Read) {
            self.thread(plan.scope, &uses, initial);
            return;
        }
        let (current, result) = carry(self.body, op, initial);
        let next = self.thread(plan.scope, &uses, current);
        carry_on(self.body, op, next);
        if plan.sinks_stores {
            self.sink_stores(plan, after, result);
        }
    }

    /// For an element that a loop only stores, the loop's result that is its last value, if there
    /// is one. That is so where an earlier run carried the element and had to leave the stores.
    fn carried_already(&mut self, plan: &Plan<'_>, op: Op) -> Option<Value> {
        let last = plan.accesses.last()?;
        // Unless a store before the loop is absorbed, the loop is sure to make a trip.
        let is_sure = plan.sinks_stores && plan.absorbed.is_none() && last.site.scope == plan.scope;
        if !is_sure || plan.accesses.iter().any(|access| access.mode == Mode::Read) {
            return None;
        }
        let end = terminator(self.body, loop_body(self.body, op));
        self.body.refresh(end);
        let stored = self.body.resolve(last.plain().value);
        let index = self
            .body
            .operands(end)
            .iter()
            .position(|&next| next == stored)?;
        Some(self.body.results(op)[index])
    }

    /// Replaces an element's stores by one after the loop.
    fn sink_stores(&mut self, plan: &Plan<'_>, after: Point, value: Value) {
        let stores = plan
            .accesses
            .iter()
            .filter(|access| access.mode == Mode::Write);
        let last = stores.clone().next_back().expect("the element is stored");
        let in_each_trip = stores.clone().rfind(|it| it.site.scope == plan.scope);
        // A loop that absorbs a store may make no trip.
        match plan.absorbed.or(in_each_trip.copied()) {
            Some(sure) => self.store_again(after, sure, plan.scope, value),
            None => self.store(after, last, value),
        }
        stores
            .chain(&plan.absorbed)
            .for_each(|store| self.remove_store(store));
    }
}
