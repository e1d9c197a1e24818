//! Cutting one side of a contraction into bands: as many rows, or columns, as a block has.
//!
//! All bands of a side are numbered by one position, so that any stretch of them can be packed and
//! held. Positions count turns of the loop that is cut, with each of its runs padded to whole
//! bands.

use inreg_dialects::arith;
use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::{Contraction, Engine, Packing, ROWS};
use crate::Target;
use crate::lanes::scaled;
use crate::loops::{divide, divide_up, product, rest};
use crate::memory::{Operands, Run};
use crate::split::{Share, Splitter};

/// Six rows of four vectors, a vector for each column and two for the rows' scalars take 30 of the
/// 32 registers.
const REGISTER_ROWS: &[i64] = &[6, 4, 2, 1];
const REGISTER_COLUMNS: i64 = 4;

pub(super) struct Bands {
    /// The loop that is cut.
    pub(super) cut: Run,
    /// The loop along a vector. It is the same, unless the side is stacked.
    pub(super) lanes: Run,
    /// If the side is stacked, how many lanes a vector has and how many vectors a run of `lanes`
    /// takes.
    stacked: Option<(Value, Value)>,
    outer: Vec<Run>,
    pub(super) splitter: Splitter,
    /// The positions in a band, in a run of `cut`, and in all.
    pub(super) width: Value,
    padded: Value,
    pub(super) total: Value,
}

#[derive(Clone, Debug)]
pub(super) struct Band {
    pub(super) position: Value,
    /// How far it is from the first band, in each operand.
    pub(super) offsets: Values,
    /// How many turns of the cut loop it has.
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
        let least = plan.least;
        let (choices, held) = match (plan.engine, side) {
            (Engine::Registers, ROWS) => (REGISTER_ROWS, None),
            (Engine::Registers, _) => (Splitter::up_to(REGISTER_COLUMNS), Some(least)),
            (Engine::Tiles { .. }, ROWS) => (Splitter::up_to(2), Some(least)),
            // ZA has four tiles of 32-bit elements, and eight of 64-bit ones.
            (Engine::Tiles { .. }, _) => (Splitter::up_to(8 / least), Some(least)),
        };
        let held = held.filter(|_| loops.stacked.is_none());
        let capacity = if let Some(least) = held {
            scaled(e, least)
        } else {
            e.index(1)
        };
        let cut = loops.stacked.as_ref().unwrap_or(&loops.lanes);
        // A load that fills several vectors leaves no gap and no overlap between them.
        let is_loaded_whole = match loops.packing {
            Packing::None => plan.target == Target::Sme2,
            Packing::Transposed => false,
            Packing::Copied => true,
        };
        let is_even = held.is_none() || side == ROWS && !is_loaded_whole;
        let splitter = Splitter {
            capacity,
            choices,
            is_even,
        }
        .within(cut.extent.as_constant(), held.unwrap_or(1));
        let cut = operands.run(e, cut);
        let lanes = operands.run(e, &loops.lanes);
        let outer = operands.runs(e, &loops.outer);
        let stacked = loops.stacked.is_some().then(|| {
            let vector = scaled(e, least);
            (vector, divide_up(e, lanes.count, vector))
        });
        let width = splitter.width(e);
        let mut padded = cut.count;
        if stacked.is_some() || !outer.is_empty() {
            let bands = divide_up(e, cut.count, width);
            padded = e.mul(bands, width);
        }
        let total = product(
            e,
            outer
                .iter()
                .map(|run| run.count)
                .chain(stacked.map(|it| it.1))
                .chain([padded]),
        );
        Self {
            cut,
            lanes,
            stacked,
            outer,
            splitter,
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
        e.for_each((from, below, self.width), |e, position| {
            let band = self.band_at(e, position);
            body(e, &band);
        });
    }

    fn band_at(&self, e: &mut Builder<'_, '_>, position: Value) -> Band {
        let mut number = position;
        let mut digits_left = self.outer.len() + usize::from(self.stacked.is_some());
        let mut next_digit = |e: &mut Builder<'_, '_>, base: Value| {
            if digits_left == 0 {
                return number;
            }
            let digit = e.binary(arith::REMUI, number, base);
            (number, digits_left) = (divide(e, number, base), digits_left - 1);
            digit
        };
        let start = next_digit(e, self.padded);
        let origin = [e.index(0); 3];
        let mut offsets = self.cut.advance(e, &origin, start);
        let lanes = self.stacked.map(|(vector, vectors)| {
            let digit = next_digit(e, vectors);
            let first = e.mul(digit, vector);
            offsets = self.lanes.advance(e, &offsets, first);
            rest(e, self.lanes.count, first, vector)
        });
        for run in self.outer.iter().rev() {
            let turn = next_digit(e, run.count);
            offsets = run.advance(e, &offsets, turn);
        }
        Band {
            position,
            offsets,
            count: rest(e, self.cut.count, start, self.width),
            lanes,
        }
    }

    /// As [`Splitter::split`]. A share starts at a turn of the cut loop, and counts lanes.
    pub(super) fn split(
        &self,
        e: &mut Builder<'_, '_>,
        band: &Band,
        kernel: &dyn Fn(&mut Builder<'_, '_>, &[Share]),
    ) {
        self.splitter.split(e, band.count, &|e, shares| {
            let with_lanes = |&share: &Share| Share {
                count: band.lanes.unwrap_or(share.count),
                ..share
            };
            kernel(e, &shares.iter().map(with_lanes).collect::<Vec<_>>());
        });
    }
}
