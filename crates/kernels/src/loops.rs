//! The shapes of loops that kernels are made of, and the arithmetic of their bounds.

use inreg_dialects::arith;
use inreg_ir::{Builder, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Operand, Values};

use crate::conditions::{less, when};
use crate::lanes::{Lanes, Length};
use crate::memory::Run;

/// Emits the body of a loop nest, given each operand's offset and the counters.
pub(crate) type Iteration<'a> = &'a dyn Fn(&mut Builder<'_, '_>, &[Value], &[Value]);

/// Nests a loop for each of `runs` around `body`, starting from the offsets `at`.
pub(crate) fn for_all(e: &mut Builder<'_, '_>, runs: &[Run], at: &[Value], body: Iteration<'_>) {
    let Some((run, inner)) = runs.split_first() else {
        return body(e, at, &[]);
    };
    for_range(e, (0, run.count, 1), |e, counter| {
        let at = run.advance(e, at, counter);
        for_all(e, inner, &at, &|e, at, counters| {
            body(e, at, &[&[counter], counters].concat())
        });
    });
}

/// An `scf.for`, or only its body if that is known to run once, or nothing.
pub(crate) fn for_range(
    e: &mut Builder<'_, '_>,
    (from, below, step): (impl Operand, impl Operand, impl Operand),
    body: impl FnOnce(&mut Builder<'_, '_>, Value),
) {
    let bounds = [from.mixed(), below.mixed(), step.mixed()];
    match bounds.map(|bound| bound.constant(e.body)) {
        [Some(from), Some(below), _] if below <= from => {}
        [Some(from), Some(below), Some(step)] if below - from <= step => {
            let counter = e.index(from);
            body(e, counter);
        }
        _ => e.for_each((from, below, step), body),
    }
}

/// Cuts `0..count` into pieces of `size`, and gives `piece` the start and the length of each.
pub(crate) fn for_pieces(
    e: &mut Builder<'_, '_>,
    count: Value,
    size: Value,
    piece: impl FnOnce(&mut Builder<'_, '_>, Value, Value),
) {
    for_range(e, (0, count, size), |e, start| {
        let length = piece_length(e, count, start, size);
        piece(e, start, length);
    });
}

/// The length of the piece at `start`, if `0..count` is cut into pieces of `size`.
pub(crate) fn piece_length(
    e: &mut Builder<'_, '_>,
    count: Value,
    start: Value,
    size: Value,
) -> Value {
    match [count, size].map(|it| e.body.int_constant_of(it)) {
        [Some(count), Some(whole)] if count % whole == 0 => size,
        _ => rest(e, count, start, size),
    }
}

/// Covers `from..below` with vectors, and gives `vector` the start and the lanes of each.
///
/// A scalable vector is masked at no cost, so one loop does unless all numbers are known.
/// Otherwise only the last is masked:
///
/// ```text
/// for start in (from..whole).step_by(8) { vector(start, all lanes) }
/// if whole < below { vector(whole, the first below - whole lanes) }
/// ```
pub(crate) fn for_vectors(
    e: &mut Builder<'_, '_>,
    (from, below): (Value, Value),
    length: Length,
    vector: &dyn Fn(&mut Builder<'_, '_>, Value, Lanes),
) {
    let step = length.value(e);
    let is_static = [from, below, step].map(|it| e.body.int_constant_of(it).is_some()) == [true; 3];
    if length.is_scalable && !is_static {
        return for_range(e, (from, below, step), |e, start| {
            let count = rest(e, below, start, step);
            let lanes = Lanes::first(e, length, count);
            vector(e, start, lanes);
        });
    }
    let count = e.sub(below, from);
    let whole = round_down(e, count, step);
    let end = e.add(from, whole);
    for_range(e, (from, end, step), |e, start| {
        vector(e, start, Lanes::all(length))
    });
    let is_ragged = less(e, end, below);
    when(e, is_ragged, |e| {
        let count = e.sub(below, end);
        let lanes = Lanes::first(e, length, count);
        vector(e, end, lanes);
    });
}

/// `min(count - start, most)`
pub(crate) fn rest(
    e: &mut Builder<'_, '_>,
    count: Value,
    start: Value,
    most: impl Operand,
) -> Value {
    let left = e.sub(count, start);
    e.min(left, most)
}

/// Emits some iterations in a row: given the first one's number, how many there are, and what is
/// carried.
pub(crate) type Unrolled<'a> = &'a dyn Fn(&mut Builder<'_, '_>, Value, i64, &[Value]) -> Values;

/// Runs `count` iterations, `factor` at a time, which is a power of two. What is left over is taken
/// bit by bit:
///
/// ```text
/// for first in (0..count & -4).step_by(4) { body(first, 4) }
/// if count & 2 { body(count & -4, 2) }
/// if count & 1 { body(count & -2, 1) }
/// ```
pub(crate) fn unrolled(
    e: &mut Builder<'_, '_>,
    count: Value,
    factor: i64,
    carried: &[Value],
    body: Unrolled<'_>,
) -> Values {
    let known = e.body.int_constant_of(count);
    let multiple_of = |e: &mut Builder<'_, '_>, power: i64| match known {
        Some(count) => e.index(count & -power),
        None if power == 1 => count,
        None => e.and(count, -power),
    };
    if let Some(count) = known.filter(|&count| count < 2 * factor) {
        let first = e.index(0);
        return body(e, first, count, carried);
    }
    let whole = multiple_of(e, factor);
    let mut carried = e.for_loop((0, whole, factor), carried, |e, first, carried| {
        body(e, first, factor, carried)
    });
    if let Some(count) = known {
        return body(e, whole, count % factor, &carried);
    }
    for length in (0..factor.ilog2()).rev().map(|bit| 1 << bit) {
        let bit = e.and(count, length);
        let is_set = e.compare(Compare::Ne, bit, 0);
        let types = e.types(&carried);
        let some = |e: &mut Builder<'_, '_>| {
            let first = multiple_of(e, 2 * length);
            body(e, first, length, &carried)
        };
        carried = e.if_else(is_set, &types, some, |_| carried.clone());
    }
    carried
}

/// The quotient of two numbers that are not negative, rounded down.
pub(crate) fn divide(e: &mut Builder<'_, '_>, a: impl Operand, b: impl Operand) -> Value {
    match (a.mixed().constant(e.body), b.mixed().constant(e.body)) {
        (Some(a), Some(b @ 1..)) => e.index(a / b),
        _ => e.binary(arith::DIVUI, a, b),
    }
}

/// The same, rounded up.
pub(crate) fn divide_up(e: &mut Builder<'_, '_>, a: Value, b: impl Operand) -> Value {
    let slack = e.sub(b, 1);
    let padded = e.add(a, slack);
    divide(e, padded, b)
}

/// What that division leaves.
pub(crate) fn remainder(e: &mut Builder<'_, '_>, a: Value, b: Value) -> Value {
    match (e.body.int_constant_of(a), e.body.int_constant_of(b)) {
        (_, Some(1)) => e.index(0),
        (Some(a), Some(b @ 1..)) => e.index(a % b),
        _ => e.binary(arith::REMUI, a, b),
    }
}

/// The greatest multiple of `b` that is at most `a`.
pub(crate) fn round_down(e: &mut Builder<'_, '_>, a: Value, b: impl Operand) -> Value {
    let quotient = divide(e, a, b);
    e.mul(quotient, b)
}

pub(crate) fn product(e: &mut Builder<'_, '_>, factors: impl IntoIterator<Item = Value>) -> Value {
    let one = e.index(1);
    factors
        .into_iter()
        .fold(one, |product, factor| e.mul(product, factor))
}
