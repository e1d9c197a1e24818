//! One block of the output: it is loaded or filled, summed in tiles or registers, and stored.

use inreg_dialects::arm_sme::Layout;
use inreg_ir::{Builder, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::schedule::{Depth, Kernel, Source};
use super::{COLUMNS, Engine, OUT, ROWS};
use crate::lanes::{Spacing, broadcast, scalable};
use crate::memory::add_scaled;
use crate::split::Share;
use crate::za::{Block, Patch, tile_of};

impl Kernel<'_> {
    /// Adds one block of the reduction to the output where two bands cross. `at` is where the first
    /// bands are.
    pub(super) fn block(
        &self,
        e: &mut Builder<'_, '_>,
        at: &[Value],
        sources: [Source<'_>; 2],
        depth: &Depth,
    ) {
        let [rows, columns] = sources.map(|source| source.band);
        let row = e.add(at[OUT], rows.offsets[OUT]);
        let corner = e.add(row, columns.offsets[OUT]);
        self.bands[ROWS].split(e, rows, &|e, row_shares| {
            self.bands[COLUMNS].split(e, columns, &|e, column_shares| {
                let shares = [row_shares, column_shares];
                let sums = Sums::at(e, self, corner, shares);
                let old = match (self.fill, depth.is_first) {
                    (None, _) => sums.load(e),
                    (Some(scalar), None) => sums.filled(e, scalar),
                    (Some(scalar), Some(is_first)) => {
                        let types = vec![sums.ty(e); sums.patches.len()];
                        e.if_else(
                            is_first,
                            &types,
                            |e| sums.filled(e, scalar),
                            |e| sums.load(e),
                        )
                    }
                };
                let streams = [ROWS, COLUMNS]
                    .map(|side| self.stream_of(e, side, at[side], sources[side], shares[side]));
                let new = self.sweep(e, &streams, depth, &old);
                sums.store(e, &new);
            });
        });
    }
}

/// Where the accumulators of a block lie in the output, row by row.
struct Sums<'a> {
    kernel: &'a Kernel<'a>,
    patches: Vec<Patch>,
    spacing: Spacing,
}

impl<'a> Sums<'a> {
    fn at(
        e: &mut Builder<'_, '_>,
        kernel: &'a Kernel<'a>,
        corner: Value,
        [rows, columns]: [&[Share]; 2],
    ) -> Self {
        let [down, across] = kernel.bands.each_ref().map(|bands| bands.cut.strides[OUT]);
        let lanes: Vec<_> = columns
            .iter()
            .map(|column| column.lanes(e, kernel.plan.least))
            .collect();
        let mut patches = Vec::new();
        for row in rows {
            let start = add_scaled(e, corner, row.start, down);
            for (column, &lanes) in columns.iter().zip(&lanes) {
                let offset = add_scaled(e, start, column.start, across);
                patches.push(Patch {
                    view: kernel.buffers[OUT].view(e, offset),
                    slices: row.count,
                    lanes,
                });
            }
        }
        let spacing = Spacing {
            stride: kernel.bands[COLUMNS].lanes.strides[OUT],
            target: kernel.plan.target,
        };
        Self {
            kernel,
            patches,
            spacing,
        }
    }

    /// The same as a block of tiles, unless the accumulators are registers.
    fn tiles(&self, e: &Builder<'_, '_>) -> Option<Block> {
        let plan = self.kernel.plan;
        let stride = self.kernel.bands[ROWS].lanes.strides[OUT];
        let block = || Block {
            tile: tile_of(e, plan.product.sum),
            patches: self.patches.clone(),
            stride,
            spacing: self.spacing,
        };
        (plan.engine != Engine::Registers).then(block)
    }

    fn ty(&self, e: &Builder<'_, '_>) -> Type {
        let plan = self.kernel.plan;
        self.tiles(e)
            .map_or(scalable(e.cx(), plan.least, plan.product.sum), |it| {
                it.tile.ty(e.cx())
            })
    }

    fn load(&self, e: &mut Builder<'_, '_>) -> Values {
        if let Some(block) = self.tiles(e) {
            return block.load(e);
        }
        let zero = e.index(0);
        self.patches
            .iter()
            .map(|patch| self.spacing.load(e, patch.lanes, patch.view, zero))
            .collect()
    }

    fn filled(&self, e: &mut Builder<'_, '_>, scalar: Value) -> Values {
        match self.tiles(e) {
            Some(block) => block.filled(e, scalar),
            None => Values::from_elem(
                broadcast(e, scalar, self.kernel.plan.least),
                self.patches.len(),
            ),
        }
    }

    fn store(&self, e: &mut Builder<'_, '_>, sums: &[Value]) {
        if let Some(block) = self.tiles(e) {
            return block.store(e, sums, Layout::Horizontal);
        }
        let zero = e.index(0);
        for (patch, &sum) in self.patches.iter().zip(sums) {
            self.spacing.store(e, patch.lanes, sum, patch.view, zero);
        }
    }
}
