//! mem2reg: from slots to SSA values.
//!
//! ```text
//! %s = alloca                             %r = if %c {
//! store %a, %s                              yield %b
//! if %c { store %b, %s }         =>       } else { yield %a }
//! %r = load %s
//! ```
//!
//! One numbering of the function in dominance order, and one index of its uses, serve all its
//! slots. Each slot then costs only in proportion to its own accesses and merges:
//!
//! 1. `uses` follows the pointer and asks each op that it reaches. Any of them may refuse.
//! 2. `plan` places merges where definitions meet, sorts definitions and loads by position, and
//!    sweeps over them to find what each load sees. Only merges that some load needs get inputs. It
//!    may refuse too.
//! 3. `rewrite` replaces the accesses. Merges are values, but no block has them as arguments yet.
//!
//! A refused slot is tried again when the op that blocked it changes, as when it stored the pointer
//! in a slot that has gone. At the end, `prune` folds trivial merges and drops dead ones, and
//! `commit` extends each block, branch and region once. The control-flow graph never changes.

mod commit;
mod merges;
mod plan;
mod prune;
mod rewrite;
mod timeline;
mod uses;

use std::collections::VecDeque;
use std::ops::Range;

use inreg_base::{Id, IdMap, IdVec, define_id};
use inreg_ir::Users;
use inreg_ir::{Body, Dominance, Op, Symbols, Traits};

use self::merges::{Merge, Merges};
use self::plan::Plan;
use self::uses::Uses;
use crate::frontier::Frontiers;
use crate::hazards::Hazards;
use crate::{Cause, Interfaces, MemorySlot, Refusal};

/// What became of the slots of a function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Promotion {
    /// For each slot that is now a value, the op that allocated it.
    pub promoted: Vec<Op>,
    /// The slots that stay in memory.
    pub refused: Vec<Refusal>,
    /// How many block arguments and results were added.
    pub merges: usize,
}

define_id!(struct Slot);

/// What holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum User {
    Op(Op),
    Merge(Merge),
}

/// A refusal, before it is known whether it will last.
#[derive(Clone, Copy)]
struct Obstacle {
    cause: Cause,
    blocker: User,
}

impl Obstacle {
    fn at<T>(op: Op, cause: Cause) -> Result<T, Self> {
        Err(Self {
            cause,
            blocker: User::Op(op),
        })
    }
}

#[derive(Clone, Copy)]
enum State {
    Queued,
    Blocked(Obstacle),
    Promoted,
}

struct Candidate {
    allocation: Op,
    slot: MemorySlot,
    state: State,
    /// The next slot that waits for the same op.
    next_waiting: Option<Slot>,
    /// Its part of `Function::observers`.
    observers: Range<usize>,
}

/// What is known about the function, and is shared by its slots.
#[derive(Default)]
struct Function {
    dominance: Dominance,
    /// The function, until it is numbered. If all its slots escape, it never is.
    unnumbered: Option<Op>,
    users: Users<User>,
    slots: IdVec<Slot, Candidate>,
    merges: Merges,
    /// The ops that want to see the values of promoted slots.
    observers: Vec<Op>,
    /// The ops that make default values.
    defaults: Vec<Op>,
    /// Ops from this id on were made by rewriting.
    first_new_op: usize,
}

impl Function {
    fn index(&mut self, body: &Body<'_>, function: Op) {
        self.unnumbered = Some(function);
        self.users.clear();
        body.walk(function)
            .skip(1)
            .for_each(|op| self.users.add_uses(body, op, User::Op(op)));
        self.merges.clear();
        self.observers.clear();
        self.defaults.clear();
        self.first_new_op = body.op_count();
    }

    fn number(&mut self, body: &Body<'_>) {
        if let Some(function) = self.unnumbered.take() {
            self.dominance.compute(body, body.regions(function));
        }
    }
}

/// The pass, with scratch memory that is worth keeping from one function to the next.
///
/// The body must be valid. `function` may be any op with regions.
#[derive(Default)]
pub struct Mem2Reg {
    function: Function,
    frontiers: Frontiers,
    uses: Uses,
    plan: Plan,
    pruning: prune::Scratch,
    queue: VecDeque<Slot>,
    /// The first of the slots that each op blocks.
    waiting: IdMap<Op, Slot>,
    offered: Vec<MemorySlot>,
}

impl Mem2Reg {
    /// Promotes every slot inside `function` that can be promoted.
    ///
    /// If the function has a memref slot and a call, this indexes the body's symbols. To promote
    /// many functions of one module, [`run`](Self::run) is faster.
    pub fn promote_all(&mut self, body: &mut Body<'_>, function: Op) -> Promotion {
        self.promote_with(body, function, &allocations_in(body, function), None)
    }

    /// Like [`promote_all`](Self::promote_all), given the body's [own](Symbols::of) `symbols`.
    pub fn run(&mut self, body: &mut Body<'_>, function: Op, symbols: &Symbols) -> Promotion {
        self.promote_with(
            body,
            function,
            &allocations_in(body, function),
            Some(symbols),
        )
    }

    /// Promotes the slots of some allocations, which are distinct ops inside `function`. Other ops
    /// are ignored.
    pub fn promote(&mut self, body: &mut Body<'_>, function: Op, allocations: &[Op]) -> Promotion {
        self.promote_with(body, function, allocations, None)
    }

    pub(crate) fn promote_with(
        &mut self,
        body: &mut Body<'_>,
        function: Op,
        allocations: &[Op],
        symbols: Option<&Symbols>,
    ) -> Promotion {
        let mut promotion = Promotion::default();
        let Some(interfaces) = body.cx().extension::<Interfaces>() else {
            return promotion;
        };
        let mut hazards = Hazards::default();
        let mut unsafe_slots = Vec::new();
        let mut allocations = allocations.to_vec();
        allocations.retain(|&allocation| {
            let pointers = body
                .results(allocation)
                .iter()
                .filter(|_| interfaces.allocation(body, allocation).is_some());
            let hazard = pointers
                .copied()
                .find_map(|pointer| hazards.check(body, function, symbols, pointer).err());
            unsafe_slots.extend(hazard.map(|(blocker, cause)| Refusal {
                allocation,
                cause,
                blocker,
            }));
            hazard.is_none()
        });
        while self.round(body, interfaces, function, &allocations, &mut promotion) {
            allocations.clear();
            allocations.extend(
                promotion
                    .refused
                    .drain(..)
                    .map(|refusal| refusal.allocation),
            );
            allocations.dedup();
        }
        promotion.refused.append(&mut unsafe_slots);
        promotion
    }

    /// Returns whether a slot was blocked only by a merge that has since been pruned.
    fn round(
        &mut self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        function: Op,
        allocations: &[Op],
        promotion: &mut Promotion,
    ) -> bool {
        self.collect(body, interfaces, allocations, &mut promotion.refused);
        if self.queue.is_empty() {
            return false;
        }
        self.function.index(body, function);
        self.frontiers.clear();
        self.plan.forwarding.clear();
        while !self.queue.is_empty() {
            self.waiting.clear();
            while let Some(slot) = self.queue.pop_front() {
                self.attempt(body, interfaces, slot);
            }
            self.requeue_changed(body);
        }
        self.function.prune(body, &mut self.pruning);
        promotion.merges += self.function.commit(body, interfaces);
        self.conclude(body, interfaces, function, promotion)
    }

    fn collect(
        &mut self,
        body: &Body<'_>,
        interfaces: &Interfaces,
        allocations: &[Op],
        refused: &mut Vec<Refusal>,
    ) {
        self.function.slots.clear();
        for &allocation in allocations {
            let Some(interface) = interfaces.allocation(body, allocation) else {
                continue;
            };
            if let Some(blocker) = body
                .parent(allocation)
                .filter(|&parent| body.has(parent, Traits::GRAPH))
            {
                refused.push(Refusal {
                    allocation,
                    cause: Cause::OpaqueRegion,
                    blocker,
                });
            } else if let Err(cause) = interface.slots(body, allocation, &mut self.offered) {
                refused.push(Refusal {
                    allocation,
                    cause,
                    blocker: allocation,
                });
            }
            for slot in self.offered.drain(..) {
                let candidate = Candidate {
                    allocation,
                    slot,
                    state: State::Queued,
                    next_waiting: None,
                    observers: 0..0,
                };
                self.queue.push_back(self.function.slots.push(candidate));
            }
        }
    }

    fn attempt(&mut self, body: &mut Body<'_>, interfaces: &Interfaces, slot: Slot) {
        let Self {
            function,
            frontiers,
            uses,
            plan,
            queue,
            waiting,
            ..
        } = self;
        let Candidate {
            allocation,
            slot: memory,
            ..
        } = function.slots[slot];
        let planned = uses
            .find(body, interfaces, function, memory)
            .and_then(|()| {
                plan.make(
                    body,
                    interfaces,
                    &function.dominance,
                    frontiers,
                    (allocation, memory.element_type),
                    uses,
                )
            });
        if let Err(obstacle) = planned {
            function.slots[slot].state = State::Blocked(obstacle);
            if let User::Op(blocker) = obstacle.blocker {
                function.slots[slot].next_waiting = waiting.insert(blocker, slot);
            }
            return;
        }
        function.rewrite(body, interfaces, slot, uses, plan);
        function.slots[slot].state = State::Promoted;
        for access in &uses.accesses {
            let mut next = waiting.remove(access.op);
            while let Some(blocked) = next {
                next = function.slots[blocked].next_waiting;
                function.slots[blocked].state = State::Queued;
                queue.push_back(blocked);
            }
        }
    }

    /// Queues the slots whose blocker is gone or has new operands, such as a length that is now a
    /// constant.
    fn requeue_changed(&mut self, body: &mut Body<'_>) {
        for slot in self.function.slots.keys() {
            let candidate = &mut self.function.slots[slot];
            if let State::Blocked(Obstacle {
                blocker: User::Op(blocker),
                ..
            }) = candidate.state
                && (body.block_of(blocker).is_none() || self.uses.is_outdated(body, blocker))
            {
                candidate.state = State::Queued;
                self.queue.push_back(slot);
            }
        }
        self.uses.forget_changes();
    }

    /// Removes the promoted slots and reports on all. Returns whether another round may promote
    /// more.
    fn conclude(
        &mut self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        function: Op,
        promotion: &mut Promotion,
    ) -> bool {
        let mut again = false;
        let already_promoted = promotion.promoted.len();
        for candidates in self
            .function
            .slots
            .values()
            .as_slice()
            .chunk_by(|a, b| a.allocation == b.allocation)
        {
            let allocation = candidates[0].allocation;
            for candidate in candidates {
                let State::Blocked(Obstacle { cause, blocker }) = candidate.state else {
                    self.offered.push(candidate.slot);
                    promotion.promoted.push(allocation);
                    continue;
                };
                let blocker = match blocker {
                    User::Op(op) => op,
                    User::Merge(merge) => {
                        again |= !self.function.merges.is_kept(merge);
                        self.function
                            .merges
                            .carrier(merge, &self.function.dominance)
                    }
                };
                again |= body.block_of(blocker).is_none();
                promotion.refused.push(Refusal {
                    allocation,
                    cause,
                    blocker,
                });
            }
            if let Some(interface) = interfaces
                .allocation(body, allocation)
                .filter(|_| !self.offered.is_empty())
            {
                interface.remove_slots(body, allocation, &self.offered);
                self.offered.clear();
            }
        }
        if promotion.promoted.len() == already_promoted {
            return false;
        }
        body.refresh_function(function, self.function.users.total());
        for &(ty, repair) in interfaces.repairs() {
            let is_promoted = |candidate: &Candidate| {
                candidate.slot.element_type == ty && matches!(candidate.state, State::Promoted)
            };
            if self.function.slots.values().any(is_promoted) {
                repair(body, function);
            }
        }
        again
    }
}

fn allocations_in(body: &Body<'_>, function: Op) -> Vec<Op> {
    let Some(interfaces) = body.cx().extension::<Interfaces>() else {
        return Vec::new();
    };
    body.walk(function)
        .skip(1)
        .filter(|&op| interfaces.allocation(body, op).is_some())
        .collect()
}

/// The ops that were made since the body had `count` of them.
pub(crate) fn ops_since(body: &Body<'_>, count: usize) -> impl Iterator<Item = Op> + use<> {
    (count..body.op_count()).map(Op::new)
}
