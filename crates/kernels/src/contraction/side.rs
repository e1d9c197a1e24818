//! Planning the two sides of a contraction: which loop gives a block its rows or its columns, how
//! many it has, and how each input gets into vectors.

use inreg_dialects::linalg::IteratorType::Parallel;
use inreg_ir::{Context, Type};

use super::engine::{Engine, register_block};
use super::{COLUMNS, OUT, ROWS, single_iteration};
use crate::Machine;
use crate::lanes::Length;
use crate::machine::bytes_of;
use crate::nest::{Loop, Nest};
use crate::split::{Sharing, Splitter};
use crate::term::Term;

/// How an input gets into vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packing {
    /// It is read where it is.
    InPlace,
    /// It is contiguous along the reduction, and is transposed into a panel.
    Transposed,
    /// It is copied into a panel a step at a time, with the iterations of a step interleaved.
    Copied,
    /// It is a constant, which is given the layout of a panel at compile time.
    Constant,
}

/// The loops that move one input and the output.
#[derive(Clone, Debug)]
pub(super) struct Side {
    /// The one that gives a block its rows or its columns.
    pub(super) lanes: Loop,
    /// One whose iterations give the block its further vectors, where `lanes` is too short to.
    pub(super) stacked: Option<Loop>,
    /// If `lanes` stands for two loops, which are one in every operand but this side's input.
    pub(super) wrap: Option<Wrap>,
    pub(super) outer: Vec<Loop>,
    pub(super) packing: Packing,
    /// How the stacked loop, or else `lanes`, is cut into bands.
    pub(super) splitter: Splitter,
}

/// How the short rows of an image follow each other in a panel, so that they fill its vectors.
#[derive(Clone, Debug)]
pub(super) struct Wrap {
    /// The lanes of one row.
    pub(super) width: Term,
    /// From one row to the next, in the input.
    pub(super) stride: Term,
}

/// A loop of a packed input that overlaps the outermost reduction, as the output's rows and the
/// filter's do in a convolution. Each line of the input is then packed once, and serves every
/// iteration that reads it.
#[derive(Clone, Debug)]
pub(super) struct Slide {
    pub(super) along: Loop,
    /// The distance between two lines.
    pub(super) line: Term,
    /// How many lines an iteration of this loop moves, and an iteration of the reduction.
    pub(super) stride: i64,
    pub(super) dilation: i64,
}

/// What is decided before the sides are.
pub(super) struct Planner<'a> {
    pub(super) cx: &'a Context,
    pub(super) nest: &'a Nest,
    pub(super) reductions: &'a [Loop],
    pub(super) machine: Machine,
    pub(super) engine: Engine,
    pub(super) accumulator: Type,
    pub(super) length: Length,
}

/// With no more rows than this, a band of columns is read too few times to pay for its copy.
const FEW_ROWS: i64 = 24;
/// With this many, the copy costs so little beside them that it is made in case it pays.
const MANY_ROWS: i64 = 128;

/// The capacity of a vector that stands for one row, or for one iteration of a stacked loop.
const ONE: Length = Length {
    least: 1,
    is_scalable: false,
};

impl Planner<'_> {
    /// `loops` are the parallel loops that move each input.
    pub(super) fn sides(&self, loops: [Vec<Loop>; 2], is_constant: [bool; 2]) -> [Side; 2] {
        let all_rows = static_product(&loops[ROWS]);
        let mut sides = [ROWS, COLUMNS]
            .map(|side| self.side(side, loops[side].clone(), is_constant[side], all_rows));
        let extents = sides.each_ref().map(|side| {
            side.stacked
                .as_ref()
                .unwrap_or(&side.lanes)
                .extent
                .as_constant()
        });
        let capacities = [ROWS, COLUMNS].map(|side| {
            if self.is_broadcast(side) || sides[side].stacked.is_some() {
                ONE
            } else {
                self.length
            }
        });
        let block = if matches!(self.engine, Engine::Groups(_)) {
            // The shortest ZA has four groups.
            [1, 4]
        } else if self.engine.uses_tiles() {
            // ZA has four tiles of 32-bit elements, and eight of 64-bit ones.
            let tiles = 16 / self.length.least;
            let fits = |rows| match capacities[ROWS] {
                ONE => rows <= 1,
                length => rows <= self.machine.likely_lanes(length),
            };
            let rows = if extents[ROWS].is_some_and(fits) {
                1
            } else {
                2
            };
            [rows, (tiles / rows).min(4)]
        } else {
            let vectors = [ROWS, COLUMNS]
                .map(|side| extents[side].map(|it| (it - 1) / capacities[side].least + 1));
            // A product of integers takes a register before it is added.
            let spare = i64::from(self.cx.int_width(self.accumulator).is_some());
            register_block(self.machine.registers - spare, vectors)
        };
        for (index, side) in sides.iter_mut().enumerate() {
            // A load that fills several vectors leaves no gap and no overlap between them.
            let is_loaded_whole = match side.packing {
                Packing::InPlace | Packing::Constant => self.machine.has_multi_vectors(),
                Packing::Transposed => false,
                Packing::Copied => true,
            };
            let is_even = capacities[index] == ONE || index == ROWS && !is_loaded_whole;
            let sharing = if is_even {
                Sharing::Even
            } else {
                Sharing::InOrder
            };
            side.splitter = Splitter::new(capacities[index], block[index], sharing, extents[index]);
        }
        sides
    }

    /// Whether a side's elements are loaded one at a time, into all lanes.
    fn is_broadcast(&self, side: usize) -> bool {
        !self.engine.uses_tiles() && side == ROWS
    }

    fn side(
        &self,
        side: usize,
        mut outer: Vec<Loop>,
        is_constant: bool,
        all_rows: Option<i64>,
    ) -> Side {
        let contiguous_in = |operand: usize| outer.iter().rposition(|it| it.strides[operand].is(1));
        let best = contiguous_in(OUT)
            .or(contiguous_in(side))
            .or(outer.len().checked_sub(1));
        let mut lanes = best.map_or_else(
            || single_iteration(self.nest, Parallel),
            |index| outer.remove(index),
        );
        let mut packing = self.packing(side, &lanes, &outer, all_rows);
        // With a fixed length, even what could be read in place gains from being aligned and dense.
        let is_loaded = !self.is_broadcast(side) && !self.length.is_scalable && outer.is_empty();
        if (packing != Packing::InPlace || is_loaded)
            && is_constant
            && self.is_worth_packing_now(side, &lanes, &outer)
        {
            packing = Packing::Constant;
        } else if matches!(self.engine, Engine::Groups(_)) && lanes.strides[side].is(1) {
            // One row reads each element once, so its words are put together in registers.
            packing = Packing::InPlace;
        }
        let rows =
            outer.pop_if(|rows| self.gains_from_wrap(side, [rows, &lanes], packing, all_rows));
        let wrap = rows.map(|rows| {
            let width = lanes.extent.clone();
            lanes.extent = width.times(&rows.extent);
            packing = Packing::Copied;
            let stride = rows.strides[side].clone();
            Wrap { width, stride }
        });
        let likely_lanes = self.machine.likely_lanes(self.length);
        let is_short = lanes
            .extent
            .as_constant()
            .is_some_and(|extent| extent <= likely_lanes);
        let can_stack = is_short && packing == Packing::InPlace && !self.is_broadcast(side);
        let stacked = if can_stack { outer.pop() } else { None };
        let splitter = Splitter::new(ONE, 1, Sharing::Even, None);
        Side {
            lanes,
            stacked,
            wrap,
            outer,
            packing,
            splitter,
        }
    }

    fn packing(&self, side: usize, lanes: &Loop, outer: &[Loop], all_rows: Option<i64>) -> Packing {
        let reduction = self.reductions.last().expect("there is a reduction");
        let stride = &lanes.strides[side];
        let ways = self.engine.ways();
        let is_along_reduction = reduction.strides[side].is(1);
        let is_interleaved =
            stride.is(ways) && (ways == 1 || is_along_reduction && reduction.extent.is(ways));
        let can_transpose =
            self.engine.uses_tiles() || !self.length.is_scalable && self.length.least <= 16;
        if self.is_broadcast(side)
            || is_interleaved && !self.gains_from_panel(side, outer, all_rows)
        {
            Packing::InPlace
        } else if can_transpose
            && is_along_reduction
            && (lanes.extent.is(1) || !stride.is(1) && !stride.is(2))
        {
            Packing::Transposed
        } else {
            Packing::Copied
        }
    }

    /// Whether a matrix that could be read in place is worth copying. A band of it takes a little
    /// from each of many rows, which crowd into a few sets of the cache.
    fn gains_from_panel(&self, side: usize, outer: &[Loop], all_rows: Option<i64>) -> bool {
        // The windows of an image overlap, and a panel would repeat what they share.
        let is_image = self.reductions.len() > 1 && !outer.is_empty();
        let bytes = bytes_of(self.cx, self.nest.operands[side].element)
            .expect("the nest accepted the type");
        let is_small = |it: &Loop| {
            let span = it.extent.times(&it.strides[side]).as_constant();
            span.is_some_and(|span| span <= self.machine.caches[0] / bytes)
        };
        !self.length.is_scalable
            && !is_image
            && !self.reductions.iter().all(is_small)
            && all_rows.is_none_or(|rows| rows > FEW_ROWS)
    }

    /// Whether the lanes should go on from one iteration of `rows` into the next. That takes a
    /// panel, and saves the idle lanes at the end of each row.
    fn gains_from_wrap(
        &self,
        side: usize,
        [rows, lanes]: [&Loop; 2],
        packing: Packing,
        all_rows: Option<i64>,
    ) -> bool {
        let mut others = (0..self.nest.operands.len()).filter(|&operand| operand != side);
        let is_possible = !self.length.is_scalable
            && !self.is_broadcast(side)
            && lanes.strides[OUT].is(1)
            && matches!(packing, Packing::InPlace | Packing::Copied)
            && others.all(|operand| self.nest.continues(rows, lanes, operand));
        // To copy a piece of a row takes about as long as this many multiply-adds.
        let copy = if packing == Packing::InPlace { 12 } else { 24 };
        let uses = all_rows.unwrap_or(MANY_ROWS);
        let is_faster = |(width, height): (i64, i64)| {
            let vectors_for = |lanes: i64| (lanes - 1) / self.length.least + 1;
            let pieces = vectors_for(width).saturating_mul(height);
            let saved = pieces - vectors_for(width.saturating_mul(height));
            saved.saturating_mul(uses) > pieces.saturating_mul(copy)
        };
        let sizes = lanes.extent.as_constant().zip(rows.extent.as_constant());
        is_possible && sizes.map_or(uses >= MANY_ROWS, is_faster)
    }

    /// Whether a constant has a static layout, and would not be repeated as the overlapping windows
    /// of an image would be.
    fn is_worth_packing_now(&self, side: usize, lanes: &Loop, outer: &[Loop]) -> bool {
        let operand = &self.nest.operands[side];
        let is_static = |it: &Loop| {
            !it.moves(side)
                || it.extent.as_constant().is_some() && it.strides[side].as_constant().is_some()
        };
        let batch = self
            .nest
            .loops
            .iter()
            .filter(|it| !it.reduces() && it.moves(ROWS) && it.moves(COLUMNS));
        let visited = static_product(
            outer
                .iter()
                .chain([lanes])
                .chain(self.reductions)
                .chain(batch),
        );
        operand.shifts.is_empty()
            && self.nest.loops.iter().all(is_static)
            && visited.is_some_and(|count| count <= operand.size)
    }
}

/// The iterations of some loops together, if that is static.
fn static_product<'a>(loops: impl IntoIterator<Item = &'a Loop>) -> Option<i64> {
    loops.into_iter().try_fold(1, |count: i64, it| {
        count.checked_mul(it.extent.as_constant()?)
    })
}

impl Side {
    /// Whether the kernel copies it.
    pub(super) fn has_panel(&self) -> bool {
        matches!(self.packing, Packing::Transposed | Packing::Copied)
    }

    /// Removes the loop that slides the outermost reduction, if there is one.
    pub(super) fn take_slide(&mut self, side: usize, reductions: &[Loop]) -> Option<Slide> {
        /// Beyond this many lines to an iteration, a window of unknown size is unlikely to overlap
        /// the next.
        const WIDEST_STRIDE: i64 = 2;
        const WIDEST_DILATION: i64 = 8;
        let [window, _, ..] = reductions else {
            return None;
        };
        let step = &window.strides[side];
        if !self.has_panel() || step.factor == 0 {
            return None;
        }
        let slide = |(index, along): (usize, &Loop)| {
            let moved = &along.strides[side];
            let common = gcd(moved.factor, step.factor);
            let slide = Slide {
                along: along.clone(),
                line: Term {
                    factor: common,
                    symbols: step.symbols.clone(),
                },
                stride: moved.factor / common,
                dilation: step.factor / common,
            };
            let overlaps = slide.stride < window.extent.as_constant().unwrap_or(WIDEST_STRIDE + 1);
            (moved.symbols == step.symbols && overlaps && slide.dilation <= WIDEST_DILATION)
                .then_some((index, slide))
        };
        let (index, slide) = self.outer.iter().enumerate().rev().find_map(slide)?;
        self.outer.remove(index);
        Some(slide)
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
