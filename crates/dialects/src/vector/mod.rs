//! A part of the vector dialect: printing, element access, loads, stores and transfers.

mod rules;
mod shape;

use inreg_ir::Context;

pub use self::shape::Vector;

declarations!("vector");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
}
