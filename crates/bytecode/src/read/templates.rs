//! Everything about an op but its values, successors and location, decoded once for all the ops
//! that share it.
//!
//! Real code has few combinations of a name, attributes and types. The ops of one template share a
//! [`Shape`], so the verifier checks only the first, and a writer reuses the template's numbers.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use inreg_ir::decl::Decl;
use inreg_ir::{Attr, AttrKind, Context, Name, NamedAttr, OpKind, Shape, Traits, Type};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::cursor::{Cursor, error};
use super::entries::{Decoder, Input, Tables, excerpt, foreign};
use super::head::Head;
use crate::Parsed;
use crate::properties::{ENUM_TYPE, Layout, Layouts, SEGMENT_SIZES, Storage};

/// Past this many templates, they are forgotten before the next body.
const MOST_KEPT: usize = 1 << 13;
const LONGEST_OP_NAME: usize = 1024;

type Attrs = SmallVec<[NamedAttr; 4]>;

/// The numbers by which a file gives an op's name and attributes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) name: u32,
    pub(crate) dictionary: Option<u32>,
    pub(crate) properties: Option<u32>,
}

/// Consecutive operands in the flat list that the file has.
#[derive(Clone, Copy)]
pub(crate) enum Run {
    /// This many belong to the op itself.
    Operands(u32),
    /// This many are passed along the next edge.
    Edge(u32),
}

pub(crate) struct Template {
    key: SmallVec<[u32; 10]>,
    pub(crate) header: Header,
    pub(crate) kind: OpKind,
    pub(crate) shape: Option<Shape>,
    pub(super) attrs: Attrs,
    pub(super) results: SmallVec<[Type; 2]>,
    pub(super) group_sizes: SmallVec<[u32; 4]>,
    /// Empty unless the op declares edges.
    pub(crate) runs: Vec<Run>,
}

/// What tells one template from another.
pub(super) struct Key<'a> {
    /// The header and the two counts below, the number of each result's type, and then the id of
    /// each operand's type.
    pub(super) words: &'a [u32],
    pub(super) result_count: usize,
    pub(super) edge_count: usize,
}

impl Key<'_> {
    /// How many words come before the types.
    pub(super) const PREFIX: usize = 5;
    /// The type of an operand that is defined further on.
    pub(super) const UNKNOWN_TYPE: u32 = u32::MAX;
}

pub(crate) struct Templates {
    all: Vec<Template>,
    index: HashTable<u32>,
    /// For each op name that has been met, its kind.
    kinds: Vec<Option<OpKind>>,
    layouts: Layouts,
}

impl std::ops::Index<u32> for Templates {
    type Output = Template;

    #[inline]
    fn index(&self, id: u32) -> &Template {
        &self.all[id as usize]
    }
}

impl Templates {
    pub(super) fn new(file_version: u64) -> Self {
        Self {
            all: Vec::new(),
            index: HashTable::new(),
            kinds: Vec::new(),
            layouts: Layouts::new(file_version),
        }
    }

    /// Call this between bodies, as it makes ids meaningless.
    pub(super) fn trim(&mut self) {
        if self.all.len() > MOST_KEPT {
            self.all.clear();
            self.index.clear();
        }
    }

    /// The id of an op's template.
    #[inline]
    pub(super) fn find(
        &mut self,
        decoder: &mut Decoder<'_, '_, '_>,
        head: &Head,
        key: &Key<'_>,
    ) -> Parsed<u32> {
        let hash = FxBuildHasher.hash_one(key.words);
        let is_it = |&id: &u32| self.all[id as usize].key[..] == *key.words;
        match self.index.find(hash, is_it) {
            Some(&id) => Ok(id),
            None => self.add(decoder, head, key, hash),
        }
    }

    #[inline(never)]
    fn add(
        &mut self,
        decoder: &mut Decoder<'_, '_, '_>,
        head: &Head,
        key: &Key<'_>,
        hash: u64,
    ) -> Parsed<u32> {
        let input = decoder.input;
        let cx = input.cx;
        let name = head.header.name as usize;
        self.kinds.resize(input.file.op_names.len(), None);
        let kind = self.kinds[name].map_or_else(|| input.op_kind(name), Ok)?;
        self.kinds[name] = Some(kind);
        let layout = self.layouts.of(cx, kind);
        let (results, operands) = key.words[Key::PREFIX..].split_at(key.result_count);
        let results = results.iter().map(|&index| decoder.type_at(index as usize));
        let mut template = Template {
            key: key.words.into(),
            header: head.header,
            kind,
            shape: cx
                .new_shape()
                .filter(|_| !operands.contains(&Key::UNKNOWN_TYPE)),
            results: results.collect::<Parsed<_>>()?,
            attrs: decoder.op_attrs(kind, &layout, head)?,
            group_sizes: SmallVec::new(),
            runs: Vec::new(),
        };
        if let Some(decl) = cx.op_decl(kind) {
            let split = template.split(cx, decl, operands.len(), key.edge_count);
            split.or_else(|why| error(head.offset, format!("'{}' op {why}", decl.name)))?;
            let defaults = inreg_mlir::op_defaults(cx, kind);
            template.attrs.retain(|attr| !defaults.contains(attr));
        }
        let id = self.all.len() as u32;
        self.all.push(template);
        let rehash = |&id: &u32| FxBuildHasher.hash_one(&self.all[id as usize].key[..]);
        self.index.insert_unique(hash, id, rehash);
        Ok(id)
    }
}

impl Input<'_, '_> {
    pub(crate) fn op_kind(&self, index: usize) -> Parsed<OpKind> {
        let name = &self.file.op_names[index];
        let dialect = self.file.string(self.file.dialects[name.dialect]);
        let mnemonic = self.file.string(name.mnemonic);
        if dialect.len() + mnemonic.len() > LONGEST_OP_NAME {
            return error(name.offset, "the name of this op is too long");
        }
        let dot = if mnemonic.is_empty() { "" } else { "." };
        match str::from_utf8(&[dialect, dot.as_bytes(), mnemonic].concat()) {
            Ok(full) if !full.is_empty() && !full.contains(char::is_control) => {
                Ok(self.cx.op_kind(full))
            }
            _ => error(name.offset, "this is not the name of an op"),
        }
    }
}

impl<'s> Decoder<'_, 's, '_> {
    /// An op's dictionary and properties, as one list.
    fn op_attrs(&mut self, kind: OpKind, layout: &Layout, head: &Head) -> Parsed<Attrs> {
        let cx = self.cx;
        let file = &self.input.file;
        let entries = |attr| match cx.attr(attr) {
            AttrKind::Dict(entries) => Ok(Attrs::from_slice(entries)),
            _ => error(head.offset, "the attributes of this op are no dictionary"),
        };
        let mut attrs = match head.header.dictionary {
            Some(index) => entries(self.attr_at(index as usize)?)?,
            None => Attrs::new(),
        };
        let Some(index) = head.header.properties else {
            return Ok(attrs);
        };
        let mut at = file.properties(index as usize)?;
        let name = cx.op_name(kind);
        let whole = |value| {
            let name = Name::PROPERTIES;
            Attrs::from_elem(NamedAttr { name, value }, 1)
        };
        let is_declared = cx.op_decl(kind).is_some();
        // No verifier would notice if another release had other properties for an undeclared op.
        let is_decoded = is_declared
            || layout.is_upstream
                && self.input.tables == Tables::Dropped
                && self.input.is_of_known_release();
        let is_decoded = is_decoded && layout.fields.iter().all(|field| field.1 != Storage::Other);
        let properties = if !file.op_names[head.header.name as usize].is_registered {
            let value = self.attr(&mut at)?;
            at.finish("the properties of an op")?;
            if is_declared {
                entries(value)?
            } else {
                whole(value)
            }
        } else if is_decoded {
            let mut entries = self.properties(&layout.fields, at).or_else(|failure| {
                // An error in an attribute that they refer to speaks for itself.
                let place = failure.offset().checked_sub(at.offset());
                if place.is_none_or(|place| place as usize > at.remaining()) {
                    return Err(failure);
                }
                let hint = self.input.release_hint();
                let message = failure.message();
                error(
                    failure.offset(),
                    format!("in the properties of '{name}', {message}{hint}"),
                )
            })?;
            if is_declared {
                entries
            } else {
                whole(cx.dict_attr(&mut entries))
            }
        } else if !is_declared && self.input.tables == Tables::Copied {
            whole(cx.int_attr(Type::I64, index.into()))
        } else {
            let name = excerpt(name.as_bytes());
            return foreign(head.offset, &format!("the properties of '{name}' are"));
        };
        self.spend(attrs.len() * properties.len() / 64, head.offset)?;
        attrs.retain(|attr| properties.iter().all(|own| own.name != attr.name));
        attrs.extend_from_slice(&properties);
        Ok(attrs)
    }

    fn properties(&mut self, layout: &[(Name, Storage)], mut at: Cursor<'s>) -> Parsed<Attrs> {
        let cx = self.cx;
        let mut attrs = Attrs::new();
        for &(name, storage) in layout {
            let value = match storage {
                Storage::Required => Some(self.attr(&mut at)?),
                Storage::Optional => self.optional_attr(&mut at)?,
                Storage::Enum => Some(cx.int_attr(ENUM_TYPE, at.u32()?.into())),
                Storage::Unit => at.bool()?.then_some(Attr::UNIT),
                Storage::Other => unreachable!("such properties are not decoded"),
                Storage::Sizes(count) => {
                    Some(cx.dense_array_attr(Type::I32, sparse_array(count, &mut at)?))
                }
            };
            attrs.extend(value.map(|value| NamedAttr { name, value }));
        }
        at.finish("the last")?;
        Ok(attrs)
    }
}

/// An array of `length` numbers. It is stored either as its first items, or as the items that are
/// not zero, each with its position in its low bits.
fn sparse_array(length: usize, at: &mut Cursor<'_>) -> Parsed<SmallVec<[i64; 8]>> {
    let start = at.offset();
    let mut array = SmallVec::from_elem(0, length);
    let (count, has_positions) = at.flagged()?;
    let position_bits = if has_positions && count > 0 {
        at.varint()?.min(63)
    } else {
        0
    };
    for index in 0..count {
        let item = at.varint()?;
        let position = if has_positions {
            item & ((1 << position_bits) - 1)
        } else {
            index
        };
        let place = usize::try_from(position)
            .ok()
            .and_then(|at| array.get_mut(at));
        match (place, i32::try_from(item >> position_bits)) {
            (Some(place), Ok(size)) => *place = size.into(),
            _ => return error(start, "these sizes do not suit the op"),
        }
    }
    Ok(array)
}

impl Template {
    /// Works out which of the op's values are in each operand group and on each edge, and drops the
    /// properties that say so.
    fn split(
        &mut self,
        cx: &Context,
        decl: &Decl,
        value_count: usize,
        edge_count: usize,
    ) -> Result<(), String> {
        let mut take_sizes = |name: &[u8], count: usize, total: u32| {
            let position = self.attrs.iter().position(|a| cx.bytes(a.name) == name);
            let attr = position.map(|position| self.attrs.remove(position).value);
            let sizes = attr.and_then(|attr| cx.as_ints(attr));
            let sizes: Option<SmallVec<[u32; 8]>> = sizes
                .filter(|sizes| sizes.len() == count)
                .and_then(|sizes| sizes.map(|size| size.try_into().ok()).collect());
            sizes
                .filter(|sizes| sizes.iter().map(|&n| u64::from(n)).sum::<u64>() == total.into())
                .ok_or_else(|| {
                    let name = name.escape_ascii();
                    format!("needs '{name}', an array of {count} size(s) that add up to {total}")
                })
        };
        let segments = if decl.traits.contains(Traits::SEGMENTS) {
            let count = decl.operands.len() + decl.edges.len();
            take_sizes(SEGMENT_SIZES.as_bytes(), count, value_count as u32)?
        } else if let [edge] = &decl.edges[..] {
            // Without segments, an op with an edge has only single operands besides.
            let passed = value_count
                .checked_sub(decl.operands.len())
                .ok_or("has too few operands")?;
            let mut segments = SmallVec::from_elem(1, decl.operands.len());
            segments.insert(edge.position, passed as u32);
            segments
        } else {
            return Ok(());
        };

        let mut edges = decl.edges.iter().peekable();
        for size in segments {
            let groups = self.group_sizes.len();
            let edge = edges.next_if(|edge| edge.position == groups);
            match edge.map(|edge| edge.sizes) {
                Some(Some(name)) => {
                    let count = edge_count.saturating_sub(self.runs.len() - groups);
                    let sizes = take_sizes(cx.bytes(name), count, size)?;
                    self.runs.extend(sizes.into_iter().map(Run::Edge));
                }
                Some(None) => self.runs.push(Run::Edge(size)),
                None if decl.operands[groups].arity.admits(size as usize) => {
                    self.group_sizes.push(size);
                    if !decl.edges.is_empty() {
                        self.runs.push(Run::Operands(size));
                    }
                }
                None => {
                    let name = &decl.operands[groups].name;
                    return Err(format!("cannot have {size} values in its operand '{name}'"));
                }
            }
        }
        Ok(())
    }
}
