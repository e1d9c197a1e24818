//! inreg's reference interpreter, and the checker that judges a transformation with it.
//!
//! It shares no logic with any pass and does no I/O of its own. From the bottom up:
//!
//! - `cell`, `layout`, `view`: values, with their poison, unwritten bits and provenance.
//! - `number`: what arithmetic means. `memory`: allocations and the rules for reaching them. `za`:
//!   SME's tiles.
//! - `compile` turns a function into `code` when it is first called. One more op is one more arm
//!   there.
//! - `machine` runs that code, with the `library` for C's functions and MLIR's runner utilities.
//! - `choices`, `trace`, `volatile`: what a run notes for the checker.
//! - [`run`] starts a program, and [`check`] compares two versions of a module.

#![forbid(unsafe_code)]

mod cell;
mod check;
mod choices;
mod code;
mod compile;
mod layout;
mod length;
mod library;
mod machine;
mod memory;
mod number;
mod program;
mod run;
mod show;
mod stop;
mod trace;
mod view;
mod volatile;
mod world;
mod za;

pub use check::{CheckOptions, Coverage, Difference, FunctionReport, Report, Skip, check, replay};
pub use length::VectorLength;
pub use run::{Ending, Run, RunOptions, run};
pub use stop::{Cause, Interrupt, Limits, Stop};
pub use world::{Console, Stats};
