//! Rules that several dialects share.

use inreg_ir::{AttrKind, Context};

pub(crate) fn register(cx: &mut Context) {
    let predicates = &mut cx.hooks_mut().attr_predicates;
    predicates.insert("power_of_two", |cx, attr| cx.as_int(attr).is_some_and(|n| n > 0 && n.count_ones() == 1));
    // An attribute of a dialect that is not loaded may implement any interface.
    predicates.insert("foreign", |cx, attr| matches!(cx.attr(attr), AttrKind::Opaque { .. }));
}
