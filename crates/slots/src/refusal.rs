//! Why a slot stays in memory.

use inreg_ir::Op;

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
    /// An access reaches outside the slot.
    OutOfBounds,
    /// The range is only ever copied or filled, and is too large for a register.
    OnlyCopied,
    /// Splitting the slot would multiply the code, or take too many rounds.
    TooManyPieces,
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
            Self::OutOfBounds => "out-of-bounds",
            Self::OnlyCopied => "only-copied",
            Self::TooManyPieces => "too-many-pieces",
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
