//! Sliding an unrolled window, as depthwise convolutions and poolings do. Each tap has a base
//! register, and each operand an index.
//!
//! With vectors of a fixed length, several positions of the window are computed together. Their
//! sums do not wait for each other, and what they share is loaded once. For three taps:
//!
//! ```text
//! load x0:  y0 += x0 * w0
//! load x1:  y0 += x1 * w1    y1 += x1 * w0
//! load x2:  y0 += x2 * w2    y1 += x2 * w1
//! load x3:                   y1 += x3 * w2
//! ```

use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use super::{HELD_TAPS, Kernel, UNROLLED_VECTORS};
use crate::lanes::{Lanes, load_pairs};
use crate::loops::{for_all, for_vectors, unrolled};
use crate::memory::{Run, SharedStride};
use crate::nest::Loop;

/// One iteration of the reductions.
struct Tap {
    counters: Vec<i64>,
    /// How far it is from the first, in each operand.
    offsets: Values,
}

/// An input of which neighbouring positions of the window read the same elements.
#[derive(Clone, Copy)]
struct Overlap {
    input: usize,
    /// The reduction that goes the same way as the window does.
    level: usize,
    /// How far a position and an iteration of that reduction move the input, in a common unit.
    position: i64,
    iteration: i64,
}

struct Window<'a> {
    kernel: &'a Kernel<'a>,
    sliding: &'a Loop,
    run: Run,
    taps: Vec<Tap>,
    overlap: Option<Overlap>,
}

/// Vectors of inputs that are in registers, each by its operand and where it is from.
type Loaded = FxHashMap<(usize, Vec<i64>), Value>;

impl Kernel<'_> {
    pub(super) fn windows(&self, e: &mut Builder<'_, '_>, sliding: &Loop) {
        let window = Window {
            kernel: self,
            sliding,
            run: self.operands.run(e, sliding),
            taps: self.taps(e),
            overlap: self.overlap(sliding),
        };
        let is_scalable = self.machine.is_scalable();
        let is_unrolled = self.is_worth_unrolling(e) && (window.taps.len() == 1 || !is_scalable);
        let factor = if is_unrolled { UNROLLED_VECTORS } else { 1 };
        let factor = self.known_unrolling(e, window.taps.len()).unwrap_or(factor);
        if is_scalable {
            window.slide_inside(e, factor);
        } else {
            window.slide_outside(e, factor);
        }
    }

    /// All iterations of the reductions, in order.
    fn taps(&self, e: &mut Builder<'_, '_>) -> Vec<Tap> {
        let mut taps = vec![Tap {
            counters: Vec::new(),
            offsets: Values::from_elem(e.index(0), self.nest.operands.len()),
        }];
        for (it, run) in self.plan.reductions.iter().zip(&self.reductions) {
            let pairs = taps
                .iter()
                .flat_map(|tap| (0..it.extent.factor).map(move |number| (tap, number)));
            let advance = |(tap, number): (&Tap, i64)| {
                let counters = [&tap.counters[..], &[number]].concat();
                let number = e.index(number);
                let offsets = run.advance(e, &tap.offsets, number);
                Tap { counters, offsets }
            };
            taps = pairs.map(advance).collect();
        }
        taps
    }

    fn overlap(&self, sliding: &Loop) -> Option<Overlap> {
        let input = *self.plan.inputs.iter().find(|&&it| sliding.moves(it))?;
        let moved = &sliding.strides[input];
        let level = self.plan.reductions.iter().rposition(|it| {
            let step = &it.strides[input];
            step.symbols == moved.symbols
                && moved
                    .factor
                    .checked_div(step.factor)
                    .is_some_and(|n| n < it.extent.factor)
        })?;
        Some(Overlap {
            input,
            level,
            position: moved.factor,
            iteration: self.plan.reductions[level].strides[input].factor,
        })
    }
}

impl Window<'_> {
    /// Takes one vector of lanes through all positions, which needs the fewest instructions.
    fn slide_inside(&self, e: &mut Builder<'_, '_>, factor: i64) {
        let kernel = self.kernel;
        let shared = |&stride| SharedStride::new(e, kernel.machine, stride);
        let strides = Vec::from_iter(self.run.strides.iter().map(shared));
        let across = (e.index(0), kernel.along.count);
        for_all(e, &kernel.outer, &kernel.operands.start, &|e, at, _| {
            for_vectors(e, across, kernel.plan.region.length, &|e, start, lanes| {
                let at = kernel.along.advance(e, at, start);
                let held = self.hold(e, &at, lanes, &[self.sliding]);
                unrolled(e, self.run.count, factor, &at, &|e, _, count, at| {
                    (0..count).fold(at.into(), |at: Values, _| {
                        self.compute(e, &at, 1, lanes, held.clone());
                        let next = at.iter().zip(&strides);
                        next.map(|(&index, stride)| stride.step(e, index)).collect()
                    })
                });
            });
        });
    }

    /// Takes `factor` positions through all lanes, which reads memory in order.
    fn slide_outside(&self, e: &mut Builder<'_, '_>, factor: i64) {
        let kernel = self.kernel;
        let length = kernel.plan.region.length;
        let across = (e.index(0), kernel.along.count);
        for_all(e, &kernel.outer, &kernel.operands.start, &|e, at, _| {
            let held = self.hold(
                e,
                at,
                Lanes::all(length),
                &[self.sliding, &kernel.plan.along],
            );
            unrolled(e, self.run.count, factor, &[], &|e, first, count, _| {
                let at = self.run.advance(e, at, first);
                if count > 0 {
                    for_vectors(e, across, length, &|e, start, lanes| {
                        let at = kernel.along.advance(e, &at, start);
                        self.compute(e, &at, count, lanes, held.clone());
                    });
                }
                Values::new()
            });
        });
    }

    /// Loads the inputs that none of `loops` moves, if they fit in registers.
    fn hold(&self, e: &mut Builder<'_, '_>, at: &[Value], lanes: Lanes, loops: &[&Loop]) -> Loaded {
        let mut held = Loaded::default();
        if self.taps.len() as i64 > HELD_TAPS {
            return held;
        }
        for tap in &self.taps {
            let inputs = self.kernel.plan.inputs.iter().copied();
            for input in inputs.filter(|&input| !loops.iter().any(|it| it.moves(input))) {
                let vector = self
                    .kernel
                    .load(e, input, tap.offsets[input], at[input], lanes);
                held.insert((input, tap.counters.clone()), vector);
            }
        }
        held
    }

    /// Computes the outputs of some positions, from the one whose indices are `at` on.
    fn compute(
        &self,
        e: &mut Builder<'_, '_>,
        at: &[Value],
        positions: i64,
        lanes: Lanes,
        mut loaded: Loaded,
    ) {
        let kernel = self.kernel;
        let zero = e.index(0);
        let indices_of = |position| {
            let position = e.index(position);
            self.run.advance(e, at, position)
        };
        let indices = Vec::from_iter((0..positions).map(indices_of));
        let first_values = |at: &Values| {
            let first = |output: usize| kernel.first_value(e, output, zero, at[output], lanes);
            Values::from_iter(kernel.nest.outputs.clone().map(first))
        };
        let mut outputs = Vec::from_iter(indices.iter().map(first_values));

        // Positions that overlap along an outer reduction use a weight far apart, so to keep it
        // would take a register for each of several rows.
        let keeps_weights = self
            .overlap
            .is_none_or(|it| it.level + 1 == kernel.reductions.len());
        let mut ahead = FxHashMap::default();
        for (place, position, tap) in self.schedule(positions) {
            let load = |&input: &usize| {
                let is_shared = self.overlap.is_some_and(|it| it.input == input);
                let key = (
                    input,
                    if is_shared { &place } else { &tap.counters }.clone(),
                );
                loaded.get(&key).copied().unwrap_or_else(|| {
                    let index = indices[position][input];
                    let vector =
                        if let Some(odd) = ahead.remove(&(input, position, tap.counters.clone())) {
                            odd
                        } else if self.starts_pair(input, tap) {
                            let view = kernel.operands.buffer(input).view(e, tap.offsets[input]);
                            let [even, odd] = load_pairs(e, lanes, view, index);
                            let mut next = tap.counters.clone();
                            *next.last_mut().expect("a window has a reduction") += 1;
                            ahead.insert((input, position, next), odd);
                            even
                        } else {
                            kernel.load(e, input, tap.offsets[input], index, lanes)
                        };
                    if is_shared || keeps_weights && !self.sliding.moves(input) {
                        loaded.insert(key, vector);
                    }
                    vector
                })
            };
            let inputs: Values = kernel.plan.inputs.iter().map(load).collect();
            outputs[position] = kernel.compute(e, &inputs, &outputs[position], &[], lanes);
        }
        for (at, values) in indices.iter().zip(outputs) {
            for (output, value) in kernel.nest.outputs.clone().zip(values) {
                let view = kernel.operands.buffer(output).view(e, zero);
                kernel.store(e, lanes, value, view, at[output]);
            }
        }
    }

    /// Whether a tap reads every other element of an input, and the next tap those between.
    fn starts_pair(&self, input: usize, tap: &Tap) -> bool {
        let plan = self.kernel.plan;
        let innermost = plan.reductions.last().zip(tap.counters.last());
        plan.along.strides[input].is(2)
            && innermost.is_some_and(|(it, &counter)| {
                it.strides[input].is(1) && counter % 2 == 0 && counter + 1 < it.extent.factor
            })
    }

    /// Every tap of every position, by the place that it reads in the overlapping input. The taps
    /// of one position stay in their order.
    fn schedule(&self, positions: i64) -> Vec<(Vec<i64>, usize, &Tap)> {
        let mut uses = Vec::new();
        for position in 0..positions {
            for tap in &self.taps {
                let mut place = tap.counters.clone();
                if let Some(it) = self.overlap {
                    let within = place[it.level].saturating_mul(it.iteration);
                    place[it.level] = within.saturating_add(position.saturating_mul(it.position));
                }
                uses.push((place, position as usize, tap));
            }
        }
        uses.sort_by(|a, b| a.0.cmp(&b.0));
        uses
    }
}
