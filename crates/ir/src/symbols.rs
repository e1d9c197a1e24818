//! Looking up `@names`.
//!
//! An op of an unknown dialect may be a symbol table, as `gpu.module` is. It counts as one for the
//! names that are defined directly inside it. Any other name is looked up further out.

use std::collections::hash_map::Entry as MapEntry;
use std::ops::Range;

use inreg_base::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Attr, AttrKind, Body, Context, Name, NamedAttr, Op, OpKind, Traits};

/// What others may know about the op that defines a symbol, which may be in another thread's body.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// Which op it is, such as `func.func`.
    pub kind: OpKind,
    /// Its attributes, such as its type.
    pub attrs: &'a [NamedAttr],
    /// Whether it has a region that is not empty.
    pub has_body: bool,
    /// The op itself, if it was found in the body that was asked.
    pub op: Option<Op>,
}

/// A symbol table, named by the index of its own entry; `None` is the outermost one.
type Table = Option<u32>;

/// What becomes of the symbols in a body's top block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Top {
    /// They belong to the outermost table.
    InTable,
    /// The body's [`Outer`](crate::Outer) has them already.
    Skipped,
}

#[derive(Clone)]
struct Entry {
    table: Table,
    /// `None` for a table that is not itself a symbol.
    name: Option<Name>,
    kind: OpKind,
    op: Op,
    offset: u32,
    has_body: bool,
    /// Whether symbols are defined inside it.
    is_table: bool,
    attrs: Range<u32>,
}

/// Symbols that are collected but not yet indexed. Threads each fill one, then [`Symbols::index`]
/// joins them.
#[derive(Clone, Default)]
pub struct SymbolList {
    entries: Vec<Entry>,
    attrs: Vec<NamedAttr>,
    /// The nested modules whose ops are in several bodies: the entry of each, by its offset.
    divided: FxHashMap<u32, u32>,
}

impl SymbolList {
    /// Adds the symbols of a body, taking its top block for part of the outermost table.
    pub fn collect(&mut self, body: &Body<'_>) {
        self.collect_with_top(body, Top::InTable);
    }

    /// Fills an empty list from a body that holds a part of a nested module, inside copies of the
    /// `depth` nested modules around that part.
    pub fn collect_part(&mut self, body: &Body<'_>, depth: usize) {
        self.collect(body);
        let offsets = self.entries[..depth].iter().map(|entry| entry.offset);
        self.divided.extend(offsets.zip(0..));
    }

    fn collect_with_top(&mut self, body: &Body<'_>, top: Top) {
        let mut tables = FxHashMap::default();
        for op in body.walk_all() {
            let table = match body.parent(op) {
                None => (top == Top::InTable).then_some(None),
                Some(parent) => tables.get(&parent).map(|&entry| Some(entry)),
            };
            let name = table.and_then(|_| body.symbol_name(op));
            let is_table = !body.regions(op).is_empty() && is_table(body, op);
            if is_table {
                tables.insert(op, self.entries.len() as u32);
            } else if name.is_none() {
                continue;
            }
            let start = self.attrs.len() as u32;
            self.attrs.extend_from_slice(body.attrs(op));
            self.entries.push(Entry {
                table: table.flatten(),
                name,
                kind: body.kind(op),
                op,
                offset: body.location(op).offset,
                has_body: body
                    .regions(op)
                    .iter()
                    .any(|&region| body.entry(region).is_some()),
                is_table,
                attrs: start..self.attrs.len() as u32,
            });
        }
    }

    /// Adds the symbols of a later part of the same module.
    pub fn append(&mut self, later: &SymbolList) {
        // The divided modules lead the list, and an earlier part has entered the outer ones.
        let divided = &later.entries[..later.divided.len()];
        let known = divided
            .iter()
            .map_while(|entry| self.divided.get(&entry.offset).copied());
        let known: Vec<u32> = known.collect();
        let shift = (self.entries.len() - known.len()) as u32;
        let moved = |index: u32| known.get(index as usize).copied().unwrap_or(index + shift);
        self.divided.extend(
            later
                .divided
                .iter()
                .map(|(&offset, &index)| (offset, moved(index))),
        );
        let attrs = self.attrs.len() as u32;
        self.attrs.extend_from_slice(&later.attrs);
        self.entries
            .extend(later.entries[known.len()..].iter().map(|entry| Entry {
                table: entry.table.map(moved),
                attrs: entry.attrs.start + attrs..entry.attrs.end + attrs,
                ..*entry
            }));
    }
}

impl Body<'_> {
    /// The name of the symbol that an op defines. An op of an unknown dialect may have its
    /// `sym_name` among its attributes or its properties.
    pub fn symbol_name(&self, op: Op) -> Option<Name> {
        let cx = self.cx();
        let property = || {
            let properties = self
                .attrs(op)
                .iter()
                .find(|attr| attr.name == Name::PROPERTIES)?;
            cx.field(properties.value, "sym_name")
        };
        cx.as_name(self.attr(op, "sym_name").or_else(property)?)
    }
}

/// Whether an op with regions is declared to be a symbol table, or is unknown and holds a symbol.
fn is_table(body: &Body<'_>, op: Op) -> bool {
    if let Some(decl) = body.decl(op) {
        return decl.traits.contains(Traits::SYMBOL_TABLE);
    }
    let blocks = body
        .regions(op)
        .iter()
        .flat_map(|&region| body.blocks(region));
    blocks
        .flat_map(|block| body.ops(block))
        .any(|inner| body.symbol_name(inner).is_some())
}

/// An index of symbols. It holds copies, so it stays usable while a pass changes the bodies of
/// functions.
#[derive(Clone, Default)]
pub struct Symbols {
    list: SymbolList,
    by_name: FxHashMap<(Table, Name), u32>,
    tables: FxHashMap<Op, u32>,
}

impl Symbols {
    /// The symbols that a body defines.
    /// Fails if a table defines a name twice.
    pub fn of(body: &Body<'_>) -> Result<Self, Diagnostic> {
        let mut list = SymbolList::default();
        let top = if body.outer().is_none() {
            Top::InTable
        } else {
            Top::Skipped
        };
        list.collect_with_top(body, top);

        let tables = list
            .entries
            .iter()
            .zip(0..)
            .filter(|(entry, _)| entry.is_table)
            .map(|(entry, index)| (entry.op, index))
            .collect();
        Ok(Self {
            tables,
            ..Self::index(body.cx(), list)?
        })
    }

    /// Indexes the symbols of a whole module. Fails if a table defines a name twice.
    #[doc(hidden)]
    pub fn index(cx: &Context, list: SymbolList) -> Result<Self, Diagnostic> {
        let mut by_name =
            FxHashMap::with_capacity_and_hasher(list.entries.len(), Default::default());
        for (entry, index) in list.entries.iter().zip(0u32..) {
            let Some(name) = entry.name else { continue };
            match by_name.entry((entry.table, name)) {
                MapEntry::Vacant(vacant) => vacant.insert(index),
                // An unknown op need not be a table, so it may hold a name twice.
                MapEntry::Occupied(_)
                    if entry.table.is_some_and(|table| {
                        cx.op_decl(list.entries[table as usize].kind).is_none()
                    }) =>
                {
                    continue;
                }
                MapEntry::Occupied(first) => {
                    let message = format!("redefinition of symbol '@{}'", cx.show_name(name));
                    let first = list.entries[*first.get() as usize].offset;
                    return Err(Diagnostic::new(entry.offset, message)
                        .with_note(first, "first defined here"));
                }
            };
        }
        Ok(Self {
            list,
            by_name,
            tables: FxHashMap::default(),
        })
    }

    /// The symbol that `reference`, such as `@f` or `@a::@b`, means at `user`, an op of the indexed
    /// body.
    pub fn lookup<'a>(
        &'a self,
        body: &'a Body<'_>,
        user: Op,
        reference: Attr,
    ) -> Option<Symbol<'a>> {
        let AttrKind::Symbol { root, nested } = body.cx().attr(reference) else {
            return None;
        };
        let answers = |table: u32, owner: Op| {
            body.decl(owner).is_some() || self.by_name.contains_key(&(Some(table), root))
        };
        let nearest = || {
            body.ancestors(user).find_map(|owner| {
                self.tables
                    .get(&owner)
                    .copied()
                    .filter(|&table| answers(table, owner))
            })
        };
        let table = match self.tables.len() {
            0 => None,
            // The one table of a whole module is around every op, however deep.
            1 if body.outer().is_none() && body.parent(user).is_some() => self
                .tables
                .iter()
                .find(|&(&owner, &table)| answers(table, owner))
                .map(|(_, &table)| table),
            _ => nearest(),
        };
        // The body has only a part of the outermost table, and of one that is divided.
        let in_outer = body.outer().and_then(|outer| {
            let Some(table) = table else {
                return Some((outer, None));
            };
            let offset = self.list.entries[table as usize].offset;
            Some((outer, Some(*outer.symbols.list.divided.get(&offset)?)))
        });
        match in_outer {
            Some((outer, table)) => Some(Symbol {
                op: None,
                ..outer.symbols.find(table, root, nested)?
            }),
            None => self.find(table, root, nested),
        }
    }

    fn find(&self, table: Table, root: Name, nested: &[Name]) -> Option<Symbol<'_>> {
        let outermost = *self.by_name.get(&(table, root))?;
        let index = nested.iter().try_fold(outermost, |table, &name| {
            self.by_name.get(&(Some(table), name)).copied()
        })?;
        let entry = &self.list.entries[index as usize];
        let attrs = &self.list.attrs[entry.attrs.start as usize..entry.attrs.end as usize];
        Some(Symbol {
            kind: entry.kind,
            attrs,
            has_body: entry.has_body,
            op: Some(entry.op),
        })
    }
}

/// The references to symbols among some attributes, at any depth.
pub fn symbol_references<'a>(
    cx: &Context,
    attrs: impl IntoIterator<Item = &'a NamedAttr>,
) -> Vec<Attr> {
    let mut pending = Vec::from_iter(attrs.into_iter().map(|attr| attr.value));
    let mut seen = FxHashSet::default();
    let mut references = Vec::new();
    while let Some(attr) = pending.pop() {
        match cx.attr(attr) {
            AttrKind::Symbol { .. } => references.push(attr),
            AttrKind::Array(items) if seen.insert(attr) => pending.extend(items),
            AttrKind::Dict(fields) | AttrKind::Dialect { fields, .. } if seen.insert(attr) => {
                pending.extend(fields.iter().map(|field| field.value))
            }
            _ => {}
        }
    }
    references
}
