//! What the functions of a file share, which is read before any of them: named types, attribute
//! groups, the types of globals, and where each metadata node is.

use std::collections::BTreeMap;
use std::sync::Arc;

use inreg_base::{Diagnostic, parallel};
use inreg_dialects::ll;
use inreg_dialects::llvm::{Comdat, DataLayout, names};
use inreg_ir::{Attr, Context, Name, NamedAttr, Outer, SymbolList, Symbols, Type};
use rustc_hash::FxHashMap;

use crate::attributes::set_of;
use crate::block_addresses::{self, BlockAddress};
use crate::cursor::{Cursor, Ident, Result, error_at};
use crate::environment::{Environment, Global};
use crate::named_types::NamedTypes;
use crate::read::{Head, Reader, Setting};
use crate::scan::{self, BATCH_BYTES, Item, ItemKind};

/// How a text is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions<'a> {
    /// A data layout that takes the place of the file's own.
    pub data_layout: Option<&'a str>,
    /// The most threads to use. Zero counts as one.
    pub threads: usize,
}

/// The set that each `#number` stands for.
type AttributeGroups = BTreeMap<u32, Attr>;

/// Each comdat, and its position in the text.
type Comdats<'s> = FxHashMap<Ident<'s>, (usize, Comdat)>;

/// Each global, and the offset of its item.
type Globals<'s> = FxHashMap<Ident<'s>, (Global, u32)>;

/// A thread reads this many heads at a time.
const HEAD_BATCH: usize = 256;

pub(crate) struct Prelude<'s> {
    pub source: &'s [u8],
    pub items: Vec<Item>,
    pub env: Environment,
    pub data_layout: Vec<u8>,
    /// Where the triple is. That is the location of the module, as errors about its target are.
    pub triple_offset: u32,
    /// Whether the options gave another data layout than the text does.
    pub is_restated: bool,
    pub types: NamedTypes<'s>,
    /// The named types, in the order of the text.
    pub type_order: Vec<(Name, Type)>,
    pub attribute_groups: AttributeGroups,
    pub comdats: Comdats<'s>,
    pub globals: Globals<'s>,
    /// The number of each global that is spelled `@""`, by the offset of its item.
    pub unnamed: FxHashMap<u32, u32>,
    pub block_addresses: FxHashMap<Ident<'s>, Vec<BlockAddress<'s>>>,
    /// The heads of the functions and globals, in batches.
    heads: Vec<Vec<Head<'s>>>,
    /// The offsets of their items.
    head_offsets: Vec<u32>,
    /// The number and the offset of each metadata node, by increasing number.
    pub nodes: Vec<(u32, u32)>,
    pub outer: Arc<Outer>,
}

impl<'s> Prelude<'s> {
    pub(crate) fn read(cx: &Context, source: &'s [u8], options: ReadOptions<'_>) -> Result<Self> {
        if u32::try_from(source.len()).is_err() {
            return Err(Diagnostic::unlocated(
                "the file is above the limit of 4 GiB",
            ));
        }
        let threads = options.threads.max(1);
        let scan = scan::scan(source, threads);
        let searched = if scan.may_address_blocks { source } else { &[] };
        let mut prelude = Self {
            source,
            items: scan.items,
            env: Environment::new(cx, &[]),
            data_layout: Vec::new(),
            triple_offset: 0,
            is_restated: false,
            types: NamedTypes::default(),
            type_order: Vec::new(),
            attribute_groups: BTreeMap::new(),
            comdats: FxHashMap::default(),
            globals: FxHashMap::default(),
            unnamed: FxHashMap::default(),
            block_addresses: block_addresses::by_function(searched),
            heads: Vec::new(),
            head_offsets: Vec::new(),
            nodes: scan.nodes,
            outer: Arc::default(),
        };
        prelude.sort_nodes()?;
        let mut attrs = prelude.read_settings(cx, options.data_layout)?;
        let mut mark = |name| {
            let name = cx.name(name);
            let value = Attr::UNIT;
            attrs.push(NamedAttr { name, value });
        };
        mark(ll::MARK);
        prelude.env.program_space = crate::environment::default_space(&prelude.data_layout, b'P');
        prelude.env.has_typed_pointers = scan::has_typed_pointers(source);
        if prelude.env.has_typed_pointers {
            mark(ll::TYPED_POINTERS);
        }
        let types = prelude.items_of(ItemKind::Type);
        let types = Vec::from_iter(types.map(|item| prelude.cursor(item)));
        prelude.types = NamedTypes::index(cx, &types)?;
        prelude.read_definitions(cx, threads)?;
        let symbols = prelude.read_globals(cx, threads)?;
        prelude.env.has_sized_lifetimes = prelude.has_sized_lifetimes(cx);
        if prelude.env.has_sized_lifetimes {
            mark(ll::SIZED_LIFETIMES);
        }
        prelude.outer = Arc::new(Outer::new(attrs, symbols));
        Ok(prelude)
    }

    fn has_sized_lifetimes(&self, cx: &Context) -> bool {
        let takes_size = |(ident, (global, _)): (&Ident<'_>, &(Global, u32))| {
            matches!(ident, Ident::Text(name) if name.starts_with(b"llvm.lifetime."))
                && matches!(global.signature(cx), Some((_, [_, _], _)))
        };
        self.env.has_typed_pointers || self.globals.iter().any(takes_size)
    }

    /// The comdats, in the order of the text.
    pub(crate) fn comdat_list(&self, cx: &Context) -> Vec<(Name, Comdat)> {
        let mut all = Vec::from_iter(&self.comdats);
        all.sort_by_key(|&(_, &(position, _))| position);
        let all = all.into_iter();
        all.map(|(ident, &(_, selection))| (cx.name(ident.encode()), selection))
            .collect()
    }

    /// Whether an item may have a `blockaddress`.
    pub(crate) fn addresses_blocks(&self, item: Item) -> bool {
        !self.block_addresses.is_empty()
            && memchr::memmem::find(&self.source[item.span.range()], b"blockaddress").is_some()
    }

    pub(crate) fn cursor(&self, item: Item) -> Cursor<'s> {
        Cursor::new(
            &self.source[..item.span.end as usize],
            item.span.start as usize,
        )
    }

    pub(crate) fn head(&self, item: Item) -> &Head<'s> {
        let index = self.head_offsets.binary_search(&item.span.start);
        let index = index.expect("the item is a function or a global");
        &self.heads[index / HEAD_BATCH][index % HEAD_BATCH]
    }

    /// The items, in runs that are worth a thread's while.
    pub(crate) fn batches(&self) -> Vec<&[Item]> {
        let mut batches = Vec::new();
        let mut rest = self.items.as_slice();
        while let Some(first) = rest.first() {
            let count = rest.partition_point(|item| {
                ((item.span.start - first.span.start) as usize) < BATCH_BYTES
            });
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

    fn sort_nodes(&mut self) -> Result<()> {
        self.nodes.sort_unstable();
        match self.nodes.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(&[(number, first), (_, second)]) => {
                Err(redefinition(format!("!{number}"), first, second))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn items_of(&self, kind: ItemKind) -> impl Iterator<Item = Item> {
        self.items
            .iter()
            .copied()
            .filter(move |item| item.kind == kind)
    }

    /// Reads the module's header, and returns it as attributes.
    fn read_settings(&mut self, cx: &Context, layout: Option<&str>) -> Result<Vec<NamedAttr>> {
        let mut attrs = Vec::<NamedAttr>::new();
        let mut set = |name: &str, value| {
            let name = cx.name(name);
            attrs.retain(|attr| attr.name != name);
            attrs.push(NamedAttr { name, value });
        };
        let mut stated_layout = None;
        let mut triple_offset = 0;
        let mut assembly = Vec::new();
        let mut reader = Reader::new(cx, self);
        for item in self.items_of(ItemKind::Setting) {
            match reader.setting(item)? {
                (Setting::SourceFilename, text, _) => set(ll::SOURCE_FILENAME, text.attr()),
                (Setting::Triple, text, _) => {
                    triple_offset = item.span.start;
                    set(names::TARGET_TRIPLE, text.attr());
                }
                (Setting::DataLayout, text, offset) => stated_layout = Some((text, offset as u32)),
                (Setting::Assembly, line, _) => assembly.push(line.attr()),
            }
        }
        drop(reader);
        self.triple_offset = triple_offset;
        if !assembly.is_empty() {
            set(names::MODULE_ASM, cx.array_attr(&assembly));
        }
        let given = layout.map(|text| (cx.name(text), u32::MAX));
        if let Some((text, offset)) = given.or(stated_layout) {
            DataLayout::check_string(cx.bytes(text)).map_err(|why| Diagnostic::new(offset, why))?;
            set(names::DATA_LAYOUT, text.attr());
            self.data_layout = cx.bytes(text).to_vec();
            self.is_restated = stated_layout.is_none_or(|(stated, _)| stated != text);
        }
        Ok(attrs)
    }

    /// Reads the named types, the attribute groups and the comdats.
    fn read_definitions(&mut self, cx: &Context, threads: usize) -> Result<()> {
        // C++ has a comdat for most functions, and other languages have few.
        let comdat_count = self.items_of(ItemKind::Comdat).count();
        let (types, comdats) = parallel::join(
            threads_for_table(comdat_count, threads),
            || self.read_types_and_groups(cx),
            || self.read_comdats(cx, comdat_count),
        );
        let errors = [types.as_ref().err(), comdats.as_ref().err()];
        if let Some(first) = errors
            .into_iter()
            .flatten()
            .min_by_key(|error| error.offset())
        {
            return Err(first.clone());
        }
        (self.type_order, self.attribute_groups) = types?;
        self.comdats = comdats?;
        Ok(())
    }

    fn read_types_and_groups(&self, cx: &Context) -> Result<(Vec<(Name, Type)>, AttributeGroups)> {
        let mut reader = Reader::new(cx, self);
        let mut types = Vec::new();
        let mut groups = BTreeMap::new();
        for &item in &self.items {
            match item.kind {
                ItemKind::Type => types.push(reader.type_definition(item)?),
                ItemKind::AttributeGroup => {
                    // A second definition of a group adds to the first.
                    let (number, set) = reader.attribute_group(item)?;
                    let merge = |first: &mut Attr| {
                        let both = [*first, set].map(|set| cx.as_entries(set).unwrap_or_default());
                        *first = set_of(cx, both.concat());
                    };
                    groups.entry(number).and_modify(merge).or_insert(set);
                }
                _ => {}
            }
        }
        Ok((types, groups))
    }

    fn read_comdats(&self, cx: &Context, count: usize) -> Result<Comdats<'s>> {
        let mut reader = Reader::new(cx, self);
        let mut comdats = Comdats::with_capacity_and_hasher(count, Default::default());
        for item in self.items_of(ItemKind::Comdat) {
            let (ident, selection) = reader.comdat(item)?;
            if comdats.insert(ident, (comdats.len(), selection)).is_some() {
                let offset = item.span.start as usize;
                return Err(error_at(offset, "this comdat is defined twice"));
            }
        }
        Ok(comdats)
    }

    fn read_globals(&mut self, cx: &Context, threads: usize) -> Result<Symbols> {
        let items = Vec::from_iter(
            self.items
                .iter()
                .copied()
                .filter(|item| item.kind.is_global()),
        );
        cx.reserve_names(items.len());
        cx.reserve_attrs(2 * items.len());
        let (mut heads, mut symbols) = self.read_heads(cx, &items, threads)?;
        if heads.iter().flatten().any(|head| head.ident.is_empty()) {
            // Such a global takes the number after the last that any has, and its op needs that.
            let mut next = 0;
            for (item, head) in items.iter().zip(heads.iter().flatten()) {
                if let Ident::Number(number) = head.ident {
                    next = number + 1;
                } else if head.ident.is_empty() {
                    self.unnamed.insert(item.span.start, next);
                    next = next.saturating_add(1);
                }
            }
            (heads, symbols) = self.read_heads(cx, &items, threads)?;
        }
        self.head_offsets = items.iter().map(|item| item.span.start).collect();
        let (symbols, globals) = parallel::join(
            threads_for_table(items.len(), threads),
            || {
                self.env
                    .extend(heads.iter().flatten().map(|head| head.global));
                let mut all = SymbolList::default();
                symbols.into_iter().for_each(|part| all.append(&part));
                Symbols::index(cx, all)
            },
            || index_globals(&heads, &self.head_offsets),
        );
        self.globals = globals?;
        self.heads = heads;
        symbols
    }

    /// The heads and the symbols of each batch of `items`.
    fn read_heads(
        &self,
        cx: &Context,
        items: &[Item],
        threads: usize,
    ) -> Result<(Vec<Vec<Head<'s>>>, Vec<SymbolList>)> {
        let batches: Vec<&[Item]> = items.chunks(HEAD_BATCH).collect();
        let read = |reader: &mut Reader<'_, 's, '_>, index: usize| {
            let mut heads = Vec::with_capacity(batches[index].len());
            for &item in batches[index] {
                heads.push(reader.signature(item)?);
            }
            let mut symbols = SymbolList::default();
            symbols.collect(&reader.body);
            reader.clear();
            Ok::<_, Diagnostic>((heads, symbols))
        };
        let batches = parallel::try_map(threads, batches.len(), || Reader::new(cx, self), read)?;
        Ok(batches.into_iter().unzip())
    }
}

/// A small table of globals or comdats is filled sooner than a thread starts.
fn threads_for_table(length: usize, threads: usize) -> usize {
    if length > 1024 { threads } else { 1 }
}

fn index_globals<'s>(heads: &[Vec<Head<'s>>], offsets: &[u32]) -> Result<Globals<'s>> {
    let mut globals = Globals::with_capacity_and_hasher(offsets.len(), Default::default());
    for (head, &offset) in heads.iter().flatten().zip(offsets) {
        if let Some((_, first)) = globals.insert(head.ident.clone(), (head.global, offset)) {
            return Err(redefinition(format!("@{}", head.ident), first, offset));
        }
    }
    Ok(globals)
}

pub(crate) fn redefinition(name: String, first: u32, second: u32) -> Diagnostic {
    error_at(second as usize, format!("'{name}' is defined twice"))
        .with_note(first, "first defined here")
}
