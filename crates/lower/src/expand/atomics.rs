//! The atomic updates that LLVM has no `atomicrmw` for, as loops around a compare-and-exchange.

use inreg_dialects::llvm::{self, LlvmType, Ordering};
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::{arith, scf};
use inreg_ir::{Builder, Op, Point, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Values, cannot_lower};

use crate::Lowered;
use crate::combiner::Combiner;

/// The result of a `memref.atomic_rmw` or a `memref.generic_atomic_rmw`, unless the op can stay.
pub(super) fn expand(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Option<Value>> {
    let ty = e.ty(e.body.result(op));
    if !matches!(e.cx().ty(ty).bit_width(), Some(8 | 16 | 32 | 64 | 128)) {
        let why = format!("no processor updates {} atomically", e.cx().show_type(ty));
        return Err(cannot_lower(e.body, op, why));
    }
    if let Some(view) = memref::GenericAtomicRmwOp::of(e.body, op) {
        let block = e.body.entry(view.atomic_body()).expect("it has a block");
        let update = |e: &mut Builder<'_, '_>, old| e.inline(block, &[old])[0];
        return Ok(Some(update_atomically(
            e,
            view.memref(),
            view.indices().into(),
            update,
        )));
    }
    let view = memref::AtomicRmwOp::new(e.body, op);
    let combiner = Combiner::of_atomic(view.kind());
    if !matches!(combiner.0, Some(arith::MULF | arith::MULI)) {
        return Ok(None);
    }
    let factor = view.value();
    let update = |e: &mut Builder<'_, '_>, old| combiner.combine(e, old, factor);
    Ok(Some(update_atomically(
        e,
        view.memref(),
        view.indices().into(),
        update,
    )))
}

/// Computes a new element from the old one, again and again until nobody else has changed that.
/// Returns the old one.
///
/// ```text
/// scf.while (%old = memref.load %m[%i]) {
///   %seen, %is_done = llvm.cmpxchg %address, %old, update(%old)
///   scf.condition(not %is_done) %seen
/// }
/// ```
fn update_atomically<'cx>(
    e: &mut Builder<'_, 'cx>,
    base: Value,
    indices: Values,
    update: impl FnOnce(&mut Builder<'_, 'cx>, Value) -> Value,
) -> Value {
    let cx = e.cx();
    let first = e.load(base, &indices);
    let ty = e.ty(first);
    let width = cx.ty(ty).bit_width().expect("the element is a number");
    let bits = cx.int_type(width);
    let address = address_of(e, base, &indices, (width / 8).into());
    let (before, attempt) = e.new_region(&[ty]);
    let (after, retry) = e.new_region(&[ty]);
    let result = scf::WhileOp::build(e)
        .inits(&[first])
        .region(before)
        .region(after)
        .value(ty);

    let inner = &mut e.at(Point::End(attempt));
    let old = inner.body.args(attempt)[0];
    let [old, new] = [old, update(inner, old)].map(|value| inner.cast(arith::BITCAST, value, bits));
    let pair = LlvmType::Struct {
        name: None,
        packed: false,
        fields: &[bits, Type::I1],
    }
    .intern(cx);
    let pair = llvm::CmpxchgOp::build(
        inner,
        address,
        old,
        new,
        Ordering::AcqRel,
        Ordering::Monotonic,
    )
    .value(pair);
    let [seen, is_done] = [0, 1].map(|at| inner.member(pair, &[at]));
    let goes_on = inner.binary(arith::XORI, is_done, 1);
    let seen = inner.cast(arith::BITCAST, seen, ty);
    scf::ConditionOp::build(inner, goes_on)
        .args(&[seen])
        .build(&[]);

    let seen = e.body.args(retry)[0];
    scf::YieldOp::build(&mut e.at(Point::End(retry)))
        .results(&[seen])
        .build(&[]);
    result
}

/// The address of an element that takes `size` bytes.
fn address_of(e: &mut Builder<'_, '_>, base: Value, indices: &[Value], size: i64) -> Value {
    let cx = e.cx();
    let ty = MemRef::of(cx, e.ty(base)).expect("it is declared to be a ranked memref");
    let mut types = vec![
        MemRef {
            shape: &[],
            layout: None,
            ..ty
        }
        .intern(cx),
    ];
    types.resize(2 + 2 * indices.len(), Type::INDEX);
    let metadata = memref::ExtractStridedMetadataOp::build(e, base).build(&types);
    let metadata = memref::ExtractStridedMetadataOp::new(e.body, metadata);
    let strides = Values::from_slice(metadata.strides());
    let offset = indices
        .iter()
        .zip(strides)
        .fold(metadata.offset(), |sum, (&index, stride)| {
            let step = e.mul(index, stride);
            e.add(sum, step)
        });
    let start = memref::ExtractAlignedPointerAsIndexOp::build(e, base).value(Type::INDEX);
    let bytes = e.mul(offset, size);
    let address = e.add(start, bytes);
    let address = e.resize(address, Type::I64);
    let space = ty.space.and_then(|space| cx.as_int(space)).unwrap_or(0) as u32;
    e.cast(
        llvm::INTTOPTR,
        address,
        LlvmType::Pointer {
            space,
            pointee: None,
        }
        .intern(cx),
    )
}
