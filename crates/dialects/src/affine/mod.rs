//! The affine dialect: loops, conditions and accesses whose bounds and subscripts are affine maps.

mod parts;
mod roles;
mod rules;

use inreg_ir::Context;

pub use self::parts::{Access, Applied, Condition, Loop};
pub use self::roles::{Role, Roles};

declarations!("affine");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
}
