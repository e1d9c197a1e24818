//! Where the elements of a memref are in the slot that it points into.

use std::cmp::Reverse;
use std::ops::Range;

use inreg_dialects::vector::Vector;
use inreg_ir::{Body, Context, Type, TypeKind};
use inreg_slots::{Axis, Cause, SlotAccess, View};
use smallvec::{SmallVec, smallvec};

use super::views::dense_axes;

pub(super) type Indices = SmallVec<[u64; 4]>;

/// The bytes of a number that has the same size on every target, alone or as a lane, and no
/// padding.
pub(super) fn bytes_of(cx: &Context, ty: Type) -> Option<u64> {
    // `arith.bitcast` takes no integer that has a sign.
    let is_plain = |&bits: &u32| matches!(cx.ty(ty), TypeKind::Float(_)) || ty == cx.int_type(bits);
    let bits = cx.ty(ty).bit_width().filter(is_plain)?;
    matches!(bits, 8 | 16 | 32 | 64 | 128).then_some(u64::from(bits / 8))
}

/// The units that a value takes in a buffer of `allocated` elements.
pub(super) fn units_of(cx: &Context, ty: Type, allocated: Type) -> Option<u64> {
    if ty == allocated {
        Some(1)
    } else {
        bytes_of(cx, ty).filter(|_| allocated == Type::I8)
    }
}

/// The type of the elements that the slot was allocated with.
pub(super) fn allocated_type(body: &Body<'_>, access: SlotAccess<'_>) -> Type {
    body.cx()
        .element_or_self(body.ty(access.slot.memory.pointer))
}

/// The units from the first of a view to its last, both included, unless it is empty or they
/// overflow.
pub(super) fn extent(view: &View, element_units: u64) -> Option<Range<u64>> {
    let mut first = view.offset;
    let mut last = view.offset;
    for axis in &view.axes {
        let span = i64::try_from(axis.size.checked_sub(1)?)
            .ok()?
            .checked_mul(axis.stride)?;
        let end = if span < 0 { &mut first } else { &mut last };
        *end = end.checked_add(span)?;
    }
    Some(u64::try_from(first).ok()?..u64::try_from(last).ok()? + element_units)
}

/// The indices of the element that is at `position` in row-major order.
pub(super) fn unflatten(sizes: impl DoubleEndedIterator<Item = u64>, mut position: u64) -> Indices {
    let digit = |size| {
        let index = position % size;
        position /= size;
        index
    };
    let mut indices: Indices = sizes.rev().map(digit).collect();
    indices.reverse();
    indices
}

/// A block of elements in a slot.
#[derive(Clone)]
pub(super) struct Window {
    view: View,
    pub(super) element: Type,
    /// How many units an element takes.
    pub(super) units: u64,
}

impl Window {
    /// What an operand that points into the slot addresses.
    pub(super) fn of(
        body: &Body<'_>,
        access: SlotAccess<'_>,
        operand: usize,
    ) -> Result<Self, Cause> {
        let cx = body.cx();
        let view = access.view(operand).ok_or(Cause::Escapes)?;
        let ty = cx.ty(body.ty(body.operands(access.op)[operand]));
        let element = ty.element().ok_or(Cause::Escapes)?;
        // A cast through an unranked type may claim any rank.
        if matches!(ty, TypeKind::MemRef { shape, .. } if shape.len() != view.axes.len()) {
            return Err(Cause::TypeMismatch);
        }
        let units =
            units_of(cx, element, allocated_type(body, access)).ok_or(Cause::TypeMismatch)?;
        Ok(Self {
            view: view.clone(),
            element,
            units,
        })
    }

    /// As [`of`](Self::of), but if a `vector.type_cast` made the operand's elements, their lanes
    /// are the elements.
    pub(super) fn of_lanes(
        body: &Body<'_>,
        access: SlotAccess<'_>,
        operand: usize,
    ) -> Result<Self, Cause> {
        let cx = body.cx();
        let allocated = allocated_type(body, access);
        let ty = cx.ty(body.ty(body.operands(access.op)[operand]));
        let vector = ty
            .element()
            .filter(|&element| element != allocated)
            .and_then(|element| Vector::of(cx, element));
        let Some(Vector { shape, element, .. }) = vector else {
            return Self::of(body, access, operand);
        };
        let view = access.view(operand).filter(|view| {
            ty.shape()
                .is_some_and(|shape| shape.len() == view.axes.len())
        });
        let (mut view, units) = view
            .cloned()
            .zip(units_of(cx, element, allocated))
            .ok_or(Cause::TypeMismatch)?;
        view.axes
            .extend(dense_axes(shape, units as i64).ok_or(Cause::OutOfBounds)?);
        Ok(Self {
            view,
            element,
            units,
        })
    }

    pub(super) fn sizes(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator + Clone {
        self.view.axes.iter().map(|axis| axis.size)
    }

    /// How many elements it has, or `u64::MAX` if there are more.
    pub(super) fn count(&self) -> u64 {
        self.sizes().fold(1, u64::saturating_mul)
    }

    /// The block of this `shape` along the last dimensions that starts at `indices`, if it is
    /// inside this one.
    pub(super) fn block(&self, indices: &[u64], shape: &[i64]) -> Option<Self> {
        let leading = self.view.axes.len().checked_sub(shape.len())?;
        let mut view = View {
            offset: self.view.offset,
            axes: SmallVec::new(),
        };
        for (dim, (axis, &index)) in self.view.axes.iter().zip(indices).enumerate() {
            let size = dim.checked_sub(leading).map(|own| shape[own] as u64);
            (index.checked_add(size.unwrap_or(1))? <= axis.size).then_some(())?;
            view.offset = view
                .offset
                .checked_add(i64::try_from(index).ok()?.checked_mul(axis.stride)?)?;
            view.axes.extend(size.map(|size| Axis { size, ..*axis }));
        }
        Some(Self { view, ..*self })
    }

    /// The units from its first element to its last, if no two elements share any. The methods
    /// below need that.
    pub(super) fn hull(&self) -> Result<Range<u64>, Cause> {
        if self.count() == 0 {
            return Ok(0..0);
        }
        let hull = extent(&self.view, self.units).ok_or(Cause::OutOfBounds)?;
        let nest = |inner: u64, &dim: &usize| {
            let Axis { size, stride } = self.view.axes[dim];
            u64::try_from(stride)
                .ok()
                .filter(|&stride| stride >= inner)
                .map(|stride| inner + stride * (size - 1))
        };
        self.dims_by_stride()
            .iter()
            .rev()
            .try_fold(self.units, nest)
            .map(|_| hull)
            .ok_or(Cause::PartialAccess)
    }

    /// The dimensions that have several indices, by falling stride.
    fn dims_by_stride(&self) -> SmallVec<[usize; 4]> {
        let axes = &self.view.axes;
        let mut dims: SmallVec<[usize; 4]> =
            (0..axes.len()).filter(|&dim| axes[dim].size > 1).collect();
        dims.sort_by_key(|&dim| Reverse(axes[dim].stride));
        dims
    }

    /// Whether the elements follow each other in row-major order, without gaps.
    pub(super) fn is_dense(&self) -> bool {
        let mut axes = self.view.axes.iter().rev().filter(|axis| axis.size > 1);
        axes.try_fold(self.units, |inner, axis| {
            (axis.stride as u64 == inner).then(|| inner * axis.size)
        })
        .is_some()
    }

    /// Where the element at some indices starts.
    pub(super) fn offset(&self, indices: &[u64]) -> u64 {
        let steps = self
            .view
            .axes
            .iter()
            .zip(indices)
            .map(|(axis, &index)| axis.stride * index as i64);
        (self.view.offset + steps.sum::<i64>()) as u64
    }

    /// The units of each element, in row-major order.
    pub(super) fn elements(&self) -> impl Iterator<Item = Range<u64>> {
        let starts =
            (0..self.count()).map(|position| self.offset(&unflatten(self.sizes(), position)));
        starts.map(|start| start..start + self.units)
    }

    /// The indices of the element that starts at `offset`, if one does.
    pub(super) fn locate(&self, offset: u64) -> Option<Indices> {
        let mut rest = offset.checked_sub(self.view.offset as u64)?;
        let mut indices: Indices = smallvec![0; self.view.axes.len()];
        for dim in self.dims_by_stride() {
            let Axis { size, stride } = self.view.axes[dim];
            indices[dim] = Some(rest / stride as u64).filter(|&index| index < size)?;
            rest %= stride as u64;
        }
        (rest == 0).then_some(indices)
    }
}
