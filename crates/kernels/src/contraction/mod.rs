//! Contractions: `matmul`, `batch_matmul`, `mmt4d`, convolutions, and any other op that sums
//! products.
//!
//! Each parallel loop moves the output and one input, or is a batch loop. One loop of each input
//! gives the rows and the columns of a block of the output, which stays in tiles or registers while
//! the reductions run. This file plans; the kernel is then emitted from the outside in:
//!
//! - `schedule`: the loops over batches, blocks of the reduction and `band`s, and the panels that
//!   they fill.
//! - `pack`: copying a band into a panel, where its input does not lie as the instructions need it.
//! - `block`: one block of the output, with its `sweep` through the reduction.

mod band;
mod block;
mod pack;
mod product;
mod schedule;
mod sweep;

use inreg_ir::Body;
use smallvec::smallvec;

use self::product::{Engine, Product};
use crate::Target;
use crate::lanes::lanes_of;
use crate::nest::{Loop, Nest};
use crate::term::Term;

/// The numbers of the operands in a plan's nest, whose inputs may be the op's in the other order.
const ROWS: usize = 0;
const COLUMNS: usize = 1;
const OUT: usize = 2;

/// How an input gets into vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Packing {
    /// It is read where it is.
    None,
    /// It is contiguous along the reduction, and goes through ZA into a panel.
    Transposed,
    /// It is copied into a panel a step at a time, with the turns of a widening step interleaved.
    Copied,
}

/// The loops that move one input and the output.
#[derive(Clone, Debug)]
struct Side {
    /// The one that gives a block its rows or its columns.
    lanes: Loop,
    /// One whose turns give the block its further vectors, where `lanes` is too short to.
    stacked: Option<Loop>,
    outer: Vec<Loop>,
    packing: Packing,
}

/// A loop of a packed input that overlaps the outermost reduction, as the output's rows and the
/// filter's do in a convolution. Each line of the input is then packed once, and serves every turn
/// that reads it.
#[derive(Clone, Debug)]
struct Slide {
    turns: Loop,
    /// The distance between two lines.
    line: Term,
    /// How many lines a turn of this loop moves, and a turn of the reduction.
    stride: i64,
    dilation: i64,
}

pub(crate) struct Contraction {
    nest: Nest,
    product: Product,
    engine: Engine,
    /// A vector of sums has `vscale` times as many lanes.
    least: i64,
    target: Target,
    batch: Vec<Loop>,
    sides: [Side; 2],
    /// In the op's order. There is at least one.
    reductions: Vec<Loop>,
    /// The side that is gone through once, a band at a time. For each band, all of the other side
    /// is: the held one.
    streamed: usize,
    slide: Option<Slide>,
}

impl Contraction {
    pub(crate) fn plan(body: &Body<'_>, nest: &Nest, target: Target) -> Option<Self> {
        let mut product = Product::of(body, nest).filter(|_| sums_products(body, nest))?;
        let mut nest = nest.clone();
        // The columns must be where the output is contiguous.
        if nest
            .merged_loops(false)
            .iter()
            .any(|turns| turns.strides[OUT].is(1) && side_of(turns) == Some(ROWS))
        {
            nest.swap_inputs();
            product.factors.reverse();
        }
        let engine = product.engine(target);
        let parallel = nest.merged_loops(false);
        let loops_of = |side| {
            parallel
                .iter()
                .filter(|turns| side_of(turns) == side)
                .cloned()
                .collect::<Vec<_>>()
        };
        let batch = loops_of(None);
        if batch.len() == parallel.len() {
            return None;
        }
        let mut reductions = nest.merged_loops(true);
        if reductions.is_empty() {
            reductions.push(single_turn(true));
        }
        let least = lanes_of(body.cx(), product.sum)?;
        let innermost = &reductions[reductions.len() - 1];
        let mut sides = [ROWS, COLUMNS]
            .map(|side| Side::plan(side, loops_of(Some(side)), innermost, engine, least));
        // What is held is packed for many bands of the other side, so it should be the smaller one:
        // a filter.
        let rank = |side: &Side| {
            (
                side.packing != Packing::None && !side.outer.is_empty(),
                side.packing != Packing::None,
            )
        };
        let streamed = match engine {
            Engine::Tiles { .. } if rank(&sides[ROWS]) >= rank(&sides[COLUMNS]) => ROWS,
            _ => COLUMNS,
        };
        let slide = sides[streamed].take_slide(streamed, &reductions);
        Some(Self {
            nest,
            product,
            engine,
            least,
            target,
            batch,
            sides,
            reductions,
            streamed,
            slide,
        })
    }

    /// Whether a loop of one input runs along contiguous elements of the output, and the other
    /// input has loops too. Otherwise a block has few rows or scattered columns.
    pub(crate) fn suits_outer_products(&self) -> bool {
        !self.batch.iter().any(|turns| turns.strides[OUT].is(1))
            && [ROWS, COLUMNS].iter().all(|&side| {
                let has_loop = self
                    .nest
                    .loops
                    .iter()
                    .any(|turns| !turns.reduces && side_of(turns) == Some(side));
                has_loop && (self.batch.is_empty() || !self.sides[side].lanes.extent.is(1))
            })
    }

    pub(crate) fn uses_tiles(&self) -> bool {
        self.engine != Engine::Registers
    }

    /// What the kernel does, for a user.
    pub(crate) fn describe(&self, body: &Body<'_>) -> String {
        let how = match self.engine {
            Engine::Tiles { kind, .. } => {
                let name = body.cx().op_name(kind);
                format!("it sums products, with '{name}' on blocks that stay in ZA")
            }
            Engine::Registers if self.target == Target::Sve => {
                "it sums products, in blocks of registers".to_owned()
            }
            Engine::Registers => {
                "it sums products, in blocks of registers, as SME has none for its types".to_owned()
            }
        };
        let [mut first, mut second] = self.sides.each_ref().map(|side| match side.packing {
            Packing::None => "read in place",
            Packing::Transposed => "transposed into a panel",
            Packing::Copied => "copied into a panel",
        });
        if self.nest.is_swapped {
            std::mem::swap(&mut first, &mut second);
        }
        format!("{how}; the first input is {first}, and the second is {second}")
    }

    /// Whether the reduction at `level` goes on, in what the sweep reads of a side, where the next
    /// one ends.
    fn is_seamless(&self, side: usize, level: usize) -> bool {
        match self.sides[side].packing {
            Packing::None => self.engine.ways() == 1 && self.continues(side, level),
            _ => side != self.streamed || !self.skips_lines(level),
        }
    }

    /// Whether a turn of the reduction at `level` passes over lines of the sliding panel.
    fn skips_lines(&self, level: usize) -> bool {
        level == 0 && self.slide.as_ref().is_some_and(|slide| slide.dilation > 1)
    }

    fn continues(&self, side: usize, level: usize) -> bool {
        self.nest
            .continues(&self.reductions[level], &self.reductions[level + 1], side)
    }

    fn slide_of(&self, side: usize) -> Option<&Slide> {
        self.slide.as_ref().filter(|_| side == self.streamed)
    }
}

/// Whether the region adds a product to its output, again and again.
pub(crate) fn sums_products(body: &Body<'_>, nest: &Nest) -> bool {
    Product::of(body, nest).is_some() && nest.loops.iter().any(|turns| turns.reduces)
}

/// The input that a parallel loop moves, unless it moves both or neither.
fn side_of(turns: &Loop) -> Option<usize> {
    (turns.moves(ROWS) != turns.moves(COLUMNS)).then_some(usize::from(turns.moves(COLUMNS)))
}

/// Stands in for a loop that the op lacks.
fn single_turn(reduces: bool) -> Loop {
    let strides = smallvec![
        Term::constant(1),
        Term::constant(1),
        Term::constant((!reduces).into())
    ];
    Loop {
        extent: Term::constant(1),
        strides,
        reduces,
        dim: None,
    }
}

impl Side {
    /// `least` is the number of lanes for each 128 bits.
    fn plan(
        side: usize,
        mut outer: Vec<Loop>,
        reduction: &Loop,
        engine: Engine,
        least: i64,
    ) -> Self {
        let is_broadcast = engine == Engine::Registers && side == ROWS;
        let contiguous_in =
            |operand: usize| outer.iter().rposition(|turns| turns.strides[operand].is(1));
        let best = contiguous_in(OUT)
            .or(contiguous_in(side))
            .or(outer.len().checked_sub(1));
        let lanes = best.map_or_else(|| single_turn(false), |index| outer.remove(index));
        let stride = &lanes.strides[side];
        let ways = engine.ways();
        let is_transposed = reduction.strides[side].is(1);
        let packing = if is_broadcast
            || stride.is(ways) && (ways == 1 || is_transposed && reduction.extent.is(ways))
        {
            Packing::None
        } else if engine != Engine::Registers
            && is_transposed
            && (lanes.extent.is(1) || !stride.is(1) && !stride.is(2))
        {
            Packing::Transposed
        } else {
            Packing::Copied
        };
        // Any length is right; this takes vectors of 512 bits to be the likeliest.
        let is_short = lanes
            .extent
            .as_constant()
            .is_some_and(|extent| extent <= 4 * least);
        let stacked = if is_short && packing == Packing::None && !is_broadcast {
            outer.pop()
        } else {
            None
        };
        Self {
            lanes,
            stacked,
            outer,
            packing,
        }
    }

    fn take_slide(&mut self, side: usize, reductions: &[Loop]) -> Option<Slide> {
        /// Beyond this many lines to a turn, a window of unknown size is unlikely to overlap the
        /// next.
        const WIDEST_STRIDE: i64 = 2;
        let [window, _, ..] = reductions else {
            return None;
        };
        let step = &window.strides[side];
        if self.packing == Packing::None || step.factor == 0 {
            return None;
        }
        let (index, slide) = self
            .outer
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, turns)| {
                let moved = &turns.strides[side];
                let common = gcd(moved.factor, step.factor);
                let stride = moved.factor / common;
                let dilation = step.factor / common;
                let overlaps = stride < window.extent.as_constant().unwrap_or(WIDEST_STRIDE + 1);
                let line = Term {
                    factor: common,
                    symbols: step.symbols.clone(),
                };
                (moved.symbols == step.symbols && overlaps && dilation <= 8).then(|| {
                    (
                        index,
                        Slide {
                            turns: turns.clone(),
                            line,
                            stride,
                            dilation,
                        },
                    )
                })
            })?;
        self.outer.remove(index);
        Some(slide)
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
