//! Values keep their types as they flow into, between and out of regions.

use std::iter::{once, repeat_n};

use inreg_ir::decl::OpVerifier;
use inreg_ir::{AttrKind, Check, Op, Type, Verdict, ensure};

use super::{
    CONDITION, ConditionOp, ForOp, ForallOp, IndexSwitchOp, ParallelOp, REDUCE_RETURN, YIELD,
};
use crate::rules::{block, expect_arguments, expect_count, expect_types, mixed_list, terminator};
use crate::tensor::ParallelInsertSliceOp;

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("scf.index_switch", index_switch),
    ("scf.for", for_loop),
    ("scf.while", while_loop),
    ("scf.parallel", parallel),
    ("scf.reduce", reduce),
    ("scf.forall", forall),
    ("scf.in_parallel", in_parallel),
];

fn index_switch(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let mut cases = IndexSwitchOp::new(body, op).cases();
    expect_count("case region(s)", cases.len(), body.regions(op).len() - 1)?;
    cases.sort_unstable();
    cases
        .windows(2)
        .find(|pair| pair[0] == pair[1])
        .map_or(Ok(()), |pair| Err(format!("has case {} twice", pair[0])))
}

fn for_loop(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    expect_arguments(
        body,
        op,
        0,
        once(body.ty(ForOp::new(body, op).lower_bound())).chain(body.types(body.results(op))),
    )
}

fn while_loop(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let inits = body.types(body.operands(op));
    let results = body.types(body.results(op));
    let condition = terminator(body, op, 0);
    let yielded = terminator(body, op, 1);
    ensure!(
        body.kind(condition) == CONDITION,
        "needs its first region to end with 'scf.condition'"
    );
    ensure!(
        body.kind(yielded) == YIELD,
        "needs its second region to end with 'scf.yield'"
    );
    let arguments = |region| body.types(body.args(block(body, op, region)));
    expect_types(cx, "its first region to take", inits.clone(), arguments(0))?;
    expect_types(
        cx,
        "its condition to pass",
        results.clone(),
        body.types(ConditionOp::new(body, condition).args()),
    )?;
    expect_types(cx, "its second region to take", results, arguments(1))?;
    expect_types(
        cx,
        "its second region to yield",
        inits,
        body.types(body.operands(yielded)),
    )
}

fn parallel(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let steps = ParallelOp::new(body, op).step();
    ensure!(!steps.is_empty(), "needs at least one induction variable");
    ensure!(
        steps
            .iter()
            .all(|&step| body.int_constant_of(step).is_none_or(|step| step > 0)),
        "needs positive steps"
    );
    expect_arguments(body, op, 0, repeat_n(Type::INDEX, steps.len()))?;
    let reduced = body.types(body.operands(terminator(body, op, 0)));
    expect_types(
        cx,
        "its region to reduce",
        body.types(body.results(op)),
        reduced,
    )
}

fn reduce(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    expect_count(
        "region(s), one for each operand",
        body.operands(op).len(),
        body.regions(op).len(),
    )?;
    for (index, ty) in body.types(body.operands(op)).enumerate() {
        expect_arguments(body, op, index, repeat_n(ty, 2))?;
        let last = terminator(body, op, index);
        ensure!(
            body.kind(last) == REDUCE_RETURN,
            "needs its regions to end with 'scf.reduce.return'"
        );
        expect_types(
            cx,
            "its region to return",
            once(ty),
            body.types(body.operands(last)),
        )?;
    }
    Ok(())
}

fn forall(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let rank = mixed_list(body, op, "dynamicUpperBound", ForallOp::STATIC_UPPER_BOUND)?.len();
    expect_count(
        "lower bound(s)",
        rank,
        mixed_list(body, op, "dynamicLowerBound", ForallOp::STATIC_LOWER_BOUND)?.len(),
    )?;
    expect_count(
        "step(s)",
        rank,
        mixed_list(body, op, "dynamicStep", ForallOp::STATIC_STEP)?.len(),
    )?;
    expect_arguments(
        body,
        op,
        0,
        repeat_n(Type::INDEX, rank).chain(body.types(body.results(op))),
    )?;
    let mapping = ForallOp::new(body, op).mapping().unwrap_or_default();
    // A mask, such as `#gpu.mask<3>`, stands for no loop.
    let is_mask = |&&entry: &&_| matches!(cx.attr(entry), AttrKind::Opaque { body, .. } if body.starts_with(b"mask"));
    let masks = mapping.iter().filter(is_mask).count();
    ensure!(masks <= 1, "can have only one mask in its mapping");
    if mapping.is_empty() {
        Ok(())
    } else {
        expect_count("loop(s) in its mapping", rank, mapping.len() - masks)
    }
}

fn in_parallel(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    for inner in body.ops(block(body, op, 0)) {
        if let Some(insertion) = ParallelInsertSliceOp::of(body, inner) {
            let target = insertion.dest();
            let is_shared = body.defining_op(target).is_none()
                && body.defining_block(target) == body.block_of(op);
            ensure!(
                is_shared,
                "can insert only into the shared outputs of its loop"
            );
        } else {
            ensure!(
                body.decl(inner).is_none(),
                "can hold only ops that combine results, not '{}'",
                body.op_name(inner)
            );
        }
    }
    Ok(())
}
