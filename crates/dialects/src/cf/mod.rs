//! The cf dialect: branches between blocks.

mod rules;

use inreg_ir::Context;

declarations!("cf");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
}
