//! Everything about an op but its values, successors and location, decoded once for all the ops
//! that share it.
//!
//! Real code has few combinations of a name, attributes and types. The ops of one template share a
//! [`Shape`], so the verifier checks only the first, and a writer reuses the template's numbers.

use inreg_ir::decl::Decl;
use inreg_ir::{Context, OpKind, Shape, Traits, Type};
use rustc_hash::FxHashMap;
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
pub(super) struct Signature {
    /// The number of each result's type, and then the id of each operand's type.
    types: Vec<u32>,
    /// The same side by side, if they are few and small.
    packed: u128,
    /// Each bit that any of them has.
    bits: u32,
    pub(super) result_count: usize,
    pub(super) edge_count: usize,
}

impl Signature {
    /// The type of an operand that is defined further on.
    pub(super) const UNKNOWN_TYPE: u32 = u32::MAX;
    const PACKED_WIDTH: u32 = 18;

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.types.clear();
        self.packed = 0;
        self.bits = 0;
    }

    #[inline(always)]
    pub(super) fn push(&mut self, ty: u32) {
        self.types.push(ty);
        self.packed = self.packed << Self::PACKED_WIDTH | u128::from(ty);
        self.bits |= ty;
    }

    #[inline(always)]
    fn is_packed(&self) -> bool {
        self.types.len() <= (u128::BITS / Self::PACKED_WIDTH) as usize
            && self.bits >> Self::PACKED_WIDTH == 0
            && self.edge_count <= u16::MAX.into()
    }
}

/// A header and a signature in a fixed size, so that finding a template takes no loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    /// The op's name, and its numbers of edges, types and results. Those are all ones if the
    /// signature is long.
    name_and_counts: u64,
    /// The numbers plus one of its dictionary and its properties.
    attrs: u64,
    /// The halves of the packed types, or the number of a long signature.
    types: (u64, u64),
}

pub(crate) struct Templates {
    all: Vec<Template>,
    index: FxHashMap<Key, u32>,
    /// A number for each signature that cannot be packed.
    long_signatures: FxHashMap<SmallVec<[u32; 16]>, u64>,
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
            index: FxHashMap::default(),
            long_signatures: FxHashMap::default(),
            kinds: Vec::new(),
            layouts: Layouts::new(file_version),
        }
    }

    /// Call this between bodies, as it makes ids meaningless.
    pub(super) fn trim(&mut self) {
        if self.all.len() > MOST_KEPT {
            self.all.clear();
            self.index.clear();
            self.long_signatures.clear();
        }
    }

    /// The id of an op's template.
    #[inline]
    pub(super) fn find(
        &mut self,
        decoder: &mut Decoder<'_, '_, '_>,
        head: &Head,
        signature: &Signature,
    ) -> Parsed<u32> {
        let (counts, types) = if signature.is_packed() {
            let counts =
                signature.edge_count << 16 | signature.types.len() << 8 | signature.result_count;
            let types = (signature.packed as u64, (signature.packed >> 64) as u64);
            (counts as u32, types)
        } else {
            (u32::MAX, (self.long_signature(signature), 0))
        };
        let header = head.header;
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let plus_one = |number: Option<u32>| number.map_or(0, |number| number + 1);
        let key = Key {
            name_and_counts: pair(header.name, counts),
            attrs: pair(plus_one(header.dictionary), plus_one(header.properties)),
            types,
        };
        match self.index.get(&key) {
            Some(&id) => Ok(id),
            None => self.add(decoder, head, signature, key),
        }
    }

    #[inline(never)]
    fn long_signature(&mut self, signature: &Signature) -> u64 {
        let mut words = SmallVec::from_slice(&signature.types);
        words.extend([signature.result_count as u32, signature.edge_count as u32]);
        let next = self.long_signatures.len() as u64;
        *self.long_signatures.entry(words).or_insert(next)
    }

    #[inline(never)]
    fn add(
        &mut self,
        decoder: &mut Decoder<'_, '_, '_>,
        head: &Head,
        signature: &Signature,
        key: Key,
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
        let (results, operands) = signature.types.split_at(signature.result_count);
        let id = self.all.len() as u32;
        self.all.push(Template {
            header: head.header,
            kind,
            shape: cx
                .new_shape()
                .filter(|_| !operands.contains(&Signature::UNKNOWN_TYPE)),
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
            let split = template.split(cx, decl, segments, operands.len(), signature.edge_count);
            split.or_else(|why| error(head.offset, format!("'{}' op {why}", decl.name)))?;
        }
        self.index.insert(key, id);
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
        edge_count: usize,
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
                    let count = edge_count.saturating_sub(self.runs.len() - groups);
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
