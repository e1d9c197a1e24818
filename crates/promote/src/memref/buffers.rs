//! `memref.alloca` and `memref.alloc` of a known shape, and the types of their pieces.

use std::ops::Range;

use inreg_dialects::Build;
use inreg_dialects::memref::{self, MemRef, ranked};
use inreg_dialects::vector::Vector;
use inreg_ir::{Body, Builder, DYNAMIC, Op, Traits, Type, Value};
use inreg_slots::{
    Cause, Content, DestructurableAllocation, DestructurableSlot, MemorySlot, Slice, View,
};

use super::views::{axes, constant_shape, dense_axes};
use super::window::{extent, units_of};

/// The most lanes in a piece, or in a vector that is accessed.
pub(super) const MAX_LANES: u64 = 1024;

pub(super) struct Buffer;

impl DestructurableAllocation for Buffer {
    fn is_scalar(&self, body: &Body<'_>, op: Op) -> bool {
        body.cx().ty(body.ty(body.result(op))).element_count() == Some(1)
    }

    fn slot(&self, body: &Body<'_>, op: Op) -> Result<DestructurableSlot, Cause> {
        let pointer = body.result(op);
        let buffer = ranked(body, body.result(op));
        // The pieces are on the stack until they are promoted.
        if body.kind(op) == memref::ALLOC
            && !body
                .ancestors(op)
                .any(|op| body.has(op, Traits::ALLOCATION_SCOPE))
        {
            return Err(Cause::OpaqueRegion);
        }
        let shape = constant_shape(
            body,
            buffer.shape,
            memref::AllocationLike::new(body, op).dynamic_sizes(),
        )?;
        let (offset, axes) = if buffer.layout.is_none() {
            (0, dense_axes(&shape, 1))
        } else {
            let layout = buffer.strides(body.cx()).ok_or(Cause::DynamicIndex)?;
            if layout.offset == DYNAMIC || layout.strides.contains(&DYNAMIC) {
                return Err(Cause::DynamicIndex);
            }
            (layout.offset, axes(&shape, &layout.strides))
        };
        let view = View {
            offset,
            axes: axes.ok_or(Cause::OutOfBounds)?,
        };
        let size = if shape.contains(&0) {
            0
        } else {
            extent(&view, 1).ok_or(Cause::OutOfBounds)?.end
        };
        // No value that is loaded or stored has the contents of an array.
        let element_type = if self.is_scalar(body, op) {
            buffer.element
        } else {
            body.ty(pointer)
        };
        Ok(DestructurableSlot {
            memory: MemorySlot {
                pointer,
                element_type,
            },
            size,
            view,
        })
    }

    /// All slices must agree on where the lanes of the piece are, so that byte order never matters.
    fn piece_type(
        &self,
        body: &Body<'_>,
        op: Op,
        range: &Range<u64>,
        slices: &[&Slice],
    ) -> Result<Type, Cause> {
        let cx = body.cx();
        let allocated = ranked(body, body.result(op)).element;
        let vector_of = |slice: &Slice| match slice.content {
            Content::Value(ty) if ty != allocated => Vector::of(cx, ty),
            _ => None,
        };
        let lane_of = |slice: &Slice| match slice.content {
            Content::Value(ty) => vector_of(slice).map_or(ty, |vector| vector.element),
            _ => allocated,
        };
        let typed = slices.iter().filter(|slice| slice.content != Content::Fill);
        let lane = typed
            .clone()
            .next()
            .map_or(allocated, |slice| lane_of(slice));
        let units = units_of(cx, lane, allocated).ok_or(Cause::TypeMismatch)?;
        let length = range.end - range.start;
        let fits = |slice: &&Slice| match slice.content {
            Content::Fill => {
                units == 1 || (slice.range.start <= range.start && range.end <= slice.range.end)
            }
            _ => {
                units_of(cx, lane_of(slice), allocated) == Some(units)
                    && slice
                        .range
                        .start
                        .abs_diff(range.start)
                        .is_multiple_of(units)
            }
        };
        if !length.is_multiple_of(units) || !slices.iter().all(fits) {
            return Err(Cause::TypeMismatch);
        }
        let lanes = length / units;
        let vectors = || {
            slices
                .iter()
                .filter_map(|slice| Some((&slice.range, vector_of(slice)?)))
        };
        match vectors().find(|(own, _)| *own == range) {
            _ if lanes == 1 => Ok(lane),
            Some((_, whole)) => Ok(whole.intern(cx)),
            None if vectors().next().is_none() => Err(Cause::OnlyCopied),
            None if lanes > MAX_LANES => Err(Cause::TooManyPieces),
            None => Ok(Vector {
                shape: &[lanes as i64],
                ..Vector::scalar(lane)
            }
            .intern(cx)),
        }
    }

    fn allocate(
        &self,
        builder: &mut Builder<'_, '_>,
        op: Op,
        _: &Range<u64>,
        element_type: Option<Type>,
    ) -> Value {
        let element = element_type.expect("no piece stays in memory");
        let ty = MemRef {
            shape: &[],
            element,
            layout: None,
            ..ranked(builder.body, builder.body.result(op))
        };
        let ty = ty.intern(builder.cx());
        memref::AllocaOp::build(builder).value(ty)
    }
}
