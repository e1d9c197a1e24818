//! Taking vectors apart into rows and lanes, and putting them together.

use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{self, Dim, Vector, vector_type};
use inreg_dialects::{arith, ub};
use inreg_ir::{AttrKind, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Operand, Values};
use smallvec::{SmallVec, smallvec};

/// A constant index for each of some dimensions.
pub(super) type Position = SmallVec<[i64; 4]>;

/// How many insertions one extraction looks back through, so that long chains of both do not cost
/// their product.
const LOOK_BACK: usize = 256;

/// The shape of a value; a scalar has no dimensions.
pub(super) fn shape<'cx>(e: &Builder<'_, 'cx>, value: Value) -> Vector<'cx> {
    shape_of(e, e.ty(value))
}

pub(super) fn shape_of<'cx>(e: &Builder<'_, 'cx>, ty: Type) -> Vector<'cx> {
    Vector::of(e.cx(), ty).unwrap_or(Vector::scalar(ty))
}

pub(super) fn rank(e: &Builder<'_, '_>, value: Value) -> usize {
    shape(e, value).rank()
}

/// The sizes of all dimensions but the last.
pub(super) fn leading<'a>(vector: Vector<'a>) -> &'a [i64] {
    &vector.shape[..vector.rank().saturating_sub(1)]
}

/// The last dimension; one lane if there is none.
pub(super) fn last_dim(vector: Vector<'_>) -> Dim {
    vector.dims().next_back().unwrap_or((1, false))
}

/// The type of the rows of `ty`, which is `ty` itself below two dimensions.
pub(super) fn row_type(e: &Builder<'_, '_>, ty: Type) -> Type {
    Vector::of(e.cx(), ty).map_or(ty, |vector| {
        vector.without_first(leading(vector).len()).intern(e.cx())
    })
}

pub(super) fn line_type(e: &Builder<'_, '_>, dim: Dim, element: Type) -> Type {
    vector_type(e.cx(), [dim], element)
}

/// Every position within `sizes`, in row-major order.
pub(super) fn positions(sizes: &[i64]) -> impl Iterator<Item = Position> + '_ {
    std::iter::successors(
        Some(smallvec![0; sizes.len()]),
        move |previous: &Position| {
            let dim = (0..sizes.len()).rfind(|&dim| previous[dim] + 1 < sizes[dim])?;
            let mut next = previous.clone();
            next[dim] += 1;
            next[dim + 1..].fill(0);
            Some(next)
        },
    )
}

/// How many positions within `sizes` come before `position`.
pub(super) fn ordinal(position: &[i64], sizes: &[i64]) -> i64 {
    position
        .iter()
        .zip(sizes)
        .fold(0, |sum, (at, size)| sum * size + at)
}

/// The position that has this ordinal.
pub(super) fn position_at(mut ordinal: i64, sizes: &[i64]) -> Position {
    let mut position: Position = smallvec![0; sizes.len()];
    for (at, size) in position.iter_mut().zip(sizes).rev() {
        (*at, ordinal) = (ordinal % size, ordinal / size);
    }
    position
}

pub(super) fn statically(position: &[i64]) -> SmallVec<[Mixed; 4]> {
    position.iter().copied().map(Mixed::Static).collect()
}

/// What is at `position` in a vector: a scalar if no dimension is left.
pub(super) fn part(e: &mut Builder<'_, '_>, mut whole: Value, mut position: &[i64]) -> Value {
    let cx = e.cx();
    let rest = shape(e, whole).without_first(position.len());
    let ty = if rest.rank() == 0 {
        rest.element
    } else {
        rest.intern(cx)
    };
    for _ in 0..LOOK_BACK {
        whole = e.body.resolve(whole);
        let Some(maker) = e.body.defining_op(whole).filter(|_| e.ty(whole) != ty) else {
            break;
        };
        match (e.body.kind(maker), e.body.operands(maker)) {
            (vector::INSERT, &[inserted, others]) => {
                let place = vector::InsertOp::new(e.body, maker).static_position();
                match position.strip_prefix(&place[..]) {
                    Some(within) => (whole, position) = (inserted, within),
                    None if place.starts_with(position) => break,
                    None => whole = others,
                }
            }
            (vector::BROADCAST, &[source]) if e.ty(source) == rest.element => {
                return e.splat(source, ty);
            }
            (ub::POISON, _) => return e.poison(ty),
            (arith::CONSTANT, _) if rest.rank() > 0 => {
                let Some(AttrKind::Dense { data, .. }) =
                    e.body.constant_of(whole).map(|value| cx.attr(value))
                else {
                    break;
                };
                let sizes = &shape(e, whole).shape[..position.len()];
                let is_splat = cx.dense_stride(rest.element) == Some(data.len());
                let bytes = data.len() / sizes.iter().product::<i64>() as usize;
                let data = if is_splat {
                    data
                } else {
                    &data[ordinal(position, sizes) as usize * bytes..][..bytes]
                };
                return e.constant(cx.dense_attr(ty, data));
            }
            _ => break,
        }
    }
    if e.ty(whole) == ty {
        whole
    } else {
        e.extract_at(whole, &statically(position), ty)
    }
}

/// The row at `position`. A value with fewer than two dimensions is its own only row.
pub(super) fn row(e: &mut Builder<'_, '_>, whole: Value, position: &[i64]) -> Value {
    if rank(e, whole) < 2 {
        whole
    } else {
        part(e, whole, position)
    }
}

/// `whole` with `new` at `position`.
pub(super) fn with_part(
    e: &mut Builder<'_, '_>,
    whole: Value,
    position: &[i64],
    new: Value,
) -> Value {
    if e.ty(new) == e.ty(whole) {
        new
    } else {
        e.insert_at(new, whole, &statically(position))
    }
}

/// One lane of a row. A scalar stands for all of them.
pub(super) fn lane(e: &mut Builder<'_, '_>, row: Value, at: impl Operand) -> Value {
    match (at.mixed(), shape(e, row)) {
        (_, vector) if vector.rank() == 0 => part(e, row, &[]),
        (Mixed::Static(at), _) => part(e, row, &[at]),
        (at, vector) => e.extract_at(row, &[at], vector.element),
    }
}

/// The vector whose parts at each position within `sizes` are `parts`.
pub(super) fn join(e: &mut Builder<'_, '_>, ty: Type, sizes: &[i64], parts: &[Value]) -> Value {
    if e.ty(parts[0]) == ty {
        return parts[0];
    }
    let empty = e.poison(ty);
    positions(sizes)
        .zip(parts)
        .fold(empty, |whole, (position, &part)| {
            with_part(e, whole, &position, part)
        })
}

/// The vector that has the row that `make` gives at each position.
pub(super) fn from_rows<'cx>(
    e: &mut Builder<'_, 'cx>,
    ty: Type,
    mut make: impl FnMut(&mut Builder<'_, 'cx>, &[i64]) -> Value,
) -> Value {
    let sizes = leading(shape_of(e, ty));
    let rows: Values = positions(sizes)
        .map(|position| make(e, &position))
        .collect();
    join(e, ty, sizes, &rows)
}

/// The fixed vector that has the lane that `make` gives at each position.
pub(super) fn from_lanes<'cx>(
    e: &mut Builder<'_, 'cx>,
    ty: Type,
    mut make: impl FnMut(&mut Builder<'_, 'cx>, &[i64]) -> Value,
) -> Value {
    let row = row_type(e, ty);
    let vector = shape_of(e, ty);
    from_rows(e, ty, |e, position| {
        let lanes: Values = (0..last_dim(vector).0)
            .map(|at| make(e, &[position, &[at]].concat()[..vector.rank()]))
            .collect();
        vector::FromElementsOp::build(e).elements(&lanes).value(row)
    })
}

/// Runs `step` for each lane of a dimension, in order, and threads values through.
pub(super) fn for_lanes<'cx>(
    e: &mut Builder<'_, 'cx>,
    dim: Dim,
    inits: &[Value],
    mut step: impl FnMut(&mut Builder<'_, 'cx>, Mixed, &[Value]) -> Values,
) -> Values {
    const MOST_UNROLLED: i64 = 16;
    if let (size @ ..=MOST_UNROLLED, false) = dim {
        return (0..size).fold(inits.into(), |carried: Values, at| {
            step(e, Mixed::Static(at), &carried)
        });
    }
    let count = e.length(dim);
    e.for_loop((0, count, 1), inits, |e, at, carried| {
        step(e, Mixed::Dynamic(at), carried)
    })
}

/// `row` with another value in one lane.
pub(super) fn with_lane(e: &mut Builder<'_, '_>, row: Value, at: Mixed, new: Value) -> Value {
    e.insert_at(new, row, &[at][..rank(e, row)])
}

/// Applies an op to each row of its operands by itself.
pub(super) fn for_each_row(e: &mut Builder<'_, '_>, op: Op) -> Values {
    let operands = Values::from_slice(e.body.operands(op));
    let types = e.types(e.body.results(op));
    let sizes = leading(shape_of(e, types[0]));
    let row_types = Vec::from_iter(types.iter().map(|&ty| row_type(e, ty)));
    let apply = |position: Position| {
        let rows: Values = operands
            .iter()
            .map(|&operand| row(e, operand, &position))
            .collect();
        e.like(op, &rows, &row_types)
    };
    let ops: Vec<Op> = positions(sizes).map(apply).collect();
    let result = |(index, &ty)| {
        join(
            e,
            ty,
            sizes,
            &ops.iter()
                .map(|&op| e.body.results(op)[index])
                .collect::<Values>(),
        )
    };
    types.iter().enumerate().map(result).collect()
}

/// Applies an op to each lane of its operands, which are rows, by itself.
pub(super) fn for_each_lane(e: &mut Builder<'_, '_>, op: Op) -> Values {
    let operands = Values::from_slice(e.body.operands(op));
    let types = e.types(e.body.results(op));
    let scalars = Vec::from_iter(types.iter().map(|&ty| e.cx().element_or_self(ty)));
    let empty: Values = types.iter().map(|&ty| e.poison(ty)).collect();
    for_lanes(e, last_dim(shape_of(e, types[0])), &empty, |e, at, rows| {
        let lanes: Values = operands
            .iter()
            .map(|&operand| lane(e, operand, at))
            .collect();
        let new = e.like(op, &lanes, &scalars);
        (0..rows.len())
            .map(|index| with_lane(e, rows[index], at, e.body.results(new)[index]))
            .collect()
    })
}

/// The lanes of `whole` along one loop of a nest, with the other loops at `point`. `loops` has the
/// loop that each dimension of `whole` follows. If none follows `along`, the result is a scalar.
pub(super) fn line(
    e: &mut Builder<'_, '_>,
    whole: Value,
    loops: &[usize],
    along: usize,
    point: &[i64],
) -> Value {
    let mut position: Position = loops.iter().map(|&each| point[each]).collect();
    let Some(dim) = loops.iter().position(|&each| each == along) else {
        return part(e, whole, &position);
    };
    if let Some(line) = super::masks::described_line(e, whole, dim, &statically(&position)) {
        return line;
    } else if dim + 1 == loops.len() {
        return row(e, whole, &position[..dim]);
    }
    let vector = shape(e, whole);
    from_lanes(e, line_type(e, vector.dim(dim), vector.element), |e, at| {
        position[dim] = at[0];
        part(e, whole, &position)
    })
}
