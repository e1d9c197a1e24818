//! Runs numbered jobs on scoped threads, with results that do not depend on scheduling.

mod helper;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};

use self::helper::{result_of, spawn};

/// Runs `job` on `0..count` and returns the results in that order, or the error of the first job
/// that fails.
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
        let mut state = state();
        let mut done = Vec::new();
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
        let helpers = Vec::from_iter((1..threads.min(count)).filter_map(|_| spawn(scope, work)));
        let mut done = work();
        done.extend(helpers.into_iter().flat_map(result_of));
        done
    });
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// [`try_map`] for jobs on texts of these lengths, of which none waits for another. The huge ones
/// start first, as the other threads would idle if one were left for last.
pub fn try_map_huge_first<S, T: Send, E: Send>(
    threads: usize,
    lengths: &[usize],
    state: impl Fn() -> S + Sync,
    job: impl Fn(&mut S, usize) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    const HUGE: usize = 128 << 10;
    let mut order = Vec::from_iter(0..lengths.len());
    let first_failed = AtomicUsize::new(usize::MAX);
    order.sort_by_key(|&index| Reverse(lengths[index] / HUGE));
    let done = map(threads, order.len(), state, |state, turn| {
        let index =
            Some(order[turn]).filter(|&index| index < first_failed.load(Ordering::Relaxed))?;
        Some((
            index,
            job(state, index).inspect_err(|_| _ = first_failed.fetch_min(index, Ordering::Relaxed)),
        ))
    });
    let mut done: Vec<_> = done.into_iter().flatten().collect();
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
    let Ok(results) = try_map(threads, count, state, |state, index| {
        Ok::<T, std::convert::Infallible>(job(state, index))
    });
    results
}

/// Runs two jobs, at once if there are several `threads`.
pub fn join<A, B: Send>(
    threads: usize,
    first: impl FnOnce() -> A,
    second: impl Fn() -> B + Sync,
) -> (A, B) {
    std::thread::scope(|scope| {
        let helper = (threads > 1).then(|| spawn(scope, &second)).flatten();
        (first(), helper.map_or_else(&second, result_of))
    })
}

/// Like [`map`], but hands each result to `take`, in order and on the calling thread, so that few
/// exist at a time.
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
            let state = &state;
            let run_next = &run_next;
            spawn(scope, move || {
                let mut state = state();
                std::iter::from_fn(|| run_next(&mut state))
                    .try_for_each(|done| sender.send(done).ok())
            });
        }
        let mut state = state();
        let mut ready = BTreeMap::new();
        (0..count).try_for_each(|wanted| {
            loop {
                if let Some(result) = ready.remove(&wanted) {
                    return take(result);
                }
                let done = receiver
                    .try_recv()
                    .ok()
                    .or_else(|| run_next(&mut state))
                    .or_else(|| receiver.recv().ok());
                ready.extend([done.expect("no job panics")]);
            }
        })
    })
}

/// Hands numbered items to a consumer in order, however threads finish them. No thread waits:
/// whichever finds the consumer idle takes it as far as it can go.
pub struct Sequencer<T, C> {
    waiting: Vec<Mutex<Option<T>>>,
    /// With the number of items that it has had.
    consumer: Mutex<(C, usize)>,
    consume: fn(&mut C, T),
}

impl<T, C> Sequencer<T, C> {
    /// A sequencer for the items `0..count`.
    pub fn new(count: usize, consumer: C, consume: fn(&mut C, T)) -> Self {
        Self {
            waiting: (0..count).map(|_| Mutex::new(None)).collect(),
            consumer: Mutex::new((consumer, 0)),
            consume,
        }
    }

    /// Supplies an item.
    pub fn add(&self, index: usize, item: T) {
        *self.waiting[index]
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Some(item);
        if let Ok(mut consumer) = self.consumer.try_lock() {
            let (consumer, count) = &mut *consumer;
            while let Some(item) = self
                .waiting
                .get(*count)
                .and_then(|next| next.lock().ok()?.take())
            {
                (self.consume)(consumer, item);
                *count += 1;
            }
        }
    }

    /// The consumer, once it has had every item that was supplied.
    pub fn finish(self) -> C {
        let (mut consumer, _) = self
            .consumer
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        for item in self
            .waiting
            .into_iter()
            .filter_map(|item| item.into_inner().ok()?)
        {
            (self.consume)(&mut consumer, item);
        }
        consumer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_and_the_first_error_are_in_job_order() {
        for threads in [1, 2, 7] {
            assert_eq!(
                map(threads, 500, || (), |(), n| n * 2),
                (0..500).map(|n| n * 2).collect::<Vec<_>>()
            );
            assert_eq!(
                try_map(
                    threads,
                    500,
                    || (),
                    |(), n| if n % 100 == 99 { Err(n) } else { Ok(n) }
                ),
                Err(99)
            );
            let lengths = Vec::from_iter((0..500).map(|n| n << 12));
            let fails = |(): &mut (), n| if n % 100 == 99 { Err(n) } else { Ok(n) };
            assert_eq!(try_map_huge_first(threads, &lengths, || (), fails), Err(99));
            let sequencer = Sequencer::new(500, Vec::new(), Vec::push);
            try_map_huge_first(
                threads,
                &lengths,
                || (),
                |(), n| fails(&mut (), 0).map(|_| sequencer.add(n, n)),
            )
            .unwrap();
            assert_eq!(sequencer.finish(), (0..500).collect::<Vec<_>>());
            let mut taken = Vec::new();
            let take = |n| (n < 300).then(|| taken.push(n)).ok_or(n);
            assert_eq!(in_order(threads, 500, || (), |(), n| n, take), Err(300));
            assert_eq!(taken, (0..300).collect::<Vec<_>>());
        }
    }
}
