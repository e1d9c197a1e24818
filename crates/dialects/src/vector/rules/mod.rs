//! The rules of the vector ops. Those that pass may be taken apart by [`super::parts`] without
//! further checks.

mod arithmetic;
mod lanes;
mod masks;
mod memory;

use inreg_ir::{Body, Check, Context, Op, Type, Value, Verdict, ensure};

use super::Vector;
use crate::vector::PrintOp;

pub(super) fn register(cx: &mut Context) {
    for rules in [
        arithmetic::RULES,
        lanes::RULES,
        masks::RULES,
        memory::RULES,
        &[("vector.print", print)],
    ] {
        crate::rules::add(cx, rules);
    }
}

/// A type that is declared to be a vector.
fn vector(cx: &Context, ty: Type) -> Vector<'_> {
    Vector::of(cx, ty).expect("the value is declared to be a vector")
}

/// The type of a value that is declared to be a vector.
fn vector_of<'cx>(body: &Body<'cx>, value: Value) -> Vector<'cx> {
    vector(body.cx(), body.ty(value))
}

fn print(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let prints_more =
        !body.operands(op).is_empty() || body.attr(op, PrintOp::PUNCTUATION).is_some();
    ensure!(
        !prints_more || body.attr(op, PrintOp::STRING_LITERAL).is_none(),
        "can print nothing else with a string"
    );
    Ok(())
}
