//! Runs numbered jobs on scoped threads, with results that do not depend on scheduling.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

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

/// Like [`map`], but hands each result to `take`, in order and on the calling thread, so that few exist at a time.
pub fn in_order<S, T: Send, E>(
    threads: usize,
    count: usize,
    state: impl Fn() -> S + Sync,
    job: impl Fn(&mut S, usize) -> T + Sync,
    mut take: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let next = AtomicUsize::new(0);
    let run_next = |state: &mut S| {
        let index = next.fetch_add(1, Ordering::Relaxed);
        (index < count).then(|| (index, job(state, index)))
    };
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(4 * threads);
        for sender in std::iter::repeat_n(sender, threads.min(count).saturating_sub(1)) {
            let (state, run_next) = (&state, &run_next);
            _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                let mut state = state();
                std::iter::from_fn(|| run_next(&mut state)).try_for_each(|done| sender.send(done).ok())
            });
        }
        let (mut state, mut ready) = (state(), BTreeMap::new());
        (0..count).try_for_each(|wanted| {
            loop {
                if let Some(result) = ready.remove(&wanted) {
                    return take(result);
                }
                let done = receiver.try_recv().ok().or_else(|| run_next(&mut state)).or_else(|| receiver.recv().ok());
                ready.extend([done.expect("no job panics")]);
            }
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_and_the_first_error_are_in_job_order() {
        for threads in [1, 2, 7] {
            assert_eq!(map(threads, 500, || (), |(), n| n * 2), (0..500).map(|n| n * 2).collect::<Vec<_>>());
            assert_eq!(try_map(threads, 500, || (), |(), n| if n % 100 == 99 { Err(n) } else { Ok(n) }), Err(99));
            let mut taken = Vec::new();
            let take = |n| (n < 300).then(|| taken.push(n)).ok_or(n);
            assert_eq!(in_order(threads, 500, || (), |(), n| n, take), Err(300));
            assert_eq!(taken, (0..300).collect::<Vec<_>>());
        }
    }
}
