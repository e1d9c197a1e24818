//! Reusing the buffers of dynamic sizes, such as those of a model with a dynamic batch.
//!
//! ```text
//! %a = memref.alloc(%n) : memref<?x8xf32>      %slot = memref.alloc(%n) : memref<?x64xi8>
//! memref.dealloc %a                            %a = memref.view %slot[0][%n]
//! %b = memref.alloc(%n) : memref<?x16xf32>     %b = memref.view %slot[0][%n]
//! ```

use inreg_dialects::memref;
use inreg_ir::{Body, Builder, DYNAMIC, Op, Point, Type, Value};
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use super::share;
use crate::machine::CACHE_LINE;

/// With more slots than this waiting for a buffer, the oldest is freed when it was last needed.
const MOST_IDLE: usize = 4;

#[derive(Default)]
pub(super) struct Slots {
    /// By the buffer that each holds.
    in_use: FxHashMap<Value, Slot>,
    idle: Vec<Slot>,
}

/// Memory for one buffer after another, whose dynamic sizes are the same values.
#[derive(Default)]
struct Slot {
    sizes: Vec<Value>,
    /// The most bytes that a buffer needs if those sizes are 1.
    bytes: i64,
    /// Each allocation, with the offset 0.
    buffers: Vec<(Op, i64)>,
    frees: Vec<Op>,
}

impl Slots {
    /// Takes the idle slot that is nearest in size, or else a new one.
    pub(super) fn place(&mut self, body: &mut Body<'_>, alloc: Op, bytes: i64) {
        let sizes = memref::AllocOp::new(body, alloc).dynamic_sizes().to_vec();
        let suitable = (0..self.idle.len()).filter(|&index| self.idle[index].sizes == sizes);
        let mut slot = match suitable.min_by_key(|&index| self.idle[index].bytes.abs_diff(bytes)) {
            Some(index) => self.idle.remove(index),
            None => Slot {
                sizes,
                ..Slot::default()
            },
        };
        slot.bytes = slot.bytes.max(bytes);
        slot.buffers.push((alloc, 0));
        self.in_use.insert(body.result(alloc), slot);
        while self.idle.len() > MOST_IDLE {
            let oldest = self.idle.remove(0);
            let end = body.after(*oldest.frees.last().expect("an idle slot was freed"));
            oldest.apply(body, end);
        }
    }

    /// Takes note of a deallocation. Returns whether the buffer is in a slot.
    pub(super) fn release(&mut self, buffer: Value, free: Op) -> bool {
        let Some(mut slot) = self.in_use.remove(&buffer) else {
            return false;
        };
        slot.frees.push(free);
        self.idle.push(slot);
        true
    }

    pub(super) fn are_idle(&self) -> bool {
        self.in_use.is_empty()
    }

    /// Frees the memory at `end`.
    pub(super) fn apply(self, body: &mut Body<'_>, end: Point) {
        self.idle.into_iter().for_each(|slot| slot.apply(body, end));
    }
}

impl Slot {
    fn apply(self, body: &mut Body<'_>, end: Point) {
        share(body, &self.buffers, &self.frees, end, |e| self.allocate(e));
    }

    /// The sizes stay apart, so that the allocation checks their product for overflow.
    fn allocate(&self, e: &mut Builder<'_, '_>) -> [Value; 2] {
        let cx = e.cx();
        let shape = [vec![DYNAMIC; self.sizes.len()], vec![self.bytes]].concat();
        let ty = e.memref_type(&shape, Type::I8);
        let memory = memref::AllocOp::build(e)
            .dynamic_sizes(&self.sizes)
            .alignment(CACHE_LINE)
            .value(ty);
        let dims = Vec::from_iter((0..shape.len() as i64).map(|dim| cx.int_attr(Type::I64, dim)));
        let ty = e.memref_type(&[DYNAMIC], Type::I8);
        let row = memref::CollapseShapeOp::build(e, memory, &[cx.array_attr(&dims)]).value(ty);
        [memory, row]
    }
}
