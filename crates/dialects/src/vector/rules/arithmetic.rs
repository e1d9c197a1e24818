//! The rules of reductions and products.

use std::iter::zip;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Check, Op, Signedness, TypeKind, Verdict, ensure};

use super::vector_of;
use crate::mixed::numbers;
use crate::rules::expect_type;
use crate::vector::shape::outer_type;
use crate::vector::{CombiningKind, Contraction, Vector, vector_type};
use crate::vector::{MultiReductionOp, ScanOp};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("vector.kind", kind),
    ("vector.multi_reduction", multi_reduction),
    ("vector.scan", scan),
    ("vector.outerproduct", outerproduct),
    ("vector.contract", contract),
];

fn kind(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let kind = CombiningKind::of(body, op);
    let element = cx.element_or_self(body.ty(body.results(op)[0]));
    let suits = match cx.ty(element) {
        TypeKind::Float(_) => kind.suits_floats(),
        TypeKind::Integer { .. } | TypeKind::Index => kind.suits_integers(),
        _ => false,
    };
    ensure!(
        suits,
        "cannot combine values of type {} by '{}'",
        cx.show_type(element),
        kind.keyword()
    );
    Ok(())
}

fn multi_reduction(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let source = vector_of(body, body.operands(op)[0]);
    let reduced = numbers(body, op, MultiReductionOp::REDUCTION_DIMS);
    for &dim in &reduced {
        ensure!(
            (0..source.rank() as i64).contains(&dim),
            "has no dimension {dim} to reduce"
        );
    }
    let mut kept = zip(0.., source.dims())
        .filter(|(at, _)| !reduced.contains(at))
        .map(|(_, dim)| dim)
        .peekable();
    let wanted = if kept.peek().is_some() {
        vector_type(cx, kept, source.element)
    } else {
        source.element
    };
    expect_type(cx, "a result of type", wanted, body.ty(body.result(op)))
}

fn scan(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let source = vector_of(body, body.operands(op)[0]);
    let along = body.int_attr(op, ScanOp::REDUCTION_DIM).unwrap_or(0);
    ensure!(
        (0..source.rank() as i64).contains(&along),
        "has no dimension {along} to scan along"
    );
    let others = zip(0.., source.dims())
        .filter(|&(at, _)| at != along)
        .map(|(_, dim)| dim);
    expect_type(
        cx,
        "an initial value of type",
        vector_type(cx, others, source.element),
        body.ty(body.operands(op)[1]),
    )
}

fn outerproduct(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let [lhs, rhs] = [0, 1].map(|at| body.ty(body.operands(op)[at]));
    let wanted = outer_type(cx, lhs, rhs)
        .ok_or("needs a scalar or a vector of one dimension as its second operand")?;
    let element = Vector::of(cx, rhs).map_or(rhs, |rhs| rhs.element);
    expect_type(
        cx,
        "a second operand with elements of type",
        cx.element_or_self(lhs),
        element,
    )?;
    let has_fixed_rows =
        Vector::of(cx, wanted).is_some_and(|result| result.rank() == 2 && result.scalable == 0b01);
    ensure!(
        !has_fixed_rows,
        "needs a scalable second operand, as its first is scalable"
    );
    expect_type(cx, "a result of type", wanted, body.ty(body.result(op)))
}

fn contract(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let [lhs, rhs] = [0, 1].map(|at| vector_of(body, body.operands(op)[at]).element);
    expect_type(cx, "a second operand with elements of type", lhs, rhs)?;
    let has_sign = matches!(cx.ty(lhs), TypeKind::Integer { signedness, .. } if signedness != Signedness::Signless);
    ensure!(
        !has_sign,
        "needs integers without a sign, not {}",
        cx.show_type(lhs)
    );
    let Contraction {
        dims: [lhs, rhs, acc],
        is_reduction,
        ..
    } = Contraction::checked(body, op)?;
    let is_contracted = |dim: &usize| is_reduction[*dim] && rhs.contains(dim);
    ensure!(
        lhs.iter().any(is_contracted),
        "needs a reduction over a dimension that both operands have"
    );
    let keeps_any =
        lhs.iter().any(|dim| !is_contracted(dim)) || rhs.iter().any(|dim| !lhs.contains(dim));
    let result = body.ty(body.result(op));
    let is_vector = Vector::of(cx, result).is_some();
    ensure!(
        is_vector == keeps_any,
        "needs a {} as its result",
        if keeps_any { "vector" } else { "scalar" }
    );
    ensure!(
        !acc.iter()
            .any(|dim| lhs.contains(dim) && is_contracted(dim)),
        "cannot keep a dimension that it contracts"
    );
    Ok(())
}
