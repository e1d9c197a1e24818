//! `#name = attribute` and `!name = type`.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use inreg_base::{Id, trailing_number};
use inreg_ir::{Attr, Name, Type};
use rustc_hash::FxHashMap;

use super::{Parsed, Parser};
use crate::scan;

// What `Entry::value` holds when it is not an attribute's index.
const UNREAD: u32 = u32::MAX;
const FAILED: u32 = u32::MAX - 1;
/// The offset of an entry that is no alias. Nothing is before it.
const VACANT: u32 = u32::MAX;

// The families that need no lookup.
const UNNUMBERED: usize = 0;
const LOCATIONS: usize = 1;

/// A name that starts with `#` or `!`, which may be an alias.
#[derive(Clone, Copy)]
pub(crate) struct AliasName<'s> {
    /// With its sigil.
    pub(super) text: &'s [u8],
    /// If it does, it is a dialect's type or attribute instead.
    pub(super) has_dot: bool,
    /// For `#loc12`, the length of `#loc` and 12.
    numbered: Option<(usize, usize)>,
}

impl<'s> AliasName<'s> {
    /// The name whose sigil is at `at`.
    #[inline(always)]
    pub(crate) fn at(text: &'s [u8], at: usize) -> Self {
        let end = at + 1 + scan::undotted_length(text, at + 1);
        if text.get(end) == Some(&b'.') {
            return Self {
                text: &text[at..end + scan::suffix_length(text, end)],
                has_dot: true,
                numbered: None,
            };
        }
        let last_bytes = text[..end]
            .last_chunk()
            .copied()
            .unwrap_or_else(|| padded_at_start(&text[..end]));
        let (number, digits) = trailing_number(last_bytes);
        let is_numbered = (1..8).contains(&digits)
            && text[end - digits] != b'0'
            && end - digits - at <= Stem::LONGEST;
        let numbered = is_numbered.then_some((end - digits - at, number as usize));
        Self {
            text: &text[at..end],
            has_dot: false,
            numbered,
        }
    }

    pub(super) fn show(self) -> std::borrow::Cow<'s, str> {
        String::from_utf8_lossy(self.text)
    }
}

#[cold]
fn padded_at_start(text: &[u8]) -> [u8; 8] {
    let mut padded = [b' '; 8];
    padded[8 - text.len()..].copy_from_slice(text);
    padded
}

/// What comes before the number in a name, in a form that is quick to hash and to compare.
#[derive(PartialEq, Eq, Hash)]
struct Stem(usize, u128, u128);

impl Stem {
    const LONGEST: usize = 32;

    /// Its first bytes and its last, which overlap.
    #[inline(always)]
    fn of(text: &[u8]) -> Self {
        if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            Self(
                text.len(),
                u128::from_le_bytes(first),
                u128::from_le_bytes(last),
            )
        } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            Self(
                text.len(),
                u64::from_le_bytes(first).into(),
                u64::from_le_bytes(last).into(),
            )
        } else {
            Self(
                text.len(),
                text.iter()
                    .fold(0, |word, &byte| word << 8 | u128::from(byte)),
                0,
            )
        }
    }
}

struct Entry {
    /// Where the definition starts.
    offset: u32,
    value: AtomicU32,
}

/// The aliases of a file. Names are declared by one thread, and then any thread may supply their
/// values.
///
/// Debug information has some 200,000 names such as `#loc123`, in a dozen families. A vector for
/// each family is several times faster to fill and to search than one map.
pub(crate) struct AliasTable<'s> {
    families: Vec<Vec<Entry>>,
    family_by_stem: FxHashMap<Stem, usize>,
    /// How many more entries the families may take, lest `#a999999999` cost gigabytes.
    spare_entries: usize,
    unnumbered: FxHashMap<&'s [u8], usize>,
    /// Whether a numbered name had to go among those.
    has_overflowed: bool,
    /// The family and the entry of each alias, in the order of the text.
    order: Vec<(u32, u32)>,
    /// `distinct[n]` is also a name with one meaning for the whole file.
    distinct: Mutex<FxHashMap<u64, Attr>>,
    /// So is the name of a type such as LLVM's named struct.
    named_types: Mutex<FxHashMap<Name, Type>>,
}

impl<'s> AliasTable<'s> {
    pub(crate) fn new(text_length: usize) -> Self {
        Self {
            families: vec![Vec::new(), Vec::new()],
            family_by_stem: FxHashMap::default(),
            spare_entries: text_length / 16,
            unnumbered: FxHashMap::default(),
            has_overflowed: false,
            order: Vec::new(),
            distinct: Mutex::default(),
            named_types: Mutex::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.order.len()
    }

    fn nth(&self, index: usize) -> &Entry {
        let (family, entry) = self.order[index];
        &self.families[family as usize][entry as usize]
    }

    /// Where the definition at an index starts.
    pub(crate) fn offset(&self, index: usize) -> u32 {
        self.nth(index).offset
    }

    /// Gives the alias at an index its value, or records that its definition has an error.
    pub(crate) fn define(&self, index: usize, value: Option<Attr>) {
        self.nth(index).value.store(
            value.map_or(FAILED, |attr| attr.index() as u32),
            Ordering::Release,
        );
    }

    #[inline(always)]
    fn family(&self, stem: &[u8]) -> Option<usize> {
        if stem == b"#loc" {
            Some(LOCATIONS)
        } else {
            self.family_by_stem.get(&Stem::of(stem)).copied()
        }
    }

    /// Declares a name and returns its index, unless it is taken.
    #[inline]
    pub(crate) fn declare(&mut self, name: AliasName<'s>, offset: u32) -> Option<usize> {
        if (self.has_overflowed || name.numbered.is_none())
            && self.unnumbered.contains_key(name.text)
        {
            return None;
        }
        let in_family = name.numbered.and_then(|(stem, number)| {
            let family = self.family(&name.text[..stem]).unwrap_or_else(|| {
                self.families.push(Vec::new());
                *self
                    .family_by_stem
                    .entry(Stem::of(&name.text[..stem]))
                    .or_insert(self.families.len() - 1)
            });
            self.spare_entries = self
                .spare_entries
                .checked_sub((number + 1).saturating_sub(self.families[family].len()))?;
            Some((family, number))
        });
        let (family, entry) = in_family.unwrap_or_else(|| {
            self.has_overflowed |= name.numbered.is_some();
            (
                UNNUMBERED,
                *self
                    .unnumbered
                    .entry(name.text)
                    .or_insert(self.families[UNNUMBERED].len()),
            )
        });
        let entries = &mut self.families[family];
        while entries.len() <= entry {
            entries.push(Entry {
                offset: VACANT,
                value: AtomicU32::new(UNREAD),
            });
        }
        (std::mem::replace(&mut entries[entry].offset, offset) == VACANT).then(|| {
            self.order.push((family as u32, entry as u32));
            self.order.len() - 1
        })
    }

    /// The value of an alias that is defined before `limit`. Waits if another thread is still
    /// reading it.
    #[inline]
    pub(super) fn lookup(&self, name: AliasName<'_>, limit: u32) -> Option<Attr> {
        let numbered = name
            .numbered
            .and_then(|(stem, number)| self.families[self.family(&name.text[..stem])?].get(number));
        let unnumbered = || Some(&self.families[UNNUMBERED][*self.unnumbered.get(name.text)?]);
        let entry = numbered
            .filter(|entry| entry.offset != VACANT)
            .or_else(unnumbered)
            .filter(|entry| entry.offset < limit)?;
        let mut spins = 0..1 << 12;
        loop {
            match entry.value.load(Ordering::Acquire) {
                // The wait is mostly shorter than a trip to the scheduler.
                UNREAD if spins.next().is_some() => std::hint::spin_loop(),
                UNREAD => std::thread::yield_now(),
                FAILED => return None,
                index => return Some(Attr::new(index as usize)),
            }
        }
    }

    /// The value of `#loc` and a number, wherever it is defined, if it has been read.
    #[inline]
    pub(super) fn numbered_location(&self, number: usize) -> Option<Attr> {
        let value = self.families[LOCATIONS]
            .get(number)?
            .value
            .load(Ordering::Acquire);
        (value < FAILED).then(|| Attr::new(value as usize))
    }

    /// Whether `distinct[id]` means `attr` wherever it has been seen.
    pub(super) fn claim_distinct(&self, id: u64, attr: Attr) -> bool {
        *self
            .distinct
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(id)
            .or_insert(attr)
            == attr
    }
}

impl<'s> Parser<'s, '_> {
    /// Whether `name` has meant no other type than `ty` in this file, for types that their names
    /// identify.
    pub fn claim_type_name(&self, name: Name, ty: Type) -> bool {
        *self
            .aliases()
            .named_types
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(name)
            .or_insert(ty)
            == ty
    }

    #[inline]
    pub(super) fn aliases(&self) -> &AliasTable<'s> {
        self.shared_aliases.unwrap_or(&self.own_aliases)
    }

    /// The `#name` or `!name` that is next, with its sigil.
    #[inline]
    pub(super) fn peek_alias(&self) -> AliasName<'s> {
        AliasName::at(self.text, self.at)
    }

    /// The value of an alias that is defined before the statement that is being read.
    #[inline]
    pub(super) fn alias(&self, name: AliasName<'_>) -> Option<Attr> {
        self.aliases().lookup(name, self.statement_start)
    }

    /// Reads a definition, and returns its value. That of a type's alias is a type attribute.
    pub(crate) fn alias_definition(&mut self) -> Parsed<Attr> {
        let name = self.peek_alias();
        if name.text.len() == 1 || name.has_dot {
            return self.error("expected the name of an alias, which has no '.'");
        }
        self.statement_start = self.offset();
        self.advance(name.text.len());
        self.expect(b'=')?;
        match (name.text[0], self.peek()) {
            (b'!', _) => Ok(self.cx.type_attr(self.ty()?)),
            // Its text is unique, so there is no point in remembering it.
            (_, b'#')
                if self.byte_at(self.at + 1 + scan::undotted_length(self.text, self.at + 1))
                    == b'.' =>
            {
                self.nested(Self::new_dialect_attr)
            }
            _ if self.eat_word("loc") => self.enclosed(b'(', b')', Self::location),
            _ => self.attr(),
        }
    }

    /// Reads a definition into the parser's own table.
    pub(super) fn define_alias(&mut self) -> Parsed<()> {
        let start = self.offset();
        let name = self.peek_alias();
        let value = self.alias_definition()?;
        let Some(alias) = self.own_aliases.declare(name, start) else {
            return self.error_at(
                start,
                format!("the alias '{}' is defined twice", name.show()),
            );
        };
        self.own_aliases.define(alias, Some(value));
        Ok(())
    }
}
