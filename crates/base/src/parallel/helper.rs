//! Starts a thread on another processor than the caller's.
//!
//! Linux often queues a new thread behind its parent, and an idle processor takes it over only at
//! the next tick, up to 4 ms later. A run has several parallel steps, and may be over in 30 ms.

use std::thread::{Builder, Scope, ScopedJoinHandle};

/// `None` if the system refuses the thread.
pub(super) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Option<ScopedJoinHandle<'scope, T>> {
    let parent = Processor::current();
    let helper = Builder::new().spawn_scoped(scope, move || {
        parent.leave();
        work()
    });
    parent.let_helper_leave();
    helper.ok()
}

/// Waits for a thread, and panics if it did.
pub(super) fn result_of<T>(helper: ScopedJoinHandle<'_, T>) -> T {
    helper
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(target_os = "linux")]
#[derive(Clone, Copy)]
struct Processor(usize);

#[cfg(target_os = "linux")]
impl Processor {
    fn current() -> Self {
        Self(rustix::thread::sched_getcpu())
    }

    /// Moves the calling thread off this processor, if it is there and may use another. Afterwards
    /// it may run wherever it could before.
    fn leave(self) {
        use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

        if Self::current().0 == self.0
            && self.0 < CpuSet::MAX_CPU
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(self.0);
            _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }

    /// A thread that waits for this processor must run before it can move.
    fn let_helper_leave(self) {
        std::thread::yield_now();
    }
}

/// Other systems are left to place threads.
#[cfg(not(target_os = "linux"))]
#[derive(Clone, Copy)]
struct Processor;

#[cfg(not(target_os = "linux"))]
impl Processor {
    fn current() -> Self {
        Self
    }

    fn leave(self) {}

    fn let_helper_leave(self) {}
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::thread::sched_getaffinity;

    use super::*;

    #[test]
    fn a_thread_that_has_moved_may_run_where_it_could_before() {
        let allowed = sched_getaffinity(None).unwrap();
        Processor::current().leave();
        assert_eq!(sched_getaffinity(None).unwrap(), allowed);
    }
}
