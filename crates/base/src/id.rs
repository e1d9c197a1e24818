//! Typed indices, and the tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A dense index with a type of its own. [`define_id!`](crate::define_id) implements it.
pub trait Id: Copy + Eq {
    /// The id at a position in its table.
    fn new(index: usize) -> Self;
    /// This id's position in its table.
    fn index(self) -> usize;
}

/// Defines a four-byte [`Id`] whose `Option` is four bytes too.
#[macro_export]
macro_rules! define_id {
    ($(#[$meta:meta])* $vis:vis struct $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        $vis struct $name(::std::num::NonZeroU32);

        impl $name {
            /// The id at a position that is fixed at compile time.
            #[doc(hidden)]
            #[inline]
            $vis const fn at(index: u32) -> Self {
                Self(::std::num::NonZeroU32::MIN.saturating_add(index))
            }
        }

        #[doc(hidden)]
        impl $crate::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                debug_assert!(index < u32::MAX as usize, "ids are 32 bits wide");
                Self::at(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                write!(f, "{}#{}", stringify!($name), $crate::Id::index(*self))
            }
        }
    };
}

/// A vector indexed by `K`.
#[derive(Clone, Debug)]
pub struct IdVec<K, V> {
    items: Vec<V>,
    key: PhantomData<fn(K)>,
}

impl<K, V> Default for IdVec<K, V> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            key: PhantomData,
        }
    }
}

impl<K: Id, V> IdVec<K, V> {
    /// Appends an item and returns its id.
    #[inline]
    pub fn push(&mut self, item: V) -> K {
        self.items.push(item);
        K::new(self.items.len() - 1)
    }

    /// The number of items.
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Makes room for `count` more items.
    pub fn reserve(&mut self, count: usize) {
        self.items.reserve(count);
    }

    /// Drops the items and keeps the allocation.
    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// The item of `key`, unless the vector is too short to have one.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.items.get(key.index())
    }

    /// Every id, in order. The iterator does not borrow the vector.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.items.len()).map(K::new)
    }

    /// Every item, in order.
    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.items.iter()
    }

    /// Makes this a copy of `other`, keeping the allocation.
    pub fn copy_from(&mut self, other: &Self)
    where
        V: Clone,
    {
        self.items.clone_from(&other.items);
    }

    /// Appends copies of `filler` until there are at least `len` items.
    #[inline]
    pub fn grow(&mut self, len: usize, filler: V)
    where
        V: Clone,
    {
        if len > self.items.len() {
            self.items.resize(len, filler);
        }
    }
}

impl<K: Id, V> Index<K> for IdVec<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.items[key.index()]
    }
}

impl<K: Id, V> IndexMut<K> for IdVec<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.items[key.index()]
    }
}

/// A map from dense ids that is cleared in constant time, so that scratch can be reused per slot or
/// per function without costing slots × blocks.
#[derive(Clone, Debug)]
pub struct IdMap<K, V> {
    /// An entry is present if it was written in the current epoch.
    entries: Vec<(u32, V)>,
    epoch: u32,
    key: PhantomData<fn(K)>,
}

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            epoch: 1,
            key: PhantomData,
        }
    }
}

impl<K: Id, V: Copy> IdMap<K, V> {
    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: K) -> Option<V> {
        self.entries
            .get(key.index())
            .filter(|entry| entry.0 == self.epoch)
            .map(|entry| entry.1)
    }

    /// The value of `key`, to change in place.
    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.entries
            .get_mut(key.index())
            .filter(|entry| entry.0 == self.epoch)
            .map(|entry| &mut entry.1)
    }

    /// Whether `key` has a value.
    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.get(key).is_some()
    }

    /// Sets the value of `key` and returns the one that it had.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        if key.index() >= self.entries.len() {
            self.entries
                .resize((key.index() + 1).next_multiple_of(256), (0, value));
        }
        let (epoch, old) = std::mem::replace(&mut self.entries[key.index()], (self.epoch, value));
        (epoch == self.epoch).then_some(old)
    }

    /// Removes the value of `key` and returns it.
    #[inline]
    pub fn remove(&mut self, key: K) -> Option<V> {
        let value = self.get(key)?;
        self.entries[key.index()].0 = 0;
        Some(value)
    }

    /// Removes every value.
    #[inline]
    pub fn clear(&mut self) {
        if self.epoch == u32::MAX {
            *self = Self::default();
        } else {
            self.epoch += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    define_id!(struct Key);

    #[test]
    fn clearing_forgets_entries_even_when_the_epoch_wraps() {
        let mut map = IdMap::default();
        map.insert(Key::at(3), 'a');
        map.epoch = u32::MAX;
        assert_eq!(map.insert(Key::at(900), 'b'), None);
        assert_eq!(map.insert(Key::at(900), 'c'), Some('b'));
        assert_eq!(map.get(Key::at(899)), None);
        map.clear();
        assert_eq!((map.get(Key::at(3)), map.get(Key::at(900))), (None, None));
    }
}
