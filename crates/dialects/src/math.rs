//! The math dialect: elementary functions and bit counts.

use inreg_ir::{Check, Context, Op, Verdict, ensure};

use crate::rules;

declarations!("math");

pub(crate) fn register(cx: &mut Context) {
    rules::add(cx, &[("math.fpowi", fpowi)]);
}

/// The trait `elementwise` would let a scalar stand for every element.
fn fpowi(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let [base, power] =
        [0, 1].map(|index| cx.ty(body.ty(body.operands(op)[index])).element().is_some());
    ensure!(base == power, "needs a power of the same shape as its base");
    Ok(())
}
