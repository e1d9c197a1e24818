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
//! Besides the calls, that saves page faults: the C library gives large blocks back to the system
//! when several are freed, and keeps a single one.

use std::collections::BTreeMap;

use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{Block, Body, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use rustc_hash::{FxHashMap, FxHashSet};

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

/// Joins the buffers of static sizes that bufferization allocates and frees in one block.
pub(crate) fn share_allocations(body: &mut Body<'_>, block: Block) {
    let frees = body
        .ops(block)
        .filter_map(|op| memref::DeallocOp::of(body, op));
    let freed: FxHashSet<Value> = frees.map(|free| free.memref()).collect();
    let mut offsets = FxHashMap::default();
    let mut arena = Arena::default();
    for op in Vec::from_iter(body.ops(block)) {
        if let Some(size) = size_of(body, op).filter(|_| freed.contains(&body.result(op))) {
            offsets.insert(body.result(op), arena.place(op, size));
        } else if let Some(offset) =
            memref::DeallocOp::of(body, op).and_then(|free| offsets.remove(&free.memref()))
        {
            arena.in_use.remove(&offset);
            arena.frees.push(op);
            if arena.in_use.is_empty() {
                std::mem::take(&mut arena).apply(body);
            }
        }
    }
}

/// The room that an allocation takes, if it is of the kind that bufferization makes.
fn size_of(body: &Body<'_>, op: Op) -> Option<i64> {
    let cx = body.cx();
    let alloc =
        memref::AllocOp::of(body, op).filter(|alloc| alloc.alignment() == Some(CACHE_LINE))?;
    let ty = MemRef::of(cx, body.ty(alloc.memref()))
        .filter(|ty| ty.layout.is_none() && ty.space.is_none())?;
    let size = ty
        .shape
        .iter()
        .try_fold(bytes_of(cx, ty.element)?, |size, &it| {
            size.checked_mul(it.max(0))
        })?;
    (1..LARGEST_BUFFER)
        .contains(&size)
        .then(|| (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE)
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

    fn apply(self, body: &mut Body<'_>) {
        let ([(first, _), _, ..], [.., last]) = (&self.buffers[..], &self.frees[..]) else {
            return;
        };
        let e = &mut Builder::before(body, *first);
        let ty = e.memref_type(&[self.size], Type::I8);
        let memory = memref::AllocOp::build(e).alignment(CACHE_LINE).value(ty);
        memref::DeallocOp::build(&mut Builder::before(body, *last), memory).build(&[]);
        self.frees.into_iter().for_each(|free| body.remove(free));
        for (alloc, offset) in self.buffers {
            let old = body.result(alloc);
            let e = &mut Builder::before(body, alloc);
            let ty = e.ty(old);
            let offset = e.index(offset);
            let view = memref::ViewOp::build(e, memory, offset).value(ty);
            body.replace(old, view);
            body.remove(alloc);
        }
    }
}
