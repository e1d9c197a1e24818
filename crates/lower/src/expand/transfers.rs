//! `vector.transfer_read` and `vector.transfer_write`, a row at a time.
//!
//! A row that is contiguous in memory is one access, with a mask if some of it may be off or out of
//! bounds. Any other row is a loop over its lanes.

use inreg_dialects::arith;
use inreg_dialects::memref::MemRef;
use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{Dim, Transfer, Vector};
use inreg_ir::{Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, Values};

use super::masks::{described_count, first_lanes};
use super::rows::{
    self, for_lanes, join, lane, last_dim, line, line_type, part, positions, shape, statically,
    with_lane,
};

/// A transfer, perhaps under a `vector.mask`.
pub(super) fn expand(e: &mut Builder<'_, '_>, op: Op, outer_mask: Option<Value>) -> Rewrite {
    let mut transfer = Transfer::of(e.body, op);
    transfer.mask = match (transfer.mask, outer_mask) {
        (Some(own), Some(outer)) => Some(e.and(own, outer)),
        (own, outer) => own.or(outer),
    };
    let mut mask_dims: Vec<usize> = (0..transfer.dims.len())
        .filter(|&dim| transfer.dims[dim].is_some())
        .collect();
    mask_dims.sort_by_key(|&dim| transfer.dims[dim]);
    let ty = e.ty(transfer.vector);
    let vector = shape(e, transfer.vector);
    let unit = e.cx().element_or_self(e.ty(transfer.base));
    // Elements that are vectors are moved one by one, and so is the lane of a vector with no
    // dimensions.
    let by_rows = Vector::of(e.cx(), unit).is_none() && !transfer.dims.is_empty();
    let sizes = &vector.shape[..transfer.dims.len() - usize::from(by_rows)];
    let expansion = Expansion {
        transfer,
        mask_dims,
        unit,
        lanes: last_dim(vector),
    };
    let step = |position: rows::Position| match by_rows {
        true => expansion.row(e, &position),
        false => expansion.element(e, &position),
    };
    let parts: Values = positions(sizes).filter_map(step).collect();
    if parts.is_empty() {
        Rewrite::ERASE
    } else {
        join(e, ty, sizes, &parts).into()
    }
}

struct Expansion {
    transfer: Transfer,
    /// The dimension of the vector that each of the mask's follows.
    mask_dims: Vec<usize>,
    /// The type of the memref's elements.
    unit: Type,
    lanes: Dim,
}

fn both(e: &mut Builder<'_, '_>, a: Option<Value>, b: Value) -> Option<Value> {
    if e.body.int_constant_of(b).is_some_and(|flag| flag != 0) {
        return a;
    }
    Some(a.map_or(b, |a| e.and(a, b)))
}

impl Expansion {
    /// The indices at a position in the first dimensions, and whether they are in bounds, unless
    /// they surely are.
    fn locate(&self, e: &mut Builder<'_, '_>, position: &[i64]) -> (Values, Option<Value>) {
        let mut indices = self.transfer.indices.clone();
        let mut is_inside = None;
        for (dim, &offset) in position.iter().enumerate() {
            self.step_along(e, dim, Mixed::Static(offset), &mut indices, &mut is_inside);
        }
        (indices, is_inside)
    }

    fn step_along(
        &self,
        e: &mut Builder<'_, '_>,
        dim: usize,
        by: Mixed,
        indices: &mut [Value],
        is_inside: &mut Option<Value>,
    ) {
        let Some(along) = self.transfer.dims[dim] else {
            return;
        };
        indices[along] = e.add(indices[along], by);
        if !self.transfer.in_bounds[dim] {
            let size = e.size(self.transfer.base, along);
            let is_below = e.compare(Compare::Slt, indices[along], size);
            *is_inside = both(e, *is_inside, is_below);
        }
    }

    /// Reads an element, or writes `value` there, if `is_on` holds.
    fn access(
        &self,
        e: &mut Builder<'_, '_>,
        indices: &[Value],
        is_on: Option<Value>,
        value: Option<Value>,
    ) -> Option<Value> {
        let base = self.transfer.base;
        match (value, is_on) {
            (Some(value), Some(is_on)) => e.if_then(is_on, |e| e.store(value, base, indices)),
            (Some(value), None) => e.store(value, base, indices),
            (None, None) => return Some(e.load(base, indices)),
            (None, Some(is_on)) => {
                return Some(
                    e.if_else(
                        is_on,
                        &[self.unit],
                        |e| [e.load(base, indices)],
                        |_| self.transfer.padding,
                    )[0],
                );
            }
        }
        None
    }

    /// What a write writes at `position`.
    fn written(&self, e: &mut Builder<'_, '_>, position: &[i64]) -> Option<Value> {
        let whole = Some(self.transfer.vector).filter(|_| self.transfer.padding.is_none())?;
        Some(if e.ty(whole) == self.unit {
            whole
        } else {
            part(e, whole, position)
        })
    }

    /// The mask along the dimension after those of `position`; a scalar if that is broadcast or
    /// absent.
    fn mask_at(&self, e: &mut Builder<'_, '_>, position: &[i64]) -> Option<Value> {
        let mask = self.transfer.mask?;
        Some(match self.mask_dims[..] {
            [] => lane(e, mask, 0),
            _ => line(
                e,
                mask,
                &self.mask_dims,
                position.len(),
                &[position, &[0]].concat(),
            ),
        })
    }

    fn element(&self, e: &mut Builder<'_, '_>, position: &[i64]) -> Option<Value> {
        let (indices, mut is_on) = self.locate(e, position);
        if let Some(flag) = self.mask_at(e, position) {
            is_on = both(e, is_on, flag);
        }
        let written = self.written(e, position);
        self.access(e, &indices, is_on, written)
    }

    fn row(&self, e: &mut Builder<'_, '_>, position: &[i64]) -> Option<Value> {
        let dim = position.len();
        let ty = line_type(e, self.lanes, self.unit);
        let Some(along) = self.transfer.dims[dim] else {
            return self.element(e, position).map(|scalar| e.splat(scalar, ty));
        };
        let (indices, is_inside) = self.locate(e, position);
        let written = self.written(e, position);
        let strides =
            MemRef::of(e.cx(), e.ty(self.transfer.base)).and_then(|memref| memref.strides(e.cx()));
        if along + 1 == indices.len() && strides.is_some_and(|layout| layout.strides[along] == 1) {
            let mask = self.row_mask(e, position, indices[along], is_inside);
            return self.contiguous(e, &indices, mask, written, ty);
        }
        let mask = self.mask_at(e, position);
        let empty = written.is_none().then(|| e.poison(ty));
        let read = for_lanes(e, self.lanes, empty.as_slice(), |e, at, row| {
            let mut indices = indices.clone();
            let mut is_on = is_inside;
            self.step_along(e, dim, at, &mut indices, &mut is_on);
            if let Some(flag) = mask.map(|mask| lane(e, mask, at)) {
                is_on = both(e, is_on, flag);
            }
            let written = written.map(|row| lane(e, row, at));
            let read = self.access(e, &indices, is_on, written);
            read.map(|scalar| with_lane(e, row[0], at, scalar))
                .into_iter()
                .collect()
        });
        read.first().copied()
    }

    /// The lanes of a contiguous row that are on and in bounds, unless all are. Limits are combined
    /// as numbers where they can be, which leaves one instruction to make the mask.
    fn row_mask(
        &self,
        e: &mut Builder<'_, '_>,
        position: &[i64],
        start: Value,
        is_inside: Option<Value>,
    ) -> Option<Value> {
        let dim = position.len();
        let in_mask = Vec::from_iter(
            self.mask_dims
                .iter()
                .map(|&each| position.get(each).copied().unwrap_or(0)),
        );
        let mut count = self
            .transfer
            .mask
            .and_then(|mask| described_count(e, mask, in_mask.len() - 1, &statically(&in_mask)));
        let other = if count.is_none() {
            self.mask_at(e, position)
        } else {
            None
        };
        if !self.transfer.in_bounds[dim] {
            let size = e.size(self.transfer.base, self.transfer.indices.len() - 1);
            let left = e.exact(arith::SUBI, size, start);
            count = Some(count.map_or(left, |count| e.min(count, left)));
        }
        if let Some(is_inside) = is_inside {
            let all = count.unwrap_or_else(|| e.length(self.lanes));
            count = Some(e.select(is_inside, all, 0));
        }
        let is_all = |&count: &Value| {
            !self.lanes.1
                && e.body
                    .int_constant_of(count)
                    .is_some_and(|count| count >= self.lanes.0)
        };
        match count
            .filter(|count| !is_all(count))
            .map(|count| first_lanes(e, self.lanes, count))
        {
            Some(first) => both(e, other, first),
            None => other,
        }
    }

    fn contiguous(
        &self,
        e: &mut Builder<'_, '_>,
        indices: &[Value],
        mask: Option<Value>,
        written: Option<Value>,
        ty: Type,
    ) -> Option<Value> {
        let base = self.transfer.base;
        if let Some(row) = written {
            e.store_vector(row, base, indices, mask);
            return None;
        }
        let padding = self.transfer.padding.expect("a read has padding");
        let mask = mask.map(|mask| [mask, e.splat(padding, ty)]);
        Some(e.load_vector(ty, base, indices, mask))
    }
}
