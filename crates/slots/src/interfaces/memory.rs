//! What ops do with a slot's pointer.
//!
//! Each trait pairs a question, which only reads, with an action, which cannot fail. An action is
//! taken only once every op that uses the slot has agreed. It may build ops with the builder that
//! it is given, and must change nothing else unless it says so.

use inreg_ir::{Body, Builder, Op, Type, Value};

use crate::Cause;

/// Memory that holds one value, and that nothing reaches but through one pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemorySlot {
    /// The pointer: a result of the op that allocates the slot.
    pub pointer: Value,
    /// The type of the value.
    pub element_type: Type,
}

/// An op that allocates slots. Each time it runs, it makes new ones.
pub trait PromotableAllocation: Send + Sync {
    /// Appends the slots that could be promoted, or says why there are none.
    fn slots(&self, body: &Body<'_>, op: Op, slots: &mut Vec<MemorySlot>) -> Result<(), Cause>;

    /// Builds what a load gives before anything is stored.
    fn default_value(&self, builder: &mut Builder<'_, '_>, slot: MemorySlot) -> Value;

    /// Drops slots whose pointers are no longer used. It may remove or replace the op; by default,
    /// it removes the op if those are all its results.
    fn remove_slots(&self, body: &mut Body<'_>, op: Op, promoted: &[MemorySlot]) {
        if promoted.len() == body.results(op).len() {
            body.remove(op);
        }
    }
}

/// An op, and the way in which it holds a slot's pointer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SlotUse<'a> {
    /// The op.
    pub op: Op,
    /// The slot.
    pub slot: MemorySlot,
    /// Which of the op's operands block promotion, by being the pointer or being made from it.
    pub operands: &'a [usize],
}

/// What an op does to a slot's contents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// It needs the value in the slot.
    pub loads: bool,
    /// It leaves a new value in the slot.
    pub stores: bool,
    /// It also moves bytes that belong to no part of the value.
    pub moves_padding: bool,
    /// It moves bytes to or from other memory, each with its own poison and provenance.
    pub copies: bool,
    /// It reads a part of the value, or stores a pointer as something else. That is exact for a
    /// value that was stored, but not for bytes that are [copied](Self::copies).
    pub reinterprets: bool,
    /// Which part of a stored value it reads depends on the target, so it can only read a slot that
    /// is never written.
    pub needs_layout: bool,
}

impl Access {
    /// It does nothing, like a copy of the slot to itself.
    pub const NONE: Self = Self {
        loads: false,
        stores: false,
        moves_padding: false,
        copies: false,
        reinterprets: false,
        needs_layout: false,
    };
    /// It reads the slot.
    pub const LOAD: Self = Self {
        loads: true,
        ..Self::NONE
    };
    /// It overwrites all of the slot.
    pub const STORE: Self = Self {
        stores: true,
        ..Self::NONE
    };
    /// It leaves a value that depends on the old one, like a store to a part.
    pub const UPDATE: Self = Self {
        loads: true,
        stores: true,
        ..Self::NONE
    };

    /// The same access, by an op that [copies](Self::copies).
    #[must_use]
    pub fn copying(self) -> Self {
        Self {
            copies: true,
            ..self
        }
    }

    /// The same access, by an op that [reinterprets](Self::reinterprets).
    #[must_use]
    pub fn reinterpreting(self) -> Self {
        Self {
            reinterprets: true,
            ..self
        }
    }

    /// The same access, by an op that [needs a layout](Self::needs_layout).
    #[must_use]
    pub fn needing_layout(self) -> Self {
        Self {
            needs_layout: true,
            ..self
        }
    }

    /// The same access, by an op that works on bytes. A slot whose padding is both written and read
    /// is kept.
    #[must_use]
    pub fn with_padding(self, moves_padding: bool) -> Self {
        Self {
            moves_padding,
            ..self
        }
    }
}

/// The values that take the place of an access.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rewritten {
    /// What replaces the op's result, if it has one.
    pub result: Option<Value>,
    /// The slot's new value, of its element type, if the op stores.
    pub stored: Option<Value>,
}

/// An op that loads from or stores to a slot. It has at most one result.
pub trait PromotableMemOp: Send + Sync {
    /// Says what the op does to the slot, or why it cannot do without it.
    fn access(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Access, Cause>;

    /// Builds what the op does from values alone; the engine then removes it. `current` is the
    /// value in the slot, and is given if the access loads.
    fn rewrite(
        &self,
        builder: &mut Builder<'_, '_>,
        used: SlotUse<'_>,
        current: Option<Value>,
    ) -> Rewritten;
}

/// How an op that does not touch a slot's contents stops using its pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Removal {
    /// The op is removed, like a lifetime marker. That blocks the uses of its results, which must
    /// be removable too.
    Erase,
    /// Its result is the same address, like a cast's. It is removed, and accesses through it are
    /// the slot's.
    Alias,
    /// The op is removed, but is [shown](PromotableOp::observe) each value that the slot takes,
    /// like the declaration of a variable for a debugger.
    Observe,
    /// The op stays, and [`detach`](PromotableOp::detach) changes it.
    Detach,
}

/// An op that uses a slot's pointer, but needs neither the memory nor its address.
pub trait PromotableOp: Send + Sync {
    /// Says how the op can stop using the pointer, or why it cannot.
    fn removal(&self, body: &Body<'_>, used: SlotUse<'_>) -> Result<Removal, Cause>;

    /// For [`Removal::Detach`]: replaces the blocking operands.
    fn detach(&self, _builder: &mut Builder<'_, '_>, _used: SlotUse<'_>) {}

    /// For [`Removal::Observe`]: the slot holds `value` from the builder's point on. The op may be
    /// removed already.
    fn observe(&self, _builder: &mut Builder<'_, '_>, _op: Op, _value: Value) {}
}

/// An op whose every use of a pointer is removed in this way.
impl PromotableOp for Removal {
    fn removal(&self, _: &Body<'_>, _: SlotUse<'_>) -> Result<Removal, Cause> {
        Ok(*self)
    }
}
