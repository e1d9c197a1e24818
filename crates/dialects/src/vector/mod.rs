//! A part of the vector dialect: printing, element access, loads, stores and transfers.

mod rules;
mod shape;
mod syntax;

use inreg_ir::Context;
use inreg_mlir::Syntax;

pub use self::shape::Vector;

declarations!("vector");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
    syntax::register(Syntax::of(cx));
}
