//! What all lowerings share.
//!
//! - The [`helpers`] let a builder emit an op in one line, and fold index arithmetic as they go.
//! - [`rewrite`] offers every op to a pattern, and then the ops that the pattern emitted.
//! - [`UseCounts`] and [`drop_unused`] stand in for the use-lists that a body lacks.

mod any;
mod arith;
mod control;
mod driver;
mod memref;
mod print;
mod target;
mod types;
mod uses;

use inreg_ir::Value;
use smallvec::SmallVec;

pub use self::arith::{Compare, Operand};
pub use self::driver::{Rewrite, error_at, functions, rewrite};
pub use self::print::Punctuation;
pub use self::target::Target;
pub use self::types::{convert_nested, convert_nested_with};
pub use self::uses::UseCounts;
pub use inreg_analysis::{drop_unused, drop_unused_if};

/// Methods that a [`Builder`](inreg_ir::Builder) gains, a trait for each dialect. Import them all.
pub mod helpers {
    pub use inreg_dialects::Build;

    pub use crate::any::AnyOps;
    pub use crate::arith::ArithOps;
    pub use crate::control::ControlOps;
    pub use crate::memref::MemRefOps;
}

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;
