//! The parts of formats that several ops of the dialect share.

use inreg_ir::Type;
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::{BinaryOp, LaunchFuncOp, attrs, types};
use crate::syntax::{
    directive, parse_dimensions, parse_typed_value, parse_values, print_dimensions,
    print_typed_value, print_values,
};

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        ("gpu.async", directive!(parse_async, print_async)),
        ("gpu.binary", directive!(parse_handler, print_handler)),
        (
            "gpu.size_type",
            directive!(parse_size_type, print_size_type),
        ),
        (
            "gpu.launch_func",
            directive!(parse_kernel_arguments, print_kernel_arguments),
        ),
        ("gpu.shape", directive!(parse_shape, print_shape)),
    ]);
}

/// `async [%a, %b]`, of which either part may be missing.
pub(super) fn parse_async(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if p.eat_word("async") {
        draft
            .results("asyncToken")
            .push(p.cx.dialect_type(types::ASYNC_TOKEN, &[], &[]));
    }
    if p.peek() == b'[' {
        parse_values(p, *b"[]", &mut draft.operands("asyncDependencies").uses)?;
    }
    Ok(())
}

pub(super) fn print_async(p: &mut Printer<'_>, subject: Subject<'_>) {
    let is_async = !p.body.result_group(subject.op(), "asyncToken").is_empty();
    let dependencies = p.body.operand_group(subject.op(), "asyncDependencies");
    p.str(if is_async { "async" } else { "" });
    if !dependencies.is_empty() {
        p.str(if is_async { " " } else { "" });
        print_values(p, *b"[]", dependencies);
    }
}

/// `<#handler>`, unless it is the default.
fn parse_handler(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let handler = match p.peek() {
        b'<' => p.enclosed(b'<', b'>', Parser::attr)?,
        _ => p.cx.dialect_attr(attrs::SELECT_OBJECT, &[]),
    };
    draft.set_attr(BinaryOp::OFFLOADING_HANDLER, handler);
    Ok(())
}

fn print_handler(p: &mut Printer<'_>, subject: Subject<'_>) {
    let handler = BinaryOp::new(p.body, subject.op()).offloading_handler();
    if let Some(handler) =
        handler.filter(|&handler| handler != p.cx.dialect_attr(attrs::SELECT_OBJECT, &[]))
    {
        p.enclosed("<", ">", |p| p.attr(handler));
    }
}

/// `: i64`, the type of the sizes of a launch, unless it is `index`.
fn parse_size_type(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let ty = if p.eat(b':') { p.ty()? } else { Type::INDEX };
    draft.operands("gridSizeX").types.push(ty);
    Ok(())
}

fn print_size_type(p: &mut Printer<'_>, subject: Subject<'_>) {
    let ty = p
        .body
        .ty(LaunchFuncOp::new(p.body, subject.op()).grid_size_x());
    if ty != Type::INDEX {
        p.str(": ");
        p.ty(ty);
    }
}

/// `args(%a : i32, %b : f32)`
fn parse_kernel_arguments(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if p.eat_word("args") {
        p.list(b'(', b')', |p| {
            parse_typed_value(p, draft, "kernelOperands")
        })?;
    }
    Ok(())
}

fn print_kernel_arguments(p: &mut Printer<'_>, subject: Subject<'_>) {
    let arguments = LaunchFuncOp::new(p.body, subject.op()).kernel_operands();
    if !arguments.is_empty() {
        p.enclosed("args(", ")", |p| {
            p.commas(arguments.iter().copied(), print_typed_value)
        });
    }
}

/// `16x16x`
fn parse_shape(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let shape = parse_dimensions(p)?;
    draft.set_attr("shape", p.cx.dense_array_attr(Type::I64, shape));
    Ok(())
}

fn print_shape(p: &mut Printer<'_>, subject: Subject<'_>) {
    subject
        .attr("shape")
        .inspect(|&shape| print_dimensions(p, shape));
}
