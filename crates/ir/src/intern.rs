//! A hash-consing table that threads fill together and read without locks.
//!
//! What costs most is a cache line that another core wrote last. So each thread appends to blocks and an arena of its own,
//! and the index, which must be shared, is a bare array in which a lookup touches one line.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use bumpalo::Bump;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 32;
/// With more threads than this, some share a lane.
const LANES: usize = 16;
const BLOCK: usize = 128;

/// Gives equal items equal indices. Items may point into the interner's own arenas.
///
/// Indices are consecutive from 0 while one thread interns, and nearly dense after that.
pub(crate) struct Interner<T> {
    blocks: boxcar::Vec<Box<[OnceLock<T>; BLOCK]>>,
    shards: [Padded<Shard>; SHARDS],
    lanes: [Padded<Lane>; LANES],
}

/// A lock that shares its cache line with no other.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(Mutex<T>);

impl<T> Padded<T> {
    #[inline]
    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A part of the index, with linear probing.
#[derive(Default)]
struct Shard {
    /// A hash, and an item's index plus one; or zeros. The length is a power of two.
    cells: Vec<(u32, u32)>,
    used: usize,
}

/// Where one thread puts new items.
#[derive(Default)]
struct Lane {
    arena: Arena,
    /// The indices that are left in its block.
    free: std::ops::Range<usize>,
}

/// Owns the slices inside interned items.
#[derive(Default)]
pub(crate) struct Arena(Bump);

impl Arena {
    /// Copies a slice into the arena.
    ///
    /// # Safety
    /// The copy really lives as long as the interner. It may be stored in the item being interned, and
    /// must leave the interner only with its lifetime shortened to a borrow of the interner.
    pub(crate) unsafe fn keep<E: Copy>(&self, slice: &[E]) -> &'static [E] {
        // SAFETY: a `Bump` neither moves nor frees an allocation until it is reset or dropped, and it is
        // never reset. The caller keeps the slice from outliving the drop.
        unsafe { &*std::ptr::from_ref(self.0.alloc_slice_copy(slice)) }
    }
}

impl Shard {
    /// The cell with this hash that `is_match` accepts, or else the empty one where it belongs.
    #[inline]
    fn find(&mut self, hash: u32, is_match: impl Fn(usize) -> bool) -> &mut (u32, u32) {
        let (mask, mut at) = (self.cells.len() - 1, hash as usize);
        while let (other, index @ 1..) = self.cells[at & mask] {
            if other == hash && is_match(index as usize - 1) {
                break;
            }
            at += 1;
        }
        &mut self.cells[at & mask]
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![(0, 0); (2 * self.cells.len()).max(16)];
        for cell in std::mem::replace(&mut self.cells, larger).into_iter().filter(|cell| cell.1 != 0) {
            *self.find(cell.0, |_| false) = cell;
        }
    }
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { blocks: boxcar::Vec::new(), shards: Default::default(), lanes: Default::default() }
    }
}

impl<T> Interner<T> {
    /// The index of the item that `is_key` accepts, which `make` supplies the first time.
    #[inline]
    pub(crate) fn intern(&self, key: &impl Hash, is_key: impl Fn(&T) -> bool, make: impl FnOnce(&Arena) -> T) -> usize {
        // Probing needs every bit of the hash to be well mixed.
        let hash = FxBuildHasher.hash_one(key);
        let hash = (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let (mut shard, hash) = (self.shards[(hash >> 59) as usize % SHARDS].lock(), (hash >> 27) as u32);
        if 4 * shard.used >= 3 * shard.cells.len() {
            shard.grow();
        }
        let cell = shard.find(hash, |index| is_key(self.get(index)));
        if cell.1 != 0 {
            return cell.1 as usize - 1;
        }
        let index = self.push(make);
        *cell = (hash, index as u32 + 1);
        shard.used += 1;
        index
    }

    #[inline]
    fn push(&self, make: impl FnOnce(&Arena) -> T) -> usize {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static LANE: usize = THREADS.fetch_add(1, Ordering::Relaxed) % LANES);
        let mut lane = self.lanes[LANE.with(|lane| *lane)].lock();
        let index = lane.free.next().unwrap_or_else(|| {
            let start = BLOCK * self.blocks.push(Box::new([const { OnceLock::new() }; BLOCK]));
            lane.free = start + 1..start + BLOCK;
            start
        });
        self.blocks[index / BLOCK][index % BLOCK].get_or_init(|| make(&lane.arena));
        index
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &T {
        let item = self.blocks.get(index / BLOCK).and_then(|block| block[index % BLOCK].get());
        item.expect("an id is used with the context that made it")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_every_index() {
        let interner = Interner::<u64>::default();
        let intern_all =
            |(): &mut (), _| (0..20_000).map(|n| interner.intern(&n, |&item| item == n, |_| n)).collect::<Vec<_>>();
        let runs = inreg_base::parallel::map(4, 4, || (), intern_all);
        assert!(runs.iter().all(|run| *run == runs[0]));
        assert!(runs[0].iter().zip(0..).all(|(&index, n)| *interner.get(index) == n));
    }
}
