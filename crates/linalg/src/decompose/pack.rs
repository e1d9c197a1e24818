//! `pack` and `unpack`. With tiles of a static size they become copies that kernels can do:
//!
//! ```text
//! pack:     pad to whole tiles, then copy from [8 * i + k, 4 * j + l] to [i, j, k, l]
//! unpack:   copy from [i, j, k, l] to [i, k, j, l], collapse that, and slice the padding off
//! ```
//!
//! Otherwise each element computes where it is from.

use inreg_dialects::linalg::{IteratorType, PackOp, Tiling, UnpackOp};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{arith, tensor};
use inreg_ir::{
    AffineExpr, AffineKind, AffineOperator, Builder, DYNAMIC, Op, Type, TypeKind, Value,
};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::all_below;
use crate::emit::{
    Sizes, Window, element_region, empty, extract, filled, generic, insert_at, size, sizes,
    static_part, tabulate, windowed,
};

pub(super) fn pack(e: &mut Builder<'_, '_>, op: Op) -> Value {
    let view = PackOp::new(e.body, op);
    let [source, dest] = [view.source(), view.dest()];
    let padding = view.padding_value();
    let tiling = Tiling::of(e.body, op);
    if let Some(tiles) = static_tiles(e, &tiling) {
        let whole = padding.map_or(source, |padding| padded(e, source, padding, &tiles));
        return pack_whole_tiles(e, [whole, dest], &tiling.outer, &tiles);
    }
    let bounds = sizes(e, source);
    tabulate(e, dest, |e, packed| {
        let (tile, within) = packed.split_at(tiling.outer.len());
        let mut plain = Values::from_slice(tile);
        tiling
            .outer
            .iter()
            .zip(tile)
            .for_each(|(&dim, &number)| plain[dim] = number);
        for (&(dim, size), &position) in tiling.inner.iter().zip(within) {
            let start = e.mul(plain[dim], size);
            plain[dim] = e.add(start, position);
        }
        let Some(padding) = padding else {
            return extract(e, source, &plain);
        };
        let is_inside = all_below(e, &plain, &bounds);
        e.if_else(
            is_inside,
            &[e.ty(padding)],
            |e| [extract(e, source, &plain)],
            |_| [padding],
        )[0]
    })
}

pub(super) fn unpack(e: &mut Builder<'_, '_>, op: Op) -> Value {
    let view = UnpackOp::new(e.body, op);
    let [source, dest] = [view.source(), view.dest()];
    let tiling = Tiling::of(e.body, op);
    if let Some(tiles) = static_tiles(e, &tiling) {
        let whole = unpack_whole_tiles(e, source, &tiling.outer, &tiles);
        let ty = e.ty(dest);
        if e.ty(whole) == ty && !tensor::shape_of(e.body, dest).contains(&DYNAMIC) {
            return whole;
        }
        let sizes = sizes(e, dest);
        let window = Window::dense(Sizes::from_elem(Mixed::Static(0), sizes.len()), sizes);
        return windowed!(tensor::ExtractSliceOp, window, e, whole).value(ty);
    }
    tabulate(e, dest, |e, plain| {
        let mut tile = Values::from_slice(plain);
        let mut within = Values::new();
        for &(dim, size) in &tiling.inner {
            tile[dim] = e.binary(arith::DIVUI, plain[dim], size);
            within.push(e.binary(arith::REMUI, plain[dim], size));
        }
        let packed: Values = tiling
            .outer
            .iter()
            .map(|&dim| tile[dim])
            .chain(within)
            .collect();
        extract(e, source, &packed)
    })
}

/// A dimension that is cut into tiles, and their size.
type Tile = (usize, i64);

fn static_tiles(e: &Builder<'_, '_>, tiling: &Tiling) -> Option<Vec<Tile>> {
    let tile =
        |&(dim, size): &(usize, Mixed)| Some((dim, size.constant(e.body).filter(|&it| it > 0)?));
    tiling.inner.iter().map(tile).collect()
}

/// `source`, with enough padding at the end of each dimension to make whole tiles.
fn padded(e: &mut Builder<'_, '_>, source: Value, padding: Value, tiles: &[Tile]) -> Value {
    let old = sizes(e, source);
    let mut new = old.clone();
    for &(dim, tile) in tiles {
        new[dim] = match old[dim] {
            Mixed::Static(size) => Mixed::Static(size.saturating_add((tile - size % tile) % tile)),
            Mixed::Dynamic(size) => {
                let count = e.binary(arith::CEILDIVUI, size, tile);
                Mixed::Dynamic(e.mul(count, tile))
            }
        };
    }
    if new == old {
        return source;
    }
    let ty = shaped_like(e, source, &static_part(&new));
    let blank = empty(e, ty, |_, dim| new[dim]);
    let background = filled(e, padding, blank);
    insert_at(
        e,
        source,
        background,
        Sizes::from_elem(Mixed::Static(0), old.len()),
    )
}

/// `outer` has the dimension of `source` that each outer dimension of `dest` counts in.
fn pack_whole_tiles(
    e: &mut Builder<'_, '_>,
    [source, dest]: [Value; 2],
    outer: &[usize],
    tiles: &[Tile],
) -> Value {
    let cx = e.cx();
    let counter = |number: usize| cx.affine_expr(AffineKind::Dim(number as u32));
    let mut subscripts = vec![counter(0); outer.len()];
    for (number, &dim) in outer.iter().enumerate() {
        subscripts[dim] = counter(number);
    }
    for (number, &(dim, tile)) in tiles.iter().enumerate() {
        let tile = cx.affine_expr(AffineKind::Constant(tile));
        let start = cx.affine_expr(AffineKind::Binary(
            AffineOperator::Mul,
            subscripts[dim],
            tile,
        ));
        let within = counter(outer.len() + number);
        subscripts[dim] = cx.affine_expr(AffineKind::Binary(AffineOperator::Add, start, within));
    }
    copy_from(e, source, &subscripts, dest)
}

/// The elements of a packed tensor in their plain order, with the padding.
fn unpack_whole_tiles(
    e: &mut Builder<'_, '_>,
    source: Value,
    outer: &[usize],
    tiles: &[Tile],
) -> Value {
    let cx = e.cx();
    // For each plain dimension, those of the source that make it up.
    let mut parts = vec![Vec::new(); outer.len()];
    let dims = outer.iter().copied().chain(tiles.iter().map(|it| it.0));
    dims.enumerate()
        .for_each(|(packed, plain)| parts[plain].push(packed));
    let order = parts.concat();
    let place = |packed: &usize| {
        order
            .iter()
            .position(|it| it == packed)
            .expect("each has a place")
    };

    let shape = tensor::shape_of(e.body, source);
    let ty = shaped_like(
        e,
        source,
        &Vec::from_iter(order.iter().map(|&dim| shape[dim])),
    );
    let blank = empty(e, ty, |e, dim| size(e, source, order[dim]));
    let counter = |packed| cx.affine_expr(AffineKind::Dim(place(&packed) as u32));
    let expanded = copy_from(
        e,
        source,
        &Vec::from_iter((0..order.len()).map(counter)),
        blank,
    );

    let times = |a: i64, b: i64| {
        if a == DYNAMIC || b == DYNAMIC {
            DYNAMIC
        } else {
            a.saturating_mul(b)
        }
    };
    let product = |part: &Vec<usize>| part.iter().map(|&dim| shape[dim]).fold(1, times);
    let ty = shaped_like(e, source, &Vec::from_iter(parts.iter().map(product)));
    let group = |part: &Vec<usize>| {
        let places = part
            .iter()
            .map(|it| cx.int_attr(Type::I64, place(it) as i64));
        cx.array_attr(&Vec::from_iter(places))
    };
    let groups = Vec::from_iter(parts.iter().map(group));
    tensor::CollapseShapeOp::build(e, expanded, &groups).value(ty)
}

/// A `linalg.generic` with a loop for each dimension of `dest`, which copies from these subscripts.
fn copy_from(
    e: &mut Builder<'_, '_>,
    source: Value,
    subscripts: &[AffineExpr],
    dest: Value,
) -> Value {
    let cx = e.cx();
    let rank = tensor::shape_of(e.body, dest).len();
    let counters = Vec::from_iter((0..rank as u32).map(|dim| cx.affine_expr(AffineKind::Dim(dim))));
    let maps = [subscripts, &counters].map(|it| cx.affine_map_attr(rank as u32, 0, it));
    let region = element_region(e, &[source, dest], |_, elements| {
        Values::from_slice(&elements[..1])
    });
    generic(
        e,
        [&[source], &[dest]],
        &maps,
        &vec![IteratorType::Parallel; rank],
        region,
    )[0]
}

/// A tensor type with the elements of `tensor`.
fn shaped_like(e: &Builder<'_, '_>, tensor: Value, shape: &[i64]) -> Type {
    let cx = e.cx();
    cx.intern_type(TypeKind::Tensor {
        shape,
        element: cx.element_or_self(e.ty(tensor)),
        encoding: None,
    })
}
