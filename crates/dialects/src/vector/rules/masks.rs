//! The rules of the ops that make and apply masks.

use std::iter::zip;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Body, Check, Op, Type, Verdict, ensure};

use super::vector_of;
use crate::mixed::numbers;
use crate::rules::{block, expect_count, expect_type, expect_types, is_foreign, terminator};
use crate::vector::shape::transfer_mask_type;
use crate::vector::{self, Contraction, Masking, vector_type};
use crate::vector::{ConstantMaskOp, TransferLike};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("vector.create_mask", create_mask),
    ("vector.constant_mask", constant_mask),
    ("vector.mask", mask),
];

fn create_mask(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    expect_count(
        "operand(s)",
        vector_of(body, body.result(op)).rank().max(1),
        body.operands(op).len(),
    )
}

fn constant_mask(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let mask = vector_of(body, body.result(op));
    let counts = numbers(body, op, ConstantMaskOp::MASK_DIM_SIZES);
    expect_count("size(s)", mask.rank().max(1), counts.len())?;
    for (&count, (size, is_scalable)) in zip(&counts, mask.dims().chain([(1, false)])) {
        ensure!(
            (0..=size).contains(&count),
            "cannot set {count} lane(s) in a dimension of size {size}"
        );
        ensure!(
            !is_scalable || count == 0 || count == size,
            "must set all of a scalable dimension, or none of it"
        );
    }
    ensure!(
        !counts.contains(&0) || counts.iter().all(|&count| count == 0),
        "sets no lane, so every size must be 0"
    );
    Ok(())
}

/// The type of the mask that `op` can be given: one lane for each point that it iterates over.
fn mask_type(body: &Body<'_>, op: Op) -> Result<Type, String> {
    let cx = body.cx();
    let operands = body.operands(op);
    let like = |value| cx.with_element(body.ty(value), Type::I1);
    let transfer = |lanes| {
        let map = body
            .attr(op, TransferLike::PERMUTATION_MAP)
            .and_then(|map| cx.as_affine_map(map))
            .expect("the map is declared");
        transfer_mask_type(cx, vector_of(body, lanes), map)
    };
    Ok(match body.kind(op) {
        vector::REDUCTION | vector::MULTI_REDUCTION => like(operands[0]),
        vector::OUTERPRODUCT | vector::GATHER => like(body.result(op)),
        vector::CONTRACT => vector_type(cx, Contraction::checked(body, op)?.sizes, Type::I1),
        vector::TRANSFER_READ => transfer(body.result(op)),
        vector::TRANSFER_WRITE => transfer(operands[0]),
        _ => return Err(format!("cannot mask '{}'", body.op_name(op))),
    })
}

fn mask(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    ensure!(
        body.ops(block(body, op, 0)).nth(2).is_none(),
        "can mask only one op"
    );
    let masking = Masking::of(body, op);
    let results = body.results(op);
    let yielded = body.operands(terminator(body, op, 0));
    expect_types(
        cx,
        "its region to yield",
        body.types(results),
        body.types(yielded),
    )?;
    if let Some(passthru) = masking.passthru {
        ensure!(
            results.len() == 1,
            "has a value to pass through, so it needs one result"
        );
        expect_type(
            cx,
            "to pass through a value of type",
            body.ty(results[0]),
            body.ty(passthru),
        )?;
    }
    let Some(masked) = masking.op else {
        return Ok(());
    };
    ensure!(
        body.results(masked) == yielded,
        "must yield the results of the op that it masks"
    );
    if is_foreign(body, masked) {
        return Ok(());
    }
    expect_type(
        cx,
        "a mask of type",
        mask_type(body, masked)?,
        body.ty(masking.mask),
    )?;
    let is_read = body.kind(masked) == vector::TRANSFER_READ;
    ensure!(
        masking.passthru.is_none() || is_read,
        "cannot pass a value through '{}'",
        body.op_name(masked)
    );
    Ok(())
}
