//! The cf dialect: branches between blocks.

mod rules;
mod syntax;

use inreg_ir::Context;
use inreg_mlir::Syntax;

declarations!("cf");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
    syntax::register(Syntax::of(cx));
}
