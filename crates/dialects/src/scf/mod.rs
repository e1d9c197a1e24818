//! The scf dialect: structured control flow.

mod rules;

use inreg_ir::Context;

declarations!("scf");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
}
