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

/// Adds up the times of phases that take turns quickly, if that is wanted.
pub struct Clock {
    last: Option<Instant>,
    /// The sums so far.
    pub times: Times,
}

impl Clock {
    /// A clock that starts now, or one that never looks at the time.
    pub fn new(is_running: bool) -> Self {
        Self {
            last: is_running.then(Instant::now),
            times: Times::default(),
        }
    }

    /// Adds the time since the last call to a phase.
    #[inline]
    pub fn charge(&mut self, phase: fn(&mut Times) -> &mut Duration) {
        if let Some(last) = &mut self.last {
            let now = Instant::now();
            *phase(&mut self.times) += now - std::mem::replace(last, now);
        }
    }

    /// Charges the time since the last call to nothing. Passes are timed by their runner.
    #[inline]
    pub fn restart(&mut self) {
        self.last = self.last.map(|_| Instant::now());
    }
}
