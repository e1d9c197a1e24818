//! A hash-consing table that threads fill together and read without locks.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

use bumpalo::Bump;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 32;

/// Gives equal items equal indices. Items may point into the interner's own arenas.
pub(crate) struct Interner<T> {
    items: boxcar::Vec<T>,
    shards: [Shard; SHARDS],
}

/// Aligned so that two locks never share a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<(HashTable<Entry>, Arena)>);

/// The hash is kept so that growing the table does not visit the items.
struct Entry {
    hash: u32,
    index: u32,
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

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: boxcar::Vec::new(), shards: Default::default() }
    }
}

impl<T> Interner<T> {
    /// The index of the item that `is_key` accepts, which `make` supplies the first time.
    #[inline]
    pub(crate) fn intern(&self, key: &impl Hash, is_key: impl Fn(&T) -> bool, make: impl FnOnce(&Arena) -> T) -> usize {
        // The table takes its bucket from the low bits and its tag from the high ones.
        let widen = |hash: u32| u64::from(hash) * 0x1_0000_0001;
        let full_hash = FxBuildHasher.hash_one(key);
        let hash = full_hash as u32;
        let shard = &self.shards[(full_hash >> 48) as usize % SHARDS];
        let (table, arena) = &mut *shard.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = table.find(widen(hash), |entry| entry.hash == hash && is_key(self.get(entry.index as usize)));
        if let Some(entry) = found {
            return entry.index as usize;
        }
        let index = self.items.push(make(arena));
        table.insert_unique(widen(hash), Entry { hash, index: index as u32 }, |entry| widen(entry.hash));
        index
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &T {
        self.items.get(index).expect("an id is used with the context that made it")
    }

    pub(crate) fn len(&self) -> usize {
        self.items.count()
    }
}
