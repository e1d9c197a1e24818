//! How maps and sets are applied to values: `#map(%i)[%n]`, and in subscripts `[%i + symbol(%n)]`.

use inreg_ir::{Attr, AttrKind, Context, Value};
use inreg_mlir::{Directive, Draft, Parsed, Parser, Printer, Subject, Syntax, Use};

use super::rules::dma_maps;
use super::{
    Applied, DMA_START, DMA_WAIT, LOAD, LinearizeIndexOp, LoadLike, PARALLEL, PREFETCH, STORE,
    VECTOR_LOAD, VECTOR_STORE,
};
use crate::memref::{parse_dma_types, print_dma_types};
use crate::syntax::{directive, parse_values, print_values};

pub(super) fn register(syntax: &mut Syntax) {
    let applied = Directive {
        parse: |p, draft, names| {
            let attr = p.attr()?;
            draft.set_attr(&names[0], attr);
            parse_operands(p, attr, &mut draft.operands(&names[1]).uses)
        },
        print: |p, subject, names| {
            let attr = subject.attr(&names[0]).expect("the map or set is declared");
            print_applied(p, attr, p.body.operands(subject.op()));
        },
    };
    // `min` and `max` do not mind which brackets an operand is in.
    let loosely_applied = Directive {
        parse: |p, draft, names| {
            draft.set_attr(&names[0], p.attr()?);
            parse_operand_lists(p, &mut draft.operands(&names[1]).uses).map(drop)
        },
        ..applied
    };
    syntax.directives.extend([
        ("affine.applied", applied),
        ("affine.loosely_applied", loosely_applied),
        (
            "affine.subscripts",
            directive!(parse_subscripts, print_subscripts),
        ),
        (
            "affine.disjoint",
            directive!(parse_disjoint, print_disjoint),
        ),
        ("affine.dma", directive!(parse_dma, print_dma)),
    ]);
    syntax.expression_ops.extend([
        LOAD,
        STORE,
        VECTOR_LOAD,
        VECTOR_STORE,
        PREFETCH,
        DMA_START,
        DMA_WAIT,
        PARALLEL,
    ]);
}

/// How many dimensions and symbols a map or a set has.
fn arity(cx: &Context, attr: Attr) -> Option<(usize, usize)> {
    match cx.attr(attr) {
        AttrKind::AffineMap(map) => Some((map.dims as usize, map.symbols as usize)),
        AttrKind::IntegerSet(set) => Some((set.dims as usize, set.symbols as usize)),
        _ => None,
    }
}

/// Reads `(dims)` or `(dims)[symbols]`, and counts both.
fn parse_operand_lists(p: &mut Parser<'_, '_>, uses: &mut Vec<Use>) -> Parsed<(usize, usize)> {
    Ok((
        parse_values(p, *b"()", uses)?,
        if p.peek() == b'[' {
            parse_values(p, *b"[]", uses)?
        } else {
            0
        },
    ))
}

/// Reads the operands of the map or set `attr`.
pub(super) fn parse_operands(
    p: &mut Parser<'_, '_>,
    attr: Attr,
    uses: &mut Vec<Use>,
) -> Parsed<()> {
    let start = p.offset();
    let given = parse_operand_lists(p, uses)?;
    match arity(p.cx, attr) {
        Some((dims, symbols)) if (dims, symbols) != given => p.error_at(
            start,
            format!(
                "expected {dims} dimension(s) in parentheses and {symbols} symbol(s) in brackets"
            ),
        ),
        _ => Ok(()),
    }
}

/// Prints a map or a set with its operands.
pub(super) fn print_applied(p: &mut Printer<'_>, attr: Attr, operands: &[Value]) {
    let (dims, symbols) = operands.split_at(arity(p.cx, attr).map_or(0, |(dims, _)| dims));
    p.attr(attr);
    print_values(p, *b"()", dims);
    if !symbols.is_empty() {
        print_values(p, *b"[]", symbols);
    }
}

fn parse_subscripts(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let map = p.ssa_affine_map(b'[', b']', &mut draft.operands("indices").uses)?;
    draft.set_attr(LoadLike::MAP, map);
    Ok(())
}

fn print_subscripts(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let (_, Applied { map, operands }) = Applied::subscripts(body, op);
    p.enclosed("[", "]", |p| p.ssa_affine_map(map, operands));
}

fn parse_disjoint(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if p.eat_word("disjoint") {
        draft.set_attr(LinearizeIndexOp::DISJOINT, Attr::UNIT);
    }
    Ok(())
}

fn print_disjoint(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.str(if subject.attr(LinearizeIndexOp::DISJOINT).is_some() {
        " disjoint"
    } else {
        ""
    });
}

/// `%source[%i], %target[%j], %tag[0], %count, %stride, %chunk : three memref types`, or just the
/// tag and the count.
fn parse_dma(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let mut memrefs = Vec::new();
    let is_start = draft.decl.name == p.cx.op_name(DMA_START);
    for attr in dma_maps(if is_start { DMA_START } else { DMA_WAIT }) {
        let uses = &mut draft.operands("operands").uses;
        memrefs.push(uses.len());
        uses.push(p.value()?);
        let map = p.ssa_affine_map(b'[', b']', uses)?;
        draft.set_attr(attr, map);
        p.expect(b',')?;
    }
    p.values(&mut draft.operands("operands").uses)?;
    parse_dma_types(p, draft, &memrefs)
}

fn print_dma(p: &mut Printer<'_>, subject: Subject<'_>) {
    let body = p.body;
    let op = subject.op();
    let maps = dma_maps(body.kind(op));
    let mut rest = body.operands(op);
    p.byte(b' ');
    for attr in maps {
        let map = Applied::new(
            body,
            body.attr(op, attr).expect("the verifier found the map"),
            &[],
        )
        .map;
        let element = rest
            .split_off(..1 + map.inputs())
            .expect("the verifier counted the operands");
        p.value(element[0]);
        p.enclosed("[", "], ", |p| p.ssa_affine_map(map, &element[1..]));
    }
    p.values(rest);
    print_dma_types(p, subject, maps);
}
