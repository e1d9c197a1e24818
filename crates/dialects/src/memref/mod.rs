//! The memref dialect: buffers, their accesses and views of them.

mod layout;

use inreg_ir::Context;

pub use self::layout::{MemRef, Strides};

declarations!("memref");

pub(crate) fn register(cx: &mut Context) {
    let hooks = cx.hooks_mut();
    hooks
        .type_predicates
        .insert("memref.strided", |cx, ty| MemRef::of(cx, ty).is_some_and(|m| m.strides(cx).is_some()));
    hooks.attr_predicates.insert("memref.locality", |cx, attr| cx.as_int(attr).is_some_and(|hint| hint <= 3));
}
