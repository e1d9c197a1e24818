//! The rules of the declared vector ops.

use std::iter::zip;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{AffineKind, Check, Context, DYNAMIC, Op, Type, TypeKind, Verdict, ensure};

use super::shape::{Vector, transfer_mask_type, transfer_rank};
use super::{EXTRACT, TRANSFER_READ};
use crate::memref::{check_subscripts, ranked};
use crate::mixed::numbers;
use crate::rules::{expect_count, expect_type, expect_types, mixed_list};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("vector.print", print),
    ("vector.broadcast", broadcast),
    ("vector.from_elements", from_elements),
    ("vector.position", position),
    ("vector.access", access),
    ("vector.transfer", transfer),
];

/// A type that is declared to be a vector.
fn vector(cx: &Context, ty: Type) -> Vector<'_> {
    Vector::of(cx, ty).expect("the value is declared to be a vector")
}

fn print(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let prints_more = !body.operands(op).is_empty() || body.attr(op, "punctuation").is_some();
    ensure!(!prints_more || body.attr(op, "stringLiteral").is_none(), "can print nothing else with a string");
    Ok(())
}

fn broadcast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (from, to) = (body.ty(body.operands(op)[0]), body.ty(body.result(op)));
    let (source, result) = (Vector::of(cx, from).unwrap_or(Vector::scalar(from)), vector(cx, to));
    let stretches = zip(source.dims().rev(), result.dims().rev()).all(|(from, to)| from == to || from == (1, false));
    let fits = stretches && source.element == result.element && source.shape.len() <= result.shape.len();
    ensure!(fits, "cannot stretch {} to {}", cx.show_type(from), cx.show_type(to));
    Ok(())
}

fn from_elements(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let count = cx.ty(body.ty(body.result(op))).element_count().map_or(usize::MAX, |count| count as usize);
    expect_count("element(s)", count, body.operands(op).len())
}

fn position(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (operands, result) = (body.operands(op), body.result(op));
    let (whole, part) = if body.kind(op) == EXTRACT { (operands[0], result) } else { (result, operands[0]) };
    let (whole, part) = (vector(cx, body.ty(whole)), body.ty(part));
    let position = mixed_list(body, op, "dynamic_position", "static_position")?;
    ensure!(position.len() <= whole.shape.len(), "has more indices than its vector has dimensions");
    for (&index, &size) in zip(&position, whole.shape) {
        ensure!(index == DYNAMIC || (-1..size).contains(&index), "has the index {index} in a dimension of size {size}");
    }
    let rest = whole.without_first(position.len());
    let wanted = if rest.shape.is_empty() { whole.element } else { rest.intern(cx) };
    // `extract` takes a vector of one element for that element, and the other way round.
    let single = Vector { shape: &[1], ..Vector::scalar(whole.element) };
    let is_single = |ty| ty == whole.element || Vector::of(cx, ty) == Some(single);
    if body.kind(op) == EXTRACT && is_single(wanted) && is_single(part) {
        return Ok(());
    }
    expect_type(cx, "a part of type", wanted, part)
}

fn access(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    check_subscripts(body, op, "base", "indices")?;
    let ty = body.ty(*body.results(op).first().unwrap_or(&body.operands(op)[0]));
    let (memref, vector) = (ranked(body, body.operand(op, "base")), vector(cx, ty));
    let is_dense = memref.strides(cx).is_some_and(|layout| layout.strides.last().is_none_or(|&stride| stride == 1));
    let is_single = vector.dims().all(|dim| dim == (1, false));
    ensure!(is_dense || is_single, "needs the stride 1 in the last dimension of its memref");
    if matches!(cx.ty(memref.element), TypeKind::Vector { .. }) {
        return expect_type(cx, "the memref's element type", memref.element, ty);
    }
    ensure!(vector.shape.len() <= memref.shape.len(), "has a vector with more dimensions than its memref");
    expect_type(cx, "a vector of", memref.element, vector.element)
}

fn transfer(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    check_subscripts(body, op, "base", "indices")?;
    let is_read = body.kind(op) == TRANSFER_READ;
    let base = body.ty(body.operand(op, "base"));
    let vector = vector(cx, body.ty(if is_read { body.result(op) } else { body.operands(op)[0] }));
    let map = body.attr(op, "permutation_map").and_then(|map| cx.as_affine_map(map)).expect("the map is declared");
    let rank = transfer_rank(cx, base, vector).ok_or("has a vector with fewer dimensions than an element")?;
    ensure!(map.symbols == 0, "cannot have symbols in its map");
    expect_count("dimension(s) in its map", body.operand_group(op, "indices").len(), map.dims as usize)?;
    expect_count("result(s) in its map", rank, map.results.len())?;
    expect_count("flag(s) in 'in_bounds'", rank, numbers(body, op, "in_bounds").len())?;
    let mut is_used = vec![false; map.dims as usize];
    for &result in map.results {
        match cx.affine(result) {
            AffineKind::Constant(0) if is_read => {}
            AffineKind::Dim(dim) if !std::mem::replace(&mut is_used[dim as usize], true) => {}
            _ => return Err("needs distinct dimensions as the results of its map; a read may also have 0".to_owned()),
        }
    }
    let stored = cx.element_or_self(base);
    let row_bits = |row: Vector<'_>| {
        Some(i128::from(cx.ty(row.element).bit_width()?) * i128::from(*row.shape.last().unwrap_or(&1)))
    };
    if let Some((row, unit)) = row_bits(vector).zip(row_bits(Vector::of(cx, stored).unwrap_or(Vector::scalar(stored))))
    {
        ensure!(row.checked_rem(unit).unwrap_or(0) == 0, "needs each row of its vector to cover whole elements");
    }
    if let &[mask] = body.operand_group(op, "mask") {
        ensure!(Vector::of(cx, stored).is_none(), "cannot mask elements that are vectors");
        expect_type(cx, "a mask of type", transfer_mask_type(cx, vector, map), body.ty(mask))?;
    }
    if is_read {
        return Ok(());
    }
    let updated = matches!(cx.ty(base), TypeKind::Tensor { .. }).then_some(base);
    expect_types(cx, "the results", updated.into_iter(), body.types(body.results(op)))
}
