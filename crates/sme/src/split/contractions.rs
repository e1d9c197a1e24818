//! A product of matrices whose result is scalable both ways, and whose inner size is fixed, as
//! outer products.

use inreg_dialects::arith;
use inreg_dialects::vector::{self, CombiningKind, Contraction, vector_type};
use inreg_ir::{Body, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::rewrite;

use crate::emit::{extract, masked};
use crate::expand::{bounds, bounds_of_part, unmasked};
use crate::types::shape_of;

const MOST_PRODUCTS: i64 = 64;

pub(super) fn to_outer_products(body: &mut Body<'_>, function: Op) {
    rewrite(body, function, |e, op| Ok(outer_products(e, op).into()))
        .expect("the pattern does not fail");
}

fn outer_products(e: &mut Builder<'_, '_>, outer: Op) -> Option<Value> {
    let cx = e.cx();
    let (op, masking) = unmasked(e.body, outer);
    if e.body.kind(op) != vector::CONTRACT || vector::is_masked(e.body, outer) {
        return None;
    }
    e.body.refresh(op);
    let Contraction {
        dims,
        sizes,
        is_reduction,
    } = Contraction::of(e.body, op);
    let kind = CombiningKind::of(e.body, op);
    let acc = vector::ContractOp::new(e.body, op).acc();
    let inner = is_reduction.iter().position(|&is| is)?;
    let shape = shape_of(e.body, acc);
    let (count, is_scalable) = sizes[inner];
    let is_product = sizes.len() == 3
        && dims.iter().all(|dims| dims.len() == 2)
        && dims[..2].iter().all(|dims| dims.contains(&inner));
    if !is_product
        || shape.scalable != 0b11
        || is_scalable
        || count > MOST_PRODUCTS
        || kind != CombiningKind::Add
    {
        return None;
    }
    let box_bounds = match masking {
        Some(masking) => Some(
            bounds(e, masking.mask)
                .map(|all| [inner, dims[2][0], dims[2][1]].map(|dim| all[dim]))?,
        ),
        None => None,
    };
    // Each factor, with the inner dimension first.
    let factors = [0, 1].map(|side| {
        let at = usize::from(!dims[0].contains(&dims[2][side]));
        let factor = e.body.operands(op)[at];
        let rows = vector_type(
            cx,
            [sizes[inner], shape.dim(side)],
            shape_of(e.body, factor).element,
        );
        if dims[at][0] == inner {
            factor
        } else {
            vector::TransposeOp::build(e, factor, &[1, 0]).value(rows)
        }
    });
    Some((0..count).fold(acc, |acc, step| {
        let step = [e.index(step)];
        let [column, row] = factors.map(|factor| {
            let narrow = extract(e, factor, &step);
            let wide = cx.with_element(e.ty(narrow), shape.element);
            match (cx.element_or_self(e.ty(narrow)), shape.element) {
                // A contraction may add its terms in any order, so the products may be fused.
                (Type::F16, Type::F32) => arith::ExtfOp::build(e, narrow)
                    .fastmath(arith::FastMath::CONTRACT)
                    .value(wide),
                _ => e.convert(narrow, wide),
            }
        });
        let mask = box_bounds.map(|bounds| {
            let bounds = bounds_of_part(e, &bounds, &step);
            e.create_mask(&[shape.dim(0), shape.dim(1)], &bounds)
        });
        let ty = e.ty(acc);
        masked(e, mask, |e| {
            vector::OuterproductOp::build(e, column, row)
                .acc(acc)
                .build(&[ty])
        })[0]
    }))
}
