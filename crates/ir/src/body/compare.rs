//! Comparing an op with what it was in an earlier copy of its body.

use super::{Body, Op, Value};

impl Body<'_> {
    /// Whether an op is as it was in `earlier`, except perhaps for which values it uses and what
    /// its regions hold.
    #[doc(hidden)]
    #[inline]
    pub fn is_alike(&self, earlier: &Body<'_>, op: Op) -> bool {
        let (Some(was), now) = (earlier.ops.get(op), &self.ops[op]) else {
            return false;
        };
        let has_same_type = |was: Value, now: Value| {
            (was == now && !self.has_retyped) || earlier.ty(was) == self.ty(now)
        };
        let is_same_result = |was, now| was == now && has_same_type(was, now);
        let operands = (earlier.uses.get(was.operands), self.uses.get(now.operands));
        let results = (earlier.defs.get(was.results), self.defs.get(now.results));
        let attrs = (earlier.attrs.get(was.attrs), self.attrs.get(now.attrs));
        let edges = (earlier.edges(op), self.edges(op));
        // These nearly always hold, so a branch after each would gain nothing.
        (was.kind == now.kind)
            & (was.location.attr == now.location.attr)
            & all_pairs(attrs, |was, now| was == now)
            & all_pairs(results, is_same_result)
            & all_pairs(operands, has_same_type)
            & all_pairs(edges, |was, now| was.target == now.target)
    }
}

/// Whether two lists are equally long, and their items `agree` one by one.
#[inline(always)]
fn all_pairs<T: Copy>((was, now): (&[T], &[T]), agree: impl Fn(T, T) -> bool) -> bool {
    was.len() == now.len() && was.iter().zip(now).all(|(&was, &now)| agree(was, now))
}
