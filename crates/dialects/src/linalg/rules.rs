//! The rules of linalg's structured ops.

use std::iter::zip;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{AffineKind, Check, Context, DYNAMIC, Op, Type, TypeKind, Verdict, ensure};

use crate::rules::{block, expect_arguments, expect_count, expect_types, may_be_equal, terminator};

pub(super) const RULES: &[(&str, OpVerifier)] =
    &[("linalg.structured", structured), ("linalg.generic", generic), ("linalg.fill", fill), ("linalg.yield", yields)];

/// What the region takes for an operand of type `ty`. A vector is one element, like a scalar.
pub(super) fn element(cx: &Context, ty: Type) -> Type {
    if matches!(cx.ty(ty), TypeKind::Vector { .. }) { ty } else { cx.element_or_self(ty) }
}

fn structured(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (operands, outputs) = (body.types(body.operands(op)), body.types(body.operand_group(op, "outputs")));
    let is_tensor = |&ty: &Type| matches!(cx.ty(ty), TypeKind::Tensor { .. });
    let is_memref = |ty| matches!(cx.ty(ty), TypeKind::MemRef { .. });
    let is_mixed = operands.clone().any(|ty| is_tensor(&ty)) && operands.clone().any(is_memref);
    ensure!(!is_mixed, "cannot have both tensors and memrefs as operands");
    expect_types(cx, "the results", outputs.clone().filter(is_tensor), body.types(body.results(op)))?;
    let element = |ty| element(cx, ty);
    expect_arguments(body, op, 0, operands.map(element))?;
    expect_types(cx, "its region to yield", outputs.map(element), body.types(body.operands(terminator(body, op, 0))))
}

fn generic(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let items = |attr| body.attr(op, attr).and_then(|items| cx.as_array(items)).unwrap_or_default();
    let (maps, operands) = (items("indexing_maps"), body.types(body.operands(op)));
    expect_count("indexing map(s), one for each operand", operands.len(), maps.len())?;
    // For each loop, the size of the dimensions that it alone indexes.
    let mut sizes: Vec<Option<i64>> = vec![None; items("iterator_types").len()];
    for (map, ty) in zip(maps.iter().filter_map(|&map| cx.as_affine_map(map)), operands) {
        let shape = cx.ty(ty).shape().filter(|_| element(cx, ty) != ty).unwrap_or_default();
        ensure!(map.symbols == 0, "cannot have symbols in its indexing maps");
        expect_count("dimension(s) in each indexing map", sizes.len(), map.dims as usize)?;
        expect_count("result(s) in an indexing map", shape.len(), map.results.len())?;
        for (&result, &size) in zip(map.results, shape) {
            let AffineKind::Dim(dim) = cx.affine(result) else { continue };
            let known = sizes[dim as usize].get_or_insert(size);
            ensure!(may_be_equal(*known, size), "runs loop d{dim} over the sizes {known} and {size}");
            *known = if size == DYNAMIC { *known } else { size };
        }
    }
    let unbounded = sizes.iter().position(Option::is_none);
    unbounded.map_or(Ok(()), |dim| Err(format!("has no operand that gives loop d{dim} its size")))
}

fn fill(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (&[value], &[output]) = (body.operand_group(op, "inputs"), body.operand_group(op, "outputs")) else {
        return Err("needs one input and one output".to_owned());
    };
    let (value, output) = (body.ty(value), body.ty(output));
    ensure!(value == cx.element_or_self(output), "cannot fill {} with {}", cx.show_type(output), cx.show_type(value));
    // The custom form has no way to show any other region.
    let (block, last) = (block(body, op, 0), terminator(body, op, 0));
    let yields_value = body.first_op(block) == Some(last) && body.operands(last).first() == body.args(block).first();
    ensure!(yields_value, "needs a region that only yields its first argument");
    Ok(())
}

/// A `parent` clause cannot say this, as most of the dialect is undeclared.
fn yields(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let parent = body.parent(op).map_or("", |parent| body.op_name(parent));
    ensure!(parent.starts_with("linalg."), "must be directly inside a linalg op");
    Ok(())
}
