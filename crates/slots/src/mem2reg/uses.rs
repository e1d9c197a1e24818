//! Follows a slot's pointer to every op that holds it, and asks each whether it can do without.

use std::cmp::Ordering;

use inreg_base::IdMap;
use inreg_ir::{Block, Body, Dominance, Op, Position, Value};

use super::plan::{block_of, is_defined_after};
use super::{Function, Obstacle, User};
use crate::{Access, Cause, Interfaces, MemorySlot, Removal, SlotUse};

/// An op that has agreed.
#[derive(Clone, Copy)]
pub(super) struct Agreed<T> {
    pub(super) op: Op,
    pub(super) block: Block,
    /// It is filled in once all the uses have been found.
    pub(super) position: Position,
    pub(super) how: T,
    /// Where its part of `Uses::operands` starts and ends.
    operands: (u32, u32),
}

impl<T> Agreed<T> {
    #[inline]
    fn new(body: &Body<'_>, op: Op, how: T, operands: (u32, u32)) -> Self {
        Self {
            op,
            block: block_of(body, op),
            position: 0,
            how,
            operands,
        }
    }
}

/// How a value that must go is related to the slot.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Blocked {
    /// It is the slot's address.
    Address,
    /// It is a result of an op that goes.
    Other,
}

/// The uses of one slot.
#[derive(Default)]
pub(super) struct Uses {
    /// In dominance order.
    pub(super) accesses: Vec<Agreed<Access>>,
    pub(super) removals: Vec<Agreed<Removal>>,
    /// For each of those ops, which of its operands must go.
    operands: Vec<usize>,
    blocked: IdMap<Value, Blocked>,
    unvisited: Vec<Value>,
    /// Those of the value that is being followed.
    users: Vec<User>,
    visited: IdMap<Op, ()>,
    /// The ops that were found with replaced operands, which may now answer other slots
    /// differently.
    changed: IdMap<Op, ()>,
}

impl Uses {
    pub(super) fn find(
        &mut self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        function: &mut Function,
        slot: MemorySlot,
    ) -> Result<(), Obstacle> {
        self.accesses.clear();
        self.removals.clear();
        self.operands.clear();
        self.blocked.clear();
        self.visited.clear();
        self.unvisited.clear();
        self.block(slot.pointer, Blocked::Address);
        while let Some(value) = self.unvisited.pop() {
            self.users.clear();
            self.users.extend(function.users.of(value));
            for index in 0..self.users.len() {
                body.prefetch(index, self.users.len(), |at| {
                    if let User::Op(op) = self.users[at] {
                        op
                    } else {
                        Op::at(0)
                    }
                });
                let user = self.users[index];
                match user {
                    User::Op(op) if body.block_of(op).is_some() => {
                        self.visit(body, interfaces, slot, (op, value))?
                    }
                    User::Op(_) => {}
                    User::Merge(_) => {
                        return Err(Obstacle {
                            cause: Cause::Escapes,
                            blocker: user,
                        });
                    }
                }
            }
        }
        function.number(body);
        let dominance = &function.dominance;
        self.removals
            .iter_mut()
            .for_each(|removal| removal.position = dominance.position(removal.op));
        self.ask_accesses(body, interfaces, dominance, slot)?;
        self.accesses.sort_by(|a, b| {
            a.position
                .cmp(&b.position)
                .then_with(|| order_of_neighbours(body, dominance, a.op, b.op))
        });
        Ok(())
    }

    /// How one of the accesses or removals uses the slot.
    #[inline]
    pub(super) fn slot_use<T>(&self, agreed: &Agreed<T>, slot: MemorySlot) -> SlotUse<'_> {
        let (start, end) = agreed.operands;
        SlotUse {
            op: agreed.op,
            slot,
            operands: &self.operands[start as usize..end as usize],
        }
    }

    /// Whether an op's operands have been replaced since [`forget_changes`](Self::forget_changes).
    pub(super) fn is_outdated(&mut self, body: &mut Body<'_>, op: Op) -> bool {
        self.refresh(body, op);
        self.changed.contains(op)
    }

    pub(super) fn forget_changes(&mut self) {
        self.changed.clear();
    }

    #[inline]
    fn refresh(&mut self, body: &mut Body<'_>, op: Op) {
        if body.refresh(op) {
            self.changed.insert(op, ());
        }
    }

    fn block(&mut self, value: Value, how: Blocked) {
        if self.blocked.insert(value, how).is_none() {
            self.unvisited.push(value);
        }
    }

    #[inline]
    fn visit(
        &mut self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        slot: MemorySlot,
        (op, value): (Op, Value),
    ) -> Result<(), Obstacle> {
        let is_mem_op = interfaces.mem_op(body, op).is_some();
        let interface = interfaces.promotable_op(body, op);
        if !(is_mem_op || interface.is_some())
            || !body.edges(op).is_empty()
            || !body.regions(op).is_empty()
        {
            return Obstacle::at(
                op,
                if body.decl(op).is_some() {
                    Cause::Escapes
                } else {
                    Cause::UnknownOp
                },
            );
        }
        self.refresh(body, op);
        let is_new = self.visited.insert(op, ()).is_none();
        let Some(interface) = interface.filter(|_| !is_mem_op) else {
            // It is asked once all the pointer's other names are known.
            if is_new {
                self.accesses
                    .push(Agreed::new(body, op, Access::NONE, (0, 0)));
            }
            return Ok(());
        };
        let start = self.operands.len();
        let indexed = body.operands(op).iter().enumerate();
        self.operands
            .extend(indexed.filter_map(|(index, &used)| (used == value).then_some(index)));
        let is_address = self.blocked.get(value) == Some(Blocked::Address);
        let how = match interface.removal(
            body,
            SlotUse {
                op,
                slot,
                operands: &self.operands[start..],
            },
        ) {
            Err(cause) => return Obstacle::at(op, cause),
            Ok(Removal::Alias | Removal::Observe) if !is_address => Removal::Erase,
            // Nothing says which of two pointers it would follow.
            Ok(Removal::Alias) if !is_new => return Obstacle::at(op, Cause::Escapes),
            Ok(how) => how,
        };
        for &result in if how == Removal::Detach {
            &[]
        } else {
            body.results(op)
        } {
            self.block(
                result,
                if how == Removal::Alias {
                    Blocked::Address
                } else {
                    Blocked::Other
                },
            );
        }
        if is_new || how == Removal::Detach {
            let operands = (start as u32, self.operands.len() as u32);
            self.removals.push(Agreed::new(body, op, how, operands));
        }
        Ok(())
    }

    fn ask_accesses(
        &mut self,
        body: &Body<'_>,
        interfaces: &Interfaces,
        dominance: &Dominance,
        slot: MemorySlot,
    ) -> Result<(), Obstacle> {
        let mut has_bytes = false;
        for index in 0..self.accesses.len() {
            body.prefetch(index, self.accesses.len(), |at| self.accesses[at].op);
            let access = &mut self.accesses[index];
            let op = access.op;
            access.position = dominance.position(op);
            let start = self.operands.len();
            for (index, &operand) in body.operands(op).iter().enumerate() {
                match self.blocked.get(operand) {
                    Some(Blocked::Address) => self.operands.push(index),
                    Some(Blocked::Other) => return Obstacle::at(op, Cause::Escapes),
                    None => {}
                }
            }
            access.operands = (start as u32, self.operands.len() as u32);
            let operands = &self.operands[start..];
            let interface = interfaces
                .mem_op(body, op)
                .expect("it was listed as an access");
            access.how = interface
                .access(body, SlotUse { op, slot, operands })
                .or_else(|cause| Obstacle::at(op, cause))?;
            if let Some(graph) = graph_around(body, dominance, op, access.position) {
                return Obstacle::at(graph, Cause::OpaqueRegion);
            }
            has_bytes |= access.how.moves_padding || access.how.copies || access.how.needs_layout;
        }
        if has_bytes {
            self.check_bytes()
        } else {
            Ok(())
        }
    }

    /// Refuses a slot if one op writes what a value cannot hold, and another can tell.
    fn check_bytes(&self) -> Result<(), Obstacle> {
        let refuse = |cause, writes: fn(Access) -> bool, reads: fn(Access) -> bool| {
            let is_written = self
                .accesses
                .iter()
                .any(|access| access.how.stores && writes(access.how));
            let reader = self
                .accesses
                .iter()
                .find(|access| access.how.loads && reads(access.how));
            reader
                .filter(|_| is_written)
                .map_or(Ok(()), |reader| Obstacle::at(reader.op, cause))
        };
        refuse(Cause::UnknownLayout, |_| true, |how| how.needs_layout)?;
        refuse(
            Cause::Padding,
            |how| how.moves_padding,
            |how| how.moves_padding,
        )?;
        refuse(
            Cause::CopiedBytes,
            |how| how.copies,
            |how| how.copies || how.reinterprets || how.stores,
        )?;
        refuse(Cause::CopiedBytes, |how| how.reinterprets, |how| how.copies)
    }
}

/// The op whose region lets `op` use a value before its definition. The order of the ops there
/// means nothing.
#[inline]
fn graph_around(body: &Body<'_>, dominance: &Dominance, op: Op, position: Position) -> Option<Op> {
    let early = body
        .operands(op)
        .iter()
        .filter(|&&value| is_defined_after(body, dominance, value, position));
    let regions = early.filter_map(|&early| body.region_of(body.defining_block(early)?));
    regions
        .filter(|&region| body.may_be_graph(region))
        .find_map(|region| body.owner(region))
}

/// Ops that were made from one op share its position, and are neighbours in its block.
fn order_of_neighbours(body: &Body<'_>, dominance: &Dominance, a: Op, b: Op) -> Ordering {
    let later = std::iter::successors(Some(a), |&op| body.next_op(op));
    match later
        .take_while(|&op| dominance.position(op) == dominance.position(a))
        .position(|op| op == b)
    {
        Some(0) => Ordering::Equal,
        Some(_) => Ordering::Less,
        None => Ordering::Greater,
    }
}
