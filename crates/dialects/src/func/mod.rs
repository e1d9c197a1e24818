//! The func dialect: functions and calls.

mod rules;

use inreg_ir::Context;

declarations!("func");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
}
