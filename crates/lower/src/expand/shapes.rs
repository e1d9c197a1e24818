//! The ops that only move lanes around.

use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{self, Dim};
use inreg_ir::{Attr, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, Values};

use super::rows::{
    Position, from_lanes, from_rows, join, lane, last_dim, leading, line_type, ordinal, part,
    position_at, positions, rank, row, row_type, shape, shape_of, statically, with_part,
};

pub(super) fn expand(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    let operands = Values::from_slice(e.body.operands(op));
    let Some(ty) = e.body.results(op).first().map(|&result| e.ty(result)) else {
        return Rewrite::Keep;
    };
    let result = shape_of(e, ty);
    match e.body.kind(op) {
        vector::BROADCAST => broadcast(e, operands[0], ty).into(),
        vector::EXTRACT => extract(e, op, operands[0], ty).into(),
        vector::INSERT => insert(e, op, operands[0], operands[1]).into(),
        vector::FROM_ELEMENTS if result.rank() > 1 => {
            from_lanes(e, ty, |_, at| operands[ordinal(at, result.shape) as usize]).into()
        }
        vector::TO_ELEMENTS => positions(shape(e, operands[0]).shape)
            .map(|at| part(e, operands[0], &at))
            .collect::<Values>()
            .into(),
        vector::STEP if result.scalable == 0 => e
            .constant(e.cx().dense_attr(
                ty,
                &Vec::from_iter((0..result.shape[0]).flat_map(i64::to_le_bytes)),
            ))
            .into(),
        vector::INTERLEAVE if rank(e, operands[0]) == 0 => {
            from_lanes(e, ty, |e, at| lane(e, operands[at[0] as usize], 0)).into()
        }
        vector::SHUFFLE => shuffle(e, op, [operands[0], operands[1]], ty).into(),
        vector::SHAPE_CAST => reshape(e, operands[0], ty).into(),
        vector::TRANSPOSE => transpose(
            e,
            operands[0],
            &vector::TransposeOp::new(e.body, op).permutation(),
            ty,
        )
        .into(),
        vector::EXTRACT_STRIDED_SLICE => {
            let mut offsets = integers(e, vector::ExtractStridedSliceOp::new(e.body, op).offsets());
            offsets.resize(result.rank(), 0);
            let slice = from_rows(e, ty, |e, at| {
                let from = row(
                    e,
                    operands[0],
                    &Vec::from_iter(at.iter().zip(&offsets).map(|(at, offset)| at + offset)),
                );
                lanes_of(e, from, offsets[at.len()], last_dim(result))
            });
            slice.into()
        }
        vector::INSERT_STRIDED_SLICE => {
            let offsets = integers(e, vector::InsertStridedSliceOp::new(e.body, op).offsets());
            insert_slice(e, operands[0], operands[1], &offsets).into()
        }
        _ => Rewrite::Keep,
    }
}

fn broadcast(e: &mut Builder<'_, '_>, source: Value, ty: Type) -> Option<Value> {
    let from = shape(e, source);
    let to = shape_of(e, ty);
    let row_type = row_type(e, ty);
    if e.ty(source) == to.element {
        let row = (to.rank() > 1).then(|| e.splat(source, row_type))?;
        return Some(from_rows(e, ty, |_, _| row));
    }
    Some(from_rows(e, ty, |e, at| {
        let own = at[at.len() - leading(from).len()..].iter().zip(from.shape);
        let source = row(
            e,
            source,
            &own.map(|(&at, &size)| at.min(size - 1))
                .collect::<Position>(),
        );
        if e.ty(source) == row_type {
            return source;
        }
        let scalar = lane(e, source, 0);
        e.splat(scalar, row_type)
    }))
}

/// How the position of an extraction or an insertion is to be treated.
enum Place {
    /// Some index is out of range.
    Nowhere,
    /// It is constant, but perhaps for the lane.
    Simple,
    /// After these constants comes an index of rows that is not one, and then the rest.
    Chosen(Position, Value, Vec<Mixed>),
}

fn place(e: &Builder<'_, '_>, op: Op, whole: Value) -> Place {
    let vector = shape(e, whole);
    let position = vector::position(e.body, op);
    let is_outside = |(at, (size, is_scalable)): (&Mixed, Dim)| {
        at.constant(e.body)
            .is_some_and(|at| at < 0 || (at >= size && !is_scalable))
    };
    if position.iter().zip(vector.dims()).any(is_outside) {
        return Place::Nowhere;
    }
    let known: Position = position
        .iter()
        .map_while(|at| at.constant(e.body))
        .collect();
    match position[known.len()..] {
        [Mixed::Dynamic(index), ref rest @ ..] if known.len() + 1 < vector.rank() => {
            Place::Chosen(known, index, rest.to_vec())
        }
        _ => Place::Simple,
    }
}

/// The parts of `whole` that the index after `outer` chooses among.
fn candidates(e: &mut Builder<'_, '_>, whole: Value, outer: &[i64]) -> Values {
    (0..shape(e, whole).shape[outer.len()])
        .map(|at| part(e, whole, &[outer, &[at]].concat()))
        .collect()
}

fn extract(e: &mut Builder<'_, '_>, op: Op, whole: Value, ty: Type) -> Option<Value> {
    match place(e, op, whole) {
        _ if e.ty(whole) == ty => Some(whole),
        Place::Nowhere => Some(e.poison(ty)),
        Place::Simple if e.body.operands(op).len() == 1 || rank(e, whole) == 1 => None,
        // The conversion looks for constants in the attribute.
        Place::Simple => with_constant_rows(e, op, whole).map(|at| e.extract_at(whole, &at, ty)),
        Place::Chosen(outer, index, rest) => {
            let candidates = candidates(e, whole, &outer);
            let chosen = candidates.iter().zip(0..).skip(1).fold(
                candidates[0],
                |chosen, (&candidate, at)| {
                    let is_asked = e.compare(Compare::Eq, index, at);
                    e.select(is_asked, candidate, chosen)
                },
            );
            Some(e.extract_at(chosen, &rest, ty))
        }
    }
}

fn insert(e: &mut Builder<'_, '_>, op: Op, new: Value, whole: Value) -> Option<Value> {
    let ty = e.ty(whole);
    match place(e, op, whole) {
        _ if e.ty(new) == ty => Some(new),
        Place::Nowhere => Some(e.poison(ty)),
        Place::Simple if e.body.operands(op).len() == 2 || rank(e, whole) == 1 => None,
        Place::Simple => with_constant_rows(e, op, whole).map(|at| e.insert_at(new, whole, &at)),
        Place::Chosen(outer, index, rest) => {
            Some(candidates(e, whole, &outer).into_iter().zip(0..).fold(
                whole,
                |whole, (old, at)| {
                    let changed = e.insert_at(new, old, &rest);
                    let is_asked = e.compare(Compare::Eq, index, at);
                    let chosen = e.select(is_asked, changed, old);
                    with_part(e, whole, &[&outer[..], &[at]].concat(), chosen)
                },
            ))
        }
    }
}

/// The op's position with the indices of rows as numbers, unless it has them so.
fn with_constant_rows(e: &Builder<'_, '_>, op: Op, whole: Value) -> Option<Vec<Mixed>> {
    let old = vector::position(e.body, op);
    let rows = rank(e, whole) - 1;
    let mut new = statically(
        &old.iter()
            .take(rows)
            .filter_map(|at| at.constant(e.body))
            .collect::<Position>(),
    );
    new.extend(old.get(rows).copied());
    (new != old).then(|| new.to_vec())
}

fn integers(e: &Builder<'_, '_>, attrs: &[Attr]) -> Position {
    attrs
        .iter()
        .filter_map(|&attr| e.cx().as_int(attr))
        .collect()
}

fn shuffle_rows(
    e: &mut Builder<'_, '_>,
    rows: [Value; 2],
    mask: impl Iterator<Item = i64>,
) -> Value {
    let mask = Vec::from_iter(mask);
    let ty = line_type(e, (mask.len() as i64, false), shape(e, rows[0]).element);
    vector::ShuffleOp::build(e, rows[0], rows[1], &mask).value(ty)
}

fn shuffle(e: &mut Builder<'_, '_>, op: Op, sources: [Value; 2], ty: Type) -> Option<Value> {
    let first = shape(e, sources[0]);
    let mask = vector::ShuffleOp::new(e.body, op).mask();
    if first.rank() == 1 && e.ty(sources[0]) == e.ty(sources[1]) {
        return None;
    }
    let count = first.shape.first().copied().unwrap_or(1);
    let unit = if first.rank() > 1 {
        first.without_first(1).intern(e.cx())
    } else {
        first.element
    };
    let pick = |&at: &i64| match at {
        ..0 => e.poison(unit),
        _ => part(
            e,
            sources[usize::from(at >= count)],
            &[if at >= count { at - count } else { at }][..first.rank().min(1)],
        ),
    };
    let parts: Values = mask.iter().map(pick).collect();
    Some(join(e, ty, &[mask.len() as i64], &parts))
}

/// `count` lanes of a row, from `start`.
fn lanes_of(e: &mut Builder<'_, '_>, row: Value, start: i64, count: Dim) -> Value {
    let ty = line_type(e, count, shape(e, row).element);
    match last_dim(shape(e, row)) {
        _ if e.ty(row) == ty => row,
        (_, true) => e.subvector(row, start, ty),
        _ => shuffle_rows(e, [row, row], start..start + count.0),
    }
}

/// `row` with `new` in its lanes from `start`.
fn with_lanes(e: &mut Builder<'_, '_>, row: Value, start: i64, new: Value) -> Value {
    let (size, is_scalable) = last_dim(shape(e, row));
    let (count, _) = last_dim(shape(e, new));
    if e.ty(row) == e.ty(new) {
        return new;
    } else if is_scalable {
        return e.with_subvector(row, start, new);
    }
    let padded = shuffle_rows(e, [new, new], (0..size).map(|at| at.min(count - 1)));
    shuffle_rows(
        e,
        [row, padded],
        (0..size).map(|at| {
            if (start..start + count).contains(&at) {
                size + at - start
            } else {
                at
            }
        }),
    )
}

fn insert_slice(e: &mut Builder<'_, '_>, slice: Value, whole: Value, offsets: &[i64]) -> Value {
    let (&start, outer) = offsets
        .split_last()
        .expect("there is an offset for each dimension");
    positions(leading(shape(e, slice))).fold(whole, |changed, at| {
        let mut target = Position::from_slice(outer);
        target
            .iter_mut()
            .rev()
            .zip(at.iter().rev())
            .for_each(|(target, at)| *target += at);
        let old = row(e, whole, &target);
        let new = row(e, slice, &at);
        let new = with_lanes(e, old, start, new);
        with_part(e, changed, &target, new)
    })
}

/// `vector.shape_cast`. Lanes move in the longest runs that divide the rows of both shapes.
fn reshape(e: &mut Builder<'_, '_>, source: Value, ty: Type) -> Value {
    let from = shape(e, source);
    let to = shape_of(e, ty);
    let row_type = row_type(e, ty);
    let (old, is_scalable) = last_dim(from);
    let (new, _) = last_dim(to);
    let run = (1..=old.min(new))
        .rfind(|run| old % run == 0 && new % run == 0)
        .unwrap_or(1);
    if run == 1 && !is_scalable {
        return from_lanes(e, ty, |e, at| {
            part(e, source, &position_at(ordinal(at, to.shape), from.shape))
        });
    }
    from_rows(e, ty, |e, at| {
        let first = ordinal(at, to.shape) * new;
        let empty = e.poison(row_type);
        (0..new).step_by(run as usize).fold(empty, |joined, start| {
            let holder = row(
                e,
                source,
                &position_at((first + start) / old, leading(from)),
            );
            let lanes = lanes_of(e, holder, (first + start) % old, (run, is_scalable));
            with_lanes(e, joined, start, lanes)
        })
    })
}

fn transpose(e: &mut Builder<'_, '_>, source: Value, permutation: &[i64], ty: Type) -> Value {
    let origin = |at: &[i64]| {
        let mut origin = Position::from_slice(at);
        at.iter()
            .zip(permutation)
            .for_each(|(&at, &dim)| origin[dim as usize] = at);
        origin
    };
    match permutation.last() {
        Some(&last) if last as usize + 1 != permutation.len() => {
            from_lanes(e, ty, |e, at| part(e, source, &origin(at)))
        }
        _ => from_rows(e, ty, |e, at| row(e, source, &origin(at))),
    }
}
