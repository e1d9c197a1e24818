//! Running an op's region on whole vectors: fills, copies, elementwise ops, reductions, depthwise
//! convolutions and poolings.
//!
//! One parallel loop, along which the outputs are contiguous, becomes the lanes. Reductions run
//! inside it, with the outputs in registers, so each lane does what the scalar loop does, in the
//! same order.
//!
//! ```text
//! for the other parallel loops:
//!   for each vector of the lanes' loop:
//!     %out = load the outputs
//!     for the reductions: %out = region(load the inputs, %out)
//!     store %out
//! ```

mod rows;
mod strips;
mod vectors;
mod windows;

use inreg_dialects::linalg::IteratorType::{Parallel, Reduction};
use inreg_ir::{Body, Builder, Type, Value};

use crate::Machine;
use crate::combiner::Combiner;
use crate::machine::fits_tile;
use crate::memory::{Operands, Run};
use crate::nest::{Loop, Nest};
use crate::product::Product;
use crate::refusal::Refusal;
use crate::region::Region;
use crate::term::Term;

/// How many vectors an iteration of the main loop computes, if the region is small.
const UNROLLED_VECTORS: i64 = 4;
/// The most iterations of reductions whose weights stay in registers, as those of a 3x3 filter do.
/// With scalable vectors, no more make a window.
const HELD_TAPS: i64 = 9;
/// The most that make a window otherwise, as those of a 7x7 filter do.
const WINDOW_TAPS: i64 = 49;
/// The most inputs that are transposed at once. Each takes a tile, or a block of registers.
const MOST_TRANSPOSED: usize = 2;

pub(crate) struct Lanewise {
    region: Region,
    /// If the region sums products, it adds each without rounding it first, as contractions do.
    product: Option<Product>,
    /// If there is one, the outputs are kept as it encodes them.
    combiner: Option<Combiner>,
    outer: Vec<Loop>,
    along: Loop,
    reductions: Vec<Loop>,
    /// The inputs that the region uses.
    inputs: Vec<usize>,
    /// Those whose lanes are too far apart for a plain load.
    strided: Vec<usize>,
    order: Order,
}

/// How the reductions are gone through.
enum Order {
    Plain,
    /// They are a small window, or there are none, and this loop slides it. It runs inside the
    /// lanes' loop, and the inputs that it does not move stay in registers.
    Sliding(Box<Loop>),
    /// The innermost one runs along the rows of the strided inputs, which are transposed.
    AlongRows,
    /// The same, but their order does not matter, so the lanes run along the rows.
    Any(Combiner),
}

impl Lanewise {
    pub(crate) fn plan(
        body: &Body<'_>,
        nest: &Nest,
        region: &Region,
        machine: Machine,
    ) -> Result<Self, Refusal> {
        let counts = region.counts(body);
        let [mut outer, reductions] = [Parallel, Reduction].map(|kind| match counts {
            true => nest.repeating_loops(kind),
            false => nest.merged_loops(kind),
        });
        let is_contiguous = |it: &Loop| nest.outputs.clone().all(|output| it.strides[output].is(1));
        let along = match outer.iter().position(is_contiguous) {
            Some(index) => outer.remove(index),
            // One lane still keeps the sums out of memory, and a model in streaming mode.
            None if !reductions.is_empty() || outer.is_empty() => single_lane(nest),
            None => return Err(Refusal::NoContiguousLoop),
        };

        let mut region = region.clone();
        let is_used = |&input: &usize| region.uses(body, nest.operands[input].argument);
        let inputs = Vec::from_iter(nest.inputs().filter(is_used));
        let is_strided =
            |&input: &usize| !matches!(along.strides[input].as_constant(), Some(0..=2));
        let strided = Vec::from_iter(inputs.iter().copied().filter(is_strided));
        let combiner = Combiner::of(body, nest, &region, machine);
        let likely_lanes = machine.likely_lanes(region.length);
        let has_long_rows = reductions.last().is_some_and(|row| {
            let is_plain = |&input: &usize| row.strides[input].is(0) || row.strides[input].is(1);
            let is_long = |extent| extent >= 2 * likely_lanes;
            inputs.iter().all(is_plain) && row.extent.as_constant().is_none_or(is_long)
        });
        // ZA transposes rows cheaply, as long as they fill most lanes.
        let fills_lanes = along
            .extent
            .as_constant()
            .is_none_or(|rows| 2 * rows > likely_lanes);
        let is_transposed = machine.has_tiles() && fills_lanes;
        let has_poor_lanes = !strided.is_empty() && !is_transposed || along.extent.is(1);
        let in_any_order = combiner.filter(|_| has_long_rows && has_poor_lanes && !counts);
        if in_any_order.is_none() {
            region.length = region.length.shortened_for(&along.extent);
        }
        let can_transpose = |&input: &usize| {
            let element = nest.operands[input].element;
            let fills_tile = fits_tile(body.cx(), element)
                && machine.length_of(body.cx(), element) == Some(region.length);
            reductions.last().is_some_and(|it| it.strides[input].is(1))
                && (!machine.is_scalable() && region.length.least <= 16
                    || machine.has_tiles()
                        && fills_tile
                        && (region.length.least < 16 || strided.len() == 1))
        };
        let taps = reductions.iter().try_fold(1, |taps: i64, it| {
            taps.checked_mul(it.extent.as_constant()?)
        });
        let sliding = outer
            .iter()
            .rposition(|it| nest.inputs().any(|input| !it.moves(input)));

        // A row that is a few vectors long takes more instructions to count and mask than to
        // compute. Streaming vectors are likely to be whole cache lines, so going down the columns
        // costs nothing.
        let is_short = |extent| extent <= UNROLLED_VECTORS * likely_lanes;
        let has_short_rows = machine.has_tiles()
            && reductions.is_empty()
            && along.extent.as_constant().is_some_and(is_short);

        let most_taps = if machine.is_scalable() {
            HELD_TAPS
        } else {
            WINDOW_TAPS
        };
        let is_window = taps.is_some_and(|taps| (2..=most_taps).contains(&taps));

        let order = if let Some(combiner) = in_any_order {
            Order::Any(combiner)
        } else if (1..=MOST_TRANSPOSED).contains(&strided.len())
            && strided.iter().all(can_transpose)
        {
            Order::AlongRows
        } else if !strided.is_empty() && machine.is_scalable() && !machine.can_gather(region.length)
        {
            return Err(Refusal::StridedInput);
        } else if let Some(sliding) = sliding.filter(|_| is_window && !counts) {
            Order::Sliding(Box::new(outer.remove(sliding)))
        } else if let Some(rows) = outer.pop_if(|_| has_short_rows && !counts) {
            Order::Sliding(Box::new(rows))
        } else {
            Order::Plain
        };
        Ok(Self {
            product: Product::of(body, nest, &region).filter(|it| it.sum != Type::BF16),
            combiner: combiner.filter(|it| it.has_keys()),
            region,
            outer,
            along,
            reductions,
            inputs,
            strided,
            order,
        })
    }

    /// Whether it loads some vectors element by element, or with a gather.
    pub(crate) fn gathers(&self) -> bool {
        !self.strided.is_empty() && !self.transposes() && !self.reorders()
    }

    /// Whether its lanes run along a reduction.
    pub(crate) fn reorders(&self) -> bool {
        matches!(self.order, Order::Any(_))
    }

    pub(crate) fn transposes(&self) -> bool {
        matches!(self.order, Order::AlongRows)
    }

    pub(crate) fn has_one_lane(&self) -> bool {
        self.along.extent.is(1) && !self.reorders()
    }

    pub(crate) fn reduces(&self) -> bool {
        !self.reductions.is_empty()
    }

    /// `fill` is what the outputs are filled with first.
    pub(crate) fn emit(
        &self,
        e: &mut Builder<'_, '_>,
        nest: &Nest,
        machine: Machine,
        fill: Option<Value>,
    ) {
        let operands = Operands::of(e, nest);
        let kernel = Kernel {
            plan: self,
            nest,
            outer: operands.runs(e, &self.outer),
            along: operands.run(e, &self.along),
            reductions: operands.runs(e, &self.reductions),
            operands,
            machine,
            fill,
        };
        match &self.order {
            Order::Sliding(sliding) => kernel.windows(e, sliding),
            Order::Any(combiner) => kernel.rows(e, *combiner),
            Order::Plain | Order::AlongRows => kernel.strips(e),
        }
    }
}

/// A loop that runs once, for an op that has none along its outputs.
fn single_lane(nest: &Nest) -> Loop {
    let stride = |operand| Term::constant(nest.outputs.contains(&operand).into());
    Loop {
        extent: Term::constant(1),
        strides: (0..nest.operands.len()).map(stride).collect(),
        kind: Parallel,
        dim: None,
    }
}

struct Kernel<'a> {
    plan: &'a Lanewise,
    nest: &'a Nest,
    operands: Operands,
    outer: Vec<Run>,
    along: Run,
    reductions: Vec<Run>,
    machine: Machine,
    fill: Option<Value>,
}
