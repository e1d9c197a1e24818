//! The linalg dialect: nests of loops over arrays, each as one op.
//!
//! [`Structured`] is the view through which everything else sees `generic` and the named ops alike.

mod formula;
mod named;
mod relayout;
mod rules;
mod structured;
mod syntax;
mod upgrade;
mod winograd;

use inreg_ir::Context;
use inreg_mlir::Syntax;

pub use self::relayout::Tiling;
pub use self::structured::{Structured, element, is_permutation, is_structured};
pub use self::winograd::Winograd;

declarations!("linalg");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
    crate::rules::add(cx, relayout::RULES);
    syntax::register(Syntax::of(cx));
    upgrade::register(Syntax::of(cx));
}
