//! The names of constants, and the types of `select`.

use inreg_ir::{Attr, AttrKind, Body, Op, Type};
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::{ConstantOp, SelectOp};
use crate::syntax::directive;

pub(super) fn register(syntax: &mut Syntax) {
    syntax.result_namers.insert(super::CONSTANT, name_constant);
    syntax.result_namers.insert(super::MULI, name_scalable_size);
    syntax.directives.insert(
        "arith.select_types",
        directive!(parse_select_types, print_select_types),
    );
}

/// `%true`, `%c4` for an index, `%c4_i32`, or else `%cst`.
pub(crate) fn name_constant(body: &Body<'_>, op: Op, _: usize, name: &mut String) {
    let (cx, Some(value)) = (body.cx(), body.attr(op, ConstantOp::VALUE)) else {
        return;
    };
    let mut digits = itoa::Buffer::new();
    match cx.attr(value) {
        AttrKind::Int { ty: Type::I1, .. } => {
            return name.push_str(if value == Attr::TRUE { "true" } else { "false" });
        }
        AttrKind::Int { value, .. } => name.extend(["c", digits.format(value)]),
        AttrKind::WideInt { .. } => name.extend(
            ["c"]
                .into_iter()
                .chain(cx.show_attr(value).split([' ', '.']).next()),
        ),
        _ => return name.push_str("cst"),
    }
    if let Some(width) = cx.int_width(body.ty(body.result(op))) {
        name.extend(["_i", digits.format(width)]);
    }
}

/// `%c4_vscale` for a constant times `vector.vscale`.
fn name_scalable_size(body: &Body<'_>, op: Op, _: usize, name: &mut String) {
    let &[lhs, rhs] = body.operands(op) else {
        return;
    };
    let is_vscale = |value| {
        body.defining_op(value)
            .is_some_and(|maker| body.kind(maker) == crate::vector::VSCALE)
    };
    let factor = |constant, other| {
        is_vscale(other)
            .then(|| body.int_constant_of(constant))
            .flatten()
    };
    if let Some(factor) = factor(lhs, rhs).or_else(|| factor(rhs, lhs)) {
        name.extend(["c", itoa::Buffer::new().format(factor), "_vscale"]);
    }
}

/// The result's type, after that of the condition unless it is `i1`.
fn parse_select_types(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let first = p.ty()?;
    let (condition, result) = if p.eat(b',') {
        (first, p.ty()?)
    } else {
        (Type::I1, first)
    };
    draft.operands("condition").types.push(condition);
    draft.results("result").push(result);
    Ok(())
}

fn print_select_types(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let condition = Some(body.ty(SelectOp::new(body, op).condition())).filter(|&ty| ty != Type::I1);
    p.types(condition.into_iter().chain([body.ty(body.result(op))]));
}
