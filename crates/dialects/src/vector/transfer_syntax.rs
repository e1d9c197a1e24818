//! The syntax of `transfer_read` and `transfer_write`, which leaves out the usual map and bounds.

use inreg_ir::{AffineKind, Attr, Context, Type, TypeKind};
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::TRANSFER_READ;
use super::shape::{Vector, transfer_mask_type, transfer_rank};
use crate::mixed::numbers;
use crate::syntax::{directive, parse_values, print_values};
use crate::vector::TransferLike;

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.insert(
        "vector.transfer",
        directive!(parse_transfer, print_transfer),
    );
}

/// The map that steps along the last `rank` of `dims` dimensions.
fn innermost_map(cx: &Context, dims: usize, rank: usize) -> Option<Attr> {
    let results: Vec<_> = (dims.checked_sub(rank)?..dims)
        .map(|d| cx.affine_expr(AffineKind::Dim(d as u32)))
        .collect();
    Some(cx.affine_map_attr(dims as u32, 0, &results))
}

/// The map of a transfer that spells none.
fn usual_map(cx: &Context, base: Type, vector: Vector<'_>) -> Option<Attr> {
    match (cx.ty(base).shape()?, vector.shape) {
        ([], [1]) => Some(cx.affine_map_attr(0, 0, &[cx.affine_expr(AffineKind::Constant(0))])),
        (shape, _) => innermost_map(cx, shape.len(), transfer_rank(cx, base, vector)?),
    }
}

/// `%base[%i], %padding, %mask : memref, vector`, or `%vector, %base[%i], %mask : vector, memref`.
fn parse_transfer(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let is_read = draft.decl.name == p.cx.op_name(TRANSFER_READ);
    if !is_read {
        draft.operands("valueToStore").uses.push(p.value()?);
        p.expect(b',')?;
    }
    let base = p.value()?;
    parse_values(p, *b"[]", &mut draft.operands("indices").uses)?;
    if is_read {
        p.expect(b',')?;
        draft.operands("padding").uses.push(p.value()?);
    }
    let mask = p.eat(b',').then(|| p.value()).transpose()?;
    p.attr_dict(draft)?;
    let start = p.offset();
    let first = p.enclosed(b':', b',', Parser::ty)?;
    let second = p.ty()?;
    let (base_type, vector_type) = if is_read {
        (first, second)
    } else {
        (second, first)
    };
    draft.add_operand("base", base, base_type);
    if is_read {
        draft.results("vector").push(vector_type);
    } else {
        draft.operands("valueToStore").types.push(vector_type);
        draft
            .results("result")
            .extend(matches!(cx.ty(base_type), TypeKind::Tensor { .. }).then_some(base_type));
    }

    let Some(vector) = Vector::of(cx, vector_type) else {
        return p.error_at(start, "expected a vector type");
    };
    let attr = draft
        .attr(TransferLike::PERMUTATION_MAP)
        .or_else(|| usual_map(cx, base_type, vector));
    let Some((attr, map)) = attr.and_then(|attr| Some((attr, cx.as_affine_map(attr)?))) else {
        return p.error_at(
            start,
            "these types need an affine map as the attribute 'permutation_map'",
        );
    };
    draft.set_attr(TransferLike::PERMUTATION_MAP, attr);
    if draft.attr(TransferLike::IN_BOUNDS).is_none() {
        draft.set_attr(
            "in_bounds",
            cx.array_attr(&vec![Attr::FALSE; map.results.len()]),
        );
    }
    if let Some(mask) = mask {
        draft.add_operand("mask", mask, transfer_mask_type(cx, vector, map));
    }
    Ok(())
}

fn print_transfer(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    let body = p.body;
    let op = subject.op();
    let is_read = body.kind(op) == TRANSFER_READ;
    let operands = body.operands(op);
    let indices = body.operand_group(op, "indices");
    let (before, rest) = operands.split_at(if is_read { 1 } else { 2 });
    p.byte(b' ');
    p.values(before);
    print_values(p, *b"[]", indices);
    for &value in &rest[indices.len()..] {
        p.str(", ");
        p.value(value);
    }
    let in_bounds = numbers(body, op, TransferLike::IN_BOUNDS);
    let is_innermost = subject.attr(TransferLike::PERMUTATION_MAP)
        == innermost_map(cx, indices.len(), in_bounds.len());
    let usual = [
        is_innermost.then_some("permutation_map"),
        in_bounds
            .iter()
            .all(|&flag| flag == 0)
            .then_some("in_bounds"),
    ];
    p.attr_dict(subject, &usual.into_iter().flatten().collect::<Vec<_>>());
    p.str(" : ");
    p.types([
        body.ty(before[0]),
        body.ty(if is_read { body.result(op) } else { before[1] }),
    ]);
}
