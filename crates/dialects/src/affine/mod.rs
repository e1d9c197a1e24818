//! The affine dialect: loops, conditions and accesses whose bounds and subscripts are affine maps.

mod loop_syntax;
mod parts;
mod roles;
mod rules;
mod syntax;

use inreg_ir::Context;
use inreg_mlir::Syntax;

pub use self::parts::{Access, Applied, Condition, Loop};
pub use self::roles::{Role, Roles};

declarations!("affine");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
    syntax::register(Syntax::of(cx));
    loop_syntax::register(Syntax::of(cx));
}
