//! Runs numbered jobs on scoped threads, with results that do not depend on scheduling.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Runs `job` on `0..count` and returns the results in that order, or the error of the first job that fails.
///
/// Each thread makes one `state` and keeps it from job to job. Jobs start in increasing order, so a
/// job may wait for an earlier one. The calling thread is one of the `threads`.
pub fn try_map<S, T: Send, E: Send>(
    threads: usize,
    count: usize,
    state: impl Fn() -> S + Sync,
    job: impl Fn(&mut S, usize) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut state, mut done) = (state(), Vec::new());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= count {
                return done;
            }
            let result = job(&mut state, index);
            if result.is_err() {
                next.store(count, Ordering::Relaxed);
            }
            done.push((index, result));
        }
    };
    let mut done = std::thread::scope(|scope| {
        // A thread that the system refuses only leaves more jobs for the others.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads.min(count)).filter_map(spawn).collect();
        let mut done = work();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// [`try_map`] for jobs that cannot fail.
pub fn map<S, T: Send>(
    threads: usize,
    count: usize,
    state: impl Fn() -> S + Sync,
    job: impl Fn(&mut S, usize) -> T + Sync,
) -> Vec<T> {
    let Ok(results) =
        try_map(threads, count, state, |state, index| Ok::<T, std::convert::Infallible>(job(state, index)));
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_and_the_first_error_are_in_job_order() {
        for threads in [1, 2, 7] {
            assert_eq!(map(threads, 500, || (), |(), n| n * 2), (0..500).map(|n| n * 2).collect::<Vec<_>>());
            assert_eq!(try_map(threads, 500, || (), |(), n| if n % 100 == 99 { Err(n) } else { Ok(n) }), Err(99));
        }
    }
}
