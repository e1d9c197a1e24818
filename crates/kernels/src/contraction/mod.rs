//! Contractions: `matmul`, `batch_matmul`, `mmt4d`, convolutions, and any other op that sums
//! products.
//!
//! Each parallel loop moves the output and one input, or is a batch loop. One loop of each input
//! gives the rows and the columns of a block of the output, which stays in tiles or registers while
//! the reductions run. This file plans, with `engine`, `side` and `weights`. The kernel is then
//! emitted from the outside in:
//!
//! - `schedule`: the loops over batches, blocks of the reduction and `band`s, and the panels that
//!   they fill.
//! - `pack`: copying a band into a panel, where its input does not lie as the instructions need it.
//! - `block`: one block of the output, with its `sweep` through the reduction and its `epilogue`.

mod band;
mod block;
mod engine;
mod epilogue;
mod groups;
mod pack;
mod schedule;
mod side;
mod sweep;
mod weights;

use inreg_dialects::arith;
use inreg_dialects::linalg::IteratorType::{self, Parallel, Reduction};
use inreg_ir::{Body, Builder, Type, Value};
use inreg_rewrite::helpers::*;

pub(crate) use self::engine::Bf16;
use self::engine::Engine;
pub(crate) use self::epilogue::Epilogue;
use self::side::{Packing, Side, Slide};
use crate::lanes::{Lanes, Length};
use crate::nest::{Loop, Nest};
use crate::product::Product;
use crate::region::{Region, Site};
use crate::term::Term;
use crate::{Intrinsics, Machine};

/// The numbers of the operands in a plan's nest, whose inputs may be the op's in the other order.
const ROWS: usize = 0;
const COLUMNS: usize = 1;
const OUT: usize = 2;

pub(crate) struct Contraction {
    nest: Nest,
    /// Whether the op's second input gives the rows.
    is_swapped: bool,
    region: Region,
    product: Product,
    epilogue: Option<Epilogue>,
    /// The type that the products are summed in, and the lanes of a vector of it.
    accumulator: Type,
    length: Length,
    machine: Machine,
    engine: Engine,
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
    /// `constants` are the memrefs whose elements are known, so that they can be packed now.
    pub(crate) fn plan(
        body: &Body<'_>,
        (nest, region, epilogue): (&Nest, &Region, Option<&Epilogue>),
        (machine, intrinsics): (Machine, Intrinsics),
        bf16: Bf16,
        constants: &[Value],
    ) -> Option<Self> {
        let cx = body.cx();
        let mut product = Product::of(body, nest, region)?;
        let mut nest = nest.clone();
        // The columns must be where the output is contiguous.
        let is_misplaced = |it: &Loop| it.strides[OUT].is(1) && side_of(it) == Some(ROWS);
        let is_swapped = nest.merged_loops(Parallel).iter().any(is_misplaced);
        if is_swapped {
            nest.swap_operands(ROWS, COLUMNS);
            product.factors.reverse();
        }
        let accumulator = match product.sum {
            Type::F16 | Type::BF16 if !product.is_fused => Type::F32,
            sum => sum,
        };
        let parallel = nest.merged_loops(Parallel);
        let loops_of =
            |side| Vec::from_iter(parallel.iter().filter(|it| side_of(it) == side).cloned());
        let batch = loops_of(None);
        if batch.len() == parallel.len() {
            return None;
        }
        let mut reductions = nest.merged_loops(Reduction);
        if reductions.is_empty() {
            reductions.push(single_iteration(&nest, Reduction));
        }
        let is_constant =
            [ROWS, COLUMNS].map(|side| constants.contains(&nest.operands[side].memref));
        let mut engine = Engine::choose(cx, &product, accumulator, machine, bf16);
        let mut length = machine.length_of(cx, accumulator)?;
        if let [columns] = &loops_of(Some(COLUMNS))[..] {
            length = length.shortened_for(&columns.extent);
        }
        let needs_no_panel = |it: &Loop| {
            it.strides[OUT].is(1) && (it.strides[COLUMNS].is(1) || is_constant[COLUMNS])
        };
        let is_one_row =
            loops_of(Some(ROWS)).is_empty() && loops_of(Some(COLUMNS)).iter().any(needs_no_panel);
        let has_groups = machine.has_multi_vectors() && intrinsics == Intrinsics::Allowed;
        let has_whole_words = |ways| {
            let is_whole = |it: &Loop| {
                it.strides[ROWS].is(1) && it.extent.as_constant().is_some_and(|it| it % ways == 0)
            };
            ways == 1 || matches!(&reductions[..], [only] if is_whole(only))
        };
        if let Some(add) = groups::MultiplyAdd::like(engine, product.factors[ROWS].element)
            && is_one_row
            && has_groups
            && has_whole_words(add.ways)
        {
            engine = Engine::Groups(add);
            length = length.times(groups::GROUP);
        }
        let planner = side::Planner {
            cx,
            nest: &nest,
            reductions: &reductions,
            machine,
            engine,
            accumulator,
            length,
        };
        let mut sides = planner.sides(
            [ROWS, COLUMNS].map(|side| loops_of(Some(side))),
            is_constant,
        );

        // What is held is packed for many bands of the other side, so it should be the smaller one:
        // a filter.
        let rank = |side: &Side| (side.has_panel() && !side.outer.is_empty(), side.has_panel());
        let streams_columns = engine.uses_tiles() && rank(&sides[ROWS]) < rank(&sides[COLUMNS]);
        let streamed = if streams_columns { COLUMNS } else { ROWS };
        let slide = sides[streamed].take_slide(streamed, &reductions);

        let across = &sides[COLUMNS].lanes.strides;
        let suits_epilogue = epilogue.is_none_or(|epilogue| {
            let is_plain = |&input: &usize| across[input].is(0) || across[input].is(1);
            across[epilogue.target].is(1) && epilogue.inputs.iter().all(is_plain)
        });
        let suits_start = nest
            .initial
            .is_none_or(|it| across[it].is(0) || across[it].is(1));
        (suits_epilogue && suits_start).then(|| Self {
            nest,
            is_swapped,
            region: region.clone(),
            product,
            epilogue: epilogue.cloned(),
            accumulator,
            length,
            machine,
            engine,
            batch,
            sides,
            reductions,
            streamed,
            slide,
        })
    }

    /// Whether a loop of one input runs along contiguous elements of the output, and the other
    /// input has loops too. Otherwise a block has few rows or scattered columns.
    pub(crate) fn has_good_blocks(&self) -> bool {
        let is_good = |side: usize| {
            let is_own = |it: &Loop| !it.reduces() && side_of(it) == Some(side);
            self.nest.loops.iter().any(is_own)
                && (self.batch.is_empty() || !self.sides[side].lanes.extent.is(1))
        };
        let has_both = is_good(ROWS) && is_good(COLUMNS);
        // One row is enough for weights that then need not be transposed at run time.
        let columns = &self.sides[COLUMNS];
        let has_weights = columns.packing == Packing::Constant
            && columns.lanes.strides[OUT].is(1)
            && !columns.lanes.extent.is(1)
            && !self.length.is_scalable;
        // To write a panel that one row reads costs more than that row does.
        let rows = &self.sides[ROWS];
        let wastes_panel = columns.packing == Packing::Transposed
            && rows.lanes.extent.is(1)
            && !self.length.is_scalable;
        matches!(self.engine, Engine::Groups(_))
            || has_weights
            || !wastes_panel && has_both && !self.batch.iter().any(|it| it.strides[OUT].is(1))
    }

    pub(crate) fn uses_tiles(&self) -> bool {
        self.engine.uses_tiles()
    }

    /// Whether it would take subnormal inputs for zero where the op does not allow that.
    pub(crate) fn needs_extended_bf16(&self) -> bool {
        self.engine.ways() == 2
            && self.product.factors[ROWS].element == Type::BF16
            && !self.product.is_fast
    }

    /// What the kernel does, for a user.
    pub(crate) fn describe(&self, body: &Body<'_>) -> String {
        let how = match self.engine {
            Engine::Tiles { add, .. } => {
                format!(
                    "with '{}' on blocks that stay in ZA",
                    body.cx().op_name(add.kind)
                )
            }
            Engine::Groups(_) => {
                "with multiply-adds of four vectors into ZA, as the output has one row".to_owned()
            }
            Engine::Registers if self.machine.has_tiles() => {
                "in blocks of registers, as SME has none for its types".to_owned()
            }
            Engine::Registers => "in blocks of registers".to_owned(),
        };
        let mut inputs = self.sides.each_ref().map(|side| match side.packing {
            Packing::InPlace => "read in place",
            Packing::Transposed => "transposed into a panel",
            Packing::Copied => "copied into a panel",
            Packing::Constant => "packed at compile time",
        });
        if self.is_swapped {
            inputs.reverse();
        }
        let [first, second] = inputs;
        format!("it sums products, {how}; the first input is {first}, and the second is {second}")
    }

    /// The type of what the engine multiplies, which a panel holds too.
    fn factor_type(&self, side: usize) -> Type {
        match self.engine.ways() {
            1 => self.accumulator,
            _ => self.product.factors[side].element,
        }
    }

    /// Whether an element of an input is not yet what the engine multiplies.
    fn converts(&self, side: usize) -> bool {
        let factor = self.product.factors[side];
        self.engine.ways() == 1
            && (factor.value != factor.argument || factor.element != self.accumulator)
    }

    /// What the engine multiplies, for a vector of an input's elements.
    fn convert(&self, e: &mut Builder<'_, '_>, side: usize, elements: Value) -> Value {
        if !self.converts(side) {
            return elements;
        }
        let factor = self.product.factors[side];
        let site = Site {
            arguments: &[(factor.argument, elements)],
            counters: &[],
            lanes: Lanes::all(self.length),
        };
        let converted = self.region.emit(e, &[factor.value], site)[0];
        e.cast(
            arith::EXTF,
            converted,
            self.length.ty(e.cx(), self.accumulator),
        )
    }

    /// Whether the reduction at `level` goes on, in what the sweep reads of a side, where the next
    /// one ends.
    fn is_seamless(&self, side: usize, level: usize) -> bool {
        match self.sides[side].packing {
            Packing::InPlace => self.engine.ways() == 1 && self.continues(side, level),
            Packing::Constant => true,
            Packing::Transposed | Packing::Copied => {
                side != self.streamed || !self.skips_lines(level)
            }
        }
    }

    /// Whether an iteration of the reduction at `level` passes over lines of the sliding panel.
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

/// The input that a parallel loop moves, unless it moves both or neither.
fn side_of(it: &Loop) -> Option<usize> {
    (it.moves(ROWS) != it.moves(COLUMNS)).then_some(usize::from(it.moves(COLUMNS)))
}

/// Stands in for a loop that the op lacks. It is contiguous in whatever such a loop moves.
fn single_iteration(nest: &Nest, kind: IteratorType) -> Loop {
    let stride = |operand| Term::constant((operand < OUT || kind == Parallel).into());
    Loop {
        extent: Term::constant(1),
        strides: (0..nest.operands.len()).map(stride).collect(),
        kind,
        dim: None,
    }
}
