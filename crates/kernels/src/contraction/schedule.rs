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
//! The sizes of a block and of a stretch bound the panels, whatever the operands' sizes are.

use inreg_dialects::memref;
use inreg_ir::{Builder, DYNAMIC, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Values};

use super::band::{Band, Bands};
use super::{COLUMNS, Contraction, Engine, OUT, Packing, ROWS};
use crate::lanes::{bytes_of, scaled};
use crate::loops::{all_are, divide, divide_up, for_all, for_pieces, guarded, product, rest};
use crate::memory::{Buffer, Operands, Run, add_scaled};

/// The most steps in a block of the reduction. Each block loads and stores the output once more.
const BLOCK_STEPS: i64 = 1024;
/// The most steps in all bands of a held panel, and about the most that a sliding panel gains by
/// its further lines.
const HELD_STEPS: i64 = 8 * BLOCK_STEPS;
const SLIDING_STEPS: i64 = 2 * BLOCK_STEPS;
const CACHE_LINE: i64 = 64;

/// What the parts of a kernel share.
pub(super) struct Kernel<'a> {
    pub(super) plan: &'a Contraction,
    /// By `ROWS`, `COLUMNS` and `OUT`.
    pub(super) buffers: [Buffer; 3],
    pub(super) bands: [Bands; 2],
    pub(super) reductions: Vec<Run>,
    /// What the output is filled with first.
    pub(super) fill: Option<Value>,
    /// The most turns of each reduction in a block.
    block: Values,
    sliding: Option<Sliding>,
    /// How many positions of the held side make a stretch.
    stretch: Value,
    pub(super) panels: [Option<Panel>; 2],
}

struct Sliding {
    run: Run,
    line: Value,
    /// How many turns share a panel.
    turns: Value,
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
    /// The turns of each reduction, and the same with the innermost counted in steps.
    pub(super) turns: Values,
    pub(super) steps: Values,
    /// Whether it is the first; `None` if it is the only one.
    pub(super) is_first: Option<Value>,
}

/// A band, and the offset of its first word in its side's panel if it has one.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) band: &'a Band,
    pub(super) packed_at: Option<Value>,
}

impl Contraction {
    /// Emits the kernel. `fill` is a `linalg.fill` of the output that it takes over, and its
    /// scalar. A copy of that op is left for when a loop has no turns.
    pub(crate) fn emit(&self, e: &mut Builder<'_, '_>, fill: Option<(Op, Value)>) {
        let operands = Operands::of(e, &self.nest);
        let extents = self.nest.loops.iter().map(|turns| &turns.extent);
        let unsure = extents.filter(|extent| extent.as_constant().is_none_or(|extent| extent == 0));
        let unsure: Values = unsure.map(|extent| operands.value(e, extent)).collect();
        let kernel = |e: &mut Builder<'_, '_>| {
            if self.nest.loops.iter().all(|turns| !turns.extent.is(0)) {
                Kernel::emit(e, self, &operands, fill.map(|(_, scalar)| scalar));
            }
        };
        let has_turns = all_are(e, &unsure, Compare::Sgt, 0);
        guarded(e, has_turns, kernel, |e| {
            if let Some((op, _)) = fill {
                e.copy(op, &mut Default::default());
            }
        });
    }
}

impl<'a> Kernel<'a> {
    fn emit(
        e: &mut Builder<'_, '_>,
        plan: &'a Contraction,
        operands: &Operands,
        fill: Option<Value>,
    ) {
        let reductions = operands.runs(e, &plan.reductions);
        let held = 1 - plan.streamed;
        let bands = [ROWS, COLUMNS].map(|side| Bands::of(e, plan, side, operands));
        let (block, steps) = block_sizes(e, &reductions, plan.engine.ways());
        let band_steps = product(e, steps.iter().copied());
        let mut stretch = bands[held].total;
        let mut words = [e.index(0); 2];
        if plan.sides[held].packing != Packing::None {
            let most = divide(e, HELD_STEPS, band_steps);
            let needed = divide_up(e, stretch, bands[held].width);
            let count = e.min(most, needed);
            stretch = e.mul(count, bands[held].width);
            words[held] = e.mul(stretch, band_steps);
        }
        let mut streamed_steps = band_steps;
        let sliding = plan.slide.as_ref().map(|slide| {
            let run = operands.run(e, &slide.turns);
            let line_steps = product(e, steps[1..].iter().copied());
            let most = divide(e, SLIDING_STEPS / slide.stride, line_steps);
            let most = e.max(most, 1);
            let turns = e.min(most, run.count);
            let lines = plan.lines(e, turns, steps[0]);
            streamed_steps = e.mul(lines, line_steps);
            Sliding {
                run,
                line: operands.value(e, &slide.line),
                turns,
            }
        });
        if plan.sides[plan.streamed].packing != Packing::None {
            words[plan.streamed] = e.mul(streamed_steps, bands[plan.streamed].width);
        }
        let (memory, panels) = allocate(e, plan, words);
        let buffers = [ROWS, COLUMNS, OUT].map(|index| operands.buffer(plan.nest.operand(index)));
        let start = [ROWS, COLUMNS, OUT].map(|index| operands.start[plan.nest.operand(index)]);
        let kernel = Self {
            plan,
            buffers,
            bands,
            reductions,
            fill,
            block,
            sliding,
            stretch,
            panels,
        };
        let batch = operands.runs(e, &plan.batch);
        for_all(e, &batch, &start, &|e, at, _| {
            kernel.for_depths(e, at, &[], &[])
        });
        if let Some(memory) = memory {
            e.emit(memref::DEALLOC, &[memory], &[], &[]);
        }
    }

    /// Cuts the next reduction into blocks. Those outside it are at `starts` and make `turns`.
    fn for_depths(&self, e: &mut Builder<'_, '_>, at: &[Value], starts: &[Value], turns: &[Value]) {
        if let Some(run) = self.reductions.get(turns.len()) {
            return for_pieces(e, run.count, self.block[turns.len()], |e, start, count| {
                let at = run.advance(e, at, start);
                self.for_depths(
                    e,
                    &at,
                    &[starts, &[start]].concat(),
                    &[turns, &[count]].concat(),
                );
            });
        }
        let mut steps = Values::from_slice(turns);
        steps[turns.len() - 1] = divide_up(e, turns[turns.len() - 1], self.plan.engine.ways());
        let starts: Values = starts
            .iter()
            .copied()
            .filter(|&start| e.body.int_constant_of(start).is_none())
            .collect();
        let depth = Depth {
            turns: turns.into(),
            steps,
            is_first: all_are(e, &starts, Compare::Eq, 0),
        };
        let held = 1 - self.plan.streamed;
        let bands = &self.bands[held];
        let zero = e.index(0);
        if self.panels[held].is_none() {
            return self.stream(e, at, &depth, (zero, bands.total));
        }
        e.for_each((0, bands.total, self.stretch), |e, from| {
            let length = rest(e, bands.total, from, self.stretch);
            let stretch = (from, e.add(from, length));
            bands.for_each(e, stretch, |e, band| {
                let source = self.held_source(e, band, &depth, from);
                self.pack(e, held, at[held], source, &depth.turns, None);
            });
            self.stream(e, at, &depth, stretch);
        });
    }

    fn held_source<'b>(
        &self,
        e: &mut Builder<'_, '_>,
        band: &'b Band,
        depth: &Depth,
        from: Value,
    ) -> Source<'b> {
        let packed_at = self.panels[1 - self.plan.streamed].map(|panel| {
            let distance = e.sub(band.position, from);
            let steps = product(e, depth.steps.iter().copied());
            add_scaled(e, panel.start, distance, steps)
        });
        Source { band, packed_at }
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
        let cross = |e: &mut Builder<'_, '_>, at: &[Value], streamed: Source<'_>| {
            self.bands[1 - side].for_each(e, stretch, |e, band| {
                let mut sources = [self.held_source(e, band, depth, stretch.0); 2];
                sources[side] = streamed;
                self.block(e, at, sources, depth);
            });
        };
        bands.for_each(e, (zero, bands.total), |e, band| {
            let source = Source {
                band,
                packed_at: self.panels[side].map(|panel| panel.start),
            };
            let (Some(sliding), Some(slide), Some(start)) =
                (&self.sliding, &self.plan.slide, source.packed_at)
            else {
                self.pack(e, side, at[side], source, &depth.turns, None);
                return cross(e, at, source);
            };
            for_pieces(e, sliding.run.count, sliding.turns, |e, first, count| {
                let at = sliding.run.advance(e, at, first);
                let mut turns = depth.turns.clone();
                turns[0] = self.plan.lines(e, count, turns[0]);
                self.pack(e, side, at[side], source, &turns, Some(sliding.line));
                let stride = e.index(slide.stride);
                let words = product(
                    e,
                    depth.steps[1..]
                        .iter()
                        .copied()
                        .chain([bands.width, stride]),
                );
                e.for_each((0, count, 1), |e, turn| {
                    let at = sliding.run.advance(e, &at, turn);
                    let packed_at = add_scaled(e, start, turn, words);
                    cross(
                        e,
                        &at,
                        Source {
                            band,
                            packed_at: Some(packed_at),
                        },
                    );
                });
            });
        });
    }

    /// The words in one step of a packed band.
    pub(super) fn step_words(&self, e: &mut Builder<'_, '_>, side: usize) -> Value {
        scaled(e, self.bands[side].splitter.choices[0] * self.plan.least)
    }
}

impl Contraction {
    /// How many lines some turns of the sliding loop span, with a window of `taps` turns.
    fn lines(&self, e: &mut Builder<'_, '_>, turns: Value, taps: Value) -> Value {
        let slide = self.slide.as_ref().expect("a loop slides");
        let spans = [e.mul(turns, slide.stride), e.mul(taps, slide.dilation)];
        let sum = e.add(spans[0], spans[1]);
        e.sub(sum, slide.stride + slide.dilation - 1)
    }
}

/// The most turns of each reduction in a block, and the same in steps. A loop that is cut leaves
/// one turn to each loop around it, so the products are summed in the op's order.
fn block_sizes(e: &mut Builder<'_, '_>, reductions: &[Run], ways: i64) -> (Values, Values) {
    let mut turns = Values::new();
    let mut steps = Values::new();
    let mut ways = ways;
    let mut room = e.index(BLOCK_STEPS);
    for run in reductions.iter().rev() {
        let most = e.mul(room, ways);
        let count = e.min(run.count, most);
        turns.insert(0, if steps.is_empty() { most } else { count });
        steps.insert(0, divide_up(e, count, ways));
        (room, ways) = (divide(e, room, steps[0]), 1);
    }
    (turns, steps)
}

/// One allocation with a panel of so many words for each side that is packed.
fn allocate(
    e: &mut Builder<'_, '_>,
    plan: &Contraction,
    words: [Value; 2],
) -> (Option<Value>, [Option<Panel>; 2]) {
    let cx = e.cx();
    let ways = plan.engine.ways();
    let element = |side: usize| {
        (plan.sides[side].packing != Packing::None).then_some(plan.product.factors[side].0)
    };
    // Where both sides are packed, their elements are of one type.
    let Some(element_type) = element(ROWS).or(element(COLUMNS)) else {
        return (None, [None; 2]);
    };
    let word_type = if matches!(plan.engine, Engine::Tiles { .. }) {
        plan.product.sum
    } else {
        element_type
    };
    let count = e.add(words[ROWS], words[COLUMNS]);
    let zero = e.index(0);
    let bytes = e.mul(count, bytes_of(cx, word_type));
    let memory = e.build_value(memref::ALLOC, e.memref_type(&[DYNAMIC], Type::I8), |op| {
        op.group(&[bytes])
            .attr("alignment", cx.int_attr(Type::I64, CACHE_LINE))
    });
    let [elements, as_words] = [(element_type, ways), (word_type, 1)].map(|(element, per_word)| {
        let end = e.mul(count, per_word);
        let base = e.value(
            memref::VIEW,
            &[memory, zero, end],
            e.memref_type(&[DYNAMIC], element),
            &[],
        );
        Buffer { base, end, element }
    });
    let panel = |side, start| {
        element(side).map(|_| Panel {
            elements,
            words: as_words,
            start,
        })
    };
    (
        Some(memory),
        [panel(ROWS, zero), panel(COLUMNS, words[ROWS])],
    )
}
