//! `--arm-sme-outer-product-fusion`: a chain of products of extended factors becomes one widening
//! product.
//!
//! ```text
//! %p = arm_sme.outerproduct (extf %a0), (extf %b0) acc(%t)
//! %q = arm_sme.outerproduct (extf %a1), (extf %b1) acc(%p)
//!
//! %q = arm_sme.fmopa_2way (interleave %a0, %a1), (interleave %b0, %b1) acc(%t)
//! ```
//!
//! Integers come out the same. The instructions for floats add the two products first, so they
//! round differently, and the one for `bf16` also takes subnormal numbers for zero. The
//! fast-math flags of each `arith.extf` must allow that.

use inreg_dialects::arith::{self, FastMath};
use inreg_dialects::arm_sme::{self, Product};
use inreg_dialects::vector::{self, vector_type};
use inreg_ir::{Body, Builder, Op, OpKind, Type, Users, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, drop_unused, functions, rewrite};
use rustc_hash::FxHashSet;

use crate::Target;
use crate::emit::product;
use crate::types::shape_of;

/// Fuses the chains that the target has an instruction for. For a real one, short chains of
/// integers are filled up with zeros, as their products would otherwise be made a row at a time.
pub fn fuse_outer_products(body: &mut Body<'_>, target: Option<Target>) {
    let mut users = Users::default();
    for function in functions(body) {
        let products: Vec<Op> = body
            .walk(function)
            .filter(|&op| body.kind(op) == arm_sme::OUTERPRODUCT)
            .collect();
        if products.is_empty() {
            continue;
        }
        extend_last(body, function);
        users.compute(body, function);
        let mut fused = FxHashSet::default();
        for &last in products.iter().rev() {
            let Some((kind, ways)) =
                widening(body, last, target).filter(|_| !fused.contains(&last))
            else {
                continue;
            };
            let earlier = |&op: &Op| {
                let acc = parts(body, op).acc.filter(|&acc| users.count(acc) == 1)?;
                body.defining_op(acc)
                    .filter(|&earlier| continues(body, earlier, op, target))
            };
            let mut chain: Vec<Op> = std::iter::successors(Some(last), earlier)
                .take(ways)
                .collect();
            chain.reverse();
            if chain.len() == ways || (target.is_some() && !is_float(body, last)) {
                let new = fuse(&mut Builder::before(body, last), &chain, kind, ways);
                body.replace_later(body.result(last), new);
                fused.extend(chain);
            }
        }
        body.refresh_inside(function);
        drop_unused(body, function);
    }
}

fn parts(body: &Body<'_>, op: Op) -> Product {
    Product::of(body, op).expect("the op is a product")
}

/// The kind of the extension that makes a value, and its operand.
fn extension(body: &Body<'_>, value: Value) -> Option<(OpKind, Value)> {
    let op = body
        .defining_op(value)
        .filter(|&op| matches!(body.kind(op), arith::EXTF | arith::EXTSI | arith::EXTUI))?;
    Some((body.kind(op), body.operands(op)[0]))
}

/// Turns a part of an extended vector into the extension of a part, where a product can see it.
fn extend_last(body: &mut Body<'_>, function: Op) {
    let done = rewrite(body, function, |e, op| {
        if !matches!(e.body.kind(op), vector::EXTRACT | vector::SCALABLE_EXTRACT) {
            return Ok(Rewrite::Keep);
        }
        let ty = e.ty(e.body.result(op));
        let mut operands = Values::from_slice(e.body.operands(op));
        let Some((_, narrow)) =
            extension(e.body, operands[0]).filter(|_| crate::types::is_scalable(e.cx(), ty))
        else {
            return Ok(Rewrite::Keep);
        };
        let whole = e
            .body
            .defining_op(operands[0])
            .expect("an extension makes it");
        operands[0] = narrow;
        let part = e.like(
            op,
            &operands,
            &[e.cx().with_element(ty, shape_of(e.body, narrow).element)],
        );
        let extended = e.like(whole, &[e.body.result(part)], &[ty]);
        Ok(e.body.result(extended).into())
    });
    done.expect("the pattern does not fail");
}

/// The widening product that a chain of products like `op` makes, and how long that chain is.
fn widening(body: &Body<'_>, op: Op, target: Option<Target>) -> Option<(OpKind, usize)> {
    use arm_sme::*;
    let parts = Product::of(body, op).filter(|parts| parts.ways == 1)?;
    let (left, a) = extension(body, parts.factors[0])?;
    let (right, b) = extension(body, parts.factors[1])?;
    let elements = (
        shape_of(body, a).element,
        shape_of(body, body.result(op)).element,
    );
    let (kinds, ways) = match (elements, left, right) {
        _ if body.ty(a) != body.ty(b) => return None,
        _ if !parts.factors.iter().all(|&it| may_be_inexact(body, it)) => return None,
        ((Type::F16 | Type::BF16, Type::F32), ..) => ([FMOPA_2WAY, FMOPS_2WAY], 2),
        ((Type::I16, Type::I32), ..) if target == Some(Target::Sme) => return None,
        ((Type::I16, Type::I32), arith::EXTSI, arith::EXTSI) => ([SMOPA_2WAY, SMOPS_2WAY], 2),
        ((Type::I16, Type::I32), arith::EXTUI, arith::EXTUI) => ([UMOPA_2WAY, UMOPS_2WAY], 2),
        ((Type::I8, Type::I32) | (Type::I16, Type::I64), ..) => {
            match (left == arith::EXTUI, right == arith::EXTUI) {
                (false, false) => ([SMOPA_4WAY, SMOPS_4WAY], 4),
                (true, true) => ([UMOPA_4WAY, UMOPS_4WAY], 4),
                (false, true) => ([SUMOPA_4WAY, SUMOPS_4WAY], 4),
                (true, false) => ([USMOPA_4WAY, USMOPS_4WAY], 4),
            }
        }
        _ => return None,
    };
    Some((kinds[usize::from(parts.subtracts)], ways))
}

/// Whether the flags of an extension let its product round as the widening instruction does.
fn may_be_inexact(body: &Body<'_>, factor: Value) -> bool {
    let Some(extension) = body
        .defining_op(factor)
        .and_then(|op| arith::ExtfOp::of(body, op))
    else {
        return true;
    };
    let needed = match shape_of(body, extension.in_()).element {
        Type::BF16 => FastMath::CONTRACT | FastMath::AFN,
        _ => FastMath::CONTRACT,
    };
    extension
        .fastmath()
        .is_some_and(|flags| flags.contains(needed))
}

/// Whether `earlier` can be in one chain with `op`, which adds to its result.
fn continues(body: &Body<'_>, earlier: Op, op: Op, target: Option<Target>) -> bool {
    let narrow_type =
        |op| extension(body, parts(body, op).factors[0]).map(|(_, narrow)| body.ty(narrow));
    body.block_of(earlier) == body.block_of(op)
        && widening(body, earlier, target) == widening(body, op, target)
        && narrow_type(earlier) == narrow_type(op)
        && parts(body, earlier).masks.is_some() == parts(body, op).masks.is_some()
        && (!is_float(body, op) || have_same_masks(body, earlier, op))
}

fn is_float(body: &Body<'_>, op: Op) -> bool {
    shape_of(body, body.result(op)).element == Type::F32
}

/// Where one of two products is masked off, the instruction multiplies by zero, which turns an
/// infinity into NaN.
fn have_same_masks(body: &Body<'_>, a: Op, b: Op) -> bool {
    let bound = |mask| {
        body.defining_op(mask)
            .filter(|&op| body.kind(op) == vector::CREATE_MASK)
            .map_or(mask, |op| body.operands(op)[0])
    };
    let [a, b] = [a, b].map(|op| parts(body, op).masks.map(|masks| masks.map(bound)));
    a == b
}

fn fuse(e: &mut Builder<'_, '_>, chain: &[Op], kind: OpKind, ways: usize) -> Value {
    let links: Vec<Product> = chain.iter().map(|&op| parts(e.body, op)).collect();
    let factors = [0, 1].map(|side| {
        let narrow = links
            .iter()
            .filter_map(|link| extension(e.body, link.factors[side]))
            .map(|(_, narrow)| narrow)
            .collect();
        interleave(e, narrow, ways)
    });
    let masks = links[0].masks.map(|_| {
        [0, 1].map(|side| {
            interleave(
                e,
                links
                    .iter()
                    .filter_map(|link| Some(link.masks?[side]))
                    .collect(),
                ways,
            )
        })
    });
    product(
        e,
        kind,
        Product {
            factors,
            masks,
            ..links[0]
        },
        e.ty(e.body.result(chain[0])),
    )
}

/// A vector whose lanes come from `ways` vectors in turn. Those that are missing are zero.
fn interleave(e: &mut Builder<'_, '_>, mut vectors: Values, ways: usize) -> Value {
    let ty = e.ty(vectors[0]);
    vectors.resize_with(ways, || e.zero(ty));
    while vectors.len() > 1 {
        let shape = shape_of(e.body, vectors[0]);
        let half = vectors.len() / 2;
        let ty = vector_type(e.cx(), [(shape.shape[0] * 2, true)], shape.element);
        vectors = (0..half)
            .map(|at| vector::InterleaveOp::build(e, vectors[at], vectors[half + at]).value(ty))
            .collect();
    }
    vectors[0]
}
