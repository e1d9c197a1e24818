//! The arith dialect: integer and float arithmetic, comparisons and casts.

mod rules;
mod syntax;

use inreg_ir::Context;
use inreg_ir::decl::Enum;
use inreg_mlir::Syntax;

pub(crate) use self::rules::check_atomic_kind;
pub(crate) use self::syntax::name_constant;
use crate::memref;

declarations!("arith");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
    syntax::register(Syntax::of(cx));
}

/// How `memref.atomic_rmw` and the reductions of `affine.parallel` combine two values: the name of
/// the case `kind`, such as `addf`.
pub fn atomic_kind(cx: &Context, kind: i64) -> Option<&str> {
    atomic_kinds(cx).name(kind)
}

pub(crate) fn atomic_kinds(cx: &Context) -> &Enum {
    let kind = cx
        .op_decl(memref::ATOMIC_RMW)
        .and_then(|decl| decl.attr(memref::AtomicRmwOp::KIND));
    kind.and_then(|kind| kind.constraint.rule.as_enum())
        .expect("memref.atomic_rmw has a kind")
}
