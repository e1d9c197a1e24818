//! Why a slot stays in memory.

use inreg_ir::{Body, Def, Op, Traits, Value};
use rustc_hash::FxHashSet;

use crate::Interfaces;

/// The kind of obstacle that keeps a slot in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The pointer goes where it cannot be followed: into a call, into memory, or along a branch.
    Escapes,
    /// An op of an unknown dialect uses the pointer, and may do anything with it.
    UnknownOp,
    /// The allocation holds several elements, or a number of them that is not known.
    NotScalar,
    /// An op addresses only a part of the slot.
    PartialAccess,
    /// An access has a type that the slot's value cannot be turned into, or made from.
    TypeMismatch,
    /// An access is volatile.
    Volatile,
    /// The slot's padding is both written and read, and a value has none.
    Padding,
    /// The slot must be in memory for the sake of a calling convention or the like.
    Pinned,
    /// The slot is used inside a region of which it is not known when, or how often, it runs.
    OpaqueRegion,
    /// The slot is written inside a region whose iterations may run at the same time.
    ParallelStore,
    /// The slot's value would have to pass through a terminator that cannot carry it.
    OpaqueTerminator,
    /// An access is at an index, or has a length, that is not a constant.
    DynamicIndex,
    /// The pointer is one of several, and an access through it cannot be made one for each.
    PointerChoice,
    /// An access reaches outside the slot.
    OutOfBounds,
    /// The range is only ever copied or filled, and is too large for a register.
    OnlyCopied,
    /// Splitting the slot would multiply the code, or take too many rounds.
    TooManyPieces,
    /// An op or a type is an exception to the role that its dialect file gives it.
    Excepted,
    /// A part of the slot is accessed both as one value and by its members, and no op converts
    /// between the two.
    WholeAndParts,
    /// An op can access the slot as a whole, but not the pieces that it would be cut into.
    Unsplittable,
    /// Bytes are copied in, and then copied out or read in parts. No value could keep both the
    /// poison of each byte and the provenance of a pointer among them.
    CopiedBytes,
    /// What an access touches depends on the target, and the module does not say what that is.
    UnknownLayout,
    /// The slot is in a memory space that other threads may share, and an op may wait for them.
    Shared,
    /// A call may return twice, and the second time find the slot as a later op left it.
    ReturnsTwice,
}

impl Cause {
    /// A stable name for reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Escapes => "escapes",
            Self::UnknownOp => "unknown-op",
            Self::NotScalar => "not-scalar",
            Self::PartialAccess => "partial-access",
            Self::TypeMismatch => "type-mismatch",
            Self::Volatile => "volatile",
            Self::Padding => "padding",
            Self::Pinned => "pinned",
            Self::OpaqueRegion => "opaque-region",
            Self::ParallelStore => "parallel-store",
            Self::OpaqueTerminator => "opaque-terminator",
            Self::DynamicIndex => "dynamic-index",
            Self::PointerChoice => "pointer-choice",
            Self::OutOfBounds => "out-of-bounds",
            Self::OnlyCopied => "only-copied",
            Self::TooManyPieces => "too-many-pieces",
            Self::Excepted => "excepted",
            Self::WholeAndParts => "whole-and-parts",
            Self::Unsplittable => "unsplittable",
            Self::CopiedBytes => "copied-bytes",
            Self::UnknownLayout => "unknown-layout",
            Self::Shared => "shared",
            Self::ReturnsTwice => "returns-twice",
        }
    }

    /// What is in the way and what would unblock the slot, for a person to read.
    pub fn advice(self) -> (&'static str, &'static str) {
        match self {
            Self::Escapes => (
                "its address goes where it cannot be followed",
                "pass the value instead of its address, inline the callee, hand over a copy made just for this op, \
                 or give an op of your own dialect a role",
            ),
            Self::UnknownOp => (
                "an op that is not declared holds its address",
                "declare the op and its role in a dialect file, and load that with --dialect",
            ),
            Self::NotScalar => (
                "it is not a single value of a fixed size",
                "give it a constant size and ordinary accesses, so that --sroa or --promote can split it",
            ),
            Self::PartialAccess => (
                "only a part of it is addressed",
                "split it with --sroa or --promote",
            ),
            Self::TypeMismatch => (
                "it is accessed as a type that its value does not convert to",
                "access it as one type, or let --sroa or --promote cut it by bytes",
            ),
            Self::Volatile => (
                "an access is volatile",
                "drop 'volatile' if nothing else looks at this memory",
            ),
            Self::Padding => (
                "its padding is both written and read, and a value has none",
                "copy it field by field, or let --sroa or --promote keep the padding as a piece",
            ),
            Self::Pinned => (
                "a calling convention or the like needs it in memory",
                "work on an ordinary local, and copy that here only where it is needed",
            ),
            Self::OpaqueRegion => (
                "it is used in a region, and nothing says when or how often that runs",
                "give the op a role in a dialect file, or load before it and store after it",
            ),
            Self::ParallelStore => (
                "it is written in a region whose iterations may run at the same time",
                "allocate it inside the region, use a reduction, or make the loop sequential",
            ),
            Self::OpaqueTerminator => (
                "its value would have to pass a terminator that cannot carry it",
                "declare the terminator in a dialect file, with edges or yields that admit the slot's type",
            ),
            Self::DynamicIndex => (
                "an index or a length is not a constant",
                "unroll the loop, or choose between accesses at constant indices",
            ),
            Self::PointerChoice => (
                "its address is one of several that a pointer may hold",
                "choose between the values instead of between their addresses",
            ),
            Self::OutOfBounds => (
                "an access reaches outside it",
                "correct the access, or make the slot large enough",
            ),
            Self::OnlyCopied => (
                "it is only copied or filled, and is too large for a register",
                "copy straight from the source to the destination",
            ),
            Self::TooManyPieces => (
                "splitting it would multiply the code",
                "keep the parts that are used on their own in variables of their own",
            ),
            Self::Excepted => (
                "its dialect file makes an exception for this op or type",
                "see the 'unless', 'only' and 'default' of the role",
            ),
            Self::WholeAndParts => (
                "it is accessed both as one value and member by member",
                "access it in one of those ways only",
            ),
            Self::CopiedBytes => (
                "its bytes are copied, and no value keeps both their poison and their provenance",
                "load and store the members by their types, or split it with --sroa or --promote",
            ),
            Self::UnknownLayout => (
                "what an access touches depends on the target, which the module does not state",
                "give the module a data layout or a target triple",
            ),
            Self::Shared => (
                "other threads may share its memory space, and this op may wait for them",
                "allocate it in the default memory space if it belongs to one thread",
            ),
            Self::ReturnsTwice => (
                "this call may return twice, and then finds memory as later ops left it",
                "move the code that uses it into a function of its own",
            ),
            Self::Unsplittable => (
                "an op of another dialect cannot access the pieces that it would be cut into",
                "use the loads and stores of the dialect that allocates it, or one slot for each element",
            ),
        }
    }
}

/// A slot that stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The op that allocates it.
    pub allocation: Op,
    /// Why it stays.
    pub cause: Cause,
    /// The first op that was found to stand in the way. It may be the allocation itself.
    pub blocker: Op,
}

impl Refusal {
    /// The ops through which the pointer gets from the allocation to the blocker, in that order and
    /// without those two.
    ///
    /// It is worked out here, backwards from the blocker, so that a pass whose refusals nobody
    /// reads pays nothing.
    pub fn chain(&self, body: &Body<'_>) -> Vec<Op> {
        let Some(interfaces) = body.cx().extension::<Interfaces>() else {
            return Vec::new();
        };
        let passes_pointers = |op| {
            body.has(op, Traits::PURE)
                || interfaces.slot_view(body, op).is_some()
                || interfaces.promotable_op(body, op).is_some()
        };
        // Each op that was reached, with the index of the one that uses it.
        let mut reached = vec![(self.blocker, 0)];
        let mut seen = FxHashSet::default();
        let mut next = 0;
        while let Some(&(user, _)) = reached.get(next).filter(|_| next < MOST_SEARCHED) {
            for op in body
                .used_values(user)
                .filter_map(|value| maker(body, value))
            {
                if op == self.allocation {
                    let path = std::iter::successors(Some(next), |&index| Some(reached[index].1));
                    return path
                        .take_while(|&index| index != 0)
                        .map(|index| reached[index].0)
                        .collect();
                } else if passes_pointers(op) && seen.insert(op) {
                    reached.push((op, next));
                }
            }
            next += 1;
        }
        Vec::new()
    }
}

/// How many ops are looked at for one chain, which keeps explaining all slots linear.
const MOST_SEARCHED: usize = 1024;

/// The op that defines a value, or what has replaced it.
fn maker(body: &Body<'_>, mut value: Value) -> Option<Op> {
    while let Def::Replaced(new) = body.def(value) {
        value = new;
    }
    body.defining_op(value)
}
