//! Turns memory slots into SSA values, for any dialect.
//!
//! A *slot* is memory that holds one value and is reached through one pointer. The engine names no
//! op. Dialects say what their ops do to slots by implementing traits and entering them in a
//! context's [`Interfaces`]:
//!
//! | Trait | For an op that |
//! |---|---|
//! | [`PromotableAllocation`] | makes slots |
//! | [`PromotableMemOp`] | loads from or stores to a slot |
//! | [`PromotableOp`] | uses a slot's pointer in a way that can be removed |
//! | [`DestructurableAllocation`] | makes a slot that can be split |
//! | [`SlotView`] | makes a pointer to a part of a slot |
//! | [`SafeSlotAccess`] | touches known ranges of a slot |
//! | [`DestructurableAccessor`] | can do so on the pieces of the slot too |
//! | [`Branch`] | passes control, and values, to other blocks |
//! | [`RegionFlow`] | runs its regions in a known order |
//! | [`RegionExit`] | ends a block without branching |
//!
//! The `role` clauses of a dialect file implement them without any Rust: see `load_dialect`.
//!
//! [`Mem2Reg`] then promotes all the slots of a function, or chosen ones. A slot that any other op
//! uses stays where it is, with a [`Refusal`] that says why. [`Sroa`] first splits slots by the
//! ranges that are accessed.

#![forbid(unsafe_code)]

mod frontier;
mod hazards;
mod interfaces;
mod mem2reg;
mod refusal;
mod roles;
mod sroa;

pub use self::roles::RoleFamily;
pub use interfaces::{
    Access, Axis, Branch, Channel, Cohesion, Content, DestructurableAccessor,
    DestructurableAllocation, DestructurableSlot, Forwarded, Interfaces, MemorySlot, Piece, Pieces,
    PromotableAllocation, PromotableMemOp, PromotableOp, RegionExit, RegionFlow, Regions, Removal,
    Rewritten, SafeSlotAccess, Slice, SlotAccess, SlotUse, SlotView, View,
};
pub use mem2reg::{Mem2Reg, Promotion};
pub use refusal::{Cause, Refusal};
pub use sroa::{Destructuring, Sroa, Surroundings};
