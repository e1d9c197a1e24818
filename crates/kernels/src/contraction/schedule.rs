//! The outer loops of a contraction, and the panels that they fill.
//!
//! ```text
//! for each batch, for each block of the reduction, for each stretch of the held side's bands:
//!   pack those bands
//!   for each band of the streamed side:
//!     pack it
//!     for each held band of the stretch: compute the block where the two cross
//! ```
//!
//! A streamed band is meant to stay in the first level of cache, and a stretch in the second. That
//! also bounds the panels, whatever the operands' sizes are.

use inreg_dialects::memref;
use inreg_ir::{Builder, DYNAMIC, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::band::{Band, Bands};
use super::side::Packing;
use super::{COLUMNS, Contraction, ROWS};
use crate::conditions::{all, at_most, equal, known, truth};
use crate::loops::{divide, divide_up, for_all, for_pieces, for_range, product};
use crate::machine::{CACHE_LINE, bytes_of};
use crate::memory::{Buffer, Operands, Run, add_scaled};

/// How many lines of a large matrix are read side by side. They fit in one set of the cache, as
/// they must if their distance is a multiple of 4 KB.
const STREAMED_LINES: i64 = 8;
/// The steps of a packed band of columns that stays in the first level of cache, and the most rows
/// that gain from that.
const SHORT_BLOCK: i64 = 128;
const SHORT_BLOCK_ROWS: i64 = 64;

/// What the parts of a kernel share.
pub(super) struct Kernel<'a> {
    pub(super) plan: &'a Contraction,
    pub(super) operands: Operands,
    pub(super) bands: [Bands; 2],
    pub(super) reductions: Vec<Run>,
    /// What the output is filled with first.
    pub(super) fill: Option<Value>,
    /// The most iterations of each reduction in a block.
    block: Values,
    sliding: Option<Sliding>,
    /// How many positions of the held side make a stretch.
    stretch: Value,
    pub(super) panels: [Option<Panel>; 2],
}

struct Sliding {
    run: Run,
    line: Value,
    /// How many iterations share a panel.
    iterations: Value,
}

/// Memory for packed bands. Each holds, for every step, a word for each of its lanes: the elements
/// of that step.
#[derive(Clone, Copy)]
pub(super) struct Panel {
    pub(super) elements: Buffer,
    pub(super) words: Buffer,
    /// The offset of its first word.
    start: Value,
}

/// One block of the reduction.
pub(super) struct Depth {
    /// The iterations of each reduction, and the same with the innermost counted in steps.
    pub(super) iterations: Values,
    pub(super) steps: Values,
    pub(super) is_first: Value,
    pub(super) is_last: Value,
}

/// A band, and the offset of its first word in its side's panel if it has one.
#[derive(Clone, Copy)]
pub(super) struct PlacedBand<'a> {
    pub(super) band: &'a Band,
    pub(super) packed_at: Option<Value>,
}

/// Sizes in steps, from the machine's caches.
struct Blocking {
    /// The most in a block of the reduction. Each block loads and stores the output once more.
    block: Value,
    /// The most in all the held bands of a stretch.
    stretch: Value,
}

impl Contraction {
    /// Emits the kernel, for loops that all run at least once. `fill` is what the output is filled
    /// with first.
    pub(crate) fn emit(&self, e: &mut Builder<'_, '_>, fill: Option<Value>) {
        let operands = Operands::of(e, &self.nest);
        let reductions = operands.runs(e, &self.reductions);
        let bands = [ROWS, COLUMNS].map(|side| Bands::of(e, self, side, &operands));
        let blocking = self.blocking(e, bands[ROWS].total, &reductions);
        let (block, steps) = block_sizes(e, &reductions, self.engine.ways(), blocking.block);
        let band_steps = product(e, steps.iter().copied());

        let held = 1 - self.streamed;
        let mut stretch = bands[held].total;
        let mut words = [e.index(0); 2];
        if self.sides[held].has_panel() || !self.engine.uses_tiles() {
            let most = divide(e, blocking.stretch, band_steps);
            let needed = divide_up(e, stretch, bands[held].width);
            let count = e.min(most, needed);
            stretch = e.mul(count, bands[held].width);
        }
        if self.sides[held].has_panel() {
            words[held] = e.mul(stretch, band_steps);
        }
        let mut streamed_steps = band_steps;
        let sliding = self.slide.as_ref().map(|slide| {
            // The further lines of a sliding panel add up to about two blocks.
            let run = operands.run(e, &slide.along);
            let line_steps = product(e, steps[1..].iter().copied());
            let room = e.mul(blocking.block, 2);
            let room = divide(e, room, slide.stride);
            let most = divide(e, room, line_steps);
            let most = e.max(most, 1);
            let iterations = e.min(most, run.count);
            let lines = self.lines(e, iterations, steps[0]);
            streamed_steps = e.mul(lines, line_steps);
            let line = operands.value(e, &slide.line);
            Sliding {
                run,
                line,
                iterations,
            }
        });
        if self.sides[self.streamed].has_panel() {
            words[self.streamed] = e.mul(streamed_steps, bands[self.streamed].width);
        }

        let (memory, panels) = self.allocate(e, words);
        let batch = operands.runs(e, &self.batch);
        let kernel = Kernel {
            plan: self,
            operands,
            bands,
            reductions,
            fill,
            block,
            sliding,
            stretch,
            panels,
        };
        for_all(e, &batch, &kernel.operands.start, &|e, at, _| {
            kernel.for_depths(e, at, &[])
        });
        if let Some(memory) = memory {
            memref::DeallocOp::build(e, memory).build(&[]);
        }
    }

    fn blocking(&self, e: &mut Builder<'_, '_>, rows: Value, reductions: &[Run]) -> Blocking {
        let [first_level, second_level] = self.machine.caches;
        let word = bytes_of(e.cx(), self.accumulator).expect("the plan accepted the type");
        let vector = self.machine.likely_vector_bytes();
        let power_of_two = |number: i64| 1 << number.ilog2();
        let held_step = self.sides[1 - self.streamed].splitter.vectors * vector;
        // Moving tiles to and from memory costs more than the misses of a longer block would.
        let block = match self.engine.uses_tiles() {
            true => 1024,
            false if self.streams_lines(word) => STREAMED_LINES,
            false => power_of_two(first_level / 2 / (self.sides[ROWS].splitter.vectors * word)),
        };
        let stretch = (second_level / 2 / held_step).max(block);

        // For few rows it is the other way round: each band of columns is used as soon as it is
        // packed, from the first level. Sizes that are static are kept so.
        let is_static = |count| e.body.int_constant_of(count).is_some();
        let can_shorten = !self.length.is_scalable
            && self.sides[COLUMNS].has_panel()
            && self.product.sum == self.accumulator
            && (is_static(rows) || !reductions.iter().all(|run| is_static(run.count)));
        let is_short = match can_shorten {
            true => at_most(e, rows, SHORT_BLOCK_ROWS),
            false => truth(e, false),
        };
        let [block, stretch] = [block, stretch].map(|steps| match known(e, is_short) {
            Some(is_short) => e.index(if is_short { SHORT_BLOCK } else { steps }),
            None => e.select(is_short, SHORT_BLOCK, steps),
        });
        Blocking { block, stretch }
    }

    /// Whether the columns are a large matrix that few rows read in place. Memory then sets the
    /// pace, and is fastest if a few lines at a time are read from end to end.
    fn streams_lines(&self, word: i64) -> bool {
        let columns = &self.sides[COLUMNS];
        let [reduction] = &self.reductions[..] else {
            return false;
        };
        let size = reduction.extent.times(&columns.lanes.extent).as_constant();
        let is_wide = |extent| extent > columns.splitter.width().least;
        !self.length.is_scalable
            && columns.packing == Packing::InPlace
            && self.product.sum == self.accumulator
            && columns.lanes.extent.as_constant().is_none_or(is_wide)
            && size.is_none_or(|size| size > self.machine.caches[1] / 2 / word)
    }

    /// How many lines some iterations of the sliding loop span, with a window of `taps` iterations.
    fn lines(&self, e: &mut Builder<'_, '_>, iterations: Value, taps: Value) -> Value {
        let slide = self.slide.as_ref().expect("a loop slides");
        let slid = e.mul(iterations, slide.stride);
        let window = e.mul(taps, slide.dilation);
        let sum = e.add(slid, window);
        e.sub(sum, slide.stride + slide.dilation - 1)
    }

    /// One allocation with a panel of so many words for each side that has one.
    fn allocate(
        &self,
        e: &mut Builder<'_, '_>,
        words: [Value; 2],
    ) -> (Option<Value>, [Option<Panel>; 2]) {
        if !self.sides.iter().any(|side| side.has_panel()) {
            return (None, [None; 2]);
        }
        let zero = e.index(0);
        let count = e.add(words[ROWS], words[COLUMNS]);
        let bytes = e.mul(
            count,
            bytes_of(e.cx(), self.accumulator).expect("the plan accepted the type"),
        );
        let ty = e.memref_type(&[DYNAMIC], Type::I8);
        let memory = memref::AllocOp::build(e)
            .dynamic_sizes(&[bytes])
            .alignment(CACHE_LINE)
            .value(ty);
        let mut view = |element, per_word: i64| {
            let end = e.mul(count, per_word);
            let ty = e.memref_type(&[DYNAMIC], element);
            let base = memref::ViewOp::build(e, memory, zero)
                .sizes(&[end])
                .value(ty);
            Buffer { base, end, element }
        };
        let elements = view(self.factor_type(ROWS), self.engine.ways());
        let as_words = view(self.accumulator, 1);
        let panel = |(side, start): (usize, Value)| {
            self.sides[side].has_panel().then_some(Panel {
                elements,
                words: as_words,
                start,
            })
        };
        (
            Some(memory),
            [(ROWS, zero), (COLUMNS, words[ROWS])].map(panel),
        )
    }
}

impl Kernel<'_> {
    /// Cuts the next reduction into blocks. `outside` has the start and the length of the current
    /// piece of each one around it.
    fn for_depths(&self, e: &mut Builder<'_, '_>, at: &[Value], outside: &[(Value, Value)]) {
        if let Some(run) = self.reductions.get(outside.len()) {
            return for_pieces(
                e,
                run.count,
                self.block[outside.len()],
                |e, start, count| {
                    let at = run.advance(e, at, start);
                    self.for_depths(e, &at, &[outside, &[(start, count)]].concat());
                },
            );
        }
        let depth = self.depth(e, outside);
        let held = 1 - self.plan.streamed;
        let bands = &self.bands[held];
        let stretch = |e: &mut Builder<'_, '_>, from, length| {
            let stretch = (from, e.add(from, length));
            if self.panels[held].is_some() {
                bands.for_each(e, stretch, |e, band| {
                    let placed = self.place_held(e, band, &depth, from);
                    self.pack(e, held, at[held], placed, &depth.iterations, None);
                });
            }
            self.stream(e, at, &depth, stretch);
        };
        if self.stretch == bands.total {
            let zero = e.index(0);
            stretch(e, zero, bands.total);
        } else {
            for_pieces(e, bands.total, self.stretch, stretch);
        }
    }

    fn depth(&self, e: &mut Builder<'_, '_>, pieces: &[(Value, Value)]) -> Depth {
        let iterations: Values = pieces.iter().map(|&(_, count)| count).collect();
        let mut steps = iterations.clone();
        let innermost = steps.last_mut().expect("there is a reduction");
        *innermost = divide_up(e, *innermost, self.plan.engine.ways());
        let mut are_first = Values::new();
        let mut are_last = Values::new();
        for (&(start, count), run) in pieces.iter().zip(&self.reductions) {
            let end = e.add(start, count);
            are_first.push(equal(e, start, 0));
            are_last.push(at_most(e, run.count, end));
        }
        Depth {
            iterations,
            steps,
            is_first: all(e, &are_first),
            is_last: all(e, &are_last),
        }
    }

    /// A held band, in the stretch that starts at `from`.
    fn place_held<'b>(
        &self,
        e: &mut Builder<'_, '_>,
        band: &'b Band,
        depth: &Depth,
        from: Value,
    ) -> PlacedBand<'b> {
        let packed_at = self.panels[1 - self.plan.streamed].map(|panel| {
            let distance = e.sub(band.position, from);
            let steps = product(e, depth.steps.iter().copied());
            add_scaled(e, panel.start, distance, steps)
        });
        PlacedBand { band, packed_at }
    }

    /// Goes through the streamed side, against a stretch of the held one.
    fn stream(
        &self,
        e: &mut Builder<'_, '_>,
        at: &[Value],
        depth: &Depth,
        stretch: (Value, Value),
    ) {
        let side = self.plan.streamed;
        let zero = e.index(0);
        let bands = &self.bands[side];
        let cross = |e: &mut Builder<'_, '_>, at: &[Value], streamed: PlacedBand<'_>| {
            self.bands[1 - side].for_each(e, stretch, |e, band| {
                let mut both = [self.place_held(e, band, depth, stretch.0); 2];
                both[side] = streamed;
                self.block(e, at, both, depth);
            });
        };
        bands.for_each(e, (zero, bands.total), |e, band| {
            let packed_at = self.panels[side].map(|panel| panel.start);
            let placed = PlacedBand { band, packed_at };
            let (Some(sliding), Some(slide), Some(start)) =
                (&self.sliding, &self.plan.slide, packed_at)
            else {
                self.pack(e, side, at[side], placed, &depth.iterations, None);
                return cross(e, at, placed);
            };
            // Packs the lines that several iterations read, and then runs those iterations.
            for_pieces(
                e,
                sliding.run.count,
                sliding.iterations,
                |e, first, count| {
                    let at = sliding.run.advance(e, at, first);
                    let mut iterations = depth.iterations.clone();
                    iterations[0] = self.plan.lines(e, count, iterations[0]);
                    self.pack(e, side, at[side], placed, &iterations, Some(sliding.line));
                    let stride = e.index(slide.stride);
                    let words = product(
                        e,
                        depth.steps[1..]
                            .iter()
                            .copied()
                            .chain([bands.width, stride]),
                    );
                    for_range(e, (0, count, 1), |e, iteration| {
                        let at = sliding.run.advance(e, &at, iteration);
                        let packed_at = Some(add_scaled(e, start, iteration, words));
                        cross(e, &at, PlacedBand { band, packed_at });
                    });
                },
            );
        });
    }
}

/// The most iterations of each reduction in a block of `most_steps`, and the same in steps. A loop
/// that is cut leaves one iteration to each loop around it, so the products are summed in the op's
/// order.
fn block_sizes(
    e: &mut Builder<'_, '_>,
    reductions: &[Run],
    mut ways: i64,
    most_steps: Value,
) -> (Values, Values) {
    let mut iterations = Values::new();
    let mut steps = Values::new();
    let mut room = most_steps;
    for run in reductions.iter().rev() {
        let most = e.mul(room, ways);
        let count = e.min(run.count, most);
        iterations.insert(0, if steps.is_empty() { most } else { count });
        steps.insert(0, divide_up(e, count, ways));
        room = divide(e, room, steps[0]);
        ways = 1;
    }
    (iterations, steps)
}
