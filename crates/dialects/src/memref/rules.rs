//! The rules of memref's allocations, globals and accesses.

use std::iter::once;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Body, Check, Op, Traits, Type, Value, Verdict, ensure};
use rustc_hash::FxHashSet;

use super::view_rules::{same_element_and_space, without_layout};
use super::{AllocationLike, AtomicRmwOp, CopyOp, GLOBAL, GetGlobalOp, GlobalOp, MemRef, ranked};
use crate::arith::check_atomic_kind;
use crate::rules::{
    Purity, block, expect_arguments, expect_count, expect_type, is_foreign, shapes_agree,
};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("memref.allocation", allocation),
    ("memref.alloca", alloca),
    ("memref.realloc", realloc),
    ("memref.global", global),
    ("memref.get_global", get_global),
    ("memref.indices", |check, op| {
        check_subscripts(check.body, op, "memref", "indices")
    }),
    ("memref.copy", copy),
    ("memref.atomic_rmw", atomic_rmw),
    ("memref.generic_atomic_rmw", generic_atomic_rmw),
    ("memref.dma_start", dma_start),
    ("memref.dma_wait", |check, op| {
        check_subscripts(check.body, op, "tagMemRef", "tagIndices")
    }),
];

fn allocation(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let allocation = AllocationLike::new(body, op);
    let memref = ranked(body, body.result(op));
    expect_count(
        "size(s), one for each '?'",
        memref.dynamic_sizes(),
        allocation.dynamic_sizes().len(),
    )?;
    let symbols = match memref.layout.and_then(|layout| cx.as_affine_map(layout)) {
        Some(map) => map.symbols as usize,
        None if memref.layout.is_none() => 0,
        None => match memref.strides(cx) {
            Some(layout) => layout.dynamic_count(),
            // The layout belongs to a dialect that is not loaded.
            None => return Ok(()),
        },
    };
    expect_count(
        "symbol(s) for its layout",
        symbols,
        allocation.symbol_operands().len(),
    )
}

/// The ops that are known to be inside an allocation scope.
#[derive(Default)]
struct InScope(FxHashSet<Op>);

fn alloca(check: &Check<'_>, op: Op) -> Verdict {
    let body = check.body;
    for ancestor in body.ancestors(op) {
        // Noting an op before its scope is found is harmless: if there is none, verification ends
        // here.
        let is_scope = body.has(ancestor, Traits::ALLOCATION_SCOPE) || is_foreign(body, ancestor);
        if is_scope || !check.memo::<InScope>().0.insert(ancestor) {
            return Ok(());
        }
    }
    Err("must be inside a function, or another op that frees its memory".to_owned())
}

fn realloc(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    without_layout(body, op)?;
    same_element_and_space(body, op)?;
    expect_count(
        "size(s), one for each '?'",
        ranked(body, body.result(op)).dynamic_sizes(),
        body.operands(op).len() - 1,
    )
}

fn global(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let value = body
        .attr(op, GlobalOp::INITIAL_VALUE)
        .and_then(|value| cx.attr(value).ty());
    let (Some(value), Some(ty)) = (value, body.type_attr(op, GlobalOp::TYPE)) else {
        return Ok(());
    };
    let outline = |ty| (cx.ty(ty).shape(), cx.ty(ty).element());
    ensure!(
        outline(value) == outline(ty),
        "cannot fill {} with a {}",
        cx.show_type(ty),
        cx.show_type(value)
    );
    Ok(())
}

fn get_global(check: &Check<'_>, op: Op) -> Verdict {
    let &Check { cx, body, .. } = check;
    let name = body
        .attr(op, GetGlobalOp::NAME)
        .expect("the name is declared");
    let global = check
        .symbol(op, name)
        .filter(|symbol| symbol.kind == GLOBAL);
    match global.and_then(|global| cx.as_type(cx.find(global.attrs, GlobalOp::TYPE)?)) {
        Some(ty) => expect_type(cx, "the global's type", ty, body.ty(body.result(op))),
        None => Err(format!(
            "refers to {}, which is not a 'memref.global' of this module",
            cx.show_attr(name)
        )),
    }
}

/// Checks that the group `indices` has a subscript for each dimension of the operand `base`.
pub(crate) fn check_subscripts(body: &Body<'_>, op: Op, base: &str, indices: &str) -> Verdict {
    let rank = body
        .cx()
        .ty(body.ty(body.operand(op, base)))
        .shape()
        .map_or(0, <[i64]>::len);
    expect_count("subscript(s)", rank, body.operand_group(op, indices).len())
}

fn copy(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let copy = CopyOp::new(body, op);
    let [from, to] = [copy.source(), copy.target()].map(|value| body.ty(value));
    let fits = cx
        .ty(from)
        .shape()
        .zip(cx.ty(to).shape())
        .is_none_or(|(from, to)| shapes_agree(from, to));
    let fits = fits && cx.element_or_self(from) == cx.element_or_self(to);
    ensure!(
        fits,
        "needs one shape and element type, but has {} and {}",
        cx.show_type(from),
        cx.show_type(to)
    );
    Ok(())
}

fn atomic_rmw(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    check_atomic_kind(
        cx,
        body.int_attr(op, AtomicRmwOp::KIND)
            .expect("the kind is declared"),
        body.ty(body.result(op)),
    )
}

fn generic_atomic_rmw(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    expect_arguments(body, op, 0, once(body.ty(body.result(op))))?;
    match body
        .ops(block(body, op, 0))
        .find(|&inner| !Purity::default().may_be_pure(body, inner))
    {
        Some(inner) => Err(format!(
            "may run its region again, so that cannot hold '{}'",
            body.op_name(inner)
        )),
        None => Ok(()),
    }
}

fn dma_start(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let mut rest = body.operands(op);
    take_element(body, &mut rest, "source")?;
    take_element(body, &mut rest, "target")?;
    take_indices(body, &mut rest, 1, "number of elements")?;
    take_element(body, &mut rest, "tag")?;
    if !rest.is_empty() {
        take_indices(
            body,
            &mut rest,
            2,
            "stride and the number of elements in each",
        )?;
    }
    ensure!(rest.is_empty(), "has {} operand(s) too many", rest.len());
    Ok(())
}

/// Takes a memref and its subscripts off the front of `rest`.
fn take_element(body: &Body<'_>, rest: &mut &[Value], role: &str) -> Verdict {
    let memref = rest
        .split_off_first()
        .and_then(|&memref| MemRef::of(body.cx(), body.ty(memref)));
    let memref = memref.ok_or_else(|| format!("needs a ranked memref as its {role}"))?;
    take_indices(body, rest, memref.shape.len(), role)
}

fn take_indices(body: &Body<'_>, rest: &mut &[Value], count: usize, purpose: &str) -> Verdict {
    let are_indices = rest
        .split_off(..count)
        .is_some_and(|taken| body.types(taken).all(|ty| ty == Type::INDEX));
    ensure!(
        are_indices,
        "needs {count} operand(s) of type index for its {purpose}"
    );
    Ok(())
}
