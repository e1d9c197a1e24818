//! Sharing a band of rows or columns out among vectors.
//!
//! A kernel is emitted once for each number of vectors that a band can need, so that an edge runs
//! no instruction for a tile or a register that lies wholly outside.

use inreg_ir::{Builder, Value};
use inreg_rewrite::Compare;
use inreg_rewrite::helpers::*;

use crate::lanes::Lanes;
use crate::loops::{divide_up, guarded, rest};

/// What one vector holds of a band.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub(crate) start: Value,
    pub(crate) count: Value,
    /// Whether that is known to be all that the vector can hold.
    pub(crate) is_full: bool,
}

impl Share {
    pub(crate) fn lanes(self, e: &mut Builder<'_, '_>, least: i64) -> Lanes {
        if self.is_full {
            Lanes::all(least)
        } else {
            Lanes::first(e, least, self.count)
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Splitter {
    /// How many rows or columns a vector can hold.
    pub(crate) capacity: Value,
    /// The numbers of vectors to emit code for, from the greatest down to 1.
    pub(crate) choices: &'static [i64],
    /// Whether all vectors hold equally many, so that one loop can move the slices of all their
    /// tiles. The last one then overlaps its neighbour: both compute the same values for what they
    /// share. Otherwise all but the last are full.
    pub(crate) is_even: bool,
}

impl Splitter {
    /// The numbers from `most` down to 1.
    pub(crate) fn up_to(most: i64) -> &'static [i64] {
        &[4, 3, 2, 1][4 - most as usize..]
    }

    /// Leaves out the choices that no band needs if the loop runs `extent` times and a vector holds
    /// `least` or more.
    pub(crate) fn within(mut self, extent: Option<i64>, least: i64) -> Self {
        while self
            .choices
            .get(1)
            .zip(extent)
            .is_some_and(|(fewer, extent)| extent <= fewer * least)
        {
            self.choices = &self.choices[1..];
        }
        self
    }

    /// The most that a band can hold.
    pub(crate) fn width(self, e: &mut Builder<'_, '_>) -> Value {
        e.mul(self.capacity, self.choices[0])
    }

    /// Emits `kernel` for each choice, and runs the one with the fewest vectors that hold `count`,
    /// which is not 0.
    pub(crate) fn split(
        self,
        e: &mut Builder<'_, '_>,
        count: Value,
        kernel: &dyn Fn(&mut Builder<'_, '_>, &[Share]),
    ) {
        let needs_all = self.choices.get(1).map(|&fewer| {
            let enough = e.mul(self.capacity, fewer);
            e.compare(Compare::Sgt, count, enough)
        });
        let widest = |e: &mut Builder<'_, '_>| {
            let shares = self.shares(e, count);
            kernel(e, &shares);
        };
        guarded(e, needs_all, widest, |e| {
            Self {
                choices: &self.choices[1..],
                ..self
            }
            .split(e, count, kernel)
        });
    }

    fn shares(self, e: &mut Builder<'_, '_>, count: Value) -> Vec<Share> {
        let vectors = self.choices[0];
        let holds_one = e.body.int_constant_of(self.capacity) == Some(1);
        let each = if self.is_even && !holds_one {
            divide_up(e, count, vectors)
        } else {
            self.capacity
        };
        let share = |vector| {
            let start = e.mul(each, vector);
            let is_last = vector + 1 == vectors;
            if !self.is_even {
                return Share {
                    start,
                    count: if is_last { e.sub(count, start) } else { each },
                    is_full: !is_last,
                };
            }
            let is_inside = vector == 0
                || holds_one && self.choices.get(1).is_some_and(|&fewer| vector <= fewer);
            let start = match (is_inside, is_last) {
                (true, _) => start,
                (false, true) => e.sub(count, each),
                (false, false) => rest(e, count, each, start),
            };
            Share {
                start,
                count: each,
                is_full: false,
            }
        };
        (0..vectors).map(share).collect()
    }
}
