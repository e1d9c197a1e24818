//! A part of the linalg dialect: `generic` and `fill`.

mod rules;
mod syntax;

use inreg_ir::Context;
use inreg_mlir::Syntax;

declarations!("linalg");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
    syntax::register(Syntax::of(cx));
}
