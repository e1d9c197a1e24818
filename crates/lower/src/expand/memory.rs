//! Loads and stores of vectors, as accesses of one row whose lanes are adjacent, or as gathers and
//! scatters.

use inreg_dialects::arith;
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{self, MemoryAccess};
use inreg_ir::{Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::rows::{
    for_lanes, join, lane, last_dim, leading, positions, row, row_type, shape, with_lane,
};

/// An access other than a transfer. A gather may be under a `vector.mask`.
pub(super) fn expand(e: &mut Builder<'_, '_>, op: Op, outer_mask: Option<Value>) -> Rewrite {
    let mut access = MemoryAccess::of(e.body, op).expect("the op is an access");
    let ty = e.ty(access.vector);
    if e.cx().element_or_self(e.ty(access.base)) == ty {
        return Rewrite::Keep;
    } else if let (Some(own), Some(outer)) = (access.mask, outer_mask) {
        access.mask = Some(e.and(own, outer));
    } else if leading(shape(e, access.vector)).is_empty() {
        return strided(e, op, &access);
    }
    let sizes = leading(shape(e, access.vector));
    let row_type = row_type(e, ty);
    let mut loaded = Values::new();
    for position in positions(sizes) {
        let mut indices = access.indices.clone();
        // Every row of a gather starts from the same element.
        if access.offsets.is_none() {
            for (index, &offset) in indices.iter_mut().rev().skip(1).zip(position.iter().rev()) {
                *index = e.add(*index, offset);
            }
        }
        let written = access.is_write.then_some(access.vector);
        // In the order in which every such op has its vectors.
        let vectors = [access.offsets, access.mask, access.pass_through, written];
        let rows = vectors
            .into_iter()
            .flatten()
            .map(|whole| row(e, whole, &position));
        let mut operands: Values = [access.base]
            .into_iter()
            .chain(indices)
            .chain(rows)
            .collect();
        if e.body.kind(op) == vector::STORE {
            operands.rotate_right(1);
        }
        let new = e.like(
            op,
            &operands,
            (!access.is_write).then_some(row_type).as_slice(),
        );
        // The promise is about the first row.
        e.body
            .set_attr(new, e.cx().name(vector::LoadOp::ALIGNMENT), None);
        loaded.extend_from_slice(e.body.results(new));
    }
    match access.is_write {
        true => Rewrite::ERASE,
        false => join(e, ty, sizes, &loaded).into(),
    }
}

/// Whether the elements along the last dimension of a memref are known to be adjacent.
pub(crate) fn has_unit_stride(e: &Builder<'_, '_>, base: Value) -> bool {
    let layout = MemRef::of(e.cx(), e.ty(base)).and_then(|ty| ty.strides(e.cx()));
    layout.is_none_or(|layout| layout.strides.last().is_none_or(|&stride| stride == 1))
}

/// An access of a row whose lanes may not be adjacent. A gather or a scatter obeys any stride, and
/// needs no branch.
fn strided(e: &mut Builder<'_, '_>, op: Op, access: &MemoryAccess) -> Rewrite {
    let is_one_lane = last_dim(shape(e, access.vector)) == (1, false);
    if access.offsets.is_some() || is_one_lane || has_unit_stride(e, access.base) {
        return Rewrite::Keep;
    } else if matches!(e.body.kind(op), vector::EXPANDLOAD | vector::COMPRESSSTORE) {
        return by_lanes(e, op, access).into();
    }
    let ty = e.ty(access.vector);
    let [steps, flags] = [Type::INDEX, Type::I1].map(|element| e.cx().with_element(ty, element));
    let steps = vector::StepOp::build(e).value(steps);
    let mask = access.mask.unwrap_or_else(|| e.int(flags, 1));
    if access.is_write {
        vector::ScatterOp::build(e, access.base, steps, mask, access.vector)
            .offsets(&access.indices)
            .build(&[]);
        return Rewrite::ERASE;
    }
    let others = access.pass_through.unwrap_or_else(|| e.poison(ty));
    vector::GatherOp::build(e, access.base, steps, mask, others)
        .offsets(&access.indices)
        .value(ty)
        .into()
}

/// An access of one row under a mask, as a loop over its lanes. Returns the op's results.
pub(super) fn by_lanes(e: &mut Builder<'_, '_>, op: Op, access: &MemoryAccess) -> Values {
    let mask = access.mask.expect("the access has a mask");
    let data = access.pass_through.unwrap_or(access.vector);
    // In these, only the lanes that are on take a place in memory.
    let is_packed = matches!(e.body.kind(op), vector::EXPANDLOAD | vector::COMPRESSSTORE);
    let inits = [e.index(0), data];
    let last = for_lanes(e, last_dim(shape(e, mask)), &inits, |e, at, carried| {
        let (mut count, mut row) = (carried[0], carried[1]);
        let step = match access.offsets {
            Some(offsets) => {
                let offset = lane(e, offsets, at);
                Mixed::Dynamic(e.resize(offset, Type::INDEX))
            }
            None if is_packed => Mixed::Dynamic(count),
            None => at,
        };
        let mut indices = access.indices.clone();
        if let Some(last) = indices.last_mut() {
            *last = e.add(*last, step);
        }
        let is_on = lane(e, mask, at);
        let given = lane(e, data, at);
        if access.is_write {
            e.if_then(is_on, |e| e.store(given, access.base, &indices));
        } else {
            let load = |e: &mut Builder<'_, '_>| [e.load(access.base, &indices)];
            let read = e.if_else(is_on, &[e.ty(given)], load, |_| [given])[0];
            row = with_lane(e, row, at, read);
        }
        if is_packed {
            let taken = e.cast(arith::INDEX_CASTUI, is_on, Type::INDEX);
            count = e.add(count, taken);
        }
        Values::from_slice(&[count, row])
    });
    Values::from_iter((!access.is_write).then_some(last[1]))
}

/// A load or a store through a cast that [changes the layout](vector::changes_layout), as one of
/// a vector in the original memref.
///
/// ```text
/// %view = vector.type_cast %m : memref<2x3xi32> to memref<vector<2x3xi32>>
/// memref.load %view[]
///
/// vector.load %m[%c0, %c0] : memref<2x3xi32>, vector<2x3xi32>
/// ```
pub(super) fn through_type_cast(e: &mut Builder<'_, '_>, op: Op) -> Option<Rewrite> {
    let (view, indices, written) = match memref::StoreOp::of(e.body, op) {
        Some(store) => (store.memref(), store.indices(), Some(store.value())),
        None => memref::LoadOp::of(e.body, op).map(|load| (load.memref(), load.indices(), None))?,
    };
    let mut indices = Values::from_slice(indices);
    let base = vector::scalars_behind(e.body, view)?;
    let rank = MemRef::of(e.cx(), e.ty(base))?.shape.len();
    indices.resize_with(rank, || e.index(0));
    Some(match written {
        Some(value) => {
            e.store_vector(value, base, &indices, None);
            Rewrite::ERASE
        }
        None => e
            .load_vector(e.ty(e.body.result(op)), base, &indices, None)
            .into(),
    })
}
