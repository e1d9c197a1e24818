//! `--arm-sve-legalize-vector-storage`: stack slots of scalable vectors that any lowering to LLVM
//! can handle.
//!
//! A slot gets the alignment of an SVE register, as llc cannot align one further. SVE stores only
//! whole predicates, so a slot for a shorter mask that is only loaded and stored holds
//! `vector<[16]xi1>` instead.

use inreg_dialects::vector::{Vector, vector_type};
use inreg_dialects::{arm_sve, memref};
use inreg_ir::{Body, Type};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, module, rewrite};
use rustc_hash::FxHashSet;

use crate::Lowered;

/// Changes each `memref.alloca` of scalable vectors.
pub fn legalize_vector_storage(body: &mut Body<'_>) -> Lowered {
    let cx = body.cx();
    let module = module(body);
    let only_accesses = |op| matches!(body.kind(op), memref::LOAD | memref::STORE);
    let other_uses = body.walk(module).flat_map(|op| {
        let stored = memref::StoreOp::of(body, op).map(|store| store.value());
        body.used_values(op)
            .filter(move |_| !only_accesses(op))
            .chain(stored)
    });
    let escaping: FxHashSet<_> = other_uses.collect();
    let mut widened = FxHashSet::default();
    for slot in body
        .walk(module)
        .filter(|&op| body.kind(op) == memref::ALLOCA)
        .collect::<Vec<_>>()
    {
        let result = body.result(slot);
        let ty = body.ty(body.result(slot));
        let Some(vector) =
            Vector::of(cx, cx.element_or_self(ty)).filter(|vector| vector.scalable != 0)
        else {
            continue;
        };
        if memref::AllocaOp::new(body, slot).alignment().is_none() {
            let bytes = if vector.element == Type::I1 { 2 } else { 16 };
            body.set_attr(
                slot,
                cx.name(memref::AllocaOp::ALIGNMENT),
                Some(cx.int_attr(Type::I64, bytes)),
            );
        }
        let last = vector.rank() - 1;
        let is_short_mask = vector.element == Type::I1
            && vector.scalable == 1 << last
            && matches!(vector.shape[last], 1 | 2 | 4 | 8);
        if is_short_mask && !escaping.contains(&result) {
            body.set_type(
                result,
                cx.with_element(
                    ty,
                    vector_type(cx, vector.dims().take(last).chain([(16, true)]), Type::I1),
                ),
            );
            widened.insert(result);
        }
    }
    rewrite(body, module, |e, op| {
        let loaded = memref::LoadOp::of(e.body, op).map(|load| load.memref());
        let stored = memref::StoreOp::of(e.body, op).map(|store| store.memref());
        let Some(slot) = loaded.or(stored).filter(|slot| widened.contains(slot)) else {
            return Ok(Rewrite::Keep);
        };
        let whole = cx.element_or_self(e.ty(slot));
        let operands = Values::from_slice(e.body.operands(op));
        if e.body.kind(op) == memref::STORE {
            e.body.operands_mut(op)[0] = e.cast(arm_sve::CONVERT_TO_SVBOOL, operands[0], whole);
            return Ok(Rewrite::Keep);
        }
        let ty = e.ty(e.body.result(op));
        Ok((ty != whole)
            .then(|| {
                let loaded = e.load(slot, &operands[1..]);
                e.cast(arm_sve::CONVERT_FROM_SVBOOL, loaded, ty)
            })
            .into())
    })
    .map(drop)
}
