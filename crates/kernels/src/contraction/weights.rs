//! Giving a constant input, at compile time, the layout that the kernel would pack it into.
//!
//! With vectors of a fixed length, the layout is that of a panel: band after band. A scalable
//! kernel's bands have no static width, so there one band holds all the lanes:
//!
//! ```text
//! fixed:    [batch][outer loops][band][reductions][lanes of a band]
//! scalable: [batch][outer loops][reductions, the innermost in steps][all lanes][ways]
//! ```

use inreg_dialects::memref::MemRef;
use inreg_ir::{Block, Builder};

use super::side::Packing;
use super::{COLUMNS, Contraction, ROWS};
use crate::constants::{Axis, Relayout};
use crate::nest::Loop;
use crate::term::Term;

impl Contraction {
    /// Adds an argument to `entry` for each constant that the plan packs, and reads that from now
    /// on. Returns what a caller must pass for each.
    pub(crate) fn take_packed_constants(
        &mut self,
        e: &mut Builder<'_, '_>,
        entry: Block,
    ) -> Vec<Relayout> {
        let mut relayouts = Vec::new();
        for side in [ROWS, COLUMNS] {
            if self.sides[side].packing != Packing::Constant {
                continue;
            }
            let (axes, size) = self.lay_out(side);
            let operand = &mut self.nest.operands[side];
            let ty = MemRef {
                shape: &[size],
                element: operand.element,
                layout: None,
                space: None,
            }
            .intern(e.cx());
            let source = e
                .body
                .args(entry)
                .iter()
                .position(|&it| it == operand.memref);
            operand.memref = e.body.add_arg(entry, ty, e.location);
            relayouts.push(Relayout {
                source: source.expect("a constant is an argument"),
                axes,
                ty,
            });
        }
        relayouts
    }

    /// Changes the strides of a side to those of the new layout, from the inside out. Returns how
    /// the elements move, and how many the result has.
    fn lay_out(&mut self, side: usize) -> (Vec<Axis>, i64) {
        let ways = self.engine.ways();
        let own = &mut self.sides[side];
        let lanes = own.lanes.extent.factor;
        let width = if self.length.is_scalable {
            lanes
        } else {
            own.splitter.width().least
        };
        let axis = |it: &Loop, tile, within, between| Axis {
            extent: it.extent.factor,
            source_stride: it.strides[side].factor,
            tile,
            within,
            between,
        };
        let mut axes = Vec::new();
        let mut size = width * ways;
        for (level, it) in self.reductions.iter_mut().rev().enumerate() {
            let tile = if level == 0 { ways } else { 1 };
            axes.push(axis(it, tile, 1, size));
            it.strides[side] = Term::constant(size / tile);
            size *= (it.extent.factor + tile - 1) / tile;
        }
        axes.push(axis(&own.lanes, width, ways, size));
        // Bands start at multiples of their width, so this stride leads to the right one.
        own.lanes.strides[side] = Term::constant(if self.length.is_scalable {
            ways
        } else {
            size / width
        });
        size *= (lanes + width - 1) / width;
        let others = own
            .outer
            .iter_mut()
            .rev()
            .chain(self.batch.iter_mut().rev());
        for it in others.filter(|it| it.moves(side)) {
            axes.push(axis(it, 1, 0, size));
            it.strides[side] = Term::constant(size);
            size *= it.extent.factor;
        }
        (axes, size)
    }
}
