//! Property tests for passes: random programs, judged by the interpreter.
//!
//! A [`Generator`] turns [`Choices`] into the text of a program. A [`Campaign`] takes each through
//! a list of passes as `inreg opt` would, verifies the result, and requires it to refine the
//! original. A program that fails is shrunk by simplifying its choices, so a generator needs no
//! code for that.
//!
//! To add a generator, write its function and list it in [`GENERATORS`]. Every pass in inreg's
//! table then runs under it, in `cargo test` and in this crate's command.

#![forbid(unsafe_code)]

mod campaign;
mod choices;
mod closed;
mod generators;
mod kernels;
mod networks;
mod shrink;
mod whole;

pub use campaign::{Campaign, Failure, Tally};
pub use choices::Choices;
pub use closed::close;
pub use generators::{GENERATORS, Generator};
pub use generators::{NARROW_INDEX, TENSORS};
pub use kernels::kernel_program;
pub use networks::network_program;
pub use whole::test_whole_programs;
