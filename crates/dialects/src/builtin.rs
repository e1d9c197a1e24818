//! The builtin dialect.

use inreg_ir::{Check, Context, Op, Verdict, ensure};

use crate::rules::{self, has_dialect_prefix};

declarations!("builtin");

pub(crate) fn register(cx: &mut Context) {
    rules::add(cx, &[("builtin.module", module)]);
}

fn module(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    for name in body.attrs(op).iter().map(|attr| attr.name) {
        let is_allowed = has_dialect_prefix(cx, name)
            || matches!(cx.bytes(name), b"sym_name" | b"sym_visibility");
        ensure!(
            is_allowed,
            "needs a dialect's prefix on its attribute '{}'",
            cx.show_name(name)
        );
    }
    Ok(())
}
