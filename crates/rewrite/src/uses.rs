//! Counting the uses of values, in one sweep.

use inreg_ir::{Body, Op, Traits, Value};
use rustc_hash::FxHashMap;

/// How often each value was used inside an op, when the count was made.
pub struct UseCounts(FxHashMap<Value, u32>);

impl UseCounts {
    /// Counts the uses inside `root`, which must have no replacements pending.
    pub fn of(body: &Body<'_>, root: Op) -> Self {
        let mut counts = FxHashMap::default();
        for value in body.walk(root).flat_map(|op| body.used_values(op)) {
            *counts.entry(value).or_default() += 1;
        }
        Self(counts)
    }

    /// The number of uses; 0 for a value that is newer than the count.
    pub fn count(&self, value: Value) -> u32 {
        self.0.get(&value).copied().unwrap_or(0)
    }
}

/// Drops the pure ops inside `root` whose results nothing uses, and those that only such ops use.
pub fn drop_unused(body: &mut Body<'_>, root: Op) {
    drop_unused_if(body, root, |_, _| true);
}

/// Like [`drop_unused`], for only the ops that `admits` accepts.
pub fn drop_unused_if(body: &mut Body<'_>, root: Op, admits: impl Fn(&Body<'_>, Op) -> bool) {
    let mut uses = UseCounts::of(body, root);
    let mut pending: Vec<Op> = body.walk(root).skip(1).collect();
    while let Some(op) = pending.pop() {
        let is_unused = |op| {
            body.results(op)
                .iter()
                .all(|&result| uses.count(result) == 0)
        };
        let may_go = |op| {
            body.has(op, Traits::PURE)
                && !body.has(op, Traits::TERMINATOR)
                && body.regions(op).is_empty()
        };
        if body.block_of(op).is_some() && admits(body, op) && may_go(op) && is_unused(op) {
            for &operand in body.operands(op) {
                let count = uses.0.entry(operand).or_insert(1);
                *count -= 1;
                pending.extend(body.defining_op(operand).filter(|_| *count == 0));
            }
            body.remove(op);
        }
    }
}
