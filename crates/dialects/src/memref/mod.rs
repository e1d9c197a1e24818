//! The memref dialect: buffers, their accesses and views of them.

mod layout;
mod rules;
mod syntax;
mod view_rules;

use inreg_ir::{Body, Context, Value};
use inreg_mlir::Syntax;

pub use self::layout::{MemRef, Strides};
pub(crate) use self::rules::check_subscripts;
pub(crate) use self::syntax::{parse_dma_types, print_dma_types};
pub(crate) use self::view_rules::{expect_output_shape, expect_within, groups, window};

declarations!("memref");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
    syntax::register(Syntax::of(cx));
    crate::rules::add(cx, view_rules::RULES);
    let hooks = cx.hooks_mut();
    hooks.type_predicates.insert("memref.strided", |cx, ty| {
        MemRef::of(cx, ty).and_then(|m| m.strides(cx)).is_some()
    });
    hooks.attr_predicates.insert("memref.locality", |cx, attr| {
        cx.as_int(attr).is_some_and(|hint| hint <= 3)
    });
}

/// The type of a value that is declared to be a ranked memref.
pub fn ranked<'cx>(body: &Body<'cx>, value: Value) -> MemRef<'cx> {
    MemRef::of(body.cx(), body.ty(value)).expect("the value is declared to be a ranked memref")
}
