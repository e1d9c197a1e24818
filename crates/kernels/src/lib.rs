//! Tuned kernels for linalg ops on memrefs, written in the vector and arm_sme dialects for any
//! vector length.
//!
//! An op is read as a `nest` of loops with a stride in each operand, whatever its name. `choice`
//! then plans one of three kernels, or leaves the op to the scalar loops with a `refusal`:
//!
//! - `contraction`: sums of products, by outer products in ZA or in a block of registers.
//! - `transpose`: a copy through ZA.
//! - `lanewise`: the op's own region, on whole vectors.
//!
//! They are built from `memory`, `loops`, `lanes`, `split` and `za`. No optimizer runs between them
//! and instruction selection, so what they emit is what the machine runs, nearly op for
//! instruction.

mod choice;
mod contraction;
mod fill;
mod lanes;
mod lanewise;
mod loops;
mod memory;
mod multi_vector;
mod nest;
mod origins;
mod overlap;
mod refusal;
mod split;
mod term;
mod transpose;
mod za;

pub use inreg_rewrite::Target;

pub use self::choice::{Choice, Path, generate};
pub use self::multi_vector::form_multi_vector_loads;
