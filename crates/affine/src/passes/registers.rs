//! Keeps one element of memory in SSA values while control flows through loops and branches.

use inreg_base::recurse;
use inreg_ir::Value;

use super::Round;
use crate::Cause;
use crate::emit::control::{carry, carry_on, join};
use crate::model::scopes::{Scope, ScopeKind};
use crate::model::{Access, Mode};
use crate::refusal::Obstacle;

/// What an access does with a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// A load that gives way to the register's value.
    Read,
    /// A load or store whose value the register takes.
    Write,
}

impl Use {
    /// The use of a register that stands for the access's element.
    pub(super) fn of(access: &Access) -> (&Access, Use) {
        (
            access,
            if access.mode == Mode::Read {
                Use::Read
            } else {
                Use::Write
            },
        )
    }
}

impl Round<'_, '_> {
    /// Fails unless [`thread`](Self::thread) can take a register from `outer` to each use and back.
    pub(super) fn check_paths(
        &mut self,
        outer: Scope,
        uses: &[(&Access, Use)],
    ) -> Result<(), Obstacle> {
        let scopes = &self.model.scopes;
        for &(access, usage) in uses {
            for info in scopes
                .below(outer, access.site.scope)
                .map(|scope| &scopes[scope])
            {
                self.prover.visit(1, access.op)?;
                let carries = matches!(info.kind, ScopeKind::Branch(_))
                    || info.as_sequential_loop().is_some();
                if matches!(info.kind, ScopeKind::Opaque) || (usage == Use::Write && !carries) {
                    return Err(Obstacle {
                        cause: Cause::Region,
                        op: info.op,
                    });
                }
            }
        }
        Ok(())
    }

    /// Takes a register through its uses in `scope`, which are in order. Returns its value at the
    /// end.
    pub(super) fn thread(
        &mut self,
        scope: Scope,
        mut uses: &[(&Access, Use)],
        mut value: Value,
    ) -> Value {
        let scopes = &self.model.scopes;
        while let Some(&(first, usage)) = uses.first() {
            let child = scopes.child_towards(scope, first.site.scope);
            let end = child.map_or(first.site.position + 1, |child| {
                scopes[child].alternatives.end
            });
            let (inside, later) =
                uses.split_at(uses.partition_point(|(access, _)| access.site.position < end));
            uses = later;
            match child {
                None if usage == Use::Write => value = first.plain().value,
                Some(child) if inside.iter().any(|&(_, usage)| usage == Use::Write) => {
                    value = recurse(|| self.thread_through(child, inside, value));
                }
                _ => inside
                    .iter()
                    .for_each(|(load, _)| self.replace_load(load, value)),
            }
        }
        value
    }

    /// As [`thread`](Self::thread), through the whole of the loop or `if` that `scope` belongs to.
    pub(super) fn thread_through(
        &mut self,
        scope: Scope,
        uses: &[(&Access, Use)],
        value: Value,
    ) -> Value {
        let scopes = &self.model.scopes;
        let op = scopes[scope].op;
        let Some([then, otherwise]) = scopes.branches(scope) else {
            let (current, result) = carry(self.body, op, value);
            let next = self.thread(scope, uses, current);
            carry_on(self.body, op, next);
            return result;
        };
        let (first, second) =
            uses.split_at(uses.partition_point(|(access, _)| access.site.scope < otherwise));
        let values = [
            self.thread(then, first, value),
            self.thread(otherwise, second, value),
        ];
        join(self.body, op, values)
    }

    /// Whether a loop is sure to make a trip whenever it is reached.
    pub(super) fn always_runs(&mut self, scope: Scope) -> bool {
        let scopes = &self.model.scopes;
        let entry = scopes[scope]
            .as_loop()
            .and_then(|counted| counted.entry_condition());
        entry.is_some_and(|entry| self.prover.is_covered(scopes.outside(scope), &[], &[entry]))
    }

    /// Those of a loop's accesses that no op can keep from running by ending the program. A load
    /// may be made early only in place of one of these, because that op may be what checks its
    /// subscripts.
    pub(super) fn unstoppable<'x>(&self, scope: Scope, accesses: &[&'x Access]) -> Vec<&'x Access> {
        let stops = &self.model.scopes[scope].stops;
        let is_first =
            |access: &Access| access.site.scope == scope && access.stops_before == stops.start;
        accesses
            .iter()
            .copied()
            .filter(|access| stops.is_empty() || is_first(access))
            .collect()
    }
}
