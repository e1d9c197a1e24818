//! The full names of all declarations, each with its index. They share one string, since every run
//! starts by entering more than a thousand.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::index::Heading;

#[derive(Default)]
pub(super) struct Names {
    text: Cow<'static, str>,
    by_heading: [HashTable<Named>; Heading::COUNT],
}

#[derive(Clone, Copy)]
struct Named {
    start: u32,
    end: u32,
    index: u32,
}

impl Named {
    #[inline]
    fn bytes(self, text: &str) -> &[u8] {
        &text.as_bytes()[self.start as usize..self.end as usize]
    }
}

#[inline]
fn hash(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

impl Names {
    /// Empty tables with room for so many names, which are all spelled in `text`.
    pub(super) fn new(text: &'static str, counts: [usize; Heading::COUNT]) -> Self {
        Self {
            text: text.into(),
            by_heading: counts.map(HashTable::with_capacity),
        }
    }

    pub(super) fn get(&self, name: &Range<u32>) -> &str {
        &self.text[name.start as usize..name.end as usize]
    }

    /// Every name under a heading, in no particular order.
    pub(super) fn of(&self, heading: Heading) -> impl Iterator<Item = &str> {
        self.by_heading[heading as usize]
            .iter()
            .map(|known| self.get(&(known.start..known.end)))
    }

    #[inline]
    pub(super) fn find(&self, heading: Heading, name: &str) -> Option<usize> {
        let name = name.as_bytes();
        let found = self.by_heading[heading as usize]
            .find(hash(name), |known| known.bytes(&self.text) == name);
        found.map(|named| named.index as usize)
    }

    /// Adds `dialect.name` to the text.
    pub(super) fn spell(&mut self, dialect: &str, name: &str) -> Range<u32> {
        let start = self.text.len() as u32;
        self.text.to_mut().extend([dialect, ".", name]);
        start..self.text.len() as u32
    }

    /// Enters a name that the text has. Returns whether it is new.
    #[inline]
    pub(super) fn add(
        &mut self,
        heading: Heading,
        Range { start, end }: Range<u32>,
        index: usize,
    ) -> bool {
        let text = &*self.text;
        let named = Named {
            start,
            end,
            index: index as u32,
        };
        let name = named.bytes(text);
        let own_hash = hash(name);
        let table = &mut self.by_heading[heading as usize];
        let is_new = table
            .find(own_hash, |known| known.bytes(text) == name)
            .is_none();
        if is_new {
            table.insert_unique(own_hash, named, |known| hash(known.bytes(text)));
        }
        is_new
    }

    /// Removes all the names of a dialect.
    pub(super) fn forget(&mut self, dialect: &str) {
        let prefix = format!("{dialect}.");
        for table in &mut self.by_heading {
            table.retain(|known| !known.bytes(&self.text).starts_with(prefix.as_bytes()));
        }
    }
}
