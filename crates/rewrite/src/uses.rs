//! Counting the uses of values, in one sweep.

use inreg_ir::{Body, Op, Value};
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
