//! A part of the linalg dialect: `generic` and `fill`.

mod rules;

use inreg_ir::Context;

declarations!("linalg");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
}
