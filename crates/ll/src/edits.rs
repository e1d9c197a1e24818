//! What has changed in a body since it was read.
//!
//! Text is reused only for an op that is the same as in a copy of the body from before any edit.
//! Comparing, rather than having each mutator report its edits, cannot miss one.

use inreg_base::Id;
use inreg_ir::{Block, Body, Location, Op, Value};
use rustc_hash::FxHashSet;

/// A body beside an earlier copy of it.
pub(crate) struct Edits<'a> {
    pub before: &'a Body<'a>,
    after: &'a Body<'a>,
    /// The constants that are no longer as they were written.
    stale: FxHashSet<Value>,
}

/// Whether `op` and all that it holds or uses are as in `before`, an earlier copy of the body.
pub fn is_unchanged(before: &Body<'_>, after: &Body<'_>, op: Op) -> bool {
    // A change mostly shows at once, and the constants need not be looked at then.
    let stale = FxHashSet::default();
    Edits {
        before,
        after,
        stale,
    }
    .is_unchanged(op)
        && {
            let edits = Edits::new(before, after, |_| false);
            edits.stale.is_empty() || edits.is_unchanged(op)
        }
}

impl<'a> Edits<'a> {
    /// `is_stale` names the constants whose text is out of date even if they have not changed.
    pub(crate) fn new(
        before: &'a Body<'a>,
        after: &'a Body<'a>,
        is_stale: impl Fn(Op) -> bool,
    ) -> Self {
        let mut edits = Self {
            before,
            after,
            stale: FxHashSet::default(),
        };
        // A reader makes a constant after its operands, so one sweep passes staleness on.
        for op in (0..before.op_count().min(after.op_count())).map(Op::new) {
            if before.location(op) == Location::NOWHERE
                && (!edits.is_alike(op) || !edits.has_same_operands(op) || is_stale(op))
            {
                edits.stale.extend(before.results(op));
            }
        }
        edits
    }

    /// Whether the text that named `was` still stands for `now`.
    #[inline]
    pub(crate) fn is_same_value(&self, was: Value, now: Value) -> bool {
        was == now && (self.stale.is_empty() || !self.stale.contains(&was))
    }

    /// Whether an op is as it was, except perhaps for which values it uses and what its regions
    /// hold.
    #[inline]
    pub(crate) fn is_alike(&self, op: Op) -> bool {
        self.after.is_alike(self.before, op)
    }

    /// Whether a block argument has the type and the location that it had.
    pub(crate) fn is_alike_argument(&self, arg: Value) -> bool {
        arg.index() < self.before.value_count()
            && self.before.ty(arg) == self.after.ty(arg)
            && self.before.value_location(arg).attr == self.after.value_location(arg).attr
    }

    /// Whether a block has the arguments that it had.
    pub(crate) fn has_same_arguments(&self, block: Block) -> bool {
        let args = self.after.args(block);
        block.index() < self.before.block_count()
            && self.before.args(block) == args
            && args.iter().all(|&arg| self.is_alike_argument(arg))
    }

    /// Whether an op and all that it holds are as they were.
    pub(crate) fn is_unchanged(&self, op: Op) -> bool {
        let (before, after) = (self.before, self.after);
        self.is_alike(op)
            && self.has_same_operands(op)
            && before.regions(op) == after.regions(op)
            && after.regions(op).iter().all(|&region| {
                before.entry(region) == after.entry(region)
                    && after.blocks(region).all(|b| self.is_unchanged_block(b))
            })
    }

    /// Each link is compared before it is followed, so every id here is one of both bodies.
    fn is_unchanged_block(&self, block: Block) -> bool {
        let (before, after) = (self.before, self.after);
        self.has_same_arguments(block)
            && before.next_block(block) == after.next_block(block)
            && before.first_op(block) == after.first_op(block)
            && after
                .ops(block)
                .all(|op| before.next_op(op) == after.next_op(op) && self.is_unchanged(op))
    }

    /// For an op that [is alike](Self::is_alike): whether it and its edges use the same values.
    #[inline]
    fn has_same_operands(&self, op: Op) -> bool {
        let (before, after) = (self.before, self.after);
        let are_same = |was: &[Value], now: &[Value]| {
            let is_same = |(&was, &now)| self.is_same_value(was, now);
            was.len() == now.len() && was.iter().zip(now).all(is_same)
        };
        let mut edges = before.edges(op).iter().zip(after.edges(op));
        are_same(before.operands(op), after.operands(op))
            && edges.all(|(&was, &now)| are_same(before.edge_args(was), after.edge_args(now)))
    }
}
