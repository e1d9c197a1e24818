//! The shapes of loops that kernels are made of, and the arithmetic of their bounds.

use inreg_dialects::arith;
use inreg_ir::{Builder, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Operand, Values};

use crate::memory::Run;

/// Emits the body of a loop, given each operand's offset and the counters.
pub(crate) type Turn<'a> = &'a dyn Fn(&mut Builder<'_, '_>, &[Value], &[Value]);

/// Nests a loop for each of `runs` around `turn`, starting from the offsets `at`.
pub(crate) fn for_all(e: &mut Builder<'_, '_>, runs: &[Run], at: &[Value], turn: Turn<'_>) {
    let Some((run, inner)) = runs.split_first() else {
        return turn(e, at, &[]);
    };
    e.for_each((0, run.count, 1), |e, counter| {
        let at = run.advance(e, at, counter);
        for_all(e, inner, &at, &|e, at, counters| {
            turn(e, at, &[&[counter], counters].concat())
        });
    });
}

/// Cuts `0..count` into pieces of `size`, and gives `piece` the start and the length of each.
pub(crate) fn for_pieces(
    e: &mut Builder<'_, '_>,
    count: Value,
    size: Value,
    piece: impl FnOnce(&mut Builder<'_, '_>, Value, Value),
) {
    if e.body
        .int_constant_of(count)
        .zip(e.body.int_constant_of(size))
        .is_some_and(|(count, size)| count <= size)
    {
        let start = e.index(0);
        return piece(e, start, count);
    }
    e.for_each((0, count, size), |e, start| {
        let length = rest(e, count, start, size);
        piece(e, start, length);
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

/// Emits some turns in a row: given the first one's number, how many there are, and what is
/// carried.
pub(crate) type Stretch<'a> = &'a dyn Fn(&mut Builder<'_, '_>, Value, i64, &[Value]) -> Values;

/// Runs `count` turns, `factor` at a time, which is a power of two. What is left over is taken bit
/// by bit:
///
/// ```text
/// for first in (0..count & -4).step_by(4) { stretch(first, 4) }
/// if count & 2 { stretch(count & -4, 2) }
/// if count & 1 { stretch(count & -2, 1) }
/// ```
pub(crate) fn unrolled(
    e: &mut Builder<'_, '_>,
    count: Value,
    factor: i64,
    carried: &[Value],
    stretch: Stretch<'_>,
) -> Values {
    let known = e.body.int_constant_of(count);
    let round_down = |e: &mut Builder<'_, '_>, multiple: i64| match known {
        Some(count) => e.index(count & -multiple),
        None if multiple == 1 => count,
        None => e.and(count, -multiple),
    };
    if let Some(count) = known.filter(|&count| count < 2 * factor) {
        let first = e.index(0);
        return stretch(e, first, count, carried);
    }
    let whole = round_down(e, factor);
    let mut carried = e.for_loop((0, whole, factor), carried, |e, first, carried| {
        stretch(e, first, factor, carried)
    });
    if let Some(count) = known {
        return stretch(e, whole, count % factor, &carried);
    }
    for length in (0..factor.ilog2()).rev().map(|bit| 1 << bit) {
        let bit = e.and(count, length);
        let is_set = e.compare(Compare::Ne, bit, 0);
        let types = e.types(&carried);
        let some = |e: &mut Builder<'_, '_>| {
            let first = round_down(e, 2 * length);
            stretch(e, first, length, &carried)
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

pub(crate) fn product(e: &mut Builder<'_, '_>, factors: impl IntoIterator<Item = Value>) -> Value {
    factors
        .into_iter()
        .fold(e.index(1), |product, factor| e.mul(product, factor))
}

/// Whether `predicate` holds between each of `values` and `number`; `None` if there are no values.
pub(crate) fn all_are(
    e: &mut Builder<'_, '_>,
    values: &[Value],
    predicate: Compare,
    number: i64,
) -> Option<Value> {
    let tests: Values = values
        .iter()
        .map(|&value| e.compare(predicate, value, number))
        .collect();
    all(e, &tests)
}

/// Whether all of `tests` are true; `None` if there are none.
pub(crate) fn all(e: &mut Builder<'_, '_>, tests: &[Value]) -> Option<Value> {
    tests.iter().copied().reduce(|all, test| e.and(all, test))
}

/// Runs `then` if there is no condition or it holds, and else `otherwise`.
pub(crate) fn guarded(
    e: &mut Builder<'_, '_>,
    condition: Option<Value>,
    then: impl FnOnce(&mut Builder<'_, '_>),
    otherwise: impl FnOnce(&mut Builder<'_, '_>),
) {
    let Some(condition) = condition else {
        return then(e);
    };
    let then = |e: &mut Builder<'_, '_>| {
        then(e);
        []
    };
    e.if_else(condition, &[], then, |e| {
        otherwise(e);
        []
    });
}
