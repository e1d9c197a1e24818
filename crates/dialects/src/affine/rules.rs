//! Maps and sets get as many operands as they take, each fit for its [role](Role).

use std::iter::{once, repeat_n, zip};

use inreg_ir::decl::OpVerifier;
use inreg_ir::{
    Check, Context, DYNAMIC, Op, OpKind, Signedness, Type, TypeKind, Value, Verdict, ensure,
};

use super::{
    Access, Applied, Condition, DMA_START, LinearizeIndexOp, PREFETCH, ParallelOp, Role, Roles,
};
use crate::arith::{atomic_kind, check_atomic_kind};
use crate::memref::{MemRef, ranked};
use crate::mixed::numbers;
use crate::rules::{block, expect_arguments, expect_count, expect_type, expect_types, mixed_list};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("affine.apply", apply),
    ("affine.extremum", extremum),
    ("affine.delinearize_index", |check, op| {
        basis(check, op, check.body.results(op).len())
    }),
    ("affine.linearize_index", |check, op| {
        basis(
            check,
            op,
            LinearizeIndexOp::new(check.body, op).multi_index().len(),
        )
    }),
    ("affine.for", for_loop),
    ("affine.if", condition),
    ("affine.parallel", parallel),
    ("affine.access", access),
    ("affine.vector_access", vector_access),
    ("affine.dma", dma),
];

fn check_operand_count(applied: Applied<'_>) -> Verdict {
    expect_count(
        "operand(s) for its map",
        applied.map.inputs(),
        applied.operands.len(),
    )
}

/// Checks that the first `dims` operands are dimensions, and the rest symbols.
fn check_roles(check: &Check<'_>, op: Op, operands: &[Value], dims: usize) -> Verdict {
    for (index, &operand) in operands.iter().enumerate() {
        let role = if index < dims {
            Role::Dimension
        } else {
            Role::Symbol
        };
        if !check.memo::<Roles>().allows(check.body, op, operand, role) {
            return Err(match index.checked_sub(dims) {
                None => format!(
                    "needs an affine function of induction variables and symbols as dimension d{index}"
                ),
                Some(index) => format!("needs an index that no loop changes as symbol s{index}"),
            });
        }
    }
    Ok(())
}

fn check_operands(check: &Check<'_>, op: Op, applied: Applied<'_>) -> Verdict {
    check_operand_count(applied)?;
    check_roles(check, op, applied.operands, applied.map.dims as usize)
}

fn apply(check: &Check<'_>, op: Op) -> Verdict {
    let applied = Applied::of(check.body, op).expect("it has a map");
    check_operand_count(applied)?;
    expect_count("result in its map", 1, applied.map.results.len())?;
    // Any index may be an operand here, but a mere dimension cannot be passed off as a symbol.
    for (index, &symbol) in applied.symbols().iter().enumerate() {
        let allows = |role| check.memo::<Roles>().allows(check.body, op, symbol, role);
        ensure!(
            allows(Role::Symbol) || !allows(Role::Dimension),
            "cannot take a dimension as symbol s{index}"
        );
    }
    Ok(())
}

fn extremum(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let applied = Applied::of(body, op).expect("it has a map");
    ensure!(
        !applied.map.results.is_empty(),
        "needs at least one result in its map"
    );
    check_operand_count(applied)
}

/// Checks the basis of `digits` indices.
fn basis(&Check { body, .. }: &Check<'_>, op: Op, digits: usize) -> Verdict {
    let basis = mixed_list(body, op, "dynamic_basis", LinearizeIndexOp::STATIC_BASIS)?;
    let fits = digits == basis.len() || digits == basis.len() + 1;
    ensure!(
        fits,
        "needs a size in its basis for each of its {digits} indices, or for all but the first"
    );
    let is_splitting = body.kind(op) == super::DELINEARIZE_INDEX;
    ensure!(
        !is_splitting || basis.iter().all(|&size| size > 0 || size == DYNAMIC),
        "needs a positive basis"
    );
    Ok(())
}

fn for_loop(check: &Check<'_>, op: Op) -> Verdict {
    let body = check.body;
    for (bound, side) in zip(Applied::bounds(body, op), ["lower", "upper"]) {
        ensure!(
            !bound.map.results.is_empty(),
            "needs at least one {side} bound"
        );
        check_operands(check, op, bound)?;
    }
    expect_arguments(
        body,
        op,
        0,
        once(Type::INDEX).chain(body.types(body.results(op))),
    )
}

fn condition(check: &Check<'_>, op: Op) -> Verdict {
    let Condition { set, operands } = Condition::of(check.body, op).expect("the set is declared");
    expect_count(
        "operand(s) for its set",
        set.dims as usize + set.symbols as usize,
        operands.len(),
    )?;
    check_roles(check, op, operands, set.dims as usize)
}

fn parallel(check: &Check<'_>, op: Op) -> Verdict {
    let &Check { cx, body, .. } = check;
    let rank = body.args(block(body, op, 0)).len();
    let steps = numbers(body, op, ParallelOp::STEPS);
    expect_arguments(body, op, 0, repeat_n(Type::INDEX, rank))?;
    expect_count("step(s)", rank, steps.len())?;
    ensure!(steps.iter().all(|&step| step > 0), "needs positive steps");
    let sides = [
        (ParallelOp::LOWER_BOUNDS_GROUPS, "lower"),
        (ParallelOp::UPPER_BOUNDS_GROUPS, "upper"),
    ];
    for (bounds, (attr, side)) in zip(Applied::bounds(body, op), sides) {
        let groups = body
            .attr(op, attr)
            .and_then(|groups| cx.as_ints(groups))
            .filter(|groups| groups.len() == rank);
        let groups = groups.ok_or_else(|| format!("needs {side} bounds for {rank} loop(s)"))?;
        ensure!(
            groups.clone().all(|count| count > 0),
            "needs at least one {side} bound for each loop"
        );
        let total = groups.fold(0, i64::saturating_add) as usize;
        expect_count(
            "result(s) in a map of bounds",
            total,
            bounds.map.results.len(),
        )?;
        check_operands(check, op, bounds)?;
    }
    let reductions = numbers(body, op, ParallelOp::REDUCTIONS);
    let results = body.types(body.results(op));
    expect_count(
        "reduction(s), one for each result",
        results.len(),
        reductions.len(),
    )?;
    zip(reductions, results).try_for_each(|(kind, ty)| check_reduction(cx, kind, ty))
}

/// A parallel loop takes fewer kinds than an atomic op does, and compares only integers whose type
/// has a sign.
fn check_reduction(cx: &Context, kind: i64, ty: Type) -> Verdict {
    check_atomic_kind(cx, kind, ty)?;
    let name = atomic_kind(cx, kind).unwrap_or_default();
    let (wanted, prefix) = match name {
        "maxs" | "mins" => (Signedness::Signed, "si"),
        "maxu" | "minu" => (Signedness::Unsigned, "ui"),
        "maxnumf" | "minnumf" | "xori" => return Err(format!("cannot reduce by '{name}'")),
        _ => return Ok(()),
    };
    let fits = matches!(cx.ty(ty), TypeKind::Integer { signedness, .. } if signedness == wanted);
    ensure!(
        fits,
        "needs a type such as {prefix}32 to reduce by '{name}', not {}",
        cx.show_type(ty)
    );
    Ok(())
}

fn access(check: &Check<'_>, op: Op) -> Verdict {
    let body = check.body;
    let (memref, subscripts) = Applied::subscripts(body, op);
    let rank = ranked(body, memref).shape.len();
    expect_count("subscript(s)", rank, subscripts.map.results.len())?;
    check_operand_count(subscripts)?;
    let dims = if body.kind(op) == PREFETCH {
        usize::MAX
    } else {
        subscripts.map.dims as usize
    };
    check_roles(check, op, subscripts.operands, dims)
}

fn vector_access(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let Access { memref, value, .. } = Access::of(body, op).expect("only accesses have this rule");
    expect_type(
        cx,
        "a vector of",
        ranked(body, memref).element,
        cx.element_or_self(body.ty(value)),
    )
}

/// The attributes with the maps of a DMA op, in the order of its operands.
pub(super) fn dma_maps(kind: OpKind) -> &'static [&'static str] {
    if kind == DMA_START {
        &["src_map", "dst_map", "tag_map"]
    } else {
        &["tag_map"]
    }
}

fn dma(check: &Check<'_>, op: Op) -> Verdict {
    let &Check { cx, body, .. } = check;
    let is_start = body.kind(op) == DMA_START;
    let mut rest = body.operands(op);
    for attr in dma_maps(body.kind(op)) {
        let map = body.attr(op, attr).and_then(|map| cx.as_affine_map(map));
        let map = map.ok_or_else(|| format!("needs an affine map as its attribute '{attr}'"))?;
        let memref = rest
            .split_off_first()
            .and_then(|&memref| MemRef::of(cx, body.ty(memref)));
        ensure!(
            memref.is_some(),
            "needs a ranked memref before the operands of '{attr}'"
        );
        let operands = rest
            .split_off(..map.inputs())
            .ok_or_else(|| format!("has too few operands for '{attr}'"))?;
        check_roles(check, op, operands, usize::MAX)?;
    }
    let wanted = if is_start && rest.len() > 1 { 3 } else { 1 };
    expect_types(
        cx,
        "to end with the counts",
        repeat_n(Type::INDEX, wanted),
        body.types(rest),
    )
}
