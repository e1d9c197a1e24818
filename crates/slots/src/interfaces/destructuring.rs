//! What ops do with the parts of a slot.
//!
//! Sizes and offsets are in *units* that the allocation chooses, such as bytes or elements. The ops
//! that can hold its pointer must count in the same ones. As in the other traits, questions only
//! read and actions cannot fail.

use std::ops::Range;

use inreg_ir::{Body, Builder, Op, Symbols, Type, Value};
use smallvec::SmallVec;

use crate::{Cause, MemorySlot, Surroundings};

/// Memory of a known size, which nothing reaches but through one pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DestructurableSlot {
    /// The pointer, which is the only result of its op, and the type that mem2reg would give the
    /// contents.
    pub memory: MemorySlot,
    /// How many units it has.
    pub size: u64,
    /// What the pointer addresses.
    pub view: View,
}

/// What a pointer addresses in a slot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// Units from the start of the slot. It may be outside the slot.
    pub offset: i64,
    /// The dimensions of a pointer that has a shape, outermost first. The engine only passes them
    /// on.
    pub axes: SmallVec<[Axis; 2]>,
}

/// A dimension of a [`View`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// How many indices it has.
    pub size: u64,
    /// Units from one index to the next.
    pub stride: i64,
}

/// What goes in or out of a [`Slice`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// One value of this type.
    Value(Type),
    /// Whatever other memory holds, or is to hold.
    Copy,
    /// A repeated pattern.
    Fill,
    /// Nothing in particular: the range is as good as never written.
    Undefined,
}

/// How far the op that accesses a [`Slice`] can be taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cohesion {
    /// It can be spread over several pieces.
    Divisible,
    /// It must be inside one piece.
    Whole,
    /// It must be inside one piece, and that must stay in memory, for this reason.
    Pinned(Cause),
}

/// A range of a slot that an op reads or writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The units. An empty range is ignored, and one that leaves the slot keeps it from being
    /// split.
    pub range: Range<u64>,
    /// Whether the op writes the range. Otherwise it reads it.
    pub writes: bool,
    /// What it reads or writes.
    pub content: Content,
    /// Whether it can be cut.
    pub cohesion: Cohesion,
}

/// A new slot that takes the place of a range of an old one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// The units of the old slot that it stands for.
    pub range: Range<u64>,
    /// Its pointer.
    pub pointer: Value,
    /// The one type as which it must be loaded and stored, whole, so that it can be promoted.
    /// `None` if it stays in memory, and may be accessed in any way.
    pub element_type: Option<Type>,
}

/// The pieces of a slot, in order.
///
/// There may be gaps between them: where nothing reads, and where nothing writes and only copies
/// read.
#[derive(Clone, Copy, Debug)]
pub struct Pieces<'a>(pub(crate) &'a [Piece]);

impl<'a> Pieces<'a> {
    /// All of them.
    pub fn all(self) -> &'a [Piece] {
        self.0
    }

    /// Those that share a unit with `range`.
    pub fn overlapping(self, range: &Range<u64>) -> &'a [Piece] {
        let from = &self.0[self
            .0
            .partition_point(|piece| piece.range.end <= range.start)..];
        &from[..if range.is_empty() {
            0
        } else {
            from.partition_point(|piece| piece.range.start < range.end)
        }]
    }
}

/// An op that allocates a slot which can be split. Its pieces are allocated where it stood, and it
/// is removed.
pub trait DestructurableAllocation: Send + Sync {
    /// Whether the slot is declared to hold one indivisible value, so that mem2reg should try it
    /// first.
    fn is_scalar(&self, body: &Body<'_>, op: Op) -> bool;

    /// The slot, or why it cannot be split.
    fn slot(&self, body: &Body<'_>, op: Op) -> Result<DestructurableSlot, Cause>;

    /// The type of a value that can stand for a range, or why the range stays in memory. `slices`
    /// are all those that overlap it, not clipped to it; none is pinned.
    fn piece_type(
        &self,
        body: &Body<'_>,
        op: Op,
        range: &Range<u64>,
        slices: &[&Slice],
    ) -> Result<Type, Cause>;

    /// Whether a piece can stay in memory while others are promoted. Otherwise the slot is split
    /// only if every piece will become a value.
    fn allows_memory_pieces(&self) -> bool {
        false
    }

    /// For an allocation that allows such pieces: whether this range, which these slices overlap,
    /// can be one. Otherwise the slot stays whole.
    fn can_stay_in_memory(
        &self,
        _body: &Body<'_>,
        _op: Op,
        _range: &Range<u64>,
        _slices: &[&Slice],
    ) -> bool {
        true
    }

    /// Builds the allocation of a piece, and returns its pointer.
    fn allocate(
        &self,
        builder: &mut Builder<'_, '_>,
        op: Op,
        range: &Range<u64>,
        element_type: Option<Type>,
    ) -> Value;

    /// Rewrites the accesses through [pointers that have no one view](Surroundings::pointers) into
    /// accesses that do, or at least brings that nearer. Otherwise it changes nothing, and says
    /// which op is in the way, and why.
    ///
    /// It is called when nothing else keeps the slot whole, and may change any op but an
    /// allocation.
    fn unfold(&self, _body: &mut Body<'_>, around: Surroundings<'_>) -> Result<(), (Op, Cause)> {
        Err(around.refusal())
    }
}

/// An op without effects whose one result points into the same slot as an operand. It is removed
/// with the slot.
///
/// One that is a [`Removal::Alias`](crate::Removal::Alias) needs no implementation.
pub trait SlotView: Send + Sync {
    /// What the result addresses if the operand at an index addresses `base`, or why that is not
    /// known. With [`Cause::DynamicIndex`], the allocation may still
    /// [unfold](DestructurableAllocation::unfold) the result.
    fn view(&self, body: &Body<'_>, op: Op, operand: usize, base: &View) -> Result<View, Cause>;
}

/// An op, and the ways in which it holds pointers into a slot.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct SlotAccess<'a> {
    /// The op.
    pub op: Op,
    /// The op that allocates the slot.
    pub allocation: Op,
    /// The slot.
    pub slot: &'a DestructurableSlot,
    /// The index of each operand that points into the slot, in order, and what it addresses.
    pub operands: &'a [(usize, View)],
    /// The symbols that the op can name.
    pub symbols: &'a Symbols,
}

impl<'a> SlotAccess<'a> {
    /// What the operand at an index addresses, if it points into the slot.
    pub fn view(&self, operand: usize) -> Option<&'a View> {
        self.operands
            .iter()
            .find(|held| held.0 == operand)
            .map(|held| &held.1)
    }
}

/// An op that touches only known ranges of a slot, and lets nothing else write it through the
/// pointer.
///
/// Unless it is a [`DestructurableAccessor`] too, the slot stays whole. But if all such ops only
/// read, what is stored in the slot is still forwarded to its loads.
pub trait SafeSlotAccess: Send + Sync {
    /// Appends the ranges that the op touches, or says why they are not known. A marker, such as
    /// the op that frees the slot, has none.
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        slices: &mut Vec<Slice>,
    ) -> Result<(), Cause>;

    /// Whether its slices are [`Content::Copy`]. Its slots are then split, even if they are scalar.
    fn copies(&self) -> bool {
        false
    }
}

/// A [`SafeSlotAccess`] that can do its work on the pieces of a slot. It has at most one result,
/// and no edges.
///
/// An op that a [`PromotableOp`](crate::PromotableOp) erases or detaches needs no implementation.
/// One that observes may have one, to tell the pieces, without being a `SafeSlotAccess`.
pub trait DestructurableAccessor: Send + Sync {
    /// Builds what the op does from accesses to the pieces, and returns what replaces its result.
    /// The engine then removes it. A write to a gap between pieces is left out.
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value>;

    /// For an op that copies out of the slot: builds what it does from `parts`, without reading the
    /// slot, and returns true. The engine then removes it. Otherwise it builds nothing.
    ///
    /// The parts cover all that it copies. Only the first can come from a copy, whose source may
    /// overlap this op's destination.
    fn forward(
        &self,
        _builder: &mut Builder<'_, '_>,
        _access: SlotAccess<'_>,
        _parts: &[Forwarded],
    ) -> bool {
        false
    }
}

/// A part of a copy out of a slot, and the earlier op that wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Forwarded {
    /// A store of just this part, or a copy from memory that has not changed since.
    pub writer: Op,
    /// Its units, counted from the start of the copy out.
    pub range: Range<u64>,
    /// How many units the writer wrote before it.
    pub skipped: u64,
}
