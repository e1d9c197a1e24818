//! The rules of the ops that make vectors, take them apart or rearrange their lanes.

use std::iter::zip;

use inreg_ir::decl::OpVerifier;
use inreg_ir::{Body, Check, DYNAMIC, Op, Verdict, ensure};

use super::{vector, vector_of};
use crate::mixed::numbers;
use crate::rules::{expect_count, expect_type, mixed_list};
use crate::vector::shape::shuffled_type;
use crate::vector::{Dim, EXTRACT, SCALABLE_EXTRACT, Vector, vector_type};
use crate::vector::{
    ExtractStridedSliceOp, InsertStridedSliceOp, ScalableExtractOp, ShuffleOp, TransposeOp,
};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("vector.broadcast", broadcast),
    ("vector.from_elements", from_elements),
    ("vector.to_elements", to_elements),
    ("vector.position", position),
    ("vector.extract_strided_slice", extract_strided_slice),
    ("vector.insert_strided_slice", insert_strided_slice),
    ("vector.scalable_part", scalable_part),
    ("vector.shape_cast", shape_cast),
    ("vector.bitcast", bitcast),
    ("vector.transpose", transpose),
    ("vector.shuffle", shuffle),
];

fn broadcast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let from = body.ty(body.operands(op)[0]);
    let to = body.ty(body.result(op));
    let source = Vector::of(cx, from).unwrap_or(Vector::scalar(from));
    let result = vector(cx, to);
    let stretches = zip(source.dims().rev(), result.dims().rev())
        .all(|(from, to)| from == to || from == (1, false));
    let fits =
        stretches && source.element == result.element && source.shape.len() <= result.shape.len();
    ensure!(
        fits,
        "cannot stretch {} to {}",
        cx.show_type(from),
        cx.show_type(to)
    );
    Ok(())
}

fn from_elements(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let count = cx
        .ty(body.ty(body.result(op)))
        .element_count()
        .map_or(usize::MAX, |count| count as usize);
    expect_count("element(s)", count, body.operands(op).len())
}

fn to_elements(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let count = cx
        .ty(body.ty(body.operands(op)[0]))
        .element_count()
        .map_or(usize::MAX, |count| count as usize);
    expect_count("result(s)", count, body.results(op).len())
}

fn position(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let operands = body.operands(op);
    let result = body.result(op);
    let (whole, part) = if body.kind(op) == EXTRACT {
        (operands[0], result)
    } else {
        (result, operands[0])
    };
    let whole = vector(cx, body.ty(whole));
    let part = body.ty(part);
    let position = mixed_list(body, op, "dynamic_position", "static_position")?;
    ensure!(
        position.len() <= whole.shape.len(),
        "has more indices than its vector has dimensions"
    );
    for (&index, &size) in zip(&position, whole.shape) {
        ensure!(
            index == DYNAMIC || (-1..size).contains(&index),
            "has the index {index} in a dimension of size {size}"
        );
    }
    let rest = whole.without_first(position.len());
    let wanted = if rest.shape.is_empty() {
        whole.element
    } else {
        rest.intern(cx)
    };
    // `extract` takes a vector of one element for that element, and the other way round.
    let single = Vector {
        shape: &[1],
        ..Vector::scalar(whole.element)
    };
    let is_single = |ty| ty == whole.element || Vector::of(cx, ty) == Some(single);
    if body.kind(op) == EXTRACT && is_single(wanted) && is_single(part) {
        return Ok(());
    }
    expect_type(cx, "a part of type", wanted, part)
}

/// The types of the first operand and of the result.
fn ends<'cx>(body: &Body<'cx>, op: Op) -> (Vector<'cx>, Vector<'cx>) {
    (
        vector_of(body, body.operands(op)[0]),
        vector_of(body, body.result(op)),
    )
}

fn check_strides(body: &Body<'_>, op: Op, count: usize) -> Verdict {
    let strides = numbers(body, op, ExtractStridedSliceOp::STRIDES);
    ensure!(
        strides.iter().all(|&stride| stride == 1),
        "can have only the stride 1"
    );
    expect_count("stride(s)", count, strides.len())
}

/// Checks that `part` lies at `offset` in the dimension `whole`.
fn check_window(offset: i64, part: Dim, whole: Dim) -> Verdict {
    let size = part.0;
    let limit = whole.0;
    let fits = offset >= 0 && size > 0 && offset <= limit - size;
    ensure!(
        fits,
        "cannot fit {size} element(s) at the offset {offset} of a dimension of size {limit}"
    );
    ensure!(
        part == whole || !(part.1 || whole.1),
        "must take a scalable dimension whole"
    );
    Ok(())
}

fn extract_strided_slice(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let source = vector_of(body, body.operands(op)[0]);
    let offsets = numbers(body, op, ExtractStridedSliceOp::OFFSETS);
    let sizes = numbers(body, op, ExtractStridedSliceOp::SIZES);
    ensure!(
        offsets.len() <= source.rank(),
        "has more offsets than its vector has dimensions"
    );
    expect_count("size(s)", offsets.len(), sizes.len())?;
    check_strides(body, op, offsets.len())?;
    let part = source
        .dims()
        .enumerate()
        .map(|(dim, (size, scalable))| (*sizes.get(dim).unwrap_or(&size), scalable));
    zip(offsets, zip(part.clone(), source.dims()))
        .try_for_each(|(offset, (part, whole))| check_window(offset, part, whole))?;
    expect_type(
        cx,
        "a result of type",
        vector_type(cx, part, source.element),
        body.ty(body.result(op)),
    )
}

fn insert_strided_slice(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (part, whole) = ends(body, op);
    let offsets = numbers(body, op, InsertStridedSliceOp::OFFSETS);
    expect_type(
        cx,
        "a part with elements of type",
        whole.element,
        part.element,
    )?;
    let leading = whole
        .rank()
        .checked_sub(part.rank())
        .ok_or("has a part with more dimensions than the whole")?;
    expect_count("offset(s)", whole.rank(), offsets.len())?;
    check_strides(body, op, part.rank())?;
    for (dim, offset) in offsets.into_iter().enumerate() {
        match dim.checked_sub(leading) {
            Some(own) => check_window(offset, part.dim(own), whole.dim(dim))?,
            None => check_window(offset, (1, false), (whole.shape[dim], false))?,
        }
    }
    Ok(())
}

fn scalable_part(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (first, result) = ends(body, op);
    let (whole, part) = if body.kind(op) == SCALABLE_EXTRACT {
        (first, result)
    } else {
        (result, first)
    };
    let position = body.int_attr(op, ScalableExtractOp::POS).unwrap_or(0);
    let length = part.shape[0];
    ensure!(
        position >= 0 && position % length == 0,
        "needs a position that is a multiple of {length}"
    );
    expect_type(
        cx,
        "a part with elements of type",
        whole.element,
        part.element,
    )
}

fn shape_cast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (from, to) = ends(body, op);
    expect_type(
        cx,
        "a result with elements of type",
        from.element,
        to.element,
    )?;
    let count = |value| cx.ty(body.ty(value)).element_count();
    ensure!(
        count(body.operands(op)[0]) == count(body.result(op)),
        "cannot change the number of elements"
    );
    ensure!(
        from.scalable.count_ones() == to.scalable.count_ones(),
        "cannot change how many dimensions are scalable"
    );
    Ok(())
}

fn bitcast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let (from, to) = ends(body, op);
    let keeps_rows = from.rank() == to.rank()
        && from
            .shape
            .iter()
            .rev()
            .skip(1)
            .eq(to.shape.iter().rev().skip(1));
    ensure!(
        keeps_rows && from.scalable == to.scalable,
        "can change only the size of the last dimension"
    );
    let row_bits = |vector: Vector<'_>| {
        i128::from(cx.ty(vector.element).bit_width().unwrap_or(64))
            * i128::from(*vector.shape.last().unwrap_or(&1))
    };
    ensure!(
        row_bits(from) == row_bits(to),
        "cannot turn rows of {} bits into {}",
        row_bits(from),
        row_bits(to)
    );
    Ok(())
}

fn transpose(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let source = vector_of(body, body.operands(op)[0]);
    let permutation = numbers(body, op, TransposeOp::PERMUTATION);
    let mut sorted = permutation.clone();
    sorted.sort_unstable();
    ensure!(
        sorted.into_iter().eq(0..source.rank() as i64),
        "needs a permutation of {} dimension(s)",
        source.rank()
    );
    let wanted = vector_type(
        cx,
        permutation.iter().map(|&dim| source.dim(dim as usize)),
        source.element,
    );
    expect_type(cx, "a result of type", wanted, body.ty(body.result(op)))
}

fn shuffle(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let [first, second] = [0, 1].map(|at| vector_of(body, body.operands(op)[at]));
    let mask = numbers(body, op, ShuffleOp::MASK);
    let are_alike =
        first.element == second.element && first.shape.get(1..) == second.shape.get(1..);
    ensure!(
        are_alike,
        "needs operands that differ only in the size of their first dimension"
    );
    let count = first
        .shape
        .first()
        .unwrap_or(&1)
        .saturating_add(*second.shape.first().unwrap_or(&1));
    ensure!(!mask.is_empty(), "needs at least one index");
    for &index in &mask {
        ensure!(
            (-1..count).contains(&index),
            "has the index {index}, but only {count} part(s) to choose from"
        );
    }
    expect_type(
        cx,
        "a result of type",
        shuffled_type(cx, first, mask.len()),
        body.ty(body.result(op)),
    )
}
