//! The one answer to each question that passes ask about ops and memory.
//!
//! | Question | Answer |
//! |---|---|
//! | What may this op do? | [`effects`], and [`accesses`] for the memory that it touches |
//! | May it run where it would not have? | [`is_speculatable`], under the function's [`Restrictions`] |
//! | Is this a view, and what does this op do with a memref? | [`view_source`], [`pointer_use`] |
//! | May these memrefs overlap, and who else can reach them? | [`Aliases`], [`ArgumentOverlap`] |
//! | What does nothing need? | [`DeadCode`], [`drop_unused`] |
//! | How wide is `index`? | [`index_bits`] |
//!
//! The answers come from the `traits`, `effects`, `view` and `role` clauses of the dialect files.
//! An op that declares nothing may do anything with what it can reach. Users, dominance and loops
//! need no dialect, so they are in `inreg-ir`.

#![forbid(unsafe_code)]

mod alias;
mod dead;
mod effects;
mod environment;
pub mod joins;
mod pointers;
mod speculation;

pub use self::alias::{
    Aliases, ArgumentOverlap, Arguments, Object, Origin, Overlap, Pointer, Position,
};
pub use self::dead::{Columns, DeadCode, drop_unused, drop_unused_if};
pub use self::effects::{
    Access, Effects, Place, accesses, effects, effects_within, is_transparent,
};
pub use self::environment::{Restrictions, index_bits, is_exported, is_shared, may_return_twice};
pub use self::pointers::{PointerUse, is_memref, pointer_use, view_root, view_source};
pub use self::speculation::is_speculatable;
