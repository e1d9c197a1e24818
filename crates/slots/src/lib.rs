//! Turns memory slots into SSA values, for any dialect.
//!
//! A *slot* is memory that holds one value and is reached through one pointer. This crate names no op.
//! Dialects say what their ops do to slots by implementing traits and entering them in a context's
//! [`Interfaces`]:
//!
//! | Trait | For an op that |
//! |---|---|
//! | [`PromotableAllocation`] | makes slots |
//! | [`PromotableMemOp`] | loads from or stores to a slot |
//! | [`PromotableOp`] | uses a slot's pointer in a way that can be removed |
//! | [`Branch`] | passes control, and values, to other blocks |
//! | [`RegionFlow`] | runs its regions in a known order |
//! | [`RegionExit`] | ends a block without branching |
//!
//! [`Mem2Reg`] then promotes all the slots of a function, or chosen ones. A slot that any other op uses stays
//! where it is, with a [`Refusal`] that says why.

mod frontier;
mod interfaces;
mod mem2reg;
mod refusal;
mod users;

pub use interfaces::{
    Access, Branch, Channel, Interfaces, MemorySlot, PromotableAllocation, PromotableMemOp, PromotableOp, RegionExit,
    RegionFlow, Regions, Removal, Rewritten, SlotUse,
};
pub use mem2reg::{Mem2Reg, Promotion};
pub use refusal::{Cause, Refusal};
