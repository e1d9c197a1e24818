//! One block of the output: it is loaded or filled, summed in tiles or registers, and stored.
//!
//! ```text
//! %sums = if this is the first block of the reduction and there is a fill { the fill } else { load }
//! %sums = sweep(%sums)
//! if it is the last and there is an epilogue { store epilogue(%sums) } else { store %sums }
//! ```

use inreg_dialects::arith;
use inreg_dialects::arm_sme::Layout;
use inreg_ir::{Builder, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use super::epilogue::Epilogue;
use super::schedule::{Depth, Kernel, PlacedBand};
use super::{COLUMNS, OUT, ROWS};
use crate::conditions::{choose, known};
use crate::lanes::{Convert, Lanes, Spacing};
use crate::memory::add_scaled;
use crate::region::Site;
use crate::split::Share;
use crate::za::{Block, Patch, UNROLLED_SLICES, extract_slice, tile_of};

impl Kernel<'_> {
    /// Adds one block of the reduction to the output where two bands cross. `at` is where the first
    /// bands are.
    pub(super) fn block(
        &self,
        e: &mut Builder<'_, '_>,
        at: &[Value],
        bands: [PlacedBand<'_>; 2],
        depth: &Depth,
    ) {
        let [rows, columns] = bands.map(|placed| placed.band);
        let corner = |operand: usize| {
            let row = e.add(at[operand], rows.offsets[operand]);
            e.add(row, columns.offsets[operand])
        };
        let corners: Values = (0..at.len()).map(corner).collect();
        self.bands[ROWS].split(e, rows, &|e, row_shares| {
            self.bands[COLUMNS].split(e, columns, &|e, column_shares| {
                let shares = [row_shares, column_shares];
                let lanes = column_shares
                    .iter()
                    .map(|column| column.lanes(e, self.plan.length))
                    .collect();
                let sums = Sums {
                    kernel: self,
                    corners: &corners,
                    shares,
                    lanes,
                };
                let old = sums.start(e, depth);
                let streams = [ROWS, COLUMNS]
                    .map(|side| self.stream_of(e, side, at[side], bands[side], shares[side]));
                let new = self.sweep(e, &streams, depth, &old);
                match &self.plan.epilogue {
                    None => sums.store(e, &new, None),
                    epilogue => choose(
                        e,
                        depth.is_last,
                        |e| sums.store(e, &new, epilogue.as_ref()),
                        |e| sums.store(e, &new, None),
                    ),
                }
            });
        });
    }
}

/// The accumulators of a block, row by row. Each is a tile or a vector.
struct Sums<'a> {
    kernel: &'a Kernel<'a>,
    /// The offset of the block's first element in each operand.
    corners: &'a [Value],
    shares: [&'a [Share]; 2],
    /// Those of each share of the columns.
    lanes: Vec<Lanes>,
}

/// Vectors of an epilogue's inputs, by their operand and by the row and the column of accumulators
/// that they differ in.
type Loaded = FxHashMap<(usize, [usize; 2]), Value>;

impl Sums<'_> {
    fn count(&self) -> usize {
        self.shares[ROWS].len() * self.lanes.len()
    }

    /// The row and the column of an accumulator.
    fn place(&self, accumulator: usize) -> [usize; 2] {
        [
            accumulator / self.lanes.len(),
            accumulator % self.lanes.len(),
        ]
    }

    /// Where an accumulator's elements are in an operand.
    fn patch(&self, e: &mut Builder<'_, '_>, operand: usize, accumulator: usize) -> Patch {
        let place = self.place(accumulator);
        let offset = [ROWS, COLUMNS]
            .into_iter()
            .fold(self.corners[operand], |offset, side| {
                let stride = self.kernel.bands[side].cut.strides[operand];
                add_scaled(e, offset, self.shares[side][place[side]].start, stride)
            });
        Patch {
            view: self.kernel.operands.buffer(operand).view(e, offset),
            slices: self.shares[ROWS][place[ROWS]].count,
            lanes: self.lanes[place[COLUMNS]],
        }
    }

    fn spacing(&self, operand: usize) -> Spacing {
        Spacing {
            stride: self.kernel.bands[COLUMNS].lanes.strides[operand],
            machine: self.kernel.plan.machine,
        }
    }

    /// Where the tiles are in an operand.
    fn tiles(&self, e: &mut Builder<'_, '_>, operand: usize) -> Block {
        Block {
            tile: tile_of(e, self.kernel.plan.accumulator),
            patches: (0..self.count())
                .map(|it| self.patch(e, operand, it))
                .collect(),
            stride: self.kernel.bands[ROWS].lanes.strides[operand],
            spacing: self.spacing(operand),
        }
    }

    /// What the accumulators hold before a block of the reduction.
    fn start(&self, e: &mut Builder<'_, '_>, depth: &Depth) -> Values {
        let plan = self.kernel.plan;
        let first = |e: &mut Builder<'_, '_>| match self.kernel.fill {
            Some(scalar) => self.filled(e, scalar),
            None => self.load(e, plan.nest.initial.unwrap_or(OUT)),
        };
        let is_given = self.kernel.fill.is_some() || plan.nest.initial.is_some();
        if !is_given || known(e, depth.is_first) == Some(true) {
            return first(e);
        }
        let ty = match plan.engine.uses_tiles() {
            true => tile_of(e, plan.accumulator).ty(e.cx()),
            false => plan.length.ty(e.cx(), plan.accumulator),
        };
        e.if_else(depth.is_first, &vec![ty; self.count()], first, |e| {
            self.load(e, OUT)
        })
    }

    fn load(&self, e: &mut Builder<'_, '_>, operand: usize) -> Values {
        let plan = self.kernel.plan;
        let widen = |e: &mut Builder<'_, '_>, row| {
            e.cast(arith::EXTF, row, plan.length.ty(e.cx(), plan.accumulator))
        };
        if plan.engine.uses_tiles() {
            let is_narrow = plan.product.sum != plan.accumulator;
            return self
                .tiles(e, operand)
                .load(e, is_narrow.then_some::<Convert<'_>>(&widen));
        }
        let zero = e.index(0);
        let load = |accumulator| {
            let patch = self.patch(e, operand, accumulator);
            let row = self.spacing(operand).load(e, patch.lanes, patch.view, zero);
            widen(e, row)
        };
        (0..self.count()).map(load).collect()
    }

    fn filled(&self, e: &mut Builder<'_, '_>, scalar: Value) -> Values {
        let plan = self.kernel.plan;
        let scalar = e.cast(arith::EXTF, scalar, plan.accumulator);
        if plan.engine.uses_tiles() {
            return self.tiles(e, OUT).filled(e, scalar);
        }
        Values::from_elem(plan.length.broadcast(e, scalar), self.count())
    }

    fn store(&self, e: &mut Builder<'_, '_>, sums: &[Value], epilogue: Option<&Epilogue>) {
        if self.kernel.plan.engine.uses_tiles() {
            return self.store_tiles(e, sums, epilogue);
        }
        let target = epilogue.map_or(OUT, |it| it.target);
        let zero = e.index(0);
        let mut loaded = Loaded::default();
        for (accumulator, &sum) in sums.iter().enumerate() {
            let patch = self.patch(e, target, accumulator);
            let load = |&input: &usize| self.load_once(e, &mut loaded, input, accumulator);
            let inputs: Values = epilogue
                .iter()
                .flat_map(|it| &it.inputs)
                .map(load)
                .collect();
            let result = self.finish(e, sum, epilogue, &inputs, patch.lanes);
            self.spacing(target)
                .store(e, patch.lanes, result, patch.view, zero);
        }
    }

    fn store_tiles(&self, e: &mut Builder<'_, '_>, tiles: &[Value], epilogue: Option<&Epilogue>) {
        let plan = self.kernel.plan;
        let block = self.tiles(e, epilogue.map_or(OUT, |it| it.target));
        if epilogue.is_none() && plan.product.sum == plan.accumulator {
            return block.store(e, tiles, Layout::Horizontal);
        }
        // An input that is the same for all rows, as a bias is, is loaded before the loop.
        let mut loaded = Loaded::default();
        let prepare = |&input: &usize| {
            let own = self.tiles(e, input);
            let is_invariant = e.body.int_constant_of(own.stride) == Some(0);
            let load = |accumulator| self.load_once(e, &mut loaded, input, accumulator);
            let vectors = is_invariant.then(|| Values::from_iter((0..tiles.len()).map(load)));
            (own, vectors)
        };
        let inputs = Vec::from_iter(epilogue.iter().flat_map(|it| &it.inputs).map(prepare));
        block.for_slices(e, &[], UNROLLED_SLICES, &|e, slice, _| {
            let Patch { view, lanes, .. } = block.patches[slice.patch];
            let load = |(own, vectors): &(Block, Option<Values>)| match vectors {
                Some(vectors) => vectors[slice.patch],
                None => {
                    let index = e.mul(slice.number, own.stride);
                    own.spacing
                        .load(e, lanes, own.patches[slice.patch].view, index)
                }
            };
            let inputs: Values = inputs.iter().map(load).collect();
            let row = extract_slice(e, tiles[slice.patch], slice.number, Layout::Horizontal);
            let result = self.finish(e, row, epilogue, &inputs, lanes);
            block.spacing.store(e, lanes, result, view, slice.index);
        });
    }

    /// The vector of an input for the first row of an accumulator. Accumulators share it if they
    /// can.
    fn load_once(
        &self,
        e: &mut Builder<'_, '_>,
        loaded: &mut Loaded,
        input: usize,
        accumulator: usize,
    ) -> Value {
        let place = self.place(accumulator);
        let is_zero = |stride| e.body.int_constant_of(stride) == Some(0);
        let key = [ROWS, COLUMNS].map(|side| {
            let bands = &self.kernel.bands[side];
            let is_invariant = is_zero(bands.cut.strides[input])
                && (side == ROWS || is_zero(bands.lanes.strides[input]));
            if is_invariant { 0 } else { place[side] }
        });
        *loaded.entry((input, key)).or_insert_with(|| {
            let patch = self.patch(e, input, accumulator);
            let zero = e.index(0);
            self.spacing(input).load(e, patch.lanes, patch.view, zero)
        })
    }

    /// What is stored for a vector of sums, given the vectors of the epilogue's inputs.
    fn finish(
        &self,
        e: &mut Builder<'_, '_>,
        sums: Value,
        epilogue: Option<&Epilogue>,
        inputs: &[Value],
        lanes: Lanes,
    ) -> Value {
        let plan = self.kernel.plan;
        let sums = e.cast(
            arith::TRUNCF,
            sums,
            plan.length.ty(e.cx(), plan.product.sum),
        );
        let Some(epilogue) = epilogue else {
            return sums;
        };
        let others = epilogue
            .inputs
            .iter()
            .map(|&input| plan.nest.operands[input].argument);
        let mut arguments = Vec::from_iter(others.zip(inputs.iter().copied()));
        arguments.extend(epilogue.sums.iter().map(|&argument| (argument, sums)));
        let site = Site {
            arguments: &arguments,
            counters: &[],
            lanes,
        };
        let results = Values::from_slice(epilogue.region.results(e.body));
        epilogue.region.emit(e, &results, site)[0]
    }
}
