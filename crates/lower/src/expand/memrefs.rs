//! The ops of the memref dialect that need a loop or have a region.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::memref::{self, MemRef, Strides};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{arith, scf};
use inreg_ir::{Builder, DYNAMIC, Op, Point, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use crate::combiner::Combiner;
use crate::parallel::{Range, loop_nest};

pub(crate) fn memref_op(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    match e.body.kind(op) {
        memref::COPY => copy(e, e.body.operands(op)[0], e.body.operands(op)[1]),
        // Its allocations have been moved or bracketed.
        memref::ALLOCA_SCOPE => e
            .inline(e.body.entry_of(op, 0).expect("it has a block"), &[])
            .into(),
        memref::GENERIC_ATOMIC_RMW => {
            let block = e.body.entry_of(op, 0).expect("it has a block");
            update_atomically(e, op, |e, old| e.inline(block, &[old])[0]).into()
        }
        memref::ATOMIC_RMW => {
            match Combiner::of_atomic(e.body.int_attr(op, "kind").expect("it is declared")) {
                product @ Combiner(Some(arith::MULF | arith::MULI)) => {
                    let factor = e.body.operand(op, "value");
                    update_atomically(e, op, |e, old| product.combine(e, old, factor)).into()
                }
                _ => Rewrite::Keep,
            }
        }
        _ => Rewrite::Keep,
    }
}

fn is_contiguous(e: &Builder<'_, '_>, ty: MemRef<'_>) -> bool {
    let dense = Strides::row_major(ty.shape).strides;
    ty.layout.is_none()
        || !dense.contains(&DYNAMIC)
            && ty
                .strides(e.cx())
                .is_some_and(|layout| layout.strides == dense)
}

fn copy(e: &mut Builder<'_, '_>, source: Value, target: Value) -> Rewrite {
    let cx = e.cx();
    match [source, target].map(|memref| MemRef::of(cx, e.ty(memref))) {
        [None, None] => return Rewrite::Keep,
        [Some(from), Some(to)] if is_contiguous(e, from) && is_contiguous(e, to) => {
            return Rewrite::Keep;
        }
        [Some(from), Some(_)] => {
            let range = |dim| (Mixed::Static(0), e.size(source, dim), Mixed::Static(1));
            let ranges: Vec<Range> = (0..from.shape.len()).map(range).collect();
            loop_nest(e, &ranges, &[], &mut |e, indices, _| {
                let element = e.load(source, indices);
                e.store(element, target, indices);
                Values::new()
            });
        }
        [Some(ranked), None] | [None, Some(ranked)] => {
            let layout = Strides {
                offset: DYNAMIC,
                strides: ranked.shape.iter().map(|_| DYNAMIC).collect(),
            }
            .attr(cx);
            let operands = [source, target].map(|memref| match cx.ty(e.ty(memref)) {
                inreg_ir::TypeKind::UnrankedMemRef { space, .. } => e.cast(
                    memref::CAST,
                    memref,
                    MemRef {
                        layout: Some(layout),
                        space,
                        ..ranked
                    }
                    .intern(cx),
                ),
                _ => memref,
            });
            e.emit(memref::COPY, &operands, &[], &[]);
        }
    }
    Rewrite::ERASE
}

/// Computes a new element from the old one, again and again until nobody else has changed that.
/// Returns the old one.
fn update_atomically<'cx>(
    e: &mut Builder<'_, 'cx>,
    op: Op,
    update: impl FnOnce(&mut Builder<'_, 'cx>, Value) -> Value,
) -> Value {
    const ORDERINGS: [(&str, i64); 2] = [("success_ordering", 6), ("failure_ordering", 2)];
    let cx = e.cx();
    let base = e.body.operand(op, "memref");
    let indices = Values::from_slice(e.body.operand_group(op, "indices"));
    let ty = e.ty(e.body.result(op));
    let width = cx.ty(ty).bit_width().expect("the element is a number");
    let bits = cx.int_type(width);
    let address = address_of(e, base, &indices, width.div_ceil(8).into());
    let first = e.load(base, &indices);
    let (before, attempt) = e.new_region(&[ty]);
    let (after, retry) = e.new_region(&[ty]);
    let repeat = e.build(scf::WHILE, &[ty], |op| {
        op.group(&[first]).region(before).region(after)
    });

    let mut inner = e.at(Point::End(attempt));
    let old = inner.body.args(attempt)[0];
    let [old, new] =
        [old, update(&mut inner, old)].map(|value| inner.cast(arith::BITCAST, value, bits));
    let pair = LlvmType::Struct {
        name: None,
        packed: false,
        fields: &[bits, Type::I1],
    }
    .intern(cx);
    let pair = inner.value(
        llvm::CMPXCHG,
        &[address, old, new],
        pair,
        &ORDERINGS.map(|(name, case)| (name, cx.int_attr(Type::I64, case))),
    );
    let [seen, is_done] = [(0, bits), (1, Type::I1)].map(|(at, ty)| {
        inner.value(
            llvm::EXTRACTVALUE,
            &[pair],
            ty,
            &[("position", cx.dense_array_attr(Type::I64, [at]))],
        )
    });
    let next = [
        inner.binary(arith::XORI, is_done, 1),
        inner.cast(arith::BITCAST, seen, ty),
    ];
    inner.emit(scf::CONDITION, &next, &[], &[]);
    let seen = e.body.args(retry)[0];
    e.at(Point::End(retry)).emit(scf::YIELD, &[seen], &[], &[]);
    e.body.result(repeat)
}

/// The address of an element that takes `size` bytes.
fn address_of(e: &mut Builder<'_, '_>, base: Value, indices: &[Value], size: i64) -> Value {
    let cx = e.cx();
    let ty = MemRef::of(e.cx(), e.ty(base)).expect("it is declared to be a ranked memref");
    let types = [
        vec![
            MemRef {
                shape: &[],
                layout: None,
                ..ty
            }
            .intern(cx),
        ],
        vec![Type::INDEX; 1 + 2 * indices.len()],
    ];
    let metadata = e.emit(
        memref::EXTRACT_STRIDED_METADATA,
        &[base],
        &types.concat(),
        &[],
    );
    let numbers = Values::from_slice(&e.body.results(metadata)[1..]);
    let offset = indices.iter().zip(&numbers[1 + indices.len()..]).fold(
        numbers[0],
        |sum, (&index, &stride)| {
            let step = e.mul(index, stride);
            e.add(sum, step)
        },
    );
    let start = e.value(
        memref::EXTRACT_ALIGNED_POINTER_AS_INDEX,
        &[base],
        Type::INDEX,
        &[],
    );
    let bytes = e.mul(offset, size);
    let address = e.add(start, bytes);
    let address = e.resize(address, Type::I64);
    e.cast(llvm::INTTOPTR, address, LlvmType::POINTER.intern(cx))
}
