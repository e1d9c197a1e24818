//! Hides the latency of memory from a pass that jumps about in a huge function.

use std::ops::Range;

use inreg_base::Id;

use super::{Body, Op};

/// A body with fewer ops fits the cache.
const FEWEST_OPS: usize = 1 << 14;
const BATCH: usize = 64;

impl Body<'_> {
    /// Call this with each `index` of a loop over `count` ops. Now and then it reads the ops at the
    /// next few indices, their values and their neighbours, all at once, so that the cache misses
    /// overlap.
    #[inline]
    #[doc(hidden)]
    pub fn prefetch(&self, index: usize, count: usize, op_at: impl Fn(usize) -> Op) {
        if index.is_multiple_of(BATCH) && self.ops.len() >= FEWEST_OPS {
            self.touch(index..count.min(index + BATCH), op_at);
        }
    }

    /// Each sweep reads only where the one before has found an address.
    #[inline(never)]
    fn touch(&self, indices: Range<usize>, op_at: impl Fn(usize) -> Op) {
        let ops = || indices.clone().map(|index| &self.ops[op_at(index)]);
        let mut seen = ops().fold(0, |seen, op| {
            seen ^ op.kind.index() ^ usize::from(op.shape.is_some())
        });
        for op in ops() {
            seen ^= self
                .uses
                .get(op.operands)
                .first()
                .map_or(0, |value| value.index());
            seen ^= self
                .defs
                .get(op.results)
                .first()
                .map_or(0, |value| value.index());
            seen ^= self
                .attrs
                .get(op.attrs)
                .first()
                .map_or(0, |attr| attr.value.index());
            seen ^= op
                .previous
                .map_or(0, |previous| usize::from(self.ops[previous].next.is_some()));
            seen ^= op
                .next
                .map_or(0, |next| usize::from(self.ops[next].previous.is_some()));
        }
        for op in ops() {
            let values = self
                .uses
                .get(op.operands)
                .first()
                .into_iter()
                .chain(self.defs.get(op.results).first());
            seen = values.fold(seen, |seen, &value| seen ^ self.values[value].ty.index());
        }
        std::hint::black_box(seen);
    }
}
