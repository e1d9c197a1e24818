//! Affine maps and sets, the sizes of memrefs, and addresses.

use std::ops::RangeInclusive;

use inreg_dialects::affine::{self, Applied, Condition, Loop};
use inreg_dialects::llvm::Gep;
use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{AffineKind, AffineMap, Body, DYNAMIC, Op};

use super::Folded;
use super::numbers::{constant, small_int, uniform};

/// The numbers that are the same `index` on every target.
const PORTABLE: RangeInclusive<i64> = i32::MIN as i64..=i32::MAX as i64;

fn results<'a>(body: &'a Body<'_>, applied: Applied<'a>) -> impl Iterator<Item = Option<i64>> {
    applied
        .map
        .results
        .iter()
        .map(move |&expr| applied.evaluate(body, expr, &PORTABLE))
}

pub(super) fn affine_map(body: &Body<'_>, op: Op) -> Option<Folded> {
    let applied = Applied::of(body, op)?;
    if let &[only] = applied.map.results {
        match body.cx().affine(only) {
            AffineKind::Dim(at) => return Some(Folded::Value(applied.dims()[at as usize])),
            AffineKind::Symbol(at) => return Some(Folded::Value(applied.symbols()[at as usize])),
            _ => {}
        }
    }
    let pick = if body.kind(op) == affine::MIN {
        i64::min
    } else {
        i64::max
    };
    let number = results(body, applied).reduce(|a, b| Some(pick(a?, b?)))??;
    constant(body, op, &[number as u128])
}

/// Whether the condition of an `affine.if` holds, if that is known.
pub(crate) fn affine_condition(body: &Body<'_>, op: Op) -> Option<bool> {
    let Condition { set, operands } = Condition::of(body, op)?;
    let mut answer = Some(true);
    let inputs = Applied {
        map: AffineMap {
            dims: set.dims,
            symbols: set.symbols,
            results: &[],
        },
        operands,
    };
    for constraint in set.constraints {
        match inputs.evaluate(body, constraint.expr, &PORTABLE) {
            Some(number) if number < 0 || (constraint.is_equality && number != 0) => {
                return Some(false);
            }
            Some(_) => {}
            None => answer = None,
        }
    }
    answer
}

/// Whether an `affine.for` is known never to run its body.
pub(crate) fn affine_loop_is_empty(body: &Body<'_>, op: Op) -> bool {
    Loop::all_of(body, op)
        .iter()
        .any(|Loop { lower, upper, .. }| {
            let bounds = results(body, *lower)
                .flatten()
                .max()
                .zip(results(body, *upper).flatten().min());
            bounds.is_some_and(|(lower, upper)| lower >= upper)
        })
}

pub(super) fn dimension(body: &Body<'_>, op: Op) -> Option<Folded> {
    let question = memref::DimOp::new(body, op);
    let buffer = question.source();
    let dim = usize::try_from(small_int(body, question.index())?).ok()?;
    let source = super::made_by(body, buffer, memref::CAST).map(|cast| body.operands(cast)[0]);
    std::iter::once(buffer).chain(source).find_map(|buffer| {
        let shape = MemRef::of(body.cx(), body.ty(buffer))?.shape;
        if *shape.get(dim)? != DYNAMIC {
            return constant(body, op, &[shape[dim] as u128]);
        }
        let maker = body
            .defining_op(buffer)
            .filter(|&op| matches!(body.kind(op), memref::ALLOC | memref::ALLOCA))?;
        let before = shape[..dim].iter().filter(|&&size| size == DYNAMIC).count();
        Some(Folded::Value(
            memref::AllocationLike::new(body, maker).dynamic_sizes()[before],
        ))
    })
}

pub(super) fn rank(body: &Body<'_>, op: Op) -> Option<Folded> {
    constant(
        body,
        op,
        &[MemRef::of(body.cx(), body.ty(body.operands(op)[0]))?
            .shape
            .len() as u128],
    )
}

/// A `getelementptr` whose indices are all zero is its base.
pub(super) fn element_pointer(body: &Body<'_>, op: Op) -> Option<Folded> {
    let gep = Gep::of(body, op)?;
    let stays_put = gep.indices().all(|index| index.constant(body) == Some(0))
        && body.operands(op)[1..]
            .iter()
            .all(|&index| uniform(body, index) == Some(0));
    stays_put.then(|| Folded::Value(gep.base()))
}
