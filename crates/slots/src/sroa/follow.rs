//! Follows a slot's pointer through its views, and asks each op that it reaches which ranges it
//! touches.

use std::ops::Range;

use inreg_base::IdMap;
use inreg_ir::Users;
use inreg_ir::{Body, Op, Symbols, Value};
use smallvec::SmallVec;

use super::{Obstacle, Slot};
use crate::{
    Cause, Cohesion, DestructurableSlot, Interfaces, MemorySlot, Removal, Slice, SlotAccess,
    SlotUse, View,
};

/// The slot that is being looked at.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub(super) interfaces: &'a Interfaces,
    pub(super) symbols: &'a Symbols,
    pub(super) id: Slot,
    pub(super) allocation: Op,
    pub(super) slot: &'a DestructurableSlot,
}

/// An op that touches the slot's contents, or marks it.
pub(super) struct Accessor {
    pub(super) op: Op,
    /// Whether it can do its work on pieces.
    pub(super) rewires: bool,
    /// Its part of `Reach::operands`.
    operands: Range<usize>,
    /// Its part of `Reach::slices`.
    pub(super) slices: Range<usize>,
}

/// Everything that holds a pointer into one slot.
#[derive(Default)]
pub(super) struct Reach {
    pub(super) accessors: Vec<Accessor>,
    pub(super) slices: Vec<Slice>,
    /// The ops that make views, and those that mem2reg would erase.
    pub(super) erased: Vec<Op>,
    /// The ops that mem2reg would detach, each with an operand.
    pub(super) detached: Vec<(Op, usize)>,
    /// The pointers that may be into the slot, but have no one view, and the first op that makes
    /// one.
    pub(super) obscured: Vec<Value>,
    pub(super) obscurer: Option<Obstacle>,
    /// An op that needs the slot as it is, but only reads it.
    pub(super) reader: Option<Obstacle>,
    /// Whether an op, such as the declaration of a variable, wants to see the values that the slot
    /// takes.
    pub(super) is_observed: bool,
    /// For the whole function, the slot that each pointer was last found to address.
    pub(super) owners: IdMap<Value, Slot>,
    operands: Vec<(usize, View)>,
    held: Vec<(Op, usize, View)>,
    /// A value without a view is no address, but the result of an op that is erased.
    unvisited: Vec<(Value, Option<View>)>,
    visited: IdMap<Value, ()>,
}

impl Reach {
    pub(super) fn find(
        &mut self,
        body: &mut Body<'_>,
        users: &Users<Op>,
        subject: Subject<'_>,
    ) -> Result<(), Obstacle> {
        self.erased.clear();
        self.detached.clear();
        self.held.clear();
        self.obscured.clear();
        (self.obscurer, self.reader, self.is_observed) = (None, None, false);
        self.unvisited.clear();
        self.visited.clear();
        self.unvisited
            .push((subject.slot.memory.pointer, Some(subject.slot.view.clone())));
        while let Some((value, view)) = self.unvisited.pop() {
            self.owners.insert(value, subject.id);
            for op in users.of(value) {
                if body.block_of(op).is_some() {
                    body.refresh(op);
                    self.visit(body, subject, op, value, view.as_ref())?;
                }
            }
        }
        self.ask_accessors(body, subject)
    }

    pub(super) fn access<'a>(
        &'a self,
        subject: Subject<'a>,
        accessor: &Accessor,
    ) -> SlotAccess<'a> {
        access(
            subject,
            accessor.op,
            &self.operands[accessor.operands.clone()],
        )
    }

    /// The op that has the slice at an index.
    pub(super) fn accessor_of(&self, slice: usize) -> &Accessor {
        &self.accessors[self
            .accessors
            .partition_point(|accessor| accessor.slices.end <= slice)]
    }

    /// Whether the obscured pointers, and those that are made from them, are only read through.
    pub(super) fn only_reads_obscured(
        &mut self,
        body: &mut Body<'_>,
        users: &Users<Op>,
        subject: Subject<'_>,
    ) -> bool {
        let interfaces = subject.interfaces;
        let mut slices = Vec::new();
        while let Some(value) = self.obscured.pop() {
            for op in users.of(value) {
                if body.block_of(op).is_none() {
                    continue;
                }
                body.refresh(op);
                let mut made: SmallVec<[Value; 2]> = receivers(body, op, value).collect();
                for operand in positions(body, op, value) {
                    if let Some(interface) = interfaces.safe_access(body, op) {
                        // Where it points has no bearing on whether the op writes.
                        let operands = [(operand, subject.slot.view.clone())];
                        slices.clear();
                        let asked =
                            interface.slices(body, access(subject, op, &operands), &mut slices);
                        if asked.is_err()
                            || slices.is_empty()
                            || slices.iter().any(|slice| slice.writes)
                        {
                            return false;
                        }
                    } else if interfaces.slot_view(body, op).is_some()
                        || removal(body, interfaces, subject.slot.memory, op, operand).is_ok()
                    {
                        made.extend_from_slice(body.results(op));
                    } else {
                        return false;
                    }
                }
                self.obscured.extend(
                    made.into_iter()
                        .filter(|&made| self.visited.insert(made, ()).is_none()),
                );
            }
        }
        true
    }

    fn visit(
        &mut self,
        body: &Body<'_>,
        subject: Subject<'_>,
        op: Op,
        value: Value,
        view: Option<&View>,
    ) -> Result<(), Obstacle> {
        for argument in receivers(body, op, value) {
            let obstacle = Obstacle {
                cause: Cause::Escapes,
                blocker: op,
            };
            view.ok_or(obstacle)?;
            self.obscure(argument, obstacle);
        }
        let interfaces = subject.interfaces;
        for operand in positions(body, op, value) {
            match (view, interfaces.slot_view(body, op)) {
                (Some(view), _) if interfaces.safe_access(body, op).is_some() => {
                    self.held.push((op, operand, view.clone()));
                }
                (Some(base), Some(interface)) => match interface.view(body, op, operand, base) {
                    Ok(view) => self.erase(body, op, Some(view)),
                    Err(cause @ Cause::DynamicIndex) => {
                        self.obscure(body.result(op), Obstacle { cause, blocker: op })
                    }
                    Err(cause) => return Obstacle::at(op, cause),
                },
                _ => match removal(body, interfaces, subject.slot.memory, op, operand)? {
                    Removal::Alias => self.erase(body, op, view.cloned()),
                    Removal::Observe if interfaces.accessor(body, op).is_some() => {
                        self.held
                            .extend(view.map(|view| (op, operand, view.clone())));
                        self.erase(body, op, None);
                    }
                    Removal::Erase | Removal::Observe => self.erase(body, op, None),
                    Removal::Detach => self.detached.push((op, operand)),
                },
            }
        }
        Ok(())
    }

    fn obscure(&mut self, pointer: Value, obstacle: Obstacle) {
        self.obscurer.get_or_insert(obstacle);
        if self.visited.insert(pointer, ()).is_none() {
            self.obscured.push(pointer);
        }
    }

    fn erase(&mut self, body: &Body<'_>, op: Op, view: Option<View>) {
        self.erased.push(op);
        for &result in body.results(op) {
            if self.visited.insert(result, ()).is_none() {
                self.unvisited.push((result, view.clone()));
            }
        }
    }

    /// Each op is asked once, when all its pointers into the slot are known.
    fn ask_accessors(&mut self, body: &Body<'_>, subject: Subject<'_>) -> Result<(), Obstacle> {
        self.accessors.clear();
        self.operands.clear();
        self.slices.clear();
        self.held.sort_by_key(|held| (held.0, held.1));
        self.held.dedup_by_key(|held| (held.0, held.1));
        for held in self.held.chunk_by(|a, b| a.0 == b.0) {
            let op = held[0].0;
            let first_operand = self.operands.len();
            let first_slice = self.slices.len();
            self.operands.extend(
                held.iter()
                    .map(|(_, operand, view)| (*operand, view.clone())),
            );
            if let Some(interface) = subject.interfaces.safe_access(body, op) {
                let access = access(subject, op, &self.operands[first_operand..]);
                interface
                    .slices(body, access, &mut self.slices)
                    .or_else(|cause| Obstacle::at(op, cause))?;
            }
            let rewires = subject.interfaces.accessor(body, op).is_some();
            self.is_observed |= self.slices.len() == first_slice
                && matches!(
                    removal(body, subject.interfaces, subject.slot.memory, op, held[0].1),
                    Ok(Removal::Observe)
                );
            if !rewires {
                self.reader.get_or_insert(Obstacle {
                    cause: Cause::Escapes,
                    blocker: op,
                });
            }
            for slice in &mut self.slices[first_slice..] {
                if slice.range.end > subject.slot.size {
                    return Obstacle::at(op, Cause::OutOfBounds);
                } else if slice.writes && !rewires {
                    return Obstacle::at(op, Cause::Escapes);
                } else if let Some(cause) = concurrency(body, subject, op, slice) {
                    slice.cohesion = Cohesion::Pinned(cause);
                }
            }
            let operands = first_operand..self.operands.len();
            let slices = first_slice..self.slices.len();
            self.accessors.push(Accessor {
                op,
                rewires,
                operands,
                slices,
            });
        }
        Ok(())
    }
}

/// The indices of the operands that are `value`.
fn positions(body: &Body<'_>, op: Op, value: Value) -> impl Iterator<Item = usize> {
    body.operands(op)
        .iter()
        .zip(0..)
        .filter(move |pair| *pair.0 == value)
        .map(|pair| pair.1)
}

/// The block arguments that a terminator passes `value` to.
fn receivers(body: &Body<'_>, op: Op, value: Value) -> impl Iterator<Item = Value> {
    let passed = body
        .edges(op)
        .iter()
        .flat_map(|&edge| body.edge_args(edge).iter().zip(body.args(edge.target)));
    passed
        .filter(move |pair| *pair.0 == value)
        .map(|pair| *pair.1)
}

fn access<'a>(subject: Subject<'a>, op: Op, operands: &'a [(usize, View)]) -> SlotAccess<'a> {
    SlotAccess {
        op,
        allocation: subject.allocation,
        slot: subject.slot,
        operands,
        symbols: subject.symbols,
    }
}

/// How mem2reg would get rid of a use that is neither a view nor an access.
fn removal(
    body: &Body<'_>,
    interfaces: &Interfaces,
    slot: MemorySlot,
    op: Op,
    operand: usize,
) -> Result<Removal, Obstacle> {
    let unknown = if body.decl(op).is_some() {
        Cause::Escapes
    } else {
        Cause::UnknownOp
    };
    let interface = interfaces
        .promotable_op(body, op)
        .filter(|_| body.edges(op).is_empty())
        .ok_or(unknown);
    let answer = interface.and_then(|interface| {
        interface.removal(
            body,
            SlotUse {
                op,
                slot,
                operands: &[operand],
            },
        )
    });
    answer.or_else(|cause| Obstacle::at(op, cause))
}

/// Why an access may run at the same time as another. It must then stay as it is: a store to a part
/// of a promoted piece rewrites all of that piece.
fn concurrency(body: &Body<'_>, subject: Subject<'_>, op: Op, slice: &Slice) -> Option<Cause> {
    let scope = body.parent(subject.allocation);
    body.ancestors(op)
        .take_while(|&around| Some(around) != scope)
        .find_map(
            |around| match subject.interfaces.region_flow(body, around) {
                None => Some(Cause::OpaqueRegion),
                Some(flow) => (slice.writes && flow.channels(body, around).is_empty())
                    .then_some(Cause::ParallelStore),
            },
        )
}
