//! Keeps one element of memory in SSA values while control flows through loops and branches.

use inreg_base::recurse;
use inreg_dialects::affine;
use inreg_ir::{NewOp, Op, Point, Value};

use super::Round;
use crate::Cause;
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
                let carries = matches!(info.kind, ScopeKind::Branch { .. })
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
            let (current, result) = self.carry(op, value);
            let next = self.thread(scope, uses, current);
            self.carry_on(op, next);
            return result;
        };
        let (first, second) =
            uses.split_at(uses.partition_point(|(access, _)| access.site.scope < otherwise));
        let values = [
            self.thread(then, first, value),
            self.thread(otherwise, second, value),
        ];
        self.join(op, values)
    }

    /// Makes a loop carry one more value, and returns it as the body and as later ops see it.
    /// [`carry_on`](Self::carry_on) must follow.
    pub(super) fn carry(&mut self, op: Op, initial: Value) -> (Value, Value) {
        let body = &mut *self.body;
        let group = if body.kind(op) == affine::FOR {
            "inits"
        } else {
            "initArgs"
        };
        body.add_operands(
            op,
            body.decl(op)
                .expect("loops are declared")
                .operand_index(group),
            &[initial],
        );
        let ty = body.ty(initial);
        let location = body.location(op);
        let current = body.add_arg(
            body.entry_of(op, 0).expect("a loop has a body"),
            ty,
            location,
        );
        let result = body.new_value(ty, location);
        body.add_results(op, &[result]);
        (current, result)
    }

    /// Gives the first carried value that has none yet its value for the next trip.
    pub(super) fn carry_on(&mut self, op: Op, next: Value) {
        let end = self
            .body
            .entry_of(op, 0)
            .and_then(|block| self.body.last_op(block));
        self.body
            .add_operands(end.expect("a loop yields"), 0, &[next]);
    }

    /// The value that is one or the other, depending on the branch that an `if` took.
    pub(super) fn join(&mut self, op: Op, values: [Value; 2]) -> Value {
        if self.body.resolve(values[0]) == self.body.resolve(values[1]) {
            return values[0];
        }
        for (region, value) in values.into_iter().enumerate() {
            let end = self.branch_end(op, region);
            self.body.add_operands(end, 0, &[value]);
        }
        let result = self
            .body
            .new_value(self.body.ty(values[0]), self.body.location(op));
        self.body.add_results(op, &[result]);
        result
    }

    /// Puts a loop inside an `if` that is taken just when the loop runs, so that the loop can have
    /// accesses before and after it. Returns the op that stands for the loop from now on.
    pub(super) fn guard(&mut self, scope: Scope, old: Op) -> Op {
        let test = self.entry_test(scope, old);
        let guard = self.conditional(old, test);
        let end = self.branch_end(guard, 0);
        // The old results become those of the `if`, so the loop needs new ones.
        let body = &mut *self.body;
        let decl = body.decl(old).expect("loops are declared");
        let sizes: Vec<_> = (0..decl.operands.len())
            .map(|group| body.operand_range(old, decl, group).len() as u32)
            .collect();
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
        for (index, (&result, &initial)) in results
            .iter()
            .zip(&operands[operands.len() - results.len()..])
            .enumerate()
        {
            let joined = self.join(guard, [self.body.results(new)[index], initial]);
            self.body.replace_later(result, joined);
        }
        new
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
