//! What all lowerings share.
//!
//! - An [`Emitter`] writes ops in a line each, and folds index arithmetic as it goes.
//! - [`rewrite`] offers every op to a pattern, and then the ops that the pattern emitted.
//! - [`UseCounts`] and [`drop_unused`] stand in for the use-lists that a body lacks.

mod arith;
mod control;
mod driver;
mod emitter;
mod memref;
mod print;
mod types;
mod uses;

use inreg_ir::Value;
use smallvec::SmallVec;

pub use self::arith::{Compare, Operand};
pub use self::driver::{Rewrite, error_at, functions, rewrite};
pub use self::emitter::Emitter;
pub use self::print::Punctuation;
pub use self::types::{convert_nested, convert_nested_with};
pub use self::uses::{UseCounts, drop_unused, drop_unused_if};

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;
