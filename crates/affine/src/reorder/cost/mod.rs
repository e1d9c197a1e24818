//! The cost model, which chooses the tiles and the innermost loop of a nest.
//!
//! Nearly all of a nest's time goes to its innermost loops. `kernel` sums up what each of those
//! does, `cycles` estimates one trip of it under a tile, and `search` adds the trips up over the
//! nest and finds the cheapest tiles. The estimates only choose among legal transformations, so a
//! poor one costs speed and never correctness.

mod cycles;
mod kernel;
mod search;
mod tree;

pub(super) use self::search::{Search, Tiling};
pub(super) use self::tree::Node;
use super::nests::MOST_DEPTH;

/// The registers that a tile may fill.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub(super) count: usize,
    /// The size of each as a vector.
    pub(super) bytes: u32,
}

/// A set of the loops around a statement, each named by its depth in the nest.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Loops(u8);

impl Loops {
    fn only(depth: usize) -> Self {
        Self(1 << depth)
    }

    /// The outermost `count` loops.
    fn outermost(count: usize) -> Self {
        Self(((1u32 << count) - 1) as u8)
    }

    fn has(self, depth: usize) -> bool {
        self.0 >> depth & 1 != 0
    }

    fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The factor by which the loop at each depth is jammed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Tile([u32; MOST_DEPTH]);

impl Tile {
    const NONE: Self = Self([1; MOST_DEPTH]);

    fn with(mut self, depth: usize, factor: u32) -> Self {
        self.0[depth] = factor;
        self
    }

    /// The depths and the factors of the jammed loops.
    fn jammed(self) -> impl Iterator<Item = (usize, u32)> {
        self.0.into_iter().enumerate().filter(|entry| entry.1 > 1)
    }

    /// How many different values something has in a tile, if it varies with just these loops.
    fn copies(self, varies: Loops) -> f64 {
        self.jammed()
            .filter(|entry| varies.has(entry.0))
            .map(|entry| f64::from(entry.1))
            .product()
    }

    fn size(self) -> u32 {
        self.0.iter().product()
    }
}
