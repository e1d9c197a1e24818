//! Numbers the names in a function.
//!
//! Generators count, as in `%v104729`, and a function may have a million such names. In one hash
//! table each would be a cache miss. So names that differ only in the low bits of their last number
//! share an entry, and a row of keys.

use std::borrow::Cow;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const ROW: usize = 32;
/// Names with fewer digits are few, and not worth a row.
const FEWEST_DIGITS: usize = 3;
const MOST_DIGITS: usize = 9;
const VACANT: u32 = u32::MAX;

struct Entry<'s> {
    stem: Cow<'s, [u8]>,
    /// How many digits follow the stem, and their high bits.
    counter: u32,
    /// Where its keys start.
    row: u32,
}

/// A name, taken apart.
struct Parts {
    stem_length: usize,
    counter: u32,
    column: usize,
}

impl Parts {
    #[inline]
    fn of(name: &[u8]) -> Self {
        let mut digits = 0;
        let mut number = 0;
        let mut weight = 1;
        for digit in name
            .iter()
            .rev()
            .take(MOST_DIGITS)
            .take_while(|byte| byte.is_ascii_digit())
        {
            (digits, number, weight) = (
                digits + 1,
                number + weight * usize::from(digit - b'0'),
                weight * 10,
            );
        }
        if digits < FEWEST_DIGITS {
            return Self {
                stem_length: name.len(),
                counter: 0,
                column: 0,
            };
        }
        Self {
            stem_length: name.len() - digits,
            counter: ((number / ROW) << 4 | digits) as u32,
            column: number % ROW,
        }
    }
}

/// Gives equal names equal keys, counting from 0 in the order in which it meets them.
#[derive(Default)]
pub struct NameKeys<'s> {
    entries: HashTable<Entry<'s>>,
    rows: Vec<u32>,
    count: u32,
}

#[inline]
fn hash(stem: &[u8], counter: u32) -> u64 {
    FxBuildHasher.hash_one((stem, counter))
}

impl<'s> NameKeys<'s> {
    /// The key of a name, which is a new one if the name is.
    #[inline]
    #[allow(clippy::ptr_arg, reason = "a borrowed name is kept without a copy")]
    pub fn key(&mut self, name: &Cow<'s, [u8]>) -> usize {
        let parts = Parts::of(name);
        let at = self
            .row(name, &parts)
            .unwrap_or_else(|| self.add_row(name.clone(), &parts))
            + parts.column;
        if self.rows[at] == VACANT {
            self.rows[at] = self.count;
            self.count += 1;
        }
        self.rows[at] as usize
    }

    /// Whether a name has a key.
    pub fn contains(&self, name: &[u8]) -> bool {
        let parts = Parts::of(name);
        self.row(name, &parts)
            .is_some_and(|row| self.rows[row + parts.column] != VACANT)
    }

    /// Forgets every name, in a time that depends on how many there were, and not on the most that
    /// there have been.
    pub fn clear(&mut self) {
        if self.entries.capacity() > 16 * self.entries.len().max(64) {
            self.entries = HashTable::new();
        }
        self.entries.clear();
        self.rows.clear();
        self.count = 0;
    }

    #[inline]
    fn row(
        &self,
        name: &[u8],
        &Parts {
            stem_length,
            counter,
            ..
        }: &Parts,
    ) -> Option<usize> {
        let stem = &name[..stem_length];
        let found = self.entries.find(hash(stem, counter), |entry| {
            entry.counter == counter && *entry.stem == *stem
        });
        found.map(|entry| entry.row as usize)
    }

    fn add_row(
        &mut self,
        name: Cow<'s, [u8]>,
        &Parts {
            stem_length,
            counter,
            ..
        }: &Parts,
    ) -> usize {
        let (row, stem) = match name {
            Cow::Borrowed(name) => (self.rows.len(), Cow::Borrowed(&name[..stem_length])),
            Cow::Owned(name) => (self.rows.len(), Cow::Owned(name[..stem_length].to_vec())),
        };
        self.rows
            .resize(row + if counter == 0 { 1 } else { ROW }, VACANT);
        let own_hash = hash(&stem, counter);
        let entry = Entry {
            stem,
            counter,
            row: row as u32,
        };
        self.entries
            .insert_unique(own_hash, entry, |entry| hash(&entry.stem, entry.counter));
        row
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_equal_names_share_a_key() {
        let names = [
            "v",
            "v1",
            "v01",
            "v001",
            "v0001",
            "v000",
            "v033",
            "w001",
            "v1000000001",
            "v2000000001",
            "001",
        ];
        let mut keys = NameKeys::default();
        for (index, name) in names.iter().enumerate() {
            assert!(!keys.contains(name.as_bytes()));
            assert_eq!(keys.key(&name.as_bytes().into()), index);
        }
        for (index, name) in names.iter().enumerate() {
            assert_eq!(keys.key(&name.as_bytes().to_vec().into()), index);
        }
        keys.clear();
        assert!(!keys.contains(b"v001"));
    }
}
