//! What memref's formats cannot say.

use inreg_ir::{Attr, Type, TypeKind};
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::{GlobalOp, MemRef, PrefetchLike, TransposeOp, ranked};
use crate::syntax::{directive, parse_choice, parse_values, print_values};

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        (
            "memref.subscripts",
            directive!(parse_subscripts, print_subscripts),
        ),
        (
            "memref.initial_value",
            directive!(parse_initial_value, print_initial_value),
        ),
        ("memref.hints", directive!(parse_hints, print_hints)),
        (
            "memref.permutation",
            directive!(parse_permutation, print_permutation),
        ),
        (
            "memref.dma_start",
            directive!(parse_dma_start, print_dma_start),
        ),
    ]);
}

/// `[%i, %j]`. Unlike MLIR, this takes no brackets for empty ones.
fn parse_subscripts(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if p.peek() == b'[' {
        parse_values(p, *b"[]", &mut draft.operands("indices").uses).map(drop)
    } else {
        Ok(())
    }
}

fn print_subscripts(p: &mut Printer<'_>, subject: Subject<'_>) {
    print_values(p, *b"[]", p.body.operand_group(subject.op(), "indices"));
}

/// Nothing, ` = uninitialized`, or ` = dense<...>` without its type, which is a tensor like the
/// global.
fn parse_initial_value(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let memref = draft
        .attr(GlobalOp::TYPE)
        .and_then(|ty| MemRef::of(cx, cx.as_type(ty)?));
    let Some(MemRef { shape, element, .. }) = memref.filter(|memref| memref.dynamic_sizes() == 0)
    else {
        return p.error_at(draft.offset, "a global needs a memref type of static shape");
    };
    if p.eat(b'=') {
        let tensor = cx.intern_type(TypeKind::Tensor {
            shape,
            element,
            encoding: None,
        });
        let value = if p.eat_word("uninitialized") {
            Attr::UNIT
        } else {
            p.elements_of_type(tensor)?
        };
        draft.set_attr(GlobalOp::INITIAL_VALUE, value);
    }
    Ok(())
}

fn print_initial_value(p: &mut Printer<'_>, subject: Subject<'_>) {
    match subject.attr(GlobalOp::INITIAL_VALUE) {
        None => {}
        Some(Attr::UNIT) => p.str(" = uninitialized"),
        Some(value) => p.enclosed(" = ", "", |p| p.attr_without_type(value)),
    }
}

/// `read, locality<3>, data`
fn parse_hints(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    draft.set_attr(
        PrefetchLike::IS_WRITE,
        Attr::from_bool(parse_choice(p, ["write", "read"])?),
    );
    p.expect(b',')?;
    p.expect_word("locality")?;
    draft.set_attr(
        PrefetchLike::LOCALITY_HINT,
        p.enclosed(b'<', b'>', |p| p.number_of_type(Type::I32))?,
    );
    p.expect(b',')?;
    draft.set_attr(
        PrefetchLike::IS_DATA_CACHE,
        Attr::from_bool(parse_choice(p, ["data", "instr"])?),
    );
    Ok(())
}

fn print_hints(p: &mut Printer<'_>, subject: Subject<'_>) {
    let is_set = |attr| subject.attr(attr) == Some(Attr::TRUE);
    p.str(if is_set(PrefetchLike::IS_WRITE) {
        "write"
    } else {
        "read"
    });
    p.enclosed(", locality<", ">, ", |p| {
        p.commas(
            subject.attr(PrefetchLike::LOCALITY_HINT),
            Printer::attr_without_type,
        )
    });
    p.str(if is_set(PrefetchLike::IS_DATA_CACHE) {
        "data"
    } else {
        "instr"
    });
}

/// `(i, j) -> (j, i)`
fn parse_permutation(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    p.affine_map()
        .map(|map| draft.set_attr(TransposeOp::PERMUTATION, map))
}

fn print_permutation(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    p.commas(
        subject
            .attr(TransposeOp::PERMUTATION)
            .and_then(|map| cx.as_affine_map(map)),
        Printer::affine_map,
    );
}

/// `%source[%i], %target[%j], %count, %tag[%k], %stride, %chunk : three memref types`
fn parse_dma_start(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let uses = &mut draft.operands("operands").uses;
    let mut memrefs = Vec::new();
    p.commas(|p| {
        uses.push(p.value()?);
        if p.peek() == b'[' {
            memrefs.push(uses.len() - 1);
            parse_values(p, *b"[]", uses)?;
        }
        Ok(())
    })?;
    parse_dma_types(p, draft, &memrefs)
}

/// Reads the attributes and types that end a DMA op. All its operands are indices, but for those at
/// `memrefs`.
pub(crate) fn parse_dma_types(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    memrefs: &[usize],
) -> Parsed<()> {
    p.attr_dict(draft)?;
    let operands = draft.operands("operands");
    operands.types.resize(operands.uses.len(), Type::INDEX);
    for (index, &position) in memrefs.iter().enumerate() {
        p.expect(if index == 0 { b':' } else { b',' })?;
        operands.types[position] = p.ty()?;
    }
    Ok(())
}

fn print_dma_start(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let mut lead = " ";
    let mut rest = body.operands(subject.op());
    while let Some(&operand) = rest.split_off_first() {
        p.str(std::mem::replace(&mut lead, ", "));
        p.value(operand);
        if body.ty(operand) != Type::INDEX {
            print_values(
                p,
                *b"[]",
                rest.split_off(..ranked(body, operand).shape.len())
                    .unwrap_or_default(),
            );
        }
    }
    print_dma_types(p, subject, &[]);
}

/// Prints the attributes but for `spelled`, and the types of the memrefs.
pub(crate) fn print_dma_types(p: &mut Printer<'_>, subject: Subject<'_>, spelled: &[&str]) {
    let body = p.body;
    p.attr_dict(subject, spelled);
    p.str(" : ");
    p.types(
        body.types(body.operands(subject.op()))
            .filter(|&ty| ty != Type::INDEX),
    );
}
