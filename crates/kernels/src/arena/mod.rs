//! Placing a model's temporary buffers in one allocation.
//!
//! ```text
//! %a = memref.alloc()                %arena = memref.alloc() : memref<512xi8>
//! %b = memref.alloc()                %a = memref.view %arena[0]
//! memref.dealloc %a                  %b = memref.view %arena[256]
//! %c = memref.alloc()                %c = memref.view %arena[0]
//! memref.dealloc %b, then %c         memref.dealloc %arena
//! ```
//!
//! A buffer of a dynamic size takes over one of the `slots`, if its dynamic sizes are the same values.
//!
//! Besides the calls, that saves page faults: the C library gives large blocks back to the system
//! when several are freed, and keeps a single one.

mod slots;

use std::collections::BTreeMap;

use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{Block, Body, Builder, DYNAMIC, Op, Point, Type, Value};
use inreg_rewrite::helpers::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::slots::Slots;
use crate::machine::{CACHE_LINE, bytes_of};

/// With more buffers than this in use, a new one goes at the end, which keeps the search short.
const MOST_SEARCHED: usize = 256;
/// Sizes below this cannot add up to an overflow.
const LARGEST_BUFFER: i64 = 1 << 31;

/// Buffers whose lifetimes form one chain, so that their allocation is never idle.
#[derive(Default)]
struct Arena {
    /// Each allocation, with its offset.
    buffers: Vec<(Op, i64)>,
    frees: Vec<Op>,
    /// The start and the end of each buffer that is in use.
    in_use: BTreeMap<i64, i64>,
    size: i64,
}

/// Joins the buffers that bufferization allocates and frees in one block. All memory is freed
/// where none is in use, so nothing is freed between the kernels of a model.
pub(crate) fn share_allocations(body: &mut Body<'_>, block: Block) {
    let frees = body
        .ops(block)
        .filter_map(|op| memref::DeallocOp::of(body, op));
    let freed: FxHashSet<Value> = frees.map(|free| free.memref()).collect();
    let mut offsets = FxHashMap::default();
    let mut arena = Arena::default();
    let mut slots = Slots::default();
    for op in Vec::from_iter(body.ops(block)) {
        if let Some(bytes) = static_bytes(body, op).filter(|_| freed.contains(&body.result(op))) {
            if memref::AllocOp::new(body, op).dynamic_sizes().is_empty() {
                let size = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
                offsets.insert(body.result(op), arena.place(op, size));
            } else {
                slots.place(body, op, bytes);
            }
        } else if let Some(buffer) = memref::DeallocOp::of(body, op).map(|free| free.memref()) {
            if let Some(offset) = offsets.remove(&buffer) {
                arena.in_use.remove(&offset);
                arena.frees.push(op);
            } else if !slots.release(buffer, op) {
                continue;
            }
            if arena.in_use.is_empty() && slots.are_idle() {
                let end = body.after(op);
                std::mem::take(&mut slots).apply(body, end);
                std::mem::take(&mut arena).apply(body, end);
            }
        }
    }
}

/// The bytes of an allocation if its dynamic sizes are 1, if it is of the kind that bufferization makes.
fn static_bytes(body: &Body<'_>, op: Op) -> Option<i64> {
    let cx = body.cx();
    let alloc =
        memref::AllocOp::of(body, op).filter(|alloc| alloc.alignment() == Some(CACHE_LINE))?;
    let ty = MemRef::of(cx, body.ty(alloc.memref()))
        .filter(|ty| ty.layout.is_none() && ty.space.is_none())?;
    let mut sizes = ty.shape.iter().filter(|&&size| size != DYNAMIC);
    let bytes = sizes.try_fold(bytes_of(cx, ty.element)?, |bytes, &size| {
        bytes.checked_mul(size)
    })?;
    (1..LARGEST_BUFFER).contains(&bytes).then_some(bytes)
}

impl Arena {
    /// Finds the first gap that is large enough.
    fn place(&mut self, alloc: Op, size: i64) -> i64 {
        let ends = [0].into_iter().chain(self.in_use.values().copied());
        let mut gaps = ends.zip(self.in_use.keys()).take(MOST_SEARCHED);
        let gap = gaps
            .find(|&(end, &next)| next - end >= size)
            .map(|(end, _)| end);
        let offset = gap
            .or(self.in_use.values().next_back().copied())
            .unwrap_or(0);
        self.in_use.insert(offset, offset + size);
        self.buffers.push((alloc, offset));
        self.size = self.size.max(offset + size);
        offset
    }

    /// Frees the memory at `end`.
    fn apply(self, body: &mut Body<'_>, end: Point) {
        share(body, &self.buffers, &self.frees, end, |e| {
            let ty = e.memref_type(&[self.size], Type::I8);
            [memref::AllocOp::build(e).alignment(CACHE_LINE).value(ty); 2]
        });
    }
}

/// Replaces some allocations, unless there is only one, with views at their offsets. `allocate`
/// gives the new memory, and the same as a row of bytes. One deallocation at `end` replaces `frees`.
fn share(
    body: &mut Body<'_>,
    buffers: &[(Op, i64)],
    frees: &[Op],
    end: Point,
    allocate: impl FnOnce(&mut Builder<'_, '_>) -> [Value; 2],
) {
    let Some(&last) = frees.last() else {
        return;
    };
    let mut memory = body.result(buffers[0].0);
    if let [(first, _), _, ..] = *buffers {
        let [whole, bytes] = allocate(&mut Builder::before(body, first));
        memory = whole;
        for &(alloc, offset) in buffers {
            let old = body.result(alloc);
            let sizes = memref::AllocOp::new(body, alloc).dynamic_sizes().to_vec();
            let e = &mut Builder::before(body, alloc);
            let ty = e.ty(old);
            let offset = e.index(offset);
            let view = memref::ViewOp::build(e, bytes, offset)
                .sizes(&sizes)
                .value(ty);
            body.replace(old, view);
            body.remove(alloc);
        }
    }
    memref::DeallocOp::build(&mut Builder::before(body, last).at(end), memory).build(&[]);
    frees.iter().for_each(|&free| body.remove(free));
}
