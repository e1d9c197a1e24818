//! The ops of the memref dialect that need a loop or have a region.

use inreg_dialects::memref::{self, MemRef, Strides};
use inreg_dialects::mixed::Mixed;
use inreg_ir::{Builder, DYNAMIC, Op, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::atomics;
use crate::Lowered;
use crate::parallel::{Range, loop_nest};

pub(crate) fn memref_op(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Rewrite> {
    Ok(match e.body.kind(op) {
        memref::COPY => {
            let view = memref::CopyOp::new(e.body, op);
            copy(e, view.source(), view.target())
        }
        // Its allocations have been moved or bracketed.
        memref::ALLOCA_SCOPE => e
            .inline(e.body.entry_of(op, 0).expect("it has a block"), &[])
            .into(),
        memref::GENERIC_ATOMIC_RMW | memref::ATOMIC_RMW => atomics::expand(e, op)?.into(),
        _ => Rewrite::Keep,
    })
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
        // A single vector may be a view of elements with no room for its padding.
        [Some(from), Some(to)]
            if !from.shape.is_empty() && is_contiguous(e, from) && is_contiguous(e, to) =>
        {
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
            memref::CopyOp::build(e, operands[0], operands[1]).build(&[]);
        }
    }
    Rewrite::ERASE
}
