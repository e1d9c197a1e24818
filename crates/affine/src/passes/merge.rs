//! Takes the value of a load from the branches of an `if` before it.
//!
//! ```text
//! affine.if #set(%i) {                 %v = affine.if #set(%i) {
//!   affine.store %x, %t[%i]              affine.store %x, %t[%i]
//! }                              =>      affine.yield %x
//! %v = affine.load %t[%i]              } else {
//!                                        affine.yield (affine.load %t[%i])
//!                                      }
//! ```
//!
//! A branch that does not know the value loads it, but only if the load after the `if` was sure to
//! run. So no path gains an access, and at least one loses one.

use inreg_ir::{Op, Point, Value};

use super::Round;
use super::trace::KnownValue;
use crate::emit::control::{branch_end, join};
use crate::model::scopes::{Branch, Scope};
use crate::model::{Access, Mode, Site};

/// How to get the value at some point.
enum Supply<'a> {
    Known(KnownValue<'a>),
    /// From a new load, in the `if` of this scope.
    Load(Scope),
    /// From the ends of the two branches of an `if`.
    Join(Op, Box<[Supply<'a>; 2]>),
}

/// The most `if`s that one load draws on.
const MOST_JOINS: u32 = 32;

impl<'a> Round<'a, '_> {
    pub(super) fn merge_branches(&mut self) {
        let mut plans = Vec::new();
        for load in self.model.transfers(Mode::Read) {
            self.prover.earn();
            let mut joins_left = MOST_JOINS;
            plans.extend(
                self.plan_join(load, load.site, Some(load.stops_before), &mut joins_left)
                    .map(|p| (load, p)),
            );
        }
        for (load, supply) in plans {
            let value = self.supply(&supply, load, load.op);
            self.replace_load(load, value);
        }
    }

    /// `stops` is the number of stops before the site, or `None` if the load is not sure to follow
    /// the site.
    fn plan_join(
        &mut self,
        load: &Access,
        site: Site,
        stops: Option<u32>,
        joins_left: &mut u32,
    ) -> Option<Supply<'a>> {
        let scopes = &self.model.scopes;
        let address = load.plain().address;
        // The last access of the address that can precede the site, which is not in the site's own
        // `if`.
        let mut end = site.position;
        let (level, branch) = loop {
            let last = self.prover.index.last_at(address, 0..end)?;
            let level = scopes.common(last.site.scope, site.scope);
            self.prover
                .visit(scopes.below(level, site.scope).count() + 1, load.op)
                .ok()?;
            match scopes
                .child_towards(level, site.scope)
                .map(|own| scopes[own].alternatives.start)
            {
                Some(start) if start <= last.site.position => end = start,
                _ => break (level, scopes.child_towards(level, last.site.scope)?),
            }
        };
        let branches = scopes.branches(branch)?;
        *joins_left = joins_left.checked_sub(1)?;
        if !matches!(
            self.trace_back_to(site, load.op, (level, scopes[branch].alternatives.end)),
            Ok(None)
        ) {
            return None;
        }
        let may_load = site.scope == level && stops == Some(scopes[branches[1]].stops.end);
        let [then, otherwise] = branches.map(|scope| {
            let end = Site {
                scope,
                position: scopes[scope].accesses.end,
                ..site
            };
            let known = self.trace(end, load.op).ok().map(Supply::Known);
            let joined = known.or_else(|| {
                self.plan_join(
                    load,
                    end,
                    may_load.then_some(scopes[scope].stops.end),
                    joins_left,
                )
            });
            joined.or(may_load.then_some(Supply::Load(branch)))
        });
        match [then?, otherwise?] {
            [Supply::Load(_), Supply::Load(_)] => None,
            supplies => Some(Supply::Join(scopes[branch].op, Box::new(supplies))),
        }
    }

    fn supply(&mut self, supply: &Supply<'_>, load: &Access, user: Op) -> Value {
        match supply {
            Supply::Known(source) => self.materialize(*source, user),
            &Supply::Load(scope) => self.load_again(Point::Before(user), load, scope),
            Supply::Join(op, supplies) => {
                let values = Branch::BOTH.map(|side| {
                    let end = branch_end(self.body, *op, side);
                    self.supply(&supplies[side as usize], load, end)
                });
                join(self.body, *op, values)
            }
        }
    }
}
