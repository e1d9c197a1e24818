//! Ops that give another memref of the same memory. All their numbers must be constants, and none
//! may overflow.

use inreg_dialects::memref::{self, ranked};
use inreg_dialects::vector::{self, Vector};
use inreg_ir::{AffineKind, Body, DYNAMIC, Op, Type, Value};
use inreg_slots::{Axis, Cause, SlotView, View};
use smallvec::SmallVec;

use super::window::bytes_of;

/// How many views back a `reinterpret_cast` looks for where its source starts.
const LONGEST_CHAIN: usize = 64;

type Numbers = SmallVec<[i64; 4]>;
type Axes = SmallVec<[Axis; 2]>;

pub(super) struct Views;

impl SlotView for Views {
    fn view(&self, body: &Body<'_>, op: Op, _: usize, base: &View) -> Result<View, Cause> {
        let source = body.cx().ty(body.ty(body.operands(op)[0]));
        if source
            .shape()
            .is_some_and(|shape| shape.len() != base.axes.len())
        {
            return Err(Cause::TypeMismatch);
        }
        let window = || -> Result<_, Cause> {
            let window = memref::WindowLike::new(body, op);
            Ok([
                constant_shape(body, &window.static_offsets(), window.offsets())?,
                constant_shape(body, &window.static_sizes(), window.sizes())?,
                constant_shape(body, &window.static_strides(), window.strides())?,
            ])
        };
        let view = match body.kind(op) {
            memref::SUBVIEW => subview(body, op, base, &window()?),
            memref::REINTERPRET_CAST if !starts_with_slot(body, op) => {
                return Err(Cause::TypeMismatch);
            }
            memref::REINTERPRET_CAST => reinterpret(&window()?),
            memref::VIEW => return retype(body, op, base),
            vector::TYPE_CAST => return as_vectors(body, op, base),
            memref::COLLAPSE_SHAPE => collapse(body, op, base),
            memref::EXPAND_SHAPE => {
                let view = memref::ExpandShapeOp::new(body, op);
                expand(
                    body,
                    op,
                    base,
                    &constant_shape(body, &view.static_output_shape(), view.output_shape())?,
                )
            }
            _ => transpose(body, op, base),
        };
        view.ok_or(Cause::OutOfBounds)
    }
}

/// A shape, or another list in which these values stand for the dynamic items.
pub(super) fn constant_shape(
    body: &Body<'_>,
    shape: &[i64],
    dynamic: &[Value],
) -> Result<Numbers, Cause> {
    let mut dynamic = dynamic.iter();
    let size = |&size: &i64| {
        if size == DYNAMIC {
            body.int_constant_of(*dynamic.next()?)
        } else {
            Some(size)
        }
    };
    shape
        .iter()
        .map(size)
        .collect::<Option<_>>()
        .ok_or(Cause::DynamicIndex)
}

pub(super) fn axes(sizes: &[i64], strides: &[i64]) -> Option<Axes> {
    sizes
        .iter()
        .zip(strides)
        .map(|(&size, &stride)| {
            Some(Axis {
                size: size.try_into().ok()?,
                stride,
            })
        })
        .collect()
}

/// Row-major axes, of which the last has this stride.
pub(super) fn dense_axes(sizes: &[i64], innermost: i64) -> Option<Axes> {
    let mut strides = Numbers::from_elem(innermost, sizes.len());
    for dim in (1..sizes.len()).rev() {
        strides[dim - 1] = strides[dim].checked_mul(sizes[dim])?;
    }
    axes(sizes, &strides)
}

fn subview(
    body: &Body<'_>,
    op: Op,
    base: &View,
    [offsets, sizes, steps]: &[Numbers; 3],
) -> Option<View> {
    let mut view = View {
        offset: base.offset,
        axes: Axes::new(),
    };
    // The result may lack some dimensions of size 1. Which of those it lacks makes no difference.
    let written = memref::SubviewOp::new(body, op).static_sizes();
    let mut kept = ranked(body, body.result(op)).shape.iter().peekable();
    for (dim, axis) in base.axes.iter().enumerate() {
        view.offset = view
            .offset
            .checked_add(offsets[dim].checked_mul(axis.stride)?)?;
        if kept.next_if_eq(&&written[dim]).is_some() {
            view.axes.push(Axis {
                size: sizes[dim].try_into().ok()?,
                stride: steps[dim].checked_mul(axis.stride)?,
            });
        }
    }
    Some(view)
}

/// A `reinterpret_cast` counts its own elements from the base of its source. Those are the slot's,
/// unless a `memref.view` or a `vector.type_cast` came between.
fn starts_with_slot(body: &Body<'_>, op: Op) -> bool {
    let makers = std::iter::successors(Some(op), |&op| {
        body.defining_op(*body.operands(op).first()?)
    });
    let kinds = makers.take(LONGEST_CHAIN).map(|op| body.kind(op));
    kinds
        .take_while(|&kind| !matches!(kind, memref::VIEW | vector::TYPE_CAST))
        .any(|kind| matches!(kind, memref::ALLOC | memref::ALLOCA))
}

fn reinterpret([offset, sizes, strides]: &[Numbers; 3]) -> Option<View> {
    Some(View {
        offset: offset[0],
        axes: axes(sizes, strides)?,
    })
}

fn retype(body: &Body<'_>, op: Op, base: &View) -> Result<View, Cause> {
    let result = ranked(body, body.result(op));
    let is_bytes =
        base.axes[0].stride == 1 && ranked(body, body.operands(op)[0]).element == Type::I8;
    let bytes = bytes_of(body.cx(), result.element)
        .filter(|_| is_bytes)
        .ok_or(Cause::TypeMismatch)?;
    let shift = body
        .int_constant_of(memref::ViewOp::new(body, op).byte_shift())
        .ok_or(Cause::DynamicIndex)?;
    let axes = dense_axes(
        &constant_shape(body, result.shape, memref::ViewOp::new(body, op).sizes())?,
        bytes as i64,
    );
    base.offset
        .checked_add(shift)
        .zip(axes)
        .map(|(offset, axes)| View { offset, axes })
        .ok_or(Cause::OutOfBounds)
}

/// Turns the last dimensions into those of a vector. They must be dense, and its rows must need no
/// padding.
fn as_vectors(body: &Body<'_>, op: Op, base: &View) -> Result<View, Cause> {
    let source = ranked(body, body.operands(op)[0]);
    let result = ranked(body, body.result(op));
    let is_packed = |vector: Vector<'_>| {
        let has_rows = vector.shape.len() > 1 || !result.shape.is_empty();
        vector.scalable == 0
            && vector.element == source.element
            && (!has_rows
                || vector
                    .shape
                    .last()
                    .is_none_or(|&lanes| lanes.count_ones() == 1))
    };
    let is_dense =
        source.layout.is_none() && Vector::of(body.cx(), result.element).is_some_and(is_packed);
    let axes = base
        .axes
        .get(..result.shape.len())
        .filter(|_| is_dense)
        .ok_or(Cause::TypeMismatch)?;
    Ok(View {
        offset: base.offset,
        axes: axes.into(),
    })
}

/// How many dimensions of the expanded shape make up each of the collapsed one.
fn group_lengths(body: &Body<'_>, op: Op) -> impl Iterator<Item = usize> {
    let groups = memref::RegroupingLike::new(body, op).reassociation();
    groups
        .iter()
        .map(|&group| body.cx().as_array(group).map_or(0, <[_]>::len))
}

fn collapse(body: &Body<'_>, op: Op, base: &View) -> Option<View> {
    let mut rest = base.axes.as_slice();
    let join = |inner: Axis, &outer: &Axis| {
        let follows =
            i64::try_from(inner.size).ok()?.checked_mul(inner.stride) == Some(outer.stride);
        match (inner.size, outer.size) {
            (1, _) => Some(outer),
            (_, 1) => Some(inner),
            _ => Some(Axis {
                size: inner.size.checked_mul(outer.size).filter(|_| follows)?,
                ..inner
            }),
        }
    };
    let axis = |length| {
        rest.split_off(..length)?
            .iter()
            .rev()
            .try_fold(Axis { size: 1, stride: 1 }, join)
    };
    Some(View {
        offset: base.offset,
        axes: group_lengths(body, op).map(axis).collect::<Option<_>>()?,
    })
}

fn expand(body: &Body<'_>, op: Op, base: &View, mut sizes: &[i64]) -> Option<View> {
    let mut axes = Axes::new();
    for (length, axis) in group_lengths(body, op).zip(&base.axes) {
        axes.extend(dense_axes(sizes.split_off(..length)?, axis.stride)?);
    }
    // A memref without dimensions gets some of size 1.
    axes.extend(dense_axes(sizes, 1)?);
    Some(View {
        offset: base.offset,
        axes,
    })
}

fn transpose(body: &Body<'_>, op: Op, base: &View) -> Option<View> {
    let map = body
        .cx()
        .as_affine_map(memref::TransposeOp::new(body, op).permutation())?;
    let axis = |&result| match body.cx().affine(result) {
        AffineKind::Dim(dim) => base.axes.get(dim as usize).copied(),
        _ => None,
    };
    Some(View {
        offset: base.offset,
        axes: map.results.iter().map(axis).collect::<Option<_>>()?,
    })
}
