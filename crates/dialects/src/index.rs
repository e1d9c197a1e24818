//! The index dialect: arithmetic on the target's pointer-sized integers.

use inreg_ir::{Body, Context, Op};
use inreg_mlir::Syntax;

use crate::arith::name_constant;

declarations!("index");

pub(crate) fn register(cx: &mut Context) {
    let namers = &mut Syntax::of(cx).result_namers;
    namers.insert(CONSTANT, name_index);
    namers.insert(BOOL_CONSTANT, name_constant);
}

/// `%idx4`
fn name_index(body: &Body<'_>, op: Op, _: usize, name: &mut String) {
    name.extend([
        "idx",
        itoa::Buffer::new().format(body.int_attr(op, ConstantOp::VALUE).unwrap_or(0)),
    ]);
}
