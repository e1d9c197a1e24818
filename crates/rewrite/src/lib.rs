//! What all lowerings share.
//!
//! - The [`helpers`] let a builder emit an op in one line, and fold index arithmetic as they go.
//! - [`rewrite`] offers every op to a pattern, and then the ops that the pattern emitted.
//! - [`Target`] names the instructions that a lowering may use.

#![forbid(unsafe_code)]

mod any;
mod arith;
mod control;
mod driver;
mod llvm;
mod memref;
mod target;
mod types;
mod vector;

use inreg_ir::Value;
use smallvec::SmallVec;

pub use inreg_dialects::arith::IntPredicate as Compare;

pub use self::arith::Operand;
pub use self::driver::{Rewrite, cannot_lower, error_at, functions, module, rewrite, symbol_name};
pub use self::llvm::Bounds;
pub use self::target::Target;
pub use self::types::{convert_nested, convert_nested_with};
pub use inreg_analysis::{drop_unused, drop_unused_if};

/// Methods that a [`Builder`](inreg_ir::Builder) gains, a trait for each dialect. Import them all.
pub mod helpers {
    pub use inreg_dialects::Build;

    pub use crate::any::AnyOps;
    pub use crate::arith::ArithOps;
    pub use crate::control::ControlOps;
    pub use crate::llvm::LlvmOps;
    pub use crate::memref::MemRefOps;
    pub use crate::vector::VectorOps;
}

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;
