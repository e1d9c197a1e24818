//! A hash-consing table that threads fill together and read without locks.
//!
//! What costs most is a cache line that another core wrote last. So each thread works in a *lane*,
//! with a lock, blocks and an arena of its own, and the index, which must be shared, is a bare
//! array in which a lookup touches one line. Only growing the index needs the locks of all lanes.
//!
//! The items of a block are of one *family*, which can therefore be told without touching the item.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bumpalo::Bump;
use rustc_hash::FxBuildHasher;

/// With more threads than this, some share a lane.
const LANES: usize = 16;
pub(crate) const BLOCK: usize = 128;
/// How many cells of the index a lane claims at a time.
const CLAIM: usize = 64;
const FIRST_INDEX: usize = 1 << 9;

/// Gives equal items equal indices. Items may point into the interner's own arenas.
///
/// Indices are nearly dense, and those of the first family are consecutive from 0 at first.
pub(crate) struct Interner<T> {
    /// The first blocks, which are quicker to reach.
    near: Box<[OnceLock<Block<T>>]>,
    far: boxcar::Vec<Block<T>>,
    blocks_made: AtomicUsize,
    cells_claimed: AtomicUsize,
    lanes: [Padded; LANES],
}

struct Block<T> {
    family: u32,
    items: Box<[OnceLock<T>; BLOCK]>,
}

/// A lock that shares its cache line with no other.
#[repr(align(128))]
struct Padded(Mutex<Lane>);

impl Padded {
    #[inline]
    fn lock(&self) -> MutexGuard<'_, Lane> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Where one thread puts new items.
struct Lane {
    /// The same in every lane. A cell has a hash, and below it an item's index plus one; or zero.
    /// The length is a power of two, and probing is linear.
    index: Arc<[AtomicU64]>,
    /// How many more cells this lane may fill.
    claimed: usize,
    arena: Arena,
    /// For each family, the indices that are left in the lane's block.
    free: Vec<Range<usize>>,
}

/// Owns the slices inside interned items.
#[derive(Default)]
pub(crate) struct Arena(Bump);

impl Arena {
    /// Copies a slice into the arena.
    ///
    /// # Safety
    /// The copy really lives as long as the interner. It may be stored in the item being interned,
    /// and must leave the interner only with its lifetime shortened to a borrow of the interner.
    pub(crate) unsafe fn keep<E: Copy>(&self, slice: &[E]) -> &'static [E] {
        // SAFETY: a `Bump` neither moves nor frees an allocation until it is reset or dropped, and
        // it is never reset. The caller keeps the slice from outliving the drop.
        unsafe { &*std::ptr::from_ref(self.0.alloc_slice_copy(slice)) }
    }
}

fn empty_index(length: usize) -> Arc<[AtomicU64]> {
    (0..length).map(|_| AtomicU64::new(0)).collect()
}

/// Where the search for a hash starts. It keeps their order, so that growing the index is a sweep.
#[inline]
fn home(hash: u64, index: &[AtomicU64]) -> usize {
    ((hash * index.len() as u64) >> 32) as usize
}

impl<T> Interner<T> {
    /// An interner that is quickest for the first `usual` items.
    pub(crate) fn new(usual: usize) -> Self {
        let index = empty_index(FIRST_INDEX);
        let lane = |_| Lane {
            index: Arc::clone(&index),
            claimed: 0,
            arena: Arena::default(),
            free: Vec::new(),
        };
        Self {
            near: (0..usual / BLOCK).map(|_| OnceLock::new()).collect(),
            far: boxcar::Vec::new(),
            blocks_made: AtomicUsize::new(0),
            cells_claimed: AtomicUsize::new(0),
            lanes: std::array::from_fn(lane).map(|lane| Padded(Mutex::new(lane))),
        }
    }

    /// The index of the item that `is_key` accepts, which `make` supplies the first time. `family`
    /// is a small number.
    #[inline]
    pub(crate) fn intern(
        &self,
        (key, family): (&impl Hash, u32),
        is_key: impl Fn(&T) -> bool,
        make: impl Fn(&Arena) -> T,
    ) -> usize {
        // Probing needs every bit of the hash to be well mixed.
        let hash = FxBuildHasher.hash_one(key);
        let hash = (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        let mut lane = self.own_lane();
        let mut at = home(hash, &lane.index);
        let mut made = None;
        loop {
            let mut cell = lane.index[at].load(Ordering::Acquire);
            if cell == 0 {
                let index = *made.get_or_insert_with(|| self.push(&mut lane, family, &make));
                let filled = hash << 32 | (index as u64 + 1);
                // If another thread is first with an equal item, ours is never used.
                match lane.index[at].compare_exchange(
                    0,
                    filled,
                    Ordering::Release,
                    Ordering::Acquire,
                ) {
                    Ok(_) => {
                        lane.claimed -= 1;
                        return index;
                    }
                    Err(other) => cell = other,
                }
            }
            let index = cell as u32 as usize - 1;
            if cell >> 32 == hash && is_key(self.get(index)) {
                return index;
            }
            at = (at + 1) & (lane.index.len() - 1);
        }
    }

    /// This thread's lane, which may fill at least one cell.
    #[inline]
    fn own_lane(&self) -> MutexGuard<'_, Lane> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static LANE: usize = THREADS.fetch_add(1, Ordering::Relaxed) % LANES);
        let own = &self.lanes[LANE.with(|lane| *lane)];
        let lane = own.lock();
        if lane.claimed > 0 {
            lane
        } else {
            self.claim_cells(own, lane)
        }
    }

    #[cold]
    fn claim_cells<'a>(
        &'a self,
        own: &'a Padded,
        mut lane: MutexGuard<'a, Lane>,
    ) -> MutexGuard<'a, Lane> {
        let total = self.cells_claimed.fetch_add(CLAIM, Ordering::Relaxed) + CLAIM;
        while is_crowded(lane.index.len(), total) {
            drop(lane);
            self.grow(total);
            lane = own.lock();
        }
        lane.claimed += CLAIM;
        lane
    }

    /// Makes room in the index for `count` more items.
    pub(crate) fn reserve(&self, count: usize) {
        self.grow(self.cells_claimed.load(Ordering::Relaxed) + count);
    }

    fn grow(&self, total: usize) {
        let mut lanes = self.lanes.each_ref().map(Padded::lock);
        let mut length = lanes[0].index.len();
        while is_crowded(length, total) {
            length *= 2;
        }
        if length > lanes[0].index.len() {
            let larger = enlarged(&lanes[0].index, length);
            for lane in &mut lanes {
                lane.index = Arc::clone(&larger);
            }
        }
    }

    #[inline]
    fn push(&self, lane: &mut Lane, family: u32, make: impl FnOnce(&Arena) -> T) -> usize {
        let free = lane.free.get_mut(family as usize).and_then(Range::next);
        let index = free.unwrap_or_else(|| self.start_block(lane, family));
        self.block(index).items[index % BLOCK].get_or_init(|| make(&lane.arena));
        index
    }

    /// Returns the block's first index, and leaves the others to the lane.
    #[cold]
    fn start_block(&self, lane: &mut Lane, family: u32) -> usize {
        let block = Block {
            family,
            items: Box::new([const { OnceLock::new() }; BLOCK]),
        };
        let mut number = self.blocks_made.fetch_add(1, Ordering::Relaxed);
        match self.near.get(number) {
            Some(place) => _ = place.get_or_init(|| block),
            None => number = self.near.len() + self.far.push(block),
        }
        lane.free
            .resize(lane.free.len().max(family as usize + 1), 0..0);
        lane.free[family as usize] = number * BLOCK + 1..(number + 1) * BLOCK;
        number * BLOCK
    }

    #[inline(always)]
    fn block(&self, index: usize) -> &Block<T> {
        self.near
            .get(index / BLOCK)
            .and_then(OnceLock::get)
            .unwrap_or_else(|| self.far_block(index))
    }

    #[inline(never)]
    fn far_block(&self, index: usize) -> &Block<T> {
        (index / BLOCK)
            .checked_sub(self.near.len())
            .and_then(|number| self.far.get(number))
            .expect(FOREIGN)
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> &T {
        self.block(index).items[index % BLOCK].get().expect(FOREIGN)
    }

    #[inline]
    pub(crate) fn family(&self, index: usize) -> u32 {
        self.block(index).family
    }
}

const FOREIGN: &str = "an id is used with the context that made it";

fn is_crowded(index_length: usize, items: usize) -> bool {
    4 * items > 3 * index_length
}

/// A larger index with the same cells. No other thread may be using the old one.
fn enlarged(index: &[AtomicU64], length: usize) -> Arc<[AtomicU64]> {
    let larger = empty_index(length);
    for cell in index
        .iter()
        .map(|cell| cell.load(Ordering::Relaxed))
        .filter(|&cell| cell != 0)
    {
        let mut at = home(cell >> 32, &larger);
        while larger[at].load(Ordering::Relaxed) != 0 {
            at = (at + 1) & (larger.len() - 1);
        }
        larger[at].store(cell, Ordering::Relaxed);
    }
    larger
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_every_index() {
        let interner = Interner::<u32>::new(1000);
        let intern = |n| interner.intern((&n, n % 3), |&item| item == n, |_| n);
        let runs = inreg_base::parallel::map(
            20,
            20,
            || (),
            |(), _| (0..5_000).map(intern).collect::<Vec<_>>(),
        );
        assert!(runs.iter().all(|run| *run == runs[0]));
        for (&index, n) in runs[0].iter().zip(0..) {
            assert_eq!((*interner.get(index), interner.family(index)), (n, n % 3));
        }
    }
}
