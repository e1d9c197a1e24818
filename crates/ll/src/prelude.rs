//! What the functions of a file share, which is read before any of them: named types, attribute
//! groups, the types of globals, and where each metadata node is.

use std::collections::hash_map::Entry;
use std::sync::{Arc, OnceLock};

use inreg_base::parallel;
use inreg_dialects::llvm::{DataLayout, LlvmType};
use inreg_ir::{Attr, Context, Name, NamedAttr, Outer, SymbolList, Symbols, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::block_addresses::{self, BlockAddress};
use crate::cursor::{Cursor, Ident, Result, error_at};
use crate::read::{Head, Reader};
use crate::scan::{self, BATCH_BYTES, Item, ItemKind};
use crate::vocabulary::{CommonTypes, Keys};

/// `%name = type ...`
pub(crate) struct NamedType {
    pub name: Name,
    /// Where the word after `type` is.
    pub definition: usize,
    /// What the name means inside a pointee: a reference for a struct, and otherwise what it
    /// abbreviates.
    pub reduced: OnceLock<Type>,
    pub complete: OnceLock<Type>,
}

/// What a use of `@name` needs to know.
#[derive(Clone, Copy)]
pub(crate) struct Global {
    pub symbol: Attr,
    /// The type of what it points to.
    pub ty: Type,
    pub address: Type,
    pub is_function: bool,
    pub offset: u32,
}

pub(crate) struct Prelude<'s> {
    pub source: &'s [u8],
    pub items: Vec<Item>,
    pub keys: Keys,
    pub common: CommonTypes,
    pub has_typed_pointers: bool,
    /// Whether lifetime markers take a size, as they do before LLVM 22.
    pub has_sized_lifetimes: bool,
    pub data_layout: Vec<u8>,
    /// The address space of functions.
    pub program_space: u32,
    pub types: FxHashMap<Ident<'s>, NamedType>,
    pub type_names: FxHashMap<Name, Ident<'s>>,
    pub attribute_groups: FxHashMap<u32, Attr>,
    pub comdats: FxHashSet<Ident<'s>>,
    pub globals: FxHashMap<Ident<'s>, Global>,
    pub block_addresses: FxHashMap<Ident<'s>, Vec<BlockAddress<'s>>>,
    /// The head of each function and global, by the offset of its item.
    heads: Vec<(u32, Head<'s>)>,
    /// The number and the offset of each metadata node, by increasing number.
    nodes: Vec<(u32, u32)>,
    pub outer: Arc<Outer>,
}

impl<'s> Prelude<'s> {
    pub(crate) fn read(cx: &Context, source: &'s [u8], threads: usize) -> Result<Self> {
        if u32::try_from(source.len()).is_err() {
            return Err(error_at(0, "the file is above the limit of 4 GiB"));
        }
        let scan = scan::scan(source, threads);
        let mut prelude = Self {
            source,
            items: scan.items,
            keys: Keys::new(cx),
            common: CommonTypes::new(cx),
            has_typed_pointers: scan::has_typed_pointers(source),
            has_sized_lifetimes: false,
            data_layout: Vec::new(),
            program_space: 0,
            types: FxHashMap::default(),
            type_names: FxHashMap::default(),
            attribute_groups: FxHashMap::default(),
            comdats: FxHashSet::default(),
            globals: FxHashMap::default(),
            block_addresses: block_addresses::by_function(if scan.may_address_blocks {
                source
            } else {
                &[]
            }),
            heads: Vec::new(),
            nodes: scan.nodes,
            outer: Arc::default(),
        };
        prelude.sort_nodes()?;
        let attrs = prelude.index_names(cx)?;
        prelude.read_types_and_groups(cx)?;
        let symbols = prelude.read_globals(cx, threads)?;
        let takes_size = |(ident, global): (&Ident<'_>, &Global)| {
            matches!(ident, Ident::Text(name) if name.starts_with(b"llvm.lifetime."))
                && matches!(
                    LlvmType::of(cx, global.ty),
                    LlvmType::Function { params: [_, _], .. }
                )
        };
        prelude.has_sized_lifetimes =
            prelude.has_typed_pointers || prelude.globals.iter().any(takes_size);
        prelude.outer = Arc::new(Outer { attrs, symbols });
        Ok(prelude)
    }

    pub(crate) fn cursor(&self, item: Item) -> Cursor<'s> {
        Cursor::new(
            &self.source[..item.span.end as usize],
            item.span.start as usize,
        )
    }

    pub(crate) fn head(&self, item: Item) -> &Head<'s> {
        let index = self
            .heads
            .binary_search_by_key(&item.span.start, |&(offset, _)| offset);
        &self.heads[index.expect("the item is a function or a global")].1
    }

    /// The items, in runs that are worth a thread's while.
    pub(crate) fn batches(&self) -> Vec<&[Item]> {
        let mut batches = Vec::new();
        let mut rest = self.items.as_slice();
        while let Some(first) = rest.first() {
            let count = rest.partition_point(|item| {
                ((item.span.start - first.span.start) as usize) < BATCH_BYTES
            });
            // Whether one of these is printed is decided last, so it has a batch to itself.
            let order = rest[..count]
                .iter()
                .position(|item| item.kind == ItemKind::UseListOrder);
            let count = order.map_or(count, |position| position.max(1));
            batches.push(
                rest.split_off(..count)
                    .expect("the count is within the slice"),
            );
        }
        batches
    }

    /// Where the definition of `!number` starts.
    #[inline]
    pub(crate) fn node(&self, number: u32) -> Option<usize> {
        let index = match self.nodes.get(number as usize) {
            Some(&(found, _)) if found == number => number as usize,
            _ => self
                .nodes
                .binary_search_by_key(&number, |&(number, _)| number)
                .ok()?,
        };
        Some(self.nodes[index].1 as usize)
    }

    /// A cursor at what `!number` is defined as.
    pub(crate) fn definition_of_node(&self, number: u32) -> Option<Cursor<'s>> {
        let mut cursor = Cursor::new(self.source, self.node(number)?);
        cursor.metadata_name();
        cursor.eat(b'=');
        cursor.eat_word("distinct");
        Some(cursor)
    }

    /// The address space that the data layout gives after `letter`: `A`, `G` or `P`.
    pub(crate) fn default_space(&self, letter: u8) -> u32 {
        let stated = self
            .data_layout
            .split(|&byte| byte == b'-')
            .rev()
            .find_map(|part| part.strip_prefix(&[letter]));
        stated
            .and_then(|digits| str::from_utf8(digits).ok()?.parse().ok())
            .unwrap_or(0)
    }

    fn sort_nodes(&mut self) -> Result<()> {
        self.nodes.sort_unstable();
        match self.nodes.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(&[(number, first), (_, second)]) => {
                Err(redefinition(format!("!{number}"), first, second))
            }
            _ => Ok(()),
        }
    }

    /// Notes the names of types and comdats, and returns the attributes of the module.
    fn index_names(&mut self, cx: &Context) -> Result<Vec<NamedAttr>> {
        let mut attrs = vec![NamedAttr {
            name: cx.name(inreg_dialects::ll::MARK),
            value: Attr::UNIT,
        }];
        for &item in &self.items {
            let mut cursor = self.cursor(item);
            match item.kind {
                ItemKind::Type => {
                    let ident = cursor.ident()?;
                    cursor.expect(b'=')?;
                    cursor.expect_word("type")?;
                    let name = cx.name(ident.encode());
                    let definition = cursor.offset();
                    let reduced = OnceLock::new();
                    if cursor.at_word("opaque")
                        || cursor.eat(b'{')
                        || (cursor.eat(b'<') && cursor.eat(b'{'))
                    {
                        reduced.get_or_init(|| LlvmType::StructReference(name).intern(cx));
                    }
                    self.type_names.insert(name, ident.clone());
                    let named = NamedType {
                        name,
                        definition,
                        reduced,
                        complete: OnceLock::new(),
                    };
                    if let Some(first) = self.types.insert(ident.clone(), named) {
                        return Err(redefinition(
                            format!("%{ident}"),
                            first.definition as u32,
                            item.span.start,
                        ));
                    }
                }
                ItemKind::Comdat => {
                    let is_first = self.comdats.insert(cursor.ident()?);
                    is_first.then_some(()).ok_or_else(|| {
                        error_at(item.span.start as usize, "this comdat is defined twice")
                    })?;
                }
                ItemKind::Setting if cursor.eat_word("target") => {
                    let is_layout = cursor.word() == b"datalayout";
                    cursor.expect(b'=')?;
                    let offset = cursor.offset();
                    let text = cursor.string()?;
                    let name = cx.name(if is_layout {
                        "llvm.data_layout"
                    } else {
                        "llvm.target_triple"
                    });
                    attrs.retain(|attr| attr.name != name);
                    attrs.push(NamedAttr {
                        name,
                        value: cx.name(&text).attr(),
                    });
                    if is_layout {
                        DataLayout::check_string(&text)
                            .map_err(|message| error_at(offset, message))?;
                        self.data_layout = text.into_owned();
                    }
                }
                _ => {}
            }
        }
        self.program_space = self.default_space(b'P');
        Ok(attrs)
    }

    fn read_types_and_groups(&mut self, cx: &Context) -> Result<()> {
        let mut reader = Reader::new(cx, self);
        let mut groups = FxHashMap::default();
        for &item in &self.items {
            match item.kind {
                ItemKind::Type => _ = reader.type_definition(item)?,
                ItemKind::AttributeGroup => groups.extend([reader.attribute_group(item)?]),
                _ => {}
            }
        }
        drop(reader);
        self.attribute_groups = groups;
        Ok(())
    }

    fn read_globals(&mut self, cx: &Context, threads: usize) -> Result<Symbols> {
        let is_global = |item: &&Item| {
            matches!(
                item.kind,
                ItemKind::Definition | ItemKind::Declaration | ItemKind::Global
            )
        };
        let items: Vec<Item> = self.items.iter().filter(is_global).copied().collect();
        let batches: Vec<&[Item]> = items.chunks(256).collect();
        let read = |reader: &mut Reader<'_, 's, '_>, index: usize| {
            let globals = batches[index]
                .iter()
                .map(|&item| reader.signature(item))
                .collect::<Result<Vec<_>>>()?;
            let mut symbols = SymbolList::default();
            symbols.collect(&reader.body);
            reader.body.clear();
            Ok((globals, symbols))
        };
        let batches = parallel::try_map(threads, batches.len(), || Reader::new(cx, self), read)?;
        let mut all = SymbolList::default();
        self.globals.reserve(items.len());
        self.heads.reserve(items.len());
        for (globals, symbols) in batches {
            all.append(&symbols);
            for (head, global) in globals {
                let entry = self.globals.entry(head.ident.clone());
                self.heads.push((global.offset, head));
                match entry {
                    Entry::Vacant(vacant) => _ = vacant.insert(global),
                    Entry::Occupied(first) => {
                        return Err(redefinition(
                            format!("@{}", first.key()),
                            first.get().offset,
                            global.offset,
                        ));
                    }
                }
            }
        }
        Symbols::index(cx, all)
    }
}

pub(crate) fn redefinition(name: String, first: u32, second: u32) -> inreg_base::Diagnostic {
    error_at(second as usize, format!("'{name}' is defined twice"))
        .with_note(first, "first defined here")
}
