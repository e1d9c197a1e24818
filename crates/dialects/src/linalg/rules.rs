//! The rules of linalg's structured ops.

use std::iter::zip;

use inreg_base::recurse;
use inreg_ir::decl::OpVerifier;
use inreg_ir::{
    AffineExpr, AffineKind, AffineMap, Body, Check, Context, DYNAMIC, Op, Type, TypeKind, Verdict,
    ensure,
};

use super::named::{maps, named};
use super::structured::{element, looped_shape};
use super::{BROADCAST, INDEX, MAP, MATMUL, REDUCE, Structured, TRANSPOSE, is_structured};
use crate::rules::{block, expect_arguments, expect_count, expect_types, terminator};
use crate::tensor::is_tensor;

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("linalg.structured", structured),
    ("linalg.fill", fill),
    ("linalg.matmul", matmul),
    ("linalg.contract", contract),
    ("linalg.inside", inside),
];

/// Checks that an op works on tensors or on memrefs, and has a result for each tensor among its
/// `outputs`.
pub(super) fn expect_results(body: &Body<'_>, op: Op, outputs: &str) -> Verdict {
    let cx = body.cx();
    let operands = body.types(body.operands(op));
    let is_memref = |ty| matches!(cx.ty(ty), TypeKind::MemRef { .. });
    let is_mixed = operands.clone().any(|ty| is_tensor(cx, ty)) && operands.clone().any(is_memref);
    ensure!(
        !is_mixed,
        "cannot have both tensors and memrefs as operands"
    );
    let tensors = body
        .types(body.operand_group(op, outputs))
        .filter(|&ty| is_tensor(cx, ty));
    expect_types(cx, "the results", tensors, body.types(body.results(op)))
}

fn structured(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = Structured::derive(body, op)?;
    expect_results(body, op, "outputs")?;
    for (map, operand) in zip(&view.maps, view.operands()) {
        ensure!(map.symbols == 0, "cannot have symbols in its indexing maps");
        expect_count(
            "dimension(s) in each indexing map",
            view.iterators.len(),
            map.dims as usize,
        )?;
        let ty = body.ty(operand);
        let wanted = map.results.len();
        ensure!(
            looped_shape(cx, ty).len() == wanted,
            "needs an operand of rank {wanted}, not {}",
            cx.show_type(ty)
        );
    }
    expect_sizes(body, &view)?;
    let element = |ty: Type| element(cx, ty);
    expect_arguments(body, op, 0, body.types(body.operands(op)).map(element))?;
    let yielded = body.types(body.operands(terminator(body, op, 0)));
    expect_types(
        cx,
        "its region to yield",
        body.types(&view.outputs).map(element),
        yielded,
    )
}

/// Checks that each loop has a size, and that the operands fit the loops. As in MLIR, what a `?`
/// might repair passes.
fn expect_sizes(body: &Body<'_>, view: &Structured<'_>) -> Verdict {
    let cx = body.cx();
    let mut extents = Vec::new();
    for dim in 0..view.iterators.len() {
        let (operand, at) = view
            .find_extent(cx, dim)
            .ok_or_else(|| format!("has no operand that gives loop d{dim} its size"))?;
        extents.push(looped_shape(cx, body.ty(operand))[at]);
    }
    let is_exact = matches!(body.kind(view.op), MAP | REDUCE | TRANSPOSE | BROADCAST);
    if !is_exact && extents.contains(&DYNAMIC) {
        return Ok(());
    }
    for (index, (map, operand)) in zip(&view.maps, view.operands()).enumerate() {
        for (dim, (&result, &size)) in
            zip(map.results, looped_shape(cx, body.ty(operand))).enumerate()
        {
            match cx.affine(result) {
                _ if !is_exact && (size == DYNAMIC || size == 0) => {}
                AffineKind::Dim(counter) => {
                    let show = |size: i64| {
                        if size == DYNAMIC {
                            "?".to_owned()
                        } else {
                            size.to_string()
                        }
                    };
                    let extent = extents[counter as usize];
                    ensure!(
                        extent == size,
                        "runs loop d{counter} over the sizes {} and {}",
                        show(extent),
                        show(size)
                    );
                }
                _ if extents.contains(&0) => {}
                _ => {
                    let ends = [
                        value_at(cx, result, &|_| 0),
                        value_at(cx, result, &|counter| extents[counter] - 1),
                    ];
                    if let Some(outside) = ends
                        .into_iter()
                        .flatten()
                        .find(|end| !(0..size).contains(end))
                    {
                        return Err(format!(
                            "reaches position {outside} in dimension {dim} of operand {index}, whose size is {size}"
                        ));
                    }
                }
            }
        }
    }
    Ok(())
}

fn value_at(cx: &Context, expr: AffineExpr, counter: &dyn Fn(usize) -> i64) -> Option<i64> {
    match cx.affine(expr) {
        AffineKind::Dim(dim) => Some(counter(dim as usize)),
        AffineKind::Constant(value) => Some(value),
        AffineKind::Symbol(_) => None,
        AffineKind::Binary(operator, lhs, rhs) => {
            recurse(|| operator.apply(value_at(cx, lhs, counter)?, value_at(cx, rhs, counter)?))
        }
    }
}

fn fill(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let value = body.ty(body.operands(op)[0]);
    ensure!(
        element(cx, value) == value,
        "needs a scalar to fill with, not {}",
        cx.show_type(value)
    );
    // Passes take a fill for what its name says.
    let block = block(body, op, 0);
    let last = terminator(body, op, 0);
    let yields_value = body.first_op(block) == Some(last)
        && body.operands(last).first() == body.args(block).first();
    ensure!(
        yields_value,
        "needs a region that only yields its first argument"
    );
    Ok(())
}

/// The loop of each subscript, if each is the counter of a different one.
fn counters(cx: &Context, map: AffineMap<'_>) -> Result<Vec<u32>, String> {
    let mut counters = Vec::new();
    for &result in map.results {
        match cx.affine(result) {
            AffineKind::Dim(dim) if !counters.contains(&dim) => counters.push(dim),
            _ => {
                return Err(
                    "needs each subscript of an operand to be another loop's counter".to_owned(),
                );
            }
        }
    }
    Ok(counters)
}

/// Maps of its own may transpose or broadcast the inputs of a matrix product, and nothing more.
fn matmul(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = Structured::derive(body, op)?;
    let usual = maps(
        cx,
        named(body.kind(op)).expect("it is a named op").indexing,
        &[],
        &[],
    );
    for (index, usual) in usual
        .into_iter()
        .filter_map(|map| cx.as_affine_map(map))
        .enumerate()
    {
        expect_count("loop(s)", usual.dims as usize, view.iterators.len())?;
        let reduced = usual.dims - 1;
        let usual = counters(cx, usual)?;
        let found = counters(cx, view.maps[index])?;
        let is_batched = body.kind(op) != MATMUL;
        let fits = match found[..] {
            _ if index == 2 => found == usual || !is_batched,
            _ if !found.iter().all(|counter| usual.contains(counter)) => false,
            [first, ..] if found.len() == usual.len() => !is_batched || first == 0,
            [only] => only == reduced,
            [first, second] if index == 0 => second == reduced && first != reduced,
            [first, second] => [first, second] == usual[..2] || [first, second] == usual[1..],
            _ => false,
        };
        ensure!(
            fits,
            "has a map for operand {index} that neither transposes nor broadcasts the usual one"
        );
    }
    Ok(())
}

fn contract(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let view = Structured::derive(body, op)?;
    let lhs = counters(cx, view.maps[0])?;
    let rhs = counters(cx, view.maps[1])?;
    let out = counters(cx, view.maps[2])?;
    for dim in 0..view.iterators.len() as u32 {
        let is_used = out.contains(&dim) || (lhs.contains(&dim) && rhs.contains(&dim));
        ensure!(
            is_used,
            "needs loop d{dim} to index its output or both its inputs"
        );
    }
    ensure!(
        out.len() < view.iterators.len(),
        "needs a loop that indexes both inputs and not the output"
    );
    Ok(())
}

/// A `parent` clause would have to list every structured op.
fn inside(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let parent = body
        .parent(op)
        .filter(|&parent| is_structured(body.kind(parent)));
    let parent = parent.ok_or("must be directly inside a structured linalg op")?;
    if body.kind(op) == INDEX {
        let dim = super::IndexOp::new(body, op).dim();
        let loops = Structured::derive(body, parent)?.iterators.len();
        ensure!(
            (dim as usize) < loops,
            "names loop d{dim}, but the op around it has {loops} loop(s)"
        );
    }
    Ok(())
}
