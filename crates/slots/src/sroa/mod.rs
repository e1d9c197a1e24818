//! Scalar replacement of aggregates: splits slots into pieces that mem2reg can promote, and
//! promotes them.
//!
//! ```text
//! %s = alloca 16 units                    %x = alloca T           ; 4..8
//! copy %from -> %s[0..16]        =>       store (load %from[4..8]), %x
//! %v = load T, %s[4..8]                   %v = load T, %x
//! ```
//!
//! A slot is split by the ranges that are accessed and not by its declared type, so padding and
//! punned bytes are ranges like any other. With one index of the function's uses, a slot costs in
//! proportion to its own accesses:
//!
//! 1. `follow` finds the ops that hold the pointer, and the slices that they touch. Any of them may
//!    refuse.
//! 2. `partition` chooses the pieces. It may refuse too.
//! 3. `rewire` allocates the pieces and has each op rebuild itself on them.
//!
//! If the pointer goes into a choice among pointers, the allocation may first `unfold` the accesses
//! through that.
//!
//! Bytes that are only copied through a slot cannot become a value, so `forward` tries to lead the
//! copies past it.
//!
//! Cutting a copy tells the slot at its other end where to split, so that slot is looked at again.
//! When no slot is left to look at, the pieces are promoted, and it all starts over for the slots
//! whose blockers that changed.

mod carriers;
mod follow;
mod forward;
mod partition;
mod rewire;
mod unfold;

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use inreg_analysis::DeadCode;
use inreg_base::{IdMap, IdVec, define_id};
use inreg_ir::{Block, Body, Op, Predecessor, Symbols, Traits, Value};
use rustc_hash::FxHasher;

use self::follow::{Reach, Subject};
use self::partition::Partition;
pub use self::unfold::Surroundings;
use crate::hazards::Hazards;
use crate::{Cause, Content, Interfaces, Mem2Reg, Piece, Promotion, Refusal};
use inreg_ir::Users;

/// Each round indexes the function anew, and frees the slots whose addresses were kept in those of
/// the last.
const MOST_ROUNDS: usize = 64;
/// Two slots that are copied to each other at a shift could go on cutting each other, a unit at a
/// time.
const MOST_GENERATIONS: u32 = 24;
/// Looking at a slot with more accessors after each change to one of them would take quadratic
/// time.
const HUB_ACCESSORS: usize = 64;

/// Slots that are made of copies of smaller ones could double the code at each level. Splitting
/// stops once it has built this many ops for each that the function had, and `SPARE_OPS` more.
const GROWTH: usize = 64;
const SPARE_OPS: usize = 1 << 16;

/// What became of the slots of a function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Destructuring {
    /// As `promoted`, the slots of the input of which nothing is left in memory. As `refused`,
    /// every slot that the function now has; a piece has the location of the slot that it was cut
    /// from.
    pub promotion: Promotion,
    /// How many slots were split.
    pub split: usize,
    /// How many of those had a range that needed no piece.
    pub shrunk: usize,
    /// How many pieces they were split into.
    pub pieces: usize,
    /// Whether the function changed.
    pub changed: bool,
}

define_id!(struct Slot);

/// Whether mem2reg runs before anything has been split.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    First,
    Later,
}

#[derive(Clone, Copy)]
struct Obstacle {
    cause: Cause,
    blocker: Op,
}

impl Obstacle {
    fn at<T>(blocker: Op, cause: Cause) -> Result<T, Self> {
        Err(Self { cause, blocker })
    }
}

#[derive(Clone, Copy)]
enum State {
    Queued,
    /// It can be split, but is better split after the slots that it is copied to and from.
    Deferred,
    /// It is mem2reg's turn.
    Promotable,
    /// An op keeps it from being split, for as long as that op is the same.
    Blocked(Obstacle),
    /// Its accesses leave nothing to split off, for as long as they are all the same.
    Whole(Obstacle),
    /// mem2reg refused it.
    Kept(Obstacle),
    Gone,
}

#[derive(Clone, Copy)]
struct Candidate {
    allocation: Op,
    state: State,
    /// The slot of the input that it comes from, and by how many splits.
    origin: Slot,
    generation: u32,
    /// The operands that its blocker had.
    fingerprint: u64,
    /// Whether so many ops use it that it is looked at again only when no other slot is waiting.
    is_hub: bool,
}

/// The pass, with scratch memory that is worth keeping from one function to the next.
#[derive(Default)]
pub struct Sroa {
    may_branch: bool,
    mem2reg: Mem2Reg,
    slots: IdVec<Slot, Candidate>,
    by_allocation: IdMap<Op, Slot>,
    /// The pointers that copies use.
    copied: IdMap<Value, ()>,
    queue: VecDeque<Slot>,
    deferred: VecDeque<Slot>,
    hubs: VecDeque<Slot>,
    users: Users<Op>,
    predecessors: Users<Predecessor, Block>,
    reach: Reach,
    partition: Partition,
    pieces: Vec<Piece>,
    /// The ops that take the place of accesses. They stay only if their results are needed.
    built: Vec<Op>,

    dead: DeadCode,
    hazards: Hazards,
    /// The number of ops in the body at which splitting stops.
    op_limit: usize,
    outcome: Destructuring,
}

impl Sroa {
    /// Unless it `may_branch`, which by default it may not, the pass keeps the control-flow graph
    /// as it is.
    pub fn new(may_branch: bool) -> Self {
        Self {
            may_branch,
            ..Self::default()
        }
    }

    /// Splits and promotes the slots inside `function`, which may be any op with regions. The body
    /// must be valid, and `symbols` must be [its own](Symbols::of).
    pub fn run(&mut self, body: &mut Body<'_>, function: Op, symbols: &Symbols) -> Destructuring {
        let Some(interfaces) = body.cx().extension::<Interfaces>() else {
            return Destructuring::default();
        };
        self.collect(body, interfaces, function);
        self.promote(body, function, symbols, Round::First);
        for _ in 0..MOST_ROUNDS {
            if self.queue.is_empty() {
                break;
            }
            self.split(body, interfaces, function, symbols);
            self.promote(body, function, symbols, Round::Later);
        }
        self.drop_unneeded(body, function);
        self.conclude()
    }

    /// Drops what rewiring built in vain: the parts of a value that were stored in a piece and
    /// never loaded.
    fn drop_unneeded(&mut self, body: &mut Body<'_>, function: Op) {
        self.built
            .retain(|&op| body.block_of(op).is_some() && body.results(op).len() == 1);
        self.dead.sweep_among(body, function, &self.built);
        self.built.clear();
    }

    fn collect(&mut self, body: &Body<'_>, interfaces: &Interfaces, function: Op) {
        self.slots.clear();
        self.by_allocation.clear();
        self.copied.clear();
        self.queue.clear();
        self.reach.owners.clear();
        self.partition.carriers.clear();
        self.hazards = Hazards::default();
        self.op_limit = body.op_count() + SPARE_OPS;
        for op in body.walk(function).skip(1) {
            self.op_limit += GROWTH;
            if interfaces.allocation(body, op).is_some()
                || interfaces.destructurable(body, op).is_some()
            {
                self.add_slot(op, None);
            } else if interfaces
                .safe_access(body, op)
                .is_some_and(|access| access.copies())
            {
                body.operands(op)
                    .iter()
                    .for_each(|&operand| _ = self.copied.insert(operand, ()));
            }
        }
        for slot in self.slots.keys() {
            if !self.suits_mem2reg(body, interfaces, self.slots[slot].allocation) {
                self.enqueue(slot);
            }
        }
    }

    /// Whether mem2reg can do nothing to a slot that splitting would do better.
    fn suits_mem2reg(&self, body: &Body<'_>, interfaces: &Interfaces, allocation: Op) -> bool {
        interfaces
            .destructurable(body, allocation)
            .is_none_or(|interface| {
                interface.is_scalar(body, allocation)
                    && interfaces.allocation(body, allocation).is_some()
                    && !self.copied.contains(body.result(allocation))
            })
    }

    fn add_slot(&mut self, allocation: Op, parent: Option<Slot>) -> Slot {
        let own = (inreg_base::Id::new(self.slots.len()), 0);
        let (origin, generation) = parent.map_or(own, |slot| {
            (self.slots[slot].origin, self.slots[slot].generation + 1)
        });
        let slot = self.slots.push(Candidate {
            allocation,
            state: State::Promotable,
            origin,
            generation,
            fingerprint: 0,
            is_hub: false,
        });
        self.by_allocation.insert(allocation, slot);
        slot
    }

    fn enqueue(&mut self, slot: Slot) {
        self.slots[slot].state = State::Queued;
        self.queue.push_back(slot);
    }

    /// Runs mem2reg, and queues the slots that may now be split.
    fn promote(&mut self, body: &mut Body<'_>, function: Op, symbols: &Symbols, round: Round) {
        let interfaces = body
            .cx()
            .extension::<Interfaces>()
            .expect("`run` found them");
        let is_due = |candidate: &&Candidate| matches!(candidate.state, State::Promotable);
        if self.slots.values().any(|candidate| is_due(&candidate)) {
            // mem2reg follows a chain of slots that hold each other's addresses in one run.
            let is_waiting = |candidate: &&Candidate| {
                matches!(candidate.state, State::Blocked(_))
                    && self.suits_mem2reg(body, interfaces, candidate.allocation)
            };
            let offered = self
                .slots
                .values()
                .filter(|candidate| is_due(candidate) || is_waiting(candidate));
            let offered: Vec<Op> = offered.map(|candidate| candidate.allocation).collect();
            let promotion = self
                .mem2reg
                .promote_with(body, function, &offered, Some(symbols));
            self.outcome.promotion.merges += promotion.merges;
            self.outcome.changed |= !promotion.promoted.is_empty();
            for slot in promotion
                .promoted
                .iter()
                .filter_map(|&allocation| self.by_allocation.get(allocation))
            {
                self.slots[slot].state = State::Gone;
            }
            for Refusal {
                allocation,
                cause,
                blocker,
            } in promotion.refused
            {
                let slot = self.by_allocation.get(allocation).expect("it was offered");
                match self.slots[slot].state {
                    State::Blocked(_) | State::Queued => {}
                    _ if round == Round::First
                        && interfaces.destructurable(body, allocation).is_some() =>
                    {
                        self.enqueue(slot)
                    }
                    _ => self.slots[slot].state = State::Kept(Obstacle { cause, blocker }),
                }
            }
        }
        for slot in self.slots.keys() {
            if let State::Blocked(Obstacle { blocker, .. }) | State::Whole(Obstacle { blocker, .. }) =
                self.slots[slot].state
                && (body.block_of(blocker).is_none()
                    || fingerprint(body, blocker) != self.slots[slot].fingerprint)
            {
                self.enqueue(slot);
            }
        }
    }

    fn split(
        &mut self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        function: Op,
        symbols: &Symbols,
    ) {
        self.users.clear();
        self.predecessors.clear();
        body.walk(function).for_each(|op| self.index(body, op));
        let changed_before = std::mem::take(&mut self.outcome.changed);
        while let Some(slot) = self
            .queue
            .pop_front()
            .or_else(|| self.deferred.pop_front())
            .or_else(|| self.hubs.pop_front())
        {
            if matches!(self.slots[slot].state, State::Queued | State::Deferred) {
                self.attempt(body, interfaces, function, symbols, slot);
            }
        }
        if self.outcome.changed {
            body.refresh_function(function, self.users.total());
        }
        self.outcome.changed |= changed_before;
    }

    #[inline]
    fn index(&mut self, body: &Body<'_>, op: Op) {
        self.users.add_uses(body, op, op);
        for (edge, index) in body.edges(op).iter().zip(0..) {
            self.predecessors
                .add(edge.target, Predecessor { op, edge: index });
        }
    }

    fn attempt(
        &mut self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        function: Op,
        symbols: &Symbols,
        id: Slot,
    ) {
        let Candidate {
            allocation,
            state,
            generation,
            ..
        } = self.slots[id];
        let interface = interfaces
            .destructurable(body, allocation)
            .expect("only such slots are queued");
        body.refresh(allocation);
        let slot = match interface.slot(body, allocation) {
            _ if generation > MOST_GENERATIONS || body.op_count() > self.op_limit => {
                Err(Cause::TooManyPieces)
            }
            _ if body
                .parent(allocation)
                .is_some_and(|parent| body.has(parent, Traits::GRAPH)) =>
            {
                Err(Cause::OpaqueRegion)
            }
            found => found,
        };
        let slot = match slot {
            Ok(slot) => slot,
            Err(cause) => {
                return self.block(
                    body,
                    id,
                    Obstacle {
                        cause,
                        blocker: allocation,
                    },
                );
            }
        };
        if let Err((blocker, cause)) =
            self.hazards
                .check(body, function, Some(symbols), slot.memory.pointer)
        {
            return self.block(body, id, Obstacle { cause, blocker });
        }
        let subject = Subject {
            interfaces,
            symbols,
            id,
            allocation,
            slot: &slot,
        };
        let found = self.reach.find(body, &self.users, subject);
        self.slots[id].is_hub = self.reach.accessors.len() > HUB_ACCESSORS;
        if let Err(obstacle) = found {
            return self.block(body, id, obstacle);
        }
        if let Some(obstacle) = self.reach.obscurer {
            let Err(obstacle) = self.unfold(body, interface, subject, obstacle) else {
                return;
            };
            if !self.reach.only_reads_obscured(body, &self.users, subject) {
                return self.block(body, id, obstacle);
            }
            self.reach.reader = Some(obstacle);
        }
        if let Some(reader) = self.reach.reader {
            self.block(body, id, reader);
            if self
                .partition
                .make(body, interface, subject, &self.reach)
                .is_ok()
                && !self.partition.pieces.is_empty()
            {
                self.rewire(body, interface, subject);
            }
            return;
        }
        let planned = self.partition.make(body, interface, subject, &self.reach);
        if self.partition.keeps_copied_bytes && self.forward_copies(body, subject) {
            return;
        }
        if let Err(obstacle) = planned {
            self.slots[id].state = State::Whole(obstacle);
            self.slots[id].fingerprint = fingerprint(body, obstacle.blocker);
        } else if self.is_plain(body, subject) {
            self.slots[id].state = State::Promotable;
        } else if self.partition.passes_through && matches!(state, State::Queued) {
            self.slots[id].state = State::Deferred;
            self.deferred.push_back(id);
        } else {
            self.rewire(body, interface, subject);
            let covered: u64 = self
                .pieces
                .iter()
                .map(|piece| piece.range.end - piece.range.start)
                .sum();
            self.outcome.split += 1;
            self.outcome.shrunk += usize::from(covered < slot.size);
            self.outcome.pieces += self.pieces.len();
        }
    }

    fn block(&mut self, body: &Body<'_>, slot: Slot, obstacle: Obstacle) {
        self.slots[slot].state = State::Blocked(obstacle);
        self.slots[slot].fingerprint = fingerprint(body, obstacle.blocker);
    }

    /// Whether the slot is already what its one piece would be.
    fn is_plain(&self, body: &Body<'_>, subject: Subject<'_>) -> bool {
        let content = Content::Value(subject.slot.memory.element_type);
        let is_direct = |op| {
            subject.interfaces.mem_op(body, op).is_some()
                || subject.interfaces.promotable_op(body, op).is_some()
        };
        matches!(&*self.partition.pieces, [only] if only.element_type.is_ok())
            && self.reach.erased.is_empty()
            && self
                .reach
                .slices
                .iter()
                .all(|slice| slice.range.start == 0 && slice.content == content)
            && self
                .reach
                .accessors
                .iter()
                .all(|accessor| is_direct(accessor.op) && accessor.slices.len() <= 1)
            && subject
                .interfaces
                .allocation(body, subject.allocation)
                .is_some()
    }

    fn conclude(&mut self) -> Destructuring {
        let mut outcome = std::mem::take(&mut self.outcome);
        let mut stays = IdMap::default();
        for &Candidate {
            allocation,
            state,
            origin,
            ..
        } in self.slots.values()
        {
            let Obstacle { cause, blocker } = match state {
                State::Gone => continue,
                State::Blocked(obstacle) | State::Whole(obstacle) | State::Kept(obstacle) => {
                    obstacle
                }
                _ => Obstacle {
                    cause: Cause::TooManyPieces,
                    blocker: allocation,
                },
            };
            stays.insert(origin, ());
            outcome.promotion.refused.push(Refusal {
                allocation,
                cause,
                blocker,
            });
        }
        let promoted = self
            .slots
            .keys()
            .filter(|&slot| self.slots[slot].origin == slot && !stays.contains(slot));
        outcome
            .promotion
            .promoted
            .extend(promoted.map(|slot| self.slots[slot].allocation));
        outcome
    }
}

/// Changes when an op gets other operands. A collision only costs a chance to split.
fn fingerprint(body: &Body<'_>, op: Op) -> u64 {
    let mut hasher = FxHasher::default();
    body.used_values(op)
        .for_each(|value| value.hash(&mut hasher));
    hasher.finish()
}
