//! Carries out the plan for one slot.

use inreg_base::Id;
use inreg_ir::{Body, Builder, Position, Type, Value};
use smallvec::SmallVec;

use super::merges::{Fate, Merge, MergeData};
use super::plan::{Plan, block_of, is_defined_after};
use super::timeline::Definition;
use super::uses::Uses;
use super::{Candidate, Function, Slot, User, ops_since};
use crate::{Interfaces, MemorySlot, Removal};

/// The values of one slot, as they come to exist.
struct Values<'a> {
    interfaces: &'a Interfaces,
    plan: &'a Plan,
    slot: Slot,
    default: Option<Value>,
    stored: SmallVec<[Option<Value>; 32]>,
    first_merge: usize,
}

impl Function {
    pub(super) fn rewrite(
        &mut self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        slot: Slot,
        uses: &Uses,
        plan: &Plan,
    ) {
        let memory = self.slots[slot].slot;
        let mut values = Values {
            interfaces,
            plan,
            slot,
            default: None,
            stored: SmallVec::new(),
            first_merge: self.merges.list.len(),
        };
        self.start_merges(body, &values);
        let first_observer = self.observers.len();
        self.observers.extend(
            uses.removals
                .iter()
                .filter(|removal| removal.how == Removal::Observe)
                .map(|removal| removal.op),
        );
        self.slots[slot].observers = first_observer..self.observers.len();

        // In dominance order, each stored value exists before the loads that see it.
        for (index, (access, &seen)) in uses.accesses.iter().zip(&plan.seen).enumerate() {
            body.prefetch(index, uses.accesses.len(), |at| uses.accesses[at].op);
            let current = access
                .how
                .loads
                .then(|| self.value_of(body, &mut values, seen));
            let op = access.op;
            let op_count = body.op_count();
            body.refresh(op);
            let interface = interfaces
                .mem_op(body, op)
                .expect("it was listed as an access");
            let rewritten = interface.rewrite(
                &mut Builder::before(body, op),
                uses.slot_use(access, memory),
                current,
            );
            assert_eq!(
                rewritten.stored.is_some(),
                access.how.stores,
                "an access stores a value if it says so"
            );
            if let Some(stored) = rewritten.stored {
                self.show_observers(&mut Builder::before(body, op), interfaces, slot, stored);
            }
            self.adopt(body, op_count, access.position);
            if let Some(&result) = body.results(op).first() {
                let new = body.resolve(
                    rewritten
                        .result
                        .expect("an access with a result replaces it"),
                );
                body.replace_later(result, new);
                self.users.transfer(result, new);
            }
            body.remove(op);
            // Unreachable code may store what it defines later, and a load in between could not use
            // that.
            let is_premature = rewritten.stored.is_some_and(|stored| {
                is_defined_after(body, &self.dominance, stored, access.position)
            });
            let stored = if is_premature {
                Some(self.value_of(body, &mut values, Definition::Default))
            } else {
                rewritten.stored
            };
            values.stored.push(stored);
        }

        for removal in &uses.removals {
            let op = removal.op;
            let op_count = body.op_count();
            match interfaces
                .promotable_op(body, op)
                .filter(|_| removal.how == Removal::Detach)
            {
                Some(interface) => interface.detach(
                    &mut Builder::before(body, op),
                    uses.slot_use(removal, memory),
                ),
                None => body.remove(op),
            }
            self.adopt(body, op_count, removal.position);
        }
        self.finish_merges(body, &mut values);
    }

    /// Tells a slot's observers that it holds `value` from the builder's point on.
    pub(super) fn show_observers(
        &self,
        builder: &mut Builder<'_, '_>,
        interfaces: &Interfaces,
        slot: Slot,
        value: Value,
    ) {
        for &observer in &self.observers[self.slots[slot].observers.clone()] {
            builder.location = builder.body.location(observer);
            let interface = interfaces
                .promotable_op(builder.body, observer)
                .expect("it asked to observe");
            interface.observe(builder, observer, value);
        }
    }

    /// Enters the ops that an interface has built in the numbering and in the lists of users.
    #[inline]
    fn adopt(&mut self, body: &mut Body<'_>, old_op_count: usize, position: Position) {
        for op in ops_since(body, old_op_count) {
            body.refresh(op);
            self.dominance.place(op, position);
            self.users.add_uses(body, op, User::Op(op));
        }
    }

    fn start_merges(&mut self, body: &mut Body<'_>, values: &Values<'_>) {
        let Candidate {
            allocation,
            slot: memory,
            ..
        } = self.slots[values.slot];
        for site in values
            .plan
            .needed
            .iter()
            .map(|&index| values.plan.meetings[index].site)
        {
            let merge = Merge::new(self.merges.list.len());
            let start = self.merges.values.len();
            let outlets = site.outlets(body, values.interfaces);
            for position in outlets
                .map(|outlet| outlet.reach(body, &self.dominance).start)
                .collect::<SmallVec<[_; 2]>>()
            {
                let output = body.new_value(memory.element_type, body.location(allocation));
                self.merges.values.push(output);
                self.merges.by_output.insert(output, (merge, position));
            }
            let outputs = start..self.merges.values.len();
            self.merges.list.push(MergeData {
                site,
                slot: values.slot,
                fate: Fate::Undecided,
                inputs: 0..0,
                outputs,
            });
        }
    }

    fn finish_merges(&mut self, body: &mut Body<'_>, values: &mut Values<'_>) {
        let plan = values.plan;
        for (rank, &index) in plan.needed.iter().enumerate() {
            let merge = Merge::new(values.first_merge + rank);
            let start = self.merges.values.len();
            for &source in &plan.inputs[plan.meetings[index].inputs.clone()] {
                let input = self.value_of(body, values, source);
                self.merges.values.push(input);
                self.users.add(input, User::Merge(merge));
            }
            self.merges.list[merge].inputs = start..self.merges.values.len();
        }
    }

    #[inline]
    fn value_of(
        &mut self,
        body: &mut Body<'_>,
        values: &mut Values<'_>,
        source: Definition,
    ) -> Value {
        match source {
            Definition::Store(access) => {
                body.resolve(values.stored[access as usize].expect("the access stores"))
            }
            Definition::Merge(index, output) => {
                let rank = values.plan.meetings[index as usize]
                    .rank
                    .expect("a merge that is seen is needed");
                self.merges.outputs(Merge::new(values.first_merge + rank))[output as usize]
            }
            Definition::Default => *values.default.get_or_insert_with(|| {
                self.default_value(
                    body,
                    values.interfaces,
                    values.slot,
                    self.slots[values.slot].slot.element_type,
                )
            }),
        }
    }

    /// Builds a default value at the start of the slot's block, where it dominates all that the
    /// slot does.
    fn default_value(
        &mut self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        slot: Slot,
        element_type: Type,
    ) -> Value {
        let Candidate {
            allocation, slot, ..
        } = self.slots[slot];
        let block = block_of(body, allocation);
        let location = body.location(allocation);
        let op_count = body.op_count();
        let interface = interfaces
            .allocation(body, allocation)
            .expect("it offered the slot");
        let builder = &mut Builder {
            point: body.start_of(block),
            location,
            body,
        };
        let value = interface.default_value(
            builder,
            MemorySlot {
                element_type,
                ..slot
            },
        );
        self.adopt(body, op_count, self.dominance.start(block));
        self.defaults.extend(
            body.defining_op(value)
                .filter(|made| made.index() >= op_count),
        );
        value
    }
}
