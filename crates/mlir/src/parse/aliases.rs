//! `#name = attribute` and `!name = type`.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use inreg_base::{Id, IdVec, define_id};
use inreg_ir::{Attr, Name, Type};
use rustc_hash::FxHashMap;

use super::{Parsed, Parser};

define_id! {
    /// An alias, numbered in the order of the text.
    pub(crate) struct Alias
}

// What `Definition::value` holds when it is not an attribute's index.
const UNREAD: u32 = u32::MAX;
const FAILED: u32 = u32::MAX - 1;

struct Definition {
    offset: u32,
    value: AtomicU32,
}

/// The aliases of a file. Names are declared by one thread, and then any thread may supply their values.
pub(crate) struct AliasTable<'s> {
    definitions: IdVec<Alias, Definition>,
    /// Debug information has some 200,000 names such as `#loc123`, in a dozen families. A vector for each
    /// family is several times faster to fill and to search than one map.
    families: FxHashMap<&'s [u8], Vec<Option<Alias>>>,
    /// How many more cells those vectors may take, lest `#a999999999` cost gigabytes.
    spare_cells: usize,
    others: FxHashMap<&'s [u8], Alias>,
    /// `distinct[n]` is also a name with one meaning for the whole file.
    distinct: Mutex<FxHashMap<u64, Attr>>,
    /// So is the name of a type such as LLVM's named struct.
    named_types: Mutex<FxHashMap<Name, Type>>,
}

/// Splits `#loc12` into `#loc` and 12.
#[inline]
fn family_and_number(name: &[u8]) -> Option<(&[u8], usize)> {
    let (family, digits) = name.split_at(name.iter().rposition(|byte| !byte.is_ascii_digit())? + 1);
    let is_plain = (1..=8).contains(&digits.len()) && digits[0] != b'0';
    is_plain.then(|| (family, digits.iter().fold(0, |number, digit| number * 10 + usize::from(digit - b'0'))))
}

impl<'s> AliasTable<'s> {
    pub(crate) fn new(text_length: usize) -> Self {
        Self {
            definitions: IdVec::default(),
            families: FxHashMap::default(),
            spare_cells: text_length / 16,
            others: FxHashMap::default(),
            distinct: Mutex::default(),
            named_types: Mutex::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.definitions.len()
    }

    /// Where the alias's definition starts.
    pub(crate) fn offset(&self, alias: Alias) -> u32 {
        self.definitions[alias].offset
    }

    /// Declares a name, with its sigil, unless it is taken.
    pub(crate) fn declare(&mut self, name: &'s [u8], offset: u32) -> Option<Alias> {
        if !self.others.is_empty() && self.others.contains_key(name) {
            return None;
        }
        let alias = self.definitions.push(Definition { offset, value: AtomicU32::new(UNREAD) });
        if let Some((family, number)) = family_and_number(name) {
            let cells = self.families.entry(family).or_default();
            let needed = (number + 1).saturating_sub(cells.len());
            if needed <= self.spare_cells {
                self.spare_cells -= needed;
                cells.resize(cells.len() + needed, None);
                return cells[number].replace(alias).is_none().then_some(alias);
            }
        }
        self.others.insert(name, alias);
        Some(alias)
    }

    /// Gives an alias its value, or records that its definition has an error.
    pub(crate) fn define(&self, alias: Alias, value: Option<Attr>) {
        self.definitions[alias].value.store(value.map_or(FAILED, |attr| attr.index() as u32), Ordering::Release);
    }

    /// The value of an alias that is defined before `limit`. Waits if another thread is still reading it.
    #[inline]
    pub(super) fn lookup(&self, name: &[u8], limit: u32) -> Option<Attr> {
        let numbered = family_and_number(name).and_then(|(family, number)| *self.families.get(family)?.get(number)?);
        let definition = &self.definitions[numbered.or_else(|| self.others.get(name).copied())?];
        while definition.offset < limit {
            match definition.value.load(Ordering::Acquire) {
                UNREAD => std::thread::yield_now(),
                FAILED => break,
                index => return Some(Attr::new(index as usize)),
            }
        }
        None
    }

    /// Whether `distinct[id]` means `attr` wherever it has been seen.
    pub(super) fn claim_distinct(&self, id: u64, attr: Attr) -> bool {
        *self.distinct.lock().unwrap_or_else(PoisonError::into_inner).entry(id).or_insert(attr) == attr
    }
}

impl<'s> Parser<'s, '_> {
    /// Whether `name` has meant no other type than `ty` in this file, for types that their names identify.
    pub fn claim_type_name(&self, name: Name, ty: Type) -> bool {
        *self.aliases().named_types.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_insert(ty) == ty
    }

    #[inline]
    pub(super) fn aliases(&self) -> &AliasTable<'s> {
        self.shared_aliases.unwrap_or(&self.own_aliases)
    }

    /// The `#name` or `!name` that is next, with its sigil.
    #[inline]
    pub(crate) fn peek_sigil_name(&self) -> &'s [u8] {
        &self.rest()[..1 + self.peek_suffix().len()]
    }

    /// The value of an alias that is defined before the statement that is being read.
    #[inline]
    pub(super) fn alias(&self, name: &[u8]) -> Option<Attr> {
        self.aliases().lookup(name, self.statement_start)
    }

    /// Reads a definition, and returns its value. That of a type's alias is a type attribute.
    pub(crate) fn alias_definition(&mut self) -> Parsed<Attr> {
        let name = self.peek_sigil_name();
        if name.len() == 1 || name.contains(&b'.') {
            return self.error("expected the name of an alias, which has no '.'");
        }
        self.statement_start = self.offset();
        self.advance(name.len());
        self.expect(b'=')?;
        match (name[0], self.peek()) {
            (b'!', _) => Ok(self.cx.type_attr(self.ty()?)),
            // Its text is unique, so there is no point in remembering it.
            (_, b'#') if self.peek_suffix().contains('.') => self.nested(Self::new_dialect_attr),
            _ => self.attr(),
        }
    }

    /// Reads a definition into the parser's own table.
    pub(super) fn define_alias(&mut self) -> Parsed<()> {
        let (start, name) = (self.offset(), self.peek_sigil_name());
        let value = self.alias_definition()?;
        let Some(alias) = self.own_aliases.declare(name, start) else {
            return self.error_at(start, format!("the alias '{}' is defined twice", String::from_utf8_lossy(name)));
        };
        self.own_aliases.define(alias, Some(value));
        Ok(())
    }
}
