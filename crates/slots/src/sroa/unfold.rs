//! Lets an allocation rewrite the accesses through pointers whose place in the slot depends on the
//! run.

use inreg_ir::Users;
use inreg_ir::{Block, Body, Op, Predecessor, Value};

use super::follow::{Reach, Subject};
use super::{Obstacle, Slot, Sroa};
use crate::{Cause, Cohesion, DestructurableAllocation};

/// What [`DestructurableAllocation::unfold`] may know about the function. Ops that it builds are
/// not listed.
pub struct Surroundings<'a> {
    allocation: Op,
    slot: Slot,
    obstacle: Obstacle,
    may_branch: bool,
    reach: &'a Reach,
    users: &'a mut Users<Op>,
    predecessors: &'a Users<Predecessor, Block>,
}

impl<'a> Surroundings<'a> {
    /// The op that allocates the slot.
    pub fn allocation(&self) -> Op {
        self.allocation
    }

    /// The block arguments that a pointer into the slot is passed to, and the views of it that are
    /// not constant.
    pub fn pointers(&self) -> &'a [Value] {
        &self.reach.obscured
    }

    /// Whether a value is the slot's pointer, or a constant view of it.
    pub fn points_into_slot(&self, value: Value) -> bool {
        self.reach.owners.get(value) == Some(self.slot)
    }

    /// Whether blocks may be added.
    pub fn may_branch(&self) -> bool {
        self.may_branch
    }

    /// The ops that use a value, or once did. Their operands may need a [`refresh`](Body::refresh).
    pub fn users(&self, body: &Body<'_>, value: Value) -> impl Iterator<Item = Op> {
        self.users
            .of(value)
            .filter(|&op| body.block_of(op).is_some())
    }

    /// The edges that lead to a block.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Predecessor> {
        self.predecessors.of(block)
    }

    /// Takes the place of [`Body::replace`].
    pub fn replace(&mut self, body: &mut Body<'_>, old: Value, new: Value) {
        let new = body.resolve(new);
        body.replace_later(old, new);
        self.users.transfer(old, new);
    }

    pub(crate) fn refusal(&self) -> (Op, Cause) {
        (self.obstacle.blocker, self.obstacle.cause)
    }
}

impl Sroa {
    pub(super) fn unfold(
        &mut self,
        body: &mut Body<'_>,
        interface: &dyn DestructurableAllocation,
        subject: Subject<'_>,
        obstacle: Obstacle,
    ) -> Result<(), Obstacle> {
        let Self {
            reach,
            users,
            predecessors,
            may_branch,
            ..
        } = self;
        // One access becomes several, which only pays if the slot then goes.
        if reach
            .slices
            .iter()
            .any(|slice| matches!(slice.cohesion, Cohesion::Pinned(_)))
        {
            return Err(obstacle);
        }
        let allocation = subject.allocation;
        let slot = subject.id;
        let op_count = body.op_count();
        let around = Surroundings {
            allocation,
            slot,
            obstacle,
            may_branch: *may_branch,
            reach,
            users,
            predecessors,
        };
        interface
            .unfold(body, around)
            .or_else(|(blocker, cause)| Obstacle::at(blocker, cause))?;
        self.adopt(body, subject, op_count);
        self.slots[slot].generation += 1;
        self.enqueue(slot);
        Ok(())
    }
}
