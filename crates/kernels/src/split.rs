//! Sharing a band of rows or columns out among vectors.
//!
//! A kernel is emitted once for each number of vectors that a band can need, so that an edge runs
//! no instruction for a tile or a register that lies wholly outside.

use inreg_ir::{Builder, Value};
use inreg_rewrite::helpers::*;

use crate::conditions::{choose, equal, less};
use crate::lanes::{Lanes, Length};
use crate::loops::{divide_up, rest};

/// What one vector holds of a band.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub(crate) start: Value,
    pub(crate) count: Value,
    /// Whether that is known to be all that the vector can hold.
    pub(crate) is_full: bool,
}

impl Share {
    pub(crate) fn lanes(self, e: &mut Builder<'_, '_>, length: Length) -> Lanes {
        if self.is_full {
            Lanes::all(length)
        } else {
            Lanes::first(e, length, self.count)
        }
    }
}

/// How a band that is too short to fill its vectors is shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// All vectors but the last are full.
    InOrder,
    /// All hold equally many, so that one loop can move the slices of all their tiles. The last one
    /// then overlaps its neighbour: both compute the same values for what they share.
    Even,
}

/// Emits the code for one way to share a band out.
pub(crate) type Variant<'a> = &'a dyn Fn(&mut Builder<'_, '_>, &[Share]);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Splitter {
    /// How many rows or columns a vector can hold.
    capacity: Length,
    /// The vectors of a whole band.
    pub(crate) vectors: i64,
    pub(crate) sharing: Sharing,
    /// The rows or columns of all bands together, if that is static.
    extent: Option<i64>,
}

impl Splitter {
    /// For bands of up to `most` vectors, or fewer if no band needs as many.
    pub(crate) fn new(capacity: Length, most: i64, sharing: Sharing, extent: Option<i64>) -> Self {
        let needed = extent.map_or(most, |extent| (extent - 1) / capacity.least + 1);
        Self {
            capacity,
            vectors: most.min(needed),
            sharing,
            extent,
        }
    }

    /// The most that a band can hold.
    pub(crate) fn width(self) -> Length {
        self.capacity.times(self.vectors)
    }

    /// Emits `variant` for each way to share a band out, and runs the one with the fewest vectors
    /// that hold `count`, which is not 0.
    pub(crate) fn split(self, e: &mut Builder<'_, '_>, count: Value, variant: Variant<'_>) {
        let width = self.width().known(e);
        let Some(width) = width.filter(|_| !self.capacity.is_scalable || self.extent.is_some())
        else {
            return self.split_among(e, self.vectors, count, variant);
        };
        // Masks on vectors of a fixed length are slow, so a whole band gets code without any.
        let exactly = |e: &mut Builder<'_, '_>, count: i64| {
            if self.capacity.is_scalable {
                let count = e.index(count);
                return self.split_among(e, self.vectors, count, variant);
            }
            let shares = self.exact_shares(e, count);
            variant(e, &shares);
        };
        match self.extent {
            Some(extent) if extent <= width || extent % width == 0 => exactly(e, extent.min(width)),
            None if self.capacity.least == 1 => self.split_among(e, self.vectors, count, variant),
            extent => {
                let is_whole = equal(e, count, width);
                let edge = |e: &mut Builder<'_, '_>| match extent {
                    Some(extent) => exactly(e, extent % width),
                    None => self.split_among(e, self.vectors, count, variant),
                };
                choose(e, is_whole, |e| exactly(e, width), edge);
            }
        }
    }

    fn exact_shares(self, e: &mut Builder<'_, '_>, count: i64) -> Vec<Share> {
        let each = self.capacity.least;
        let share = |start| Share {
            start: e.index(start),
            count: e.index(each.min(count - start)),
            is_full: false,
        };
        (0..count).step_by(each as usize).map(share).collect()
    }

    fn split_among(
        self,
        e: &mut Builder<'_, '_>,
        vectors: i64,
        count: Value,
        variant: Variant<'_>,
    ) {
        let fewer = match self.sharing {
            Sharing::Even if vectors > 1 => 1 << (vectors - 1).ilog2(),
            _ => vectors - 1,
        };
        let widest = |e: &mut Builder<'_, '_>| {
            let shares = match self.sharing {
                Sharing::InOrder => self.shares_in_order(e, vectors, count),
                Sharing::Even => self.even_shares(e, vectors, fewer, count),
            };
            variant(e, &shares);
        };
        if fewer == 0 {
            return widest(e);
        }
        let enough = self.capacity.times(fewer).value(e);
        let needs_all = less(e, enough, count);
        choose(e, needs_all, widest, |e| {
            self.split_among(e, fewer, count, variant)
        });
    }

    fn shares_in_order(self, e: &mut Builder<'_, '_>, vectors: i64, count: Value) -> Vec<Share> {
        let share = |vector| {
            let start = self.capacity.times(vector).value(e);
            let is_full = vector + 1 < vectors;
            let count = if is_full {
                self.capacity.value(e)
            } else {
                e.sub(count, start)
            };
            Share {
                start,
                count,
                is_full,
            }
        };
        (0..vectors).map(share).collect()
    }

    /// `count` is more than what `fewer` vectors hold.
    fn even_shares(
        self,
        e: &mut Builder<'_, '_>,
        vectors: i64,
        fewer: i64,
        count: Value,
    ) -> Vec<Share> {
        let holds_one = self.capacity.least == 1 && !self.capacity.is_scalable;
        let each = if holds_one {
            e.index(1)
        } else {
            divide_up(e, count, vectors)
        };
        let share = |vector| {
            let mut start = e.mul(each, vector);
            let is_inside = vector == 0 || holds_one && vector <= fewer;
            if !is_inside && vector + 1 == vectors {
                start = e.sub(count, each);
            } else if !is_inside {
                start = rest(e, count, each, start);
            }
            Share {
                start,
                count: each,
                is_full: false,
            }
        };
        (0..vectors).map(share).collect()
    }
}
