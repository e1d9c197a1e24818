//! Loads and stores of any kind, a row or an element at a time.
//!
//! A row moves in one instruction if it runs along adjacent elements of the memref. Any other
//! stride, and any other order of dimensions, goes element by element.

use inreg_dialects::arm_sme::{self, Layout, SliceAccess};
use inreg_dialects::memref::MemRef;
use inreg_dialects::vector::{self, Dim, Masking, MemoryAccess, Transfer, vector_type};
use inreg_ir::{Body, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use super::{Expander, loops};
use crate::emit::both;
use crate::types::{has_dense_rows, has_rows, part_type, shape_of};

/// One dimension of the vector that is loaded or stored.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) size: Dim,
    /// The dimension of the memref that it runs along, if any.
    pub(super) along: Option<usize>,
    pub(super) in_bounds: bool,
}

#[derive(Clone)]
pub(super) struct Access {
    pub(super) base: Value,
    pub(super) indices: Values,
    pub(super) ty: Type,
    pub(super) axes: Vec<Axis>,
    pub(super) masks: Values,
    /// The axis that each dimension of a mask follows.
    pub(super) mask_axes: Vec<usize>,
    /// What a store writes. A load has none.
    pub(super) stored: Option<Value>,
    /// What a load gives where it does not read: a scalar, or a vector like its result.
    pub(super) padding: Option<Value>,
    /// For a gather or scatter, how far each element is along the last dimension.
    pub(super) offsets: Option<Value>,
}

/// The operands of any such op, under the names of [`Access`].
struct Parts {
    base: Value,
    indices: Values,
    stored: Option<Value>,
    mask: Option<Value>,
    padding: Option<Value>,
    offsets: Option<Value>,
}

impl Parts {
    fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let plain = |base, indices: &[Value], mask| Self {
            base,
            indices: indices.into(),
            stored: None,
            mask,
            padding: None,
            offsets: None,
        };
        Some(match body.kind(op) {
            vector::EXPANDLOAD | vector::COMPRESSSTORE => return None,
            vector::TRANSFER_READ | vector::TRANSFER_WRITE => {
                let it = Transfer::of(body, op);
                let stored = it.padding.is_none().then_some(it.vector);
                Self {
                    stored,
                    padding: it.padding,
                    ..plain(it.base, &it.indices, it.mask)
                }
            }
            arm_sme::TILE_LOAD => {
                let it = arm_sme::TileLoadOp::new(body, op);
                Self {
                    padding: it.padding(),
                    ..plain(it.base(), it.indices(), it.mask())
                }
            }
            arm_sme::TILE_STORE => {
                let it = arm_sme::TileStoreOp::new(body, op);
                Self {
                    stored: Some(it.value_to_store()),
                    ..plain(it.base(), it.indices(), it.mask())
                }
            }
            _ => {
                let it = MemoryAccess::of(body, op)?;
                Self {
                    stored: it.is_write.then_some(it.vector),
                    padding: it.pass_through,
                    offsets: it.offsets,
                    ..plain(it.base, &it.indices, it.mask)
                }
            }
        })
    }
}

impl Access {
    /// The parts of a load or store of a memref of scalars, but for one of a slice of a tile.
    pub(super) fn of(e: &mut Builder<'_, '_>, op: Op, masking: Option<Masking>) -> Option<Self> {
        let body = &*e.body;
        let parts = Parts::of(body, op)?;
        let memref = MemRef::of(body.cx(), body.ty(parts.base))?;
        let value = parts.stored.unwrap_or_else(|| body.result(op));
        let shape = shape_of(body, value);
        if memref.element != shape.element {
            return None;
        }
        let is_indexed = parts.offsets.is_some();
        let mut axes = Vec::from_iter(shape.dims().map(|size| Axis {
            size,
            along: None,
            in_bounds: true,
        }));
        if vector::TransferLike::of(body, op).is_some() {
            let transfer = Transfer::of(body, op);
            for (at, axis) in axes.iter_mut().enumerate() {
                axis.along = transfer.dims[at];
                axis.in_bounds = transfer.in_bounds[at];
            }
        } else if !is_indexed {
            let first = memref.shape.len().checked_sub(axes.len())?;
            for (axis, dim) in axes.iter_mut().zip(first..) {
                axis.along = Some(dim);
            }
            axes.rotate_left(usize::from(Layout::of(body, op) == Layout::Vertical));
        }
        let mut mask_axes: Vec<usize> = (0..axes.len())
            .filter(|&at| is_indexed || axes[at].along.is_some())
            .collect();
        mask_axes.sort_by_key(|&at| axes[at].along);
        let access = Self {
            base: parts.base,
            indices: parts.indices,
            ty: body.ty(value),
            axes,
            masks: parts
                .mask
                .into_iter()
                .chain(masking.map(|masking| masking.mask))
                .collect(),
            mask_axes,
            stored: parts.stored,
            padding: masking
                .and_then(|masking| masking.passthru)
                .or(parts.padding),
            offsets: parts.offsets,
        };
        Some(access.with_all_indices(e))
    }

    /// The access of one slice that an `arm_sme.load_tile_slice` or `store_tile_slice` makes.
    pub(super) fn of_slice(e: &mut Builder<'_, '_>, op: Op, ty: Type) -> Self {
        let SliceAccess {
            base,
            mask,
            indices,
            ..
        } = SliceAccess::of(e.body, op).expect("it is one of those");
        let along = e
            .cx()
            .ty(e.ty(base))
            .shape()
            .and_then(|shape| shape.len().checked_sub(1));
        let axes = vec![Axis {
            size: shape_of(e.body, mask).dim(0),
            along,
            in_bounds: true,
        }];
        let indices = indices.into();
        let masks = Values::from_slice(&[mask]);
        let padding = Some(e.zero(e.cx().element_or_self(ty)));
        Self {
            base,
            indices,
            ty,
            axes,
            masks,
            mask_axes: vec![0],
            stored: None,
            padding,
            offsets: None,
        }
        .with_all_indices(e)
    }

    fn with_all_indices(mut self, e: &mut Builder<'_, '_>) -> Self {
        let rank = e.cx().ty(e.ty(self.base)).shape().map_or(0, <[i64]>::len);
        self.indices.resize_with(rank, || e.index(0));
        self
    }

    /// Whether the last axis runs along adjacent elements of the memref.
    pub(super) fn has_dense_rows(&self, e: &Builder<'_, '_>) -> bool {
        let along = self.axes.last().and_then(|axis| axis.along);
        along.is_some_and(|dim| dim + 1 == self.indices.len())
            && has_dense_rows(e.cx(), e.ty(self.base))
    }

    /// A vector of `i1` is packed in memory, and the elements of a memref are not.
    fn moves_rows(&self, e: &Builder<'_, '_>) -> bool {
        self.has_dense_rows(e)
            && has_rows(e.cx(), self.ty)
            && e.cx().element_or_self(self.ty) != Type::I1
    }

    /// How many elements of the memref lie along an axis, unless it is promised to be in bounds.
    pub(super) fn room(&self, e: &mut Builder<'_, '_>, axis: Axis) -> Option<Value> {
        let dim = axis.along.filter(|_| !axis.in_bounds)?;
        let size = e.size(self.base, dim);
        Some(e.sub(size, self.indices[dim]))
    }

    /// The indices in the memref of the piece at `at`.
    pub(super) fn indices_at(&self, e: &mut Builder<'_, '_>, at: &[Value]) -> Values {
        let mut indices = self.indices.clone();
        for (dim, &index) in self
            .axes
            .iter()
            .zip(at)
            .filter_map(|(axis, index)| Some((axis.along?, index)))
        {
            indices[dim] = e.add(indices[dim], index);
        }
        indices
    }
}

impl Expander<'_> {
    /// Where the piece at `at` is, and which of its lanes are on, unless all are.
    fn locate(
        &self,
        e: &mut Builder<'_, '_>,
        access: &Access,
        at: &[Value],
    ) -> (Values, Option<Value>) {
        let mut indices = access.indices_at(e, at);
        if let (Some(offsets), Some(last)) = (access.offsets, indices.last_mut()) {
            let offset = self.piece(e, offsets, at);
            let offset = e.resize(offset, Type::INDEX);
            *last = e.add(*last, offset);
        }
        let mut on = None;
        for (&axis, &index) in access.axes.iter().zip(at) {
            let inside = access
                .room(e, axis)
                .map(|room| e.compare(Compare::Slt, index, room));
            on = both(e, on, inside);
        }
        if let Some(&axis) = access.axes.get(at.len()) {
            let row_mask = vector_type(e.cx(), [axis.size], Type::I1);
            let row = on.map(|on| e.splat(on, row_mask));
            let lanes = access.room(e, axis);
            let lanes = lanes.map(|room| e.create_mask(&[axis.size], &[room]));
            on = both(e, row, lanes);
        }
        let mut in_mask: Values = access
            .mask_axes
            .iter()
            .filter_map(|&axis| at.get(axis).copied())
            .collect();
        in_mask.extend(access.mask_axes.is_empty().then(|| e.index(0)));
        for &mask in &access.masks {
            let piece = self.piece(e, mask, &in_mask);
            on = both(e, on, Some(piece));
        }
        (indices, on)
    }

    pub(super) fn load_piece(
        &self,
        e: &mut Builder<'_, '_>,
        access: &Access,
        at: &[Value],
    ) -> Value {
        let shape = vector::Vector::of(e.cx(), access.ty).expect("a vector is loaded");
        let ty = part_type(e.cx(), shape, at.len());
        let is_row = at.len() < shape.rank();
        if is_row
            && access.axes[at.len()].along.is_none()
            && access.offsets.is_none()
            && self.pads_alike(e, access)
        {
            let first = [at, &[e.index(0)]].concat();
            let element = self.load_piece(e, access, &first);
            return e.splat(element, ty);
        }
        if is_row && !access.moves_rows(e) {
            return loops::by_lanes(e, ty, at, &|e, at| self.load_piece(e, access, at));
        }
        let (indices, on) = self.locate(e, access, at);
        let mask = on.zip(access.padding).map(|(on, padding)| {
            [
                on,
                if self.pads_alike(e, access) {
                    e.splat(padding, ty)
                } else {
                    self.piece(e, padding, at)
                },
            ]
        });
        match mask {
            _ if is_row => e.load_vector(ty, access.base, &indices, mask),
            Some([on, padding]) => e.if_else(
                on,
                &[ty],
                |e| [e.load(access.base, &indices)],
                |_| [padding],
            )[0],
            None => e.load(access.base, &indices),
        }
    }

    /// Whether the padding is one scalar for all lanes.
    pub(super) fn pads_alike(&self, e: &Builder<'_, '_>, access: &Access) -> bool {
        access
            .padding
            .is_none_or(|padding| e.ty(padding) != access.ty)
    }

    /// Stores the piece at `at`, which `piece` gives. It may be asked for elements of a row.
    pub(super) fn store_piece(
        &self,
        e: &mut Builder<'_, '_>,
        access: &Access,
        at: &[Value],
        piece: &dyn Fn(&mut Builder<'_, '_>, &[Value]) -> Value,
    ) {
        let is_row = at.len() < access.axes.len();
        if is_row && !access.moves_rows(e) {
            loops::nest(
                e,
                &[access.axes[at.len()].size],
                loops::Fixed::Loop,
                &[],
                &|e, lane, _| {
                    self.store_piece(e, access, &[at, lane].concat(), piece);
                    Values::new()
                },
            );
            return;
        }
        let value = piece(e, at);
        let (indices, on) = self.locate(e, access, at);
        match on {
            _ if is_row => e.store_vector(value, access.base, &indices, on),
            Some(on) => e.if_then(on, |e| e.store(value, access.base, &indices)),
            None => e.store(value, access.base, &indices),
        }
    }

    /// Returns the op's results.
    pub(super) fn expand_access(
        &self,
        e: &mut Builder<'_, '_>,
        op: Op,
        access: &Access,
    ) -> Option<Values> {
        if let Some(results) = self.access_tile(e, op, access) {
            return Some(results);
        }
        let Some(stored) = access.stored else {
            return Some(Values::from_slice(&[loops::build(
                e,
                access.ty,
                None,
                &|e, at, _| self.load_piece(e, access, at),
            )]));
        };
        let dims: Vec<Dim> = access.axes[..loops::depth(e.cx(), access.ty)]
            .iter()
            .map(|axis| axis.size)
            .collect();
        Some(loops::nest(
            e,
            &dims,
            loops::Fixed::Loop,
            &[],
            &|e, at, _| {
                self.store_piece(e, access, at, &|e, at| self.piece(e, stored, at));
                Values::new()
            },
        ))
    }
}
