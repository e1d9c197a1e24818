//! Carries out the partition of one slot.
//!
//! A slot with a [reader](super::follow::Reach::reader) stays, with all that writes it. Its pieces
//! are then copies: they are written too, and its loads go to them.

use inreg_ir::{Body, Builder, Op};

use super::follow::Subject;
use super::{Sroa, State};
use crate::mem2reg::ops_since;
use crate::{Cohesion, Content, DestructurableAllocation, Piece, Pieces, Slice, SlotUse};

impl Sroa {
    pub(super) fn rewire(
        &mut self,
        body: &mut Body<'_>,
        allocation: &dyn DestructurableAllocation,
        subject: Subject<'_>,
    ) {
        let op_count = body.op_count();
        let interfaces = subject.interfaces;
        let reader = self.reach.reader;
        self.pieces.clear();
        for planned in &self.partition.pieces {
            let range = planned.range.clone();
            let element_type = planned.element_type.ok();
            let builder = &mut Builder::before(body, subject.allocation);
            let pointer = allocation.allocate(builder, subject.allocation, &range, element_type);
            self.pieces.push(Piece {
                range,
                pointer,
                element_type,
            });
        }

        let pieces = Pieces(&self.pieces);
        let mut gone = Vec::new();
        for accessor in &self.reach.accessors {
            let op = accessor.op;
            let slices = &self.reach.slices[accessor.slices.clone()];
            let Some(interface) = interfaces.accessor(body, op) else {
                continue;
            };
            let has_piece = |slice: &Slice| !pieces.overlapping(&slice.range).is_empty();
            let writes = slices.iter().any(|slice| slice.writes && has_piece(slice));
            let is_spared = matches!(slices, [only] if !only.writes && only.content != Content::Copy && has_piece(only));
            if reader.is_some() && !writes && !is_spared {
                continue;
            }
            body.refresh(op);
            let first = body.op_count();
            let new = interface.rewire(
                &mut Builder::before(body, op),
                self.reach.access(subject, accessor),
                pieces,
            );
            if !slices
                .iter()
                .any(|slice| matches!(slice.cohesion, Cohesion::Pinned(_)))
            {
                self.built.extend(
                    ops_since(body, first)
                        .filter(|&op| interfaces.destructurable(body, op).is_none()),
                );
            }
            if let Some(&result) = body.results(op).first() {
                let new = body.resolve(new.expect("an accessor with a result replaces it"));
                body.replace_later(result, new);
                self.users.transfer(result, new);
            }
            gone.extend((reader.is_none() || is_spared).then_some(op));
        }

        if reader.is_none() {
            for &(op, operand) in &self.reach.detached {
                let interface = interfaces
                    .promotable_op(body, op)
                    .expect("it asked to be detached");
                let used = SlotUse {
                    op,
                    slot: subject.slot.memory,
                    operands: &[operand],
                };
                interface.detach(&mut Builder::before(body, op), used);
            }
            self.reach
                .erased
                .iter()
                .chain([&subject.allocation])
                .for_each(|&op| body.remove(op));
            self.slots[subject.id].state = State::Gone;
        }
        gone.into_iter().for_each(|op| self.remove(body, op));
        self.adopt(body, subject, op_count);
    }

    /// Removes an op, and takes another look at the slots that it used.
    pub(super) fn remove(&mut self, body: &mut Body<'_>, op: Op) {
        body.remove(op);
        for &operand in body.operands(op) {
            let Some(other) = self.reach.owners.get(operand) else {
                continue;
            };
            match self.slots[other].state {
                State::Blocked(obstacle) if body.block_of(obstacle.blocker).is_some() => {}
                State::Blocked(_) | State::Whole(_) | State::Deferred
                    if self.slots[other].is_hub =>
                {
                    self.slots[other].state = State::Queued;
                    self.hubs.push_back(other);
                }
                State::Blocked(_) | State::Whole(_) | State::Deferred => self.enqueue(other),
                _ => {}
            }
        }
    }

    /// Enters the ops that interfaces have built in the lists of users, and new allocations among
    /// the slots.
    pub(super) fn adopt(&mut self, body: &mut Body<'_>, subject: Subject<'_>, old_op_count: usize) {
        let mut next_piece = 0;
        let mut made = Vec::new();
        self.outcome.changed = true;
        for op in ops_since(body, old_op_count) {
            body.refresh(op);
            self.index(body, op);
            if subject.interfaces.destructurable(body, op).is_some() {
                let piece = self
                    .pieces
                    .get(next_piece)
                    .filter(|piece| piece.pointer == body.result(op));
                next_piece += usize::from(piece.is_some());
                made.push((op, piece.is_some_and(|piece| piece.element_type.is_some())));
            }
        }
        for (allocation, is_value) in made {
            let slot = self.add_slot(allocation, Some(subject.id));
            if is_value {
                self.slots[slot].state = State::Promotable
            } else {
                self.enqueue(slot)
            }
        }
    }
}
