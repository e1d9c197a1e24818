//! Estimates the time of an innermost loop under a tile, once its values are in registers and LLVM
//! has vectorized what it can.
//!
//! The processor is a plain one of today: in a cycle it makes two
//! loads or one store, does three operations, and gets half a line from its second-level cache.

use super::kernel::{Kernel, Offset, Stream};
use super::{Loops, Registers, Tile};
use crate::model::Mode;

const LINE_BYTES: f64 = 64.0;
const LOADS_PER_CYCLE: f64 = 2.0;
const OPERATIONS_PER_CYCLE: f64 = 3.0;
const CYCLES_PER_LINE: f64 = 2.0;
/// What it costs, in loads, to put one element of a vector in place by itself.
const GATHER: f64 = 1.5;
/// From this many lanes on, LLVM may fill a vector with a gather instruction. On many of Intel's
/// processors that takes some cycles for each element, and is slower than scalar code.
const FEWEST_GATHERED: u32 = 4;
const CYCLES_PER_GATHERED: f64 = 3.0;
/// The cycles that starting a loop takes for each copy. A tile saves none of these,
/// and none of a trip's own overhead, since the back end can unroll without it.
const START_OVERHEAD: f64 = 1.0;
/// Units never overlap perfectly, so each instruction adds this much to the busiest unit's time.
const FRICTION: f64 = 0.15;
/// Each scalar access adds this much, since the back end may not vectorize at all.
const SCALAR_ACCESS: f64 = 0.15;

/// How the back end may fill its vectors.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Vectors {
    None,
    /// With consecutive trips of the innermost loop, as a loop vectorizer does.
    Trips,
    /// With the copies that jamming made of the loop at this depth, as an SLP vectorizer does.
    Copies(usize),
}

impl Stream {
    /// How many different elements it accesses in one trip of a tile.
    fn elements(&self, tile: Tile) -> f64 {
        // Copies can meet only if two loops move the same subscript.
        let movers = |dim| {
            tile.jammed()
                .filter(move |entry| self.moves[entry.0][dim] != 0)
        };
        if matches!(&self.offsets[..], [only] if (0..only.len()).all(|dim| movers(dim).count() <= 1))
            || tile.jammed().any(|entry| self.irregular.has(entry.0))
        {
            return self.offsets.len() as f64 * tile.copies(self.varies);
        }
        let mut offsets = self.offsets.clone();
        for (depth, factor) in tile.jammed() {
            let moved = |offset: &Offset, copy: i64| -> Offset {
                offset
                    .iter()
                    .zip(&self.moves[depth])
                    .map(|(at, by)| at.wrapping_add(by.wrapping_mul(copy)))
                    .collect()
            };
            offsets = offsets
                .iter()
                .flat_map(|offset| (0..factor.into()).map(move |copy| moved(offset, copy)))
                .collect();
            offsets.sort_unstable();
            offsets.dedup();
        }
        offsets.len() as f64
    }
}

impl Kernel {
    /// The cycles of one run of the loop at depth `innermost`, if that is the innermost and makes
    /// this many trips. It is infinite if the tile does not fit in the registers.
    pub(super) fn cycles(
        &self,
        innermost: usize,
        trips: f64,
        tile: Tile,
        registers: Registers,
    ) -> f64 {
        let is_serial = self.serial.has(innermost);
        // Values cannot stay in registers past a store that may overwrite them.
        if tile != Tile::NONE && is_serial {
            return f64::INFINITY;
        }
        let estimate = Estimate {
            kernel: self,
            innermost,
            trips,
            tile,
            lanes: (f64::from(registers.bytes) / self.element_bytes)
                .floor()
                .clamp(1.0, 8.0),
        };
        let ways = [Vectors::None, Vectors::Trips]
            .into_iter()
            .chain(tile.jammed().map(|entry| Vectors::Copies(entry.0)));
        ways.filter(|&vectors| {
            vectors == Vectors::None || (!is_serial && estimate.can_fill(vectors))
        })
        .filter(|&vectors| {
            tile == Tile::NONE || estimate.registers(vectors) <= registers.count as f64
        })
        .map(|vectors| estimate.cycles(vectors))
        .fold(f64::INFINITY, f64::min)
        .max(trips * estimate.gathered() * CYCLES_PER_GATHERED)
    }
}

struct Estimate<'a> {
    kernel: &'a Kernel,
    innermost: usize,
    trips: f64,
    tile: Tile,
    lanes: f64,
}

impl Estimate<'_> {
    /// The stores to one element throughout the innermost loop.
    fn reductions(&self) -> impl Iterator<Item = &Stream> {
        self.kernel
            .streams
            .iter()
            .filter(|stream| stream.mode == Mode::Write && !stream.varies.has(self.innermost))
    }

    /// Whether the loop reads neighbouring elements, in memory or through rotating registers. A
    /// tile of such a loop saves only loads that hit the first-level cache, and the values that its
    /// copies rotate keep LLVM from vectorizing it.
    fn is_stencil(&self) -> bool {
        let has_neighbours =
            |stream: &Stream| stream.varies.has(self.innermost) && stream.offsets.len() > 1;
        self.kernel.carried.iter().any(|value| value.latency == 0.0)
            || self.kernel.streams.iter().any(has_neighbours)
    }

    fn can_fill(&self, vectors: Vectors) -> bool {
        let kernel = self.kernel;
        match vectors {
            Vectors::None => true,
            // Floats must keep their order, so only integers can be reduced in lanes.
            Vectors::Trips => {
                self.trips >= 2.0 * self.lanes
                    && (self.tile == Tile::NONE || !self.is_stencil())
                    && kernel
                        .carried
                        .iter()
                        .all(|value| !value.is_float || value.latency == 0.0)
                    && self.reductions().all(|stream| stream.latency <= 1.0)
            }
            Vectors::Copies(depth) => kernel
                .streams
                .iter()
                .all(|stream| stream.mode == Mode::Read || stream.varies.has(depth)),
        }
    }

    /// The elements that one trip gathers if LLVM vectorizes across the tile, which it may do
    /// whether or not that pays. It takes a loop that needs no gather, or else the deepest.
    fn gathered(&self) -> f64 {
        if self.lanes < f64::from(FEWEST_GATHERED) || self.can_fill(Vectors::Trips) {
            return 0.0;
        }
        let across = |depth: usize| -> f64 {
            let streams = self.kernel.streams.iter();
            streams
                .filter(|stream| stream.varies.has(self.innermost) && stream.varies.has(depth))
                .filter(|stream| !stream.contiguous.has(depth))
                .map(|stream| stream.elements(self.tile))
                .sum()
        };
        match self.tile.jammed().last() {
            _ if self.tile.jammed().any(|entry| across(entry.0) == 0.0) => 0.0,
            Some((depth, factor)) if factor >= FEWEST_GATHERED => across(depth),
            _ => 0.0,
        }
    }

    /// The tile as a count of vectors.
    fn packed(&self, vectors: Vectors) -> Tile {
        match vectors {
            Vectors::Copies(depth) => {
                // What fills no whole vector goes in pieces of half the width, and half of that.
                let factor = self.tile.0[depth];
                let lanes = self.lanes as u32;
                self.tile
                    .with(depth, factor / lanes + (factor % lanes).count_ones())
            }
            _ => self.tile,
        }
    }

    fn registers(&self, vectors: Vectors) -> f64 {
        let kernel = self.kernel;
        let packed = self.packed(vectors);
        let held = kernel.computations.iter().filter(|value| {
            !value.varies.has(self.innermost) && value.users_vary.has(self.innermost)
        });
        let held: f64 = held.map(|value| packed.copies(value.varies)).sum();
        let carried = kernel.carried.len() as f64 * f64::from(packed.size());
        // In an outer product one operand stays in registers while the other streams past.
        let moving = kernel
            .streams
            .iter()
            .filter(|stream| stream.mode == Mode::Read && stream.varies.has(self.innermost));
        let operands = moving
            .map(|stream| packed.copies(stream.varies))
            .reduce(f64::min)
            .unwrap_or(0.0);
        const TEMPORARIES: f64 = 2.0;
        held + carried + operands + TEMPORARIES
    }

    /// The memory instructions of one trip of a stream, counted in loads.
    fn instructions(&self, stream: &Stream, vectors: Vectors) -> f64 {
        let elements = stream.elements(self.tile);
        let loads = match vectors {
            Vectors::Trips if stream.contiguous.has(self.innermost) => elements / self.lanes,
            Vectors::Trips if stream.varies.has(self.innermost) => elements * GATHER,
            Vectors::Copies(depth) if stream.contiguous.has(depth) => {
                stream.elements(self.tile.with(depth, 1)) * f64::from(self.packed(vectors).0[depth])
            }
            Vectors::Copies(depth) if stream.varies.has(depth) => elements * GATHER,
            _ => elements,
        };
        if stream.mode == Mode::Write {
            loads * LOADS_PER_CYCLE
        } else {
            loads
        }
    }

    /// The cache lines that a stream enters in one trip. Of its neighbouring rows, all but one are
    /// still in the first-level cache.
    fn lines(&self, stream: &Stream) -> f64 {
        let per_element = self.kernel.element_bytes / LINE_BYTES;
        let elements = self
            .tile
            .copies(stream.varies)
            .min(stream.elements(self.tile));
        match self
            .tile
            .jammed()
            .find(|entry| stream.contiguous.has(entry.0))
        {
            _ if stream.contiguous.has(self.innermost) => elements * per_element,
            Some((_, factor)) => elements * per_element.max(1.0 / f64::from(factor)),
            None => elements,
        }
    }

    fn cycles(&self, vectors: Vectors) -> f64 {
        let kernel = self.kernel;
        let trips_at_once = if vectors == Vectors::Trips {
            self.lanes
        } else {
            1.0
        };
        let packed = self.packed(vectors);
        let varies = |loops: Loops| loops.has(self.innermost);
        let (moving, fixed): (Vec<&Stream>, Vec<&Stream>) = kernel
            .streams
            .iter()
            .partition(|stream| varies(stream.varies));
        let memory = |streams: &[&Stream]| {
            streams
                .iter()
                .map(|stream| self.instructions(stream, vectors))
                .sum::<f64>()
        };
        let scalar = |streams: &[&Stream]| {
            SCALAR_ACCESS
                * streams
                    .iter()
                    .map(|stream| stream.elements(self.tile))
                    .sum::<f64>()
        };

        let computed = kernel
            .computations
            .iter()
            .filter(|value| varies(value.varies));
        let operations = computed
            .map(|value| value.cost * packed.copies(value.varies))
            .sum::<f64>()
            / trips_at_once;
        // A line that is loaded and then stored comes in once.
        let lines = |mode| {
            moving
                .iter()
                .filter(|stream| stream.mode == mode)
                .map(|stream| self.lines(stream))
                .sum::<f64>()
        };
        let cache = CYCLES_PER_LINE * lines(Mode::Read).max(lines(Mode::Write));
        // Copies that update the same element wait for each other.
        let chains = self.reductions().map(|stream| {
            stream.latency * f64::from(self.tile.size()) / self.tile.copies(stream.varies)
        });
        let latency = chains
            .chain(kernel.carried.iter().map(|value| value.latency))
            .fold(0.0, f64::max)
            / trips_at_once;

        let busiest = [
            memory(&moving) / LOADS_PER_CYCLE,
            operations / OPERATIONS_PER_CYCLE,
            cache,
            latency,
        ]
        .into_iter()
        .fold(0.0, f64::max);
        let trip = busiest + FRICTION * (memory(&moving) + operations) + scalar(&moving);
        let start = START_OVERHEAD * f64::from(self.tile.size())
            + memory(&fixed) / LOADS_PER_CYCLE
            + scalar(&fixed);
        start + self.trips * trip
    }
}
