//! Finds the cheapest tiles of a nest, by dynamic programming over its loops.
//!
//! At most two of the loops around any statement are jammed. The trips of a loop that fill no tile
//! get a smaller tile of their own.

use std::rc::Rc;

use inreg_ir::Value;
use rustc_hash::FxHashMap;

use super::tree::{Node, Trips};
use super::{Registers, Tile};
use crate::model::scopes::Scope;

const FACTORS: [u32; 10] = [2, 3, 4, 5, 6, 8, 10, 12, 16, 32];
const MOST_JAMMED_LOOPS: usize = 2;
/// These bound the growth of the code: the copies of an innermost body, and the ops in them.
const MOST_COPIES: u32 = 64;
const MOST_OPS: usize = 1024;
/// Jamming a loop must bring its cost down to this share. A larger factor must beat a smaller one
/// by the second margin.
const WORTH_JAMMING: f64 = 0.87;
const WORTH_GROWING: f64 = 0.97;

/// A loop to jam, and what to jam after it.
#[derive(Clone)]
pub(crate) struct Tiling {
    /// The loop's induction variable.
    pub(crate) induction: Value,
    pub(crate) factor: u32,
    /// For the loops inside its tiles.
    pub(crate) inner: Vec<Rc<Tiling>>,
    /// For the loop that runs the other trips, or the loops inside that.
    pub(crate) remainder: Vec<Rc<Tiling>>,
}

/// Tilings of loops that do not enclose one another, and the cycles that are left with them.
#[derive(Clone, Default)]
pub(crate) struct Choice {
    pub(crate) cycles: f64,
    pub(crate) tilings: Vec<Rc<Tiling>>,
}

pub(crate) struct Search<'a> {
    registers: Registers,
    /// The greatest factor that a loop may have.
    most_factor: &'a dyn Fn(Scope) -> u32,
    trips: FxHashMap<(Scope, Tile), Choice>,
}

impl<'a> Search<'a> {
    pub(crate) fn run(
        nest: &Node,
        registers: Registers,
        most_factor: &'a dyn Fn(Scope) -> u32,
    ) -> Choice {
        Self {
            registers,
            most_factor,
            trips: FxHashMap::default(),
        }
        .whole_loop(nest, nest.trips, Tile::NONE, None)
    }

    /// One run of a loop inside `tile`. `left_by` is the factor whose remainder these trips are.
    fn whole_loop(
        &mut self,
        node: &Node,
        trips: Trips,
        tile: Tile,
        left_by: Option<u32>,
    ) -> Choice {
        if let Some(kernel) = &node.kernel {
            let is_small = tile == Tile::NONE || kernel.ops * tile.size() as usize <= MOST_OPS;
            let cycles = if is_small {
                kernel.cycles(node.depth, trips.average(), tile, self.registers)
            } else {
                f64::INFINITY
            };
            return Choice {
                cycles,
                tilings: Vec::new(),
            };
        }
        let mut best = self.one_trip(node, tile);
        best.cycles *= trips.average().max(f64::MIN_POSITIVE);
        if tile.jammed().count() == MOST_JAMMED_LOOPS {
            return best;
        }
        let most = (self.most_factor)(node.scope)
            .min(MOST_COPIES / tile.size())
            .min(left_by.map_or(u32::MAX, |factor| factor - 1));
        let mut to_beat = best.cycles * WORTH_JAMMING;
        for factor in FACTORS
            .into_iter()
            .filter(|&factor| factor <= most && f64::from(factor) <= trips.average())
        {
            let rest = match trips {
                Trips::Exactly(trips) => Trips::Exactly(trips % i64::from(factor)),
                Trips::OnAverage(_) => Trips::OnAverage(f64::from(factor - 1) / 2.0),
            };
            let inner = self.one_trip(node, tile.with(node.depth, factor));
            let remainder = match left_by {
                _ if rest.average() == 0.0 => Choice::default(),
                None => self.whole_loop(node, rest, tile, Some(factor)),
                Some(_) => self.whole_loop(node, rest, tile, Some(1)),
            };
            let cycles = inner.cycles * (trips.average() - rest.average()) / f64::from(factor)
                + remainder.cycles;
            if cycles < to_beat {
                to_beat = cycles * WORTH_GROWING;
                let tiling = Tiling {
                    induction: node.induction,
                    factor,
                    inner: inner.tilings,
                    remainder: remainder.tilings,
                };
                best = Choice {
                    cycles,
                    tilings: vec![Rc::new(tiling)],
                };
            }
        }
        best
    }

    /// One trip of a loop that has loops inside it, or one tile of it if `tile` jams it.
    fn one_trip(&mut self, node: &Node, tile: Tile) -> Choice {
        if let Some(known) = self.trips.get(&(node.scope, tile)) {
            return known.clone();
        }
        let mut total = Choice::default();
        for inner in &node.inner {
            // A loop that the copies cannot share runs once for each, and as it is.
            let mut shared = tile;
            for (depth, _) in tile
                .jammed()
                .filter(|entry| !inner.shared_under.has(entry.0))
            {
                shared = shared.with(depth, 1);
            }
            if shared != tile {
                total.cycles += f64::from(tile.size() / shared.size())
                    * self.untiled(inner, inner.trips.average(), shared);
                continue;
            }
            // So do the heads and tails of a loop whose bounds differ between the copies.
            let mut trips = inner.trips;
            for (depth, factor) in tile.jammed().filter(|entry| inner.bounded_by.has(entry.0)) {
                let apart = (f64::from(factor - 1) / 2.0).min(trips.average());
                trips = Trips::OnAverage(trips.average() - apart);
                total.cycles += f64::from(factor) * self.untiled(inner, apart, tile.with(depth, 1));
            }
            let choice = self.whole_loop(inner, trips, tile, None);
            total.cycles += choice.cycles;
            total.tilings.extend(choice.tilings);
        }
        self.trips.insert((node.scope, tile), total.clone());
        total
    }

    /// The cycles of some trips of a loop inside `tile`, with nothing more jammed.
    fn untiled(&self, node: &Node, trips: f64, tile: Tile) -> f64 {
        match &node.kernel {
            // Where the smaller tile does not fit, neither does the one that it is part of.
            Some(kernel) => kernel.cycles(node.depth, trips, tile, self.registers),
            None => {
                node.inner
                    .iter()
                    .map(|inner| self.untiled(inner, inner.trips.average(), tile))
                    .sum::<f64>()
                    * trips.max(f64::MIN_POSITIVE)
            }
        }
    }
}
