//! Cutting one side of a contraction into bands: as many rows, or columns, as a block has.
//!
//! All bands of a side are numbered by one position, so that any stretch of them can be packed and
//! held. Positions count iterations of the loop that is cut, with each of its runs padded to whole
//! bands.

use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::Contraction;
use crate::loops::{divide, divide_up, for_range, piece_length, product, remainder, rest};
use crate::memory::{Operands, Run};
use crate::split::{Share, Splitter, Variant};

pub(super) struct Bands {
    /// The loop that is cut.
    pub(super) cut: Run,
    /// The loop along a vector. It is the same, unless the side is stacked.
    pub(super) lanes: Run,
    stack: Option<Stack>,
    outer: Vec<Run>,
    pub(super) splitter: Splitter,
    /// The positions in a band, in a run of `cut`, and in all.
    pub(super) width: Value,
    padded: Value,
    pub(super) total: Value,
}

/// How the lanes' loop of a stacked side is cut.
#[derive(Clone, Copy)]
struct Stack {
    lanes_per_vector: Value,
    vectors: Value,
}

#[derive(Clone, Debug)]
pub(super) struct Band {
    pub(super) position: Value,
    /// Its first iteration of the cut loop.
    pub(super) start: Value,
    /// How far it is from the first band, in each operand.
    pub(super) offsets: Values,
    /// How many iterations of the cut loop it has.
    pub(super) count: Value,
    /// If the side is stacked, how many lanes each vector has.
    lanes: Option<Value>,
}

impl Bands {
    pub(super) fn of(
        e: &mut Builder<'_, '_>,
        plan: &Contraction,
        side: usize,
        operands: &Operands,
    ) -> Self {
        let loops = &plan.sides[side];
        let cut = operands.run(e, loops.stacked.as_ref().unwrap_or(&loops.lanes));
        let lanes = operands.run(e, &loops.lanes);
        let outer = operands.runs(e, &loops.outer);
        let stack = loops.stacked.is_some().then(|| {
            let lanes_per_vector = plan.length.value(e);
            let vectors = divide_up(e, lanes.count, lanes_per_vector);
            Stack {
                lanes_per_vector,
                vectors,
            }
        });
        let width = loops.splitter.width().value(e);
        let mut padded = cut.count;
        if stack.is_some() || !outer.is_empty() {
            let bands = divide_up(e, cut.count, width);
            padded = e.mul(bands, width);
        }
        let runs = outer
            .iter()
            .map(|run| run.count)
            .chain(stack.map(|it| it.vectors));
        let total = product(e, runs.chain([padded]));
        Self {
            cut,
            lanes,
            stack,
            outer,
            splitter: loops.splitter,
            width,
            padded,
            total,
        }
    }

    /// A loop over the bands whose positions are in `from..below`.
    pub(super) fn for_each(
        &self,
        e: &mut Builder<'_, '_>,
        (from, below): (Value, Value),
        body: impl FnOnce(&mut Builder<'_, '_>, &Band),
    ) {
        for_range(e, (from, below, self.width), |e, position| {
            let band = self.band_at(e, position);
            body(e, &band);
        });
    }

    /// Takes a position apart, as a number whose digits are the counters of the side's loops.
    fn band_at(&self, e: &mut Builder<'_, '_>, position: Value) -> Band {
        let mut number = position;
        let mut digits_left = self.outer.len() + usize::from(self.stack.is_some());
        let mut next_digit = |e: &mut Builder<'_, '_>, base: Value| {
            if digits_left == 0 {
                return number;
            }
            let digit = remainder(e, number, base);
            number = divide(e, number, base);
            digits_left -= 1;
            digit
        };
        let start = next_digit(e, self.padded);
        let origin = Values::from_elem(e.index(0), self.cut.strides.len());
        let mut offsets = self.cut.advance(e, &origin, start);
        let lanes = self.stack.map(|stack| {
            let mut first = next_digit(e, stack.vectors);
            if e.body.int_constant_of(stack.vectors) == Some(1) {
                first = e.index(0);
            }
            let first = e.mul(first, stack.lanes_per_vector);
            offsets = self.lanes.advance(e, &offsets, first);
            rest(e, self.lanes.count, first, stack.lanes_per_vector)
        });
        for run in self.outer.iter().rev() {
            let counter = next_digit(e, run.count);
            offsets = run.advance(e, &offsets, counter);
        }
        let count = piece_length(e, self.cut.count, start, self.width);
        Band {
            position,
            start,
            offsets,
            count,
            lanes,
        }
    }

    /// As [`Splitter::split`]. A share starts at an iteration of the cut loop, and counts lanes.
    pub(super) fn split(&self, e: &mut Builder<'_, '_>, band: &Band, variant: Variant<'_>) {
        self.splitter.split(e, band.count, &|e, shares| {
            let with_lanes = |&share: &Share| Share {
                count: band.lanes.unwrap_or(share.count),
                ..share
            };
            variant(e, &Vec::from_iter(shares.iter().map(with_lanes)));
        });
    }
}
