//! Tuned kernels for linalg ops on memrefs, written in the vector and arm_sme dialects. One
//! generator serves every [`Machine`], with vectors of a fixed or a scalable length.
//!
//! `generator` takes each op, with the fill and the elementwise op that can join it (a `group`), and
//! moves it into a function of its own (`outline`). Equal groups share one. There the op is read as
//! a `nest` of loops with a stride in each operand, whatever its name, and `plan` emits a `guard`
//! and one of three kernels, or leaves the op to the scalar loops with a `refusal`:
//!
//! - `contraction`: sums of products, by outer products in ZA or in a block of registers.
//! - `transpose`: a copy that turns rows into columns.
//! - `lanewise`: the op's own `region`, on whole vectors.
//!
//! `arena` then places the buffers between the kernels, and their `workspace`s. Under SME, kernels
//! that follow each other share one stay in `streaming` mode. The other modules are building blocks. No
//! optimizer runs between the generator and instruction selection, so what it emits is what the
//! machine runs, nearly op for instruction.

#![forbid(unsafe_code)]

mod arena;
mod bf16;
mod callee;
mod choice;
mod columns;
mod combiner;
mod conditions;
mod constants;
mod contraction;
mod elementary;
mod flatten;
mod generator;
mod group;
mod guard;
mod lanes;
mod lanewise;
mod loops;
mod machine;
mod memory;
mod multi_vector;
mod nest;
mod nibbles;
mod outline;
mod plan;
mod product;
mod refusal;
mod region;
mod split;
mod streaming;
mod term;
mod transpose;
mod workspace;
mod za;

pub use self::choice::{Choice, Path};
pub use self::generator::{KERNEL_PREFIX, generate};
pub use self::machine::{Intrinsics, Machine};
pub use self::multi_vector::form_multi_vector_loads;
pub use self::nibbles::load_nibbles_as_bytes;
