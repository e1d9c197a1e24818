//! The func dialect: functions and calls.

mod rules;
mod syntax;

use inreg_ir::{Body, Context, Op, Type};
use inreg_mlir::Syntax;

declarations!("func");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
    syntax::register(Syntax::of(cx));
}

/// The inputs and results of a `func.func` that meets its declaration.
pub fn signature<'cx>(body: &Body<'cx>, function: Op) -> (&'cx [Type], &'cx [Type]) {
    let ty = body.type_attr(function, FuncOp::FUNCTION_TYPE);
    ty.and_then(|ty| body.cx().signature(ty))
        .expect("a function is declared to have a function type")
}
