//! Where the time of a run from text to text goes, apart from its passes.

use std::ops::AddAssign;
use std::time::{Duration, Instant};

/// The time of each phase, summed over threads.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Times {
    /// Reading the text.
    pub parse: Duration,
    /// Verifying what was read.
    pub verify: Duration,
    /// Making the new text.
    pub print: Duration,
}

impl AddAssign for Times {
    fn add_assign(&mut self, other: Self) {
        self.parse += other.parse;
        self.verify += other.verify;
        self.print += other.print;
    }
}

/// Runs `work`, and adds the time that it takes to `total`.
pub fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
