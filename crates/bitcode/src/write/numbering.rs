//! The ids that all the functions of a module share, and the records for those that are new.

use std::ops::Deref;

use inreg_base::Diagnostic;
use inreg_dialects::ll;
use inreg_dialects::llvm::{Linkage, LlvmType, names};
use inreg_ir::{Attr, Context, Name, NamedAttr, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::TypeNumbering;
use super::{Records, error_at_offset};
use crate::Result;
use crate::attributes::{self, List, Place};
use crate::bitstream::Writer;
use crate::cases::{FIXED_SYNC_SCOPES, LINKAGES};
use crate::codes::{block, metadata, module, only};
use crate::read::Outline;

/// The blocks that [`Numbering::additions`] has records for, in an order that LLVM can read.
pub(crate) const TABLE_BLOCKS: [u32; 6] = [
    block::TYPES,
    block::ATTRIBUTE_GROUPS,
    block::ATTRIBUTE_LISTS,
    block::METADATA_KINDS,
    block::BUNDLE_TAGS,
    block::SYNC_SCOPES,
];

/// The position of each block whose address is taken, by its function and its label.
pub(crate) type BlockPositions = FxHashMap<(Name, Name), u32>;

/// Something that has no id yet.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Need {
    Type(Type),
    Attributes(List),
    Name(NameTable, Name),
    /// An intrinsic of this name and type, which the module does not declare.
    Declaration(Name, Type),
    /// The position of the block that a `blockaddress` names by a function and a label.
    Block(Name, Name),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum NameTable {
    MetadataKinds,
    BundleTags,
    SyncScopes,
}

/// Keys that are numbered as they come.
struct Table<K> {
    ids: FxHashMap<K, u32>,
    next: u32,
    new: Records,
}

impl<K: Eq + std::hash::Hash> Table<K> {
    /// `first` is the least id that a new key may get.
    fn new(known: impl IntoIterator<Item = (K, u32)>, first: u32) -> Self {
        let mut table = Self {
            ids: FxHashMap::default(),
            next: first,
            new: Records::default(),
        };
        for (key, id) in known {
            table.next = table.next.max(id + 1);
            // A file may have one key twice. The choice must not depend on the order here.
            let least = table.ids.entry(key).or_insert(id);
            *least = id.min(*least);
        }
        table
    }

    fn add(&mut self, key: K) -> u32 {
        self.ids.insert(key, self.next);
        self.next += 1;
        self.next - 1
    }
}

pub(crate) struct Numbering<'cx> {
    cx: &'cx Context,
    data_layout: &'cx [u8],
    /// The address space of an `alloca` that states none.
    pub(super) stack_space: u32,
    types: TypeNumbering,
    definitions: FxHashMap<Name, Type>,
    groups: Table<(Place, Attr)>,
    lists: Table<List>,
    /// By [`NameTable`].
    names: [Table<Name>; 3],
    /// The id of each global, and the type of what it points to.
    globals: FxHashMap<Name, (u32, Type)>,
    /// The new declarations, which are numbered after the module's constants. That way no id
    /// outside a function changes.
    declarations: Vec<(Name, Type)>,
    declaration_ids: FxHashMap<(Name, Type), u32>,
    /// How many globals and constants the module has, without those declarations.
    pub(super) stated_values: u32,
    pub blocks: BlockPositions,
}

impl<'cx> Numbering<'cx> {
    /// For a file that has nothing yet. The module has these `attrs`, and these named `structs`.
    pub(super) fn new(
        cx: &'cx Context,
        attrs: &[NamedAttr],
        structs: &[(Name, Type)],
        globals: FxHashMap<Name, (u32, Type)>,
    ) -> Self {
        let has_typed_pointers = cx.find(attrs, ll::TYPED_POINTERS).is_some();
        let data_layout = cx
            .find(attrs, names::DATA_LAYOUT)
            .and_then(|text| cx.as_string(text));
        let data_layout = data_layout.unwrap_or_default();
        Self {
            cx,
            data_layout,
            stack_space: inreg_ll::default_space(data_layout, b'A'),
            types: TypeNumbering::new(cx, &[], has_typed_pointers),
            definitions: structs.iter().copied().collect(),
            groups: Table::new([], 1),
            lists: Table::new([], 1),
            names: [(); 3].map(|()| Table::new([], 0)),
            stated_values: globals.len() as u32,
            globals,
            declarations: Vec::new(),
            declaration_ids: FxHashMap::default(),
            blocks: FxHashMap::default(),
        }
    }

    /// With the ids that a file has already.
    pub(crate) fn of(cx: &'cx Context, outline: &Outline<'_>) -> Self {
        let Outline {
            types, attributes, ..
        } = outline;
        let globals = outline.globals.iter();
        let globals = globals.map(|global| (global.name, (global.id, global.ty)));
        let kinds = outline.metadata_kinds.iter();
        let listed = |names: &[Name]| Table::new(names.iter().copied().zip(0..), 0);
        Self {
            types: TypeNumbering::new(cx, &types.types, types.has_typed_pointers),
            groups: Table::new(attributes.groups.iter().map(|(&id, &key)| (key, id)), 1),
            lists: Table::new(attributes.lists.iter().cloned().zip(1..), 1),
            names: [
                Table::new(kinds.map(|(&id, &name)| (name, id as u32)), 0),
                listed(&outline.bundle_tags),
                listed(&outline.sync_scopes),
            ],
            stated_values: outline.values.definitions.len() as u32,
            ..Self::new(cx, &outline.attrs, &[], globals.collect())
        }
    }

    /// The id of the first value of each function.
    pub(super) fn value_count(&self) -> u32 {
        self.stated_values + self.declarations.len() as u32
    }

    pub(crate) fn type_count(&self) -> u32 {
        self.types.count
    }

    pub(super) fn has_typed_pointers(&self) -> bool {
        self.types.has_typed_pointers
    }

    /// The width of the offsets that the data layout gives to a pointer, as
    /// `pN:size:abi:pref:index`.
    pub(super) fn index_width(&self, pointer: Type) -> u32 {
        let layout = String::from_utf8_lossy(self.data_layout);
        let stated = |space: u32| {
            let mut entries = layout
                .rsplit('-')
                .filter_map(|entry| entry.strip_prefix('p'));
            entries.find_map(|entry| {
                let numbers: Vec<u32> = entry.split(':').map(|n| n.parse().unwrap_or(0)).collect();
                (numbers[0] == space).then(|| numbers.get(4).or(numbers.get(1)).copied())?
            })
        };
        let space = LlvmType::of(self.cx, pointer).address_space().unwrap_or(0);
        stated(space).or_else(|| stated(0)).unwrap_or(64).max(1)
    }

    pub(crate) fn has_new_declarations(&self) -> bool {
        !self.declarations.is_empty()
    }

    pub(crate) fn add_all(&mut self, needs: &Needs) -> Result<()> {
        for (need, offset) in needs {
            self.add(need)
                .map_err(|error| error_at_offset(*offset, error.message().to_owned()))?;
        }
        Ok(())
    }

    /// Gives something an id, unless it has one by now, and returns that.
    fn add(&mut self, need: &Need) -> Result<u32> {
        match *need {
            Need::Type(ty) => Ok(self.types.add(self.cx, ty, &self.definitions)),
            Need::Attributes(ref list) => self.add_list(list),
            Need::Name(table, name) => Ok(self.add_name(table, name)),
            Need::Declaration(name, ty) => {
                self.types.add(self.cx, ty, &self.definitions);
                let index = self.declaration_ids.entry((name, ty)).or_insert_with(|| {
                    self.declarations.push((name, ty));
                    self.declarations.len() as u32 - 1
                });
                Ok(self.stated_values + *index)
            }
            Need::Block(function, label) => {
                self.blocks.get(&(function, label)).copied().ok_or_else(|| {
                    Diagnostic::unlocated(format!(
                        "a 'blockaddress' names a block that '@{}' does not have",
                        self.cx.show_name(function)
                    ))
                })
            }
        }
    }

    fn add_list(&mut self, list: &List) -> Result<u32> {
        if let Some(&id) = self.lists.ids.get(list) {
            return Ok(id);
        }
        let groups = list.iter().map(|&group| self.group(group));
        let groups = groups.collect::<Result<Vec<u64>>>()?;
        self.lists.new.add(only::ATTRIBUTE_LIST, groups);
        Ok(self.lists.add(list.clone()))
    }

    fn group(&mut self, (place, dict): (Place, Attr)) -> Result<u64> {
        if let Some(&id) = self.groups.ids.get(&(place, dict)) {
            return Ok(id.into());
        }
        let type_id = |ty| self.types.add(self.cx, ty, &self.definitions);
        let operands = attributes::encode(self.cx, dict, type_id)?;
        let id = self.groups.add((place, dict)).into();
        let operands = [id, place.0.into()].into_iter().chain(operands);
        self.groups.new.add(only::ATTRIBUTE_GROUP, operands);
        Ok(id)
    }

    fn add_name(&mut self, table: NameTable, name: Name) -> u32 {
        let names = &mut self.names[table as usize];
        if let Some(&id) = names.ids.get(&name) {
            return id;
        }
        let text = self.cx.bytes(name);
        if table == NameTable::SyncScopes {
            for fixed in FIXED_SYNC_SCOPES.iter().skip(names.next as usize) {
                names.add(self.cx.name(fixed));
                names
                    .new
                    .add_string(only::SYNC_SCOPE, &[], fixed.as_bytes());
            }
        }
        let id = names.add(name);
        match table {
            NameTable::MetadataKinds => {
                names
                    .new
                    .add_string(metadata::KIND, &[id.into()], &text[1..])
            }
            NameTable::BundleTags => names.new.add_string(only::BUNDLE_TAG, &[], text),
            NameTable::SyncScopes => names.new.add_string(only::SYNC_SCOPE, &[], text),
        }
        id
    }

    /// Gives `write` the records that one of the [`TABLE_BLOCKS`] gains. Those of types do not
    /// include their count.
    pub(crate) fn additions(
        &self,
        id: u32,
        write: impl FnOnce(&Records) -> Result<()>,
    ) -> Result<()> {
        match id {
            block::TYPES => write(&self.types.records(self.cx)?),
            block::ATTRIBUTE_GROUPS => write(&self.groups.new),
            block::ATTRIBUTE_LISTS => write(&self.lists.new),
            block::METADATA_KINDS => write(&self.names[NameTable::MetadataKinds as usize].new),
            block::BUNDLE_TAGS => write(&self.names[NameTable::BundleTags as usize].new),
            _ => write(&self.names[NameTable::SyncScopes as usize].new),
        }
    }

    /// Writes one of the [`TABLE_BLOCKS`] that the file does not have yet, if it needs it.
    pub(crate) fn write_table(&self, id: u32, writer: &mut Writer<'_>) -> Result<()> {
        self.additions(id, |records| {
            if !records.is_empty() {
                writer.enter(id);
                if id == block::TYPES {
                    writer.record(crate::codes::types::COUNT, &[self.type_count().into()]);
                }
                records.write(writer);
                writer.exit();
            }
            Ok(())
        })
    }

    /// Writes the new declarations, whose names it adds to `strings`. LLVM gives an intrinsic its
    /// attributes itself.
    pub(crate) fn write_declarations(&self, strings: &mut Vec<u8>, writer: &mut Writer<'_>) {
        for &(name, ty) in &self.declarations {
            let name = self.cx.bytes(name);
            let ty = self
                .types
                .get(ty)
                .expect("it was numbered with the declaration");
            let head = [strings.len() as u64, name.len() as u64, ty.into()];
            // The C convention, a declaration, and no attributes, alignment, section or visibility.
            let rest = [0, 1, LINKAGES.encode(Linkage::External), 0, 0, 0, 0];
            strings.extend_from_slice(name);
            writer.record(module::FUNCTION, &[&head[..], &rest].concat());
        }
    }
}

/// Each need, and the offset in the input of the first op that has it.
pub(crate) type Needs = Vec<(Need, u32)>;

/// A numbering that threads share, or one that a single user may add to.
pub(super) enum Access<'n, 'cx> {
    Shared(&'n Numbering<'cx>),
    Sole(&'n mut Numbering<'cx>),
}

impl<'cx> Deref for Access<'_, 'cx> {
    type Target = Numbering<'cx>;

    #[inline]
    fn deref(&self) -> &Numbering<'cx> {
        match self {
            Self::Shared(numbering) => numbering,
            Self::Sole(numbering) => numbering,
        }
    }
}

/// Looks ids up, and notes what has none and cannot be given one. The id of that is 0.
pub(super) struct Ids<'n, 'cx> {
    pub numbering: Access<'n, 'cx>,
    /// In the order in which they were met.
    needs: Needs,
    seen: FxHashSet<Need>,
    /// How many look-ups have failed.
    pub misses: usize,
    /// Where the op that asks is in the input.
    pub offset: u32,
}

impl<'n, 'cx> Ids<'n, 'cx> {
    pub(super) fn new(numbering: Access<'n, 'cx>) -> Self {
        Self {
            numbering,
            needs: Vec::new(),
            seen: FxHashSet::default(),
            misses: 0,
            offset: u32::MAX,
        }
    }

    pub(super) fn take_needs(&mut self) -> Needs {
        self.seen = FxHashSet::default();
        std::mem::take(&mut self.needs)
    }

    #[cold]
    fn miss(&mut self, need: Need) -> u32 {
        if let Access::Sole(numbering) = &mut self.numbering
            && let Ok(id) = numbering.add(&need)
        {
            return id;
        }
        self.misses += 1;
        if self.seen.insert(need.clone()) {
            self.needs.push((need, self.offset));
        }
        0
    }

    #[inline]
    pub(super) fn ty(&mut self, ty: Type) -> u64 {
        let id = self.numbering.types.get(ty);
        id.unwrap_or_else(|| self.miss(Need::Type(ty))).into()
    }

    /// The id of a list of attributes, which is 0 for the empty one.
    pub(super) fn attributes(&mut self, list: List) -> u64 {
        match self.numbering.lists.ids.get(&list) {
            _ if list.is_empty() => 0,
            Some(&id) => id.into(),
            None => self.miss(Need::Attributes(list)).into(),
        }
    }

    #[inline]
    pub(super) fn name(&mut self, table: NameTable, name: Name) -> u64 {
        let id = self.numbering.names[table as usize].ids.get(&name).copied();
        id.unwrap_or_else(|| self.miss(Need::Name(table, name)))
            .into()
    }

    /// The id of a global that the module has, and the type of what it points to.
    #[inline]
    pub(super) fn global(&self, name: Name) -> Option<(u32, Type)> {
        self.numbering.globals.get(&name).copied()
    }

    /// The id of an intrinsic, which is declared with the type `ty` if the module lacks it.
    pub(super) fn intrinsic(&mut self, name: Name, ty: Type) -> u32 {
        let numbering = &self.numbering;
        let declared =
            || Some(numbering.stated_values + numbering.declaration_ids.get(&(name, ty))?);
        let id = self.global(name).map(|global| global.0).or_else(declared);
        id.unwrap_or_else(|| self.miss(Need::Declaration(name, ty)))
    }

    pub(super) fn block(&mut self, function: Name, label: Name) -> u64 {
        let position = self.numbering.blocks.get(&(function, label)).copied();
        position
            .unwrap_or_else(|| self.miss(Need::Block(function, label)))
            .into()
    }
}
