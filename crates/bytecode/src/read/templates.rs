//! Everything about an op but its values, successors and location, decoded once for all the ops
//! that share it.
//!
//! Real code has few combinations of a name, attributes and types. The ops of one template share a
//! [`Shape`], so the verifier checks only the first, and a writer reuses the template's numbers.

use std::hash::Hasher;

use hashbrown::HashTable;
use inreg_ir::decl::Decl;
use inreg_ir::{Context, OpKind, Shape, Traits, Type};
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::cursor::error;
use super::entries::{Decoder, Input};
use super::head::Head;
use super::op_attrs::{Attrs, Sizes};
use crate::Parsed;
use crate::properties::{Layouts, SEGMENT_SIZES};

/// Past this many templates, they are forgotten before the next body.
const MOST_KEPT: usize = 1 << 13;
const LONGEST_OP_NAME: usize = 1024;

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
    hash: u64,
    /// The parts of its [`Key`].
    types: SmallVec<[u32; 6]>,
    edge_count: usize,
    pub(crate) header: Header,
    pub(crate) kind: OpKind,
    pub(crate) shape: Option<Shape>,
    pub(super) attrs: Attrs,
    pub(super) results: SmallVec<[Type; 2]>,
    pub(super) group_sizes: Sizes,
    /// Empty unless the op declares edges.
    pub(crate) runs: Vec<Run>,
}

/// What tells one template from another, apart from its header.
#[derive(Default)]
pub(super) struct Key {
    /// The number of each result's type, and then the id of each operand's type.
    pub(super) types: Vec<u32>,
    pub(super) result_count: usize,
    pub(super) edge_count: usize,
}

impl Key {
    /// The type of an operand that is defined further on.
    pub(super) const UNKNOWN_TYPE: u32 = u32::MAX;

    #[inline]
    fn hash(&self, header: Header) -> u64 {
        let mut hasher = FxHasher::default();
        hasher.write_u32(header.name);
        hasher.write_u32(header.dictionary.unwrap_or(0));
        hasher.write_u32(header.properties.unwrap_or(0));
        hasher.write_usize(self.result_count << 16 ^ self.edge_count);
        self.types.iter().for_each(|&ty| hasher.write_u32(ty));
        hasher.finish()
    }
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
        key: &Key,
    ) -> Parsed<u32> {
        let hash = key.hash(head.header);
        let is_it = |&id: &u32| {
            let known = &self.all[id as usize];
            // The lists are too short for a call of `memcmp`.
            known.header == head.header
                && (known.results.len(), known.edge_count) == (key.result_count, key.edge_count)
                && known.types.len() == key.types.len()
                && known.types.iter().zip(&key.types).all(|(a, b)| a == b)
        };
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
        key: &Key,
        hash: u64,
    ) -> Parsed<u32> {
        let input = decoder.input;
        let cx = input.cx;
        let name = head.header.name as usize;
        if self.kinds.is_empty() {
            self.kinds.resize(input.file.op_names.len(), None);
        }
        let kind = self.kinds[name].map_or_else(|| input.op_kind(name), Ok)?;
        self.kinds[name] = Some(kind);
        let layout = self.layouts.of(cx, kind);
        let (results, operands) = key.types.split_at(key.result_count);
        let id = self.all.len() as u32;
        self.all.push(Template {
            hash,
            types: SmallVec::from_slice(&key.types),
            edge_count: key.edge_count,
            header: head.header,
            kind,
            shape: cx
                .new_shape()
                .filter(|_| !operands.contains(&Key::UNKNOWN_TYPE)),
            results: SmallVec::new(),
            attrs: Attrs::new(),
            group_sizes: Sizes::new(),
            runs: Vec::new(),
        });
        let template = &mut self.all[id as usize];
        for &index in results {
            template.results.push(decoder.type_at(index as usize)?);
        }
        let segments = decoder.op_attrs(kind, &layout, head, &mut template.attrs)?;
        if let Some(decl) = cx.op_decl(kind) {
            let split = template.split(cx, decl, segments, operands.len());
            split.or_else(|why| error(head.offset, format!("'{}' op {why}", decl.name)))?;
        }
        let rehash = |&id: &u32| self.all[id as usize].hash;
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

impl Template {
    /// Works out which of the op's values are in each operand group and on each edge, and drops the
    /// properties that say so.
    fn split(
        &mut self,
        cx: &Context,
        decl: &Decl,
        segments: Option<Sizes>,
        value_count: usize,
    ) -> Result<(), String> {
        let mut take_sizes = |given: Option<Sizes>, name: &[u8], count: usize, total: u32| {
            let from_attr = || {
                let position = self.attrs.iter().position(|a| cx.bytes(a.name) == name)?;
                let sizes = cx.as_ints(self.attrs.remove(position).value)?;
                (sizes.len() == count).then(|| sizes.map(|n| n.try_into().ok()).collect())?
            };
            let sum = |sizes: &Sizes| sizes.iter().map(|&n| u64::from(n)).sum::<u64>();
            given
                .or_else(from_attr)
                .filter(|sizes| sizes.len() == count && sum(sizes) == total.into())
                .ok_or_else(|| {
                    let name = name.escape_ascii();
                    format!("needs '{name}', an array of {count} size(s) that add up to {total}")
                })
        };
        let segments = if decl.traits.contains(Traits::SEGMENTS) {
            let count = decl.operands.len() + decl.edges.len();
            take_sizes(
                segments,
                SEGMENT_SIZES.as_bytes(),
                count,
                value_count as u32,
            )?
        } else if let [edge] = &decl.edges[..] {
            // Without segments, an op with an edge has only single operands besides.
            let passed = value_count
                .checked_sub(decl.operands.len())
                .ok_or("has too few operands")?;
            let mut segments = Sizes::from_elem(1, decl.operands.len());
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
                    let count = self.edge_count.saturating_sub(self.runs.len() - groups);
                    let sizes = take_sizes(None, cx.bytes(name), count, size)?;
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
