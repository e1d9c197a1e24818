//! Ops, blocks and regions. See [`read::ops`](crate::read) for how values are numbered.

use std::collections::hash_map::Entry;

use inreg_base::{Diagnostic, Id, IdVec, recurse};
use inreg_ir::{Attr, Block, Body, Location, Op, OpKind, Region, Traits, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bytes::{Put, fill};
use super::header::{self, Properties, Registration};
use super::tables::Item;
use crate::encoding::{has, section, version};
use crate::properties::Layouts;
use crate::read::Origins;

/// The bytes that are left for the length of a section, which is known only at its end.
const LENGTH_GAP: usize = 5;
/// The bytes that are left for a number that is not known yet.
pub(crate) const NUMBER_GAP: usize = 4;

/// The number of an entry, or what must still be given one.
#[derive(Clone, Copy)]
pub(crate) enum Reference {
    Known(u32),
    Pending(Item),
}

/// Where an op writer gets its numbers.
pub(crate) trait Numbering {
    fn reference(&mut self, item: Item) -> Reference;

    fn location(&mut self, location: Location) -> Result<Reference, Diagnostic>;

    /// What the input says about an op's name, if the output extends its tables.
    fn registration(&self, kind: OpKind) -> Option<Registration>;

    /// Fails, at `offset`, if something could not be given a number.
    fn check(&mut self, offset: u32) -> Result<(), Diagnostic>;
}

/// A gap in the bytes of some ops, for a number that is given out later.
pub(crate) struct Gap {
    pub(crate) at: usize,
    pub(crate) item: Item,
    /// The flag that goes with the number, if one does.
    pub(crate) flag: Option<bool>,
}

/// Some ops, encoded.
#[derive(Default)]
pub(crate) struct Encoding {
    pub(crate) op_count: usize,
    pub(crate) bytes: Vec<u8>,
    pub(crate) gaps: Vec<Gap>,
}

#[derive(Clone, Copy)]
struct Header {
    name: Reference,
    dictionary: Option<Reference>,
    properties: Option<Reference>,
}

/// Encodes bodies, and keeps what it can between them.
pub(crate) struct OpWriter<N> {
    pub(crate) numbering: N,
    out: Encoding,
    layouts: Layouts,
    /// By the op's kind, attributes, and sizes of groups and edges.
    headers: FxHashMap<SmallVec<[u32; 12]>, Header>,
    value_numbers: IdVec<Value, u32>,
    /// For each block, its position in its region and how many ops it has.
    blocks: IdVec<Block, (u32, u32)>,
    /// How many values the regions around the current op number.
    value_count: u32,
}

impl<N: Numbering> OpWriter<N> {
    pub(crate) fn new(numbering: N) -> Self {
        Self {
            numbering,
            out: Encoding::default(),
            layouts: Layouts::new(version::LATEST),
            headers: FxHashMap::default(),
            value_numbers: IdVec::default(),
            blocks: IdVec::default(),
            value_count: 0,
        }
    }

    /// Encodes the ops of the top block, which define no values. Those that `origins` knows keep
    /// the numbers that they had.
    pub(crate) fn encode(
        &mut self,
        body: &Body<'_>,
        origins: &Origins,
        expected_length: usize,
    ) -> Result<Encoding, Diagnostic> {
        self.value_numbers.grow(body.value_count(), 0);
        self.blocks.grow(body.block_count(), (0, 0));
        self.value_count = 0;
        self.out = Encoding::default();
        // A buffer that is outgrown at the very end would be copied, and stay half empty.
        self.out
            .bytes
            .reserve(expected_length + expected_length / 8);
        for op in body.ops(body.top()) {
            self.op(body, origins, op)?;
            self.out.op_count += 1;
        }
        Ok(std::mem::take(&mut self.out))
    }

    #[inline(always)]
    fn put(&mut self, reference: Reference, flag: Option<bool>) {
        let Encoding { bytes, gaps, .. } = &mut self.out;
        match (reference, flag) {
            (Reference::Known(number), None) => bytes.varint(number.into()),
            (Reference::Known(number), Some(flag)) => bytes.flagged(number.into(), flag),
            (Reference::Pending(item), _) => {
                let at = bytes.len();
                gaps.push(Gap { at, item, flag });
                bytes.extend([0; NUMBER_GAP]);
            }
        }
    }

    #[inline]
    fn put_type(&mut self, ty: Type, flag: Option<bool>) {
        let reference = self.numbering.reference(Item::Type(ty));
        self.put(reference, flag);
    }

    #[inline]
    fn put_location(&mut self, location: Location) -> Result<(), Diagnostic> {
        let reference = self.numbering.location(location)?;
        self.put(reference, None);
        Ok(())
    }

    fn op(&mut self, body: &Body<'_>, origins: &Origins, op: Op) -> Result<(), Diagnostic> {
        let header = match origins.of(body, op) {
            Some(template) => Header {
                name: Reference::Known(template.header.name),
                dictionary: template.header.dictionary.map(Reference::Known),
                properties: template.header.properties.map(Reference::Known),
            },
            None => self.header(body, op)?,
        };
        let results = body.results(op);
        let edges = body.edges(op);
        let regions = body.regions(op);
        let passed: usize = edges.iter().map(|&edge| body.edge_args(edge).len()).sum();
        let value_count = body.operands(op).len() + passed;
        let part = |bit: u8, is_present: bool| bit * u8::from(is_present);

        self.put(header.name, None);
        self.out.bytes.push(
            part(has::DICTIONARY, header.dictionary.is_some())
                | part(has::PROPERTIES, header.properties.is_some())
                | part(has::RESULTS, !results.is_empty())
                | part(has::OPERANDS, value_count > 0)
                | part(has::SUCCESSORS, !edges.is_empty())
                | part(has::REGIONS, !regions.is_empty()),
        );
        self.put_location(body.location(op))?;
        if let Some(dictionary) = header.dictionary {
            self.put(dictionary, None);
        }
        if let Some(properties) = header.properties {
            self.put(properties, None);
        }
        if !results.is_empty() {
            self.out.bytes.count(results.len());
            body.types(results).for_each(|ty| self.put_type(ty, None));
        }
        if value_count > 0 {
            self.out.bytes.count(value_count);
            match body.decl(op).filter(|_| passed > 0) {
                Some(decl) => header::for_each_segment(body, op, decl, |_, lists| {
                    lists.iter().for_each(|values| self.values(values));
                }),
                None => self.values(body.operands(op)),
            }
        }
        if !edges.is_empty() {
            self.out.bytes.count(edges.len());
            for edge in edges {
                self.out.bytes.varint(self.blocks[edge.target].0.into());
            }
        }
        self.numbering.check(body.location(op).offset)?;
        if regions.is_empty() {
            Ok(())
        } else {
            recurse(|| self.regions(body, origins, op))
        }
    }

    #[inline]
    fn values(&mut self, values: &[Value]) {
        for &value in values {
            self.out.bytes.varint(self.value_numbers[value].into());
        }
    }

    #[inline(never)]
    fn header(&mut self, body: &Body<'_>, op: Op) -> Result<Header, Diagnostic> {
        let kind = body.kind(op);
        let attrs = body.attrs(op);
        let mut key = SmallVec::from_slice(&[kind.index() as u32, attrs.len() as u32]);
        for attr in attrs {
            key.push(attr.name.attr().index() as u32);
            key.push(attr.value.index() as u32);
        }
        if body.has(op, Traits::SEGMENTS) || !body.edges(op).is_empty() {
            key.push(body.operands(op).len() as u32);
            key.extend_from_slice(body.group_sizes(op));
            key.extend(
                body.edges(op)
                    .iter()
                    .map(|&e| body.edge_args(e).len() as u32),
            );
        }
        let vacant = match self.headers.entry(key) {
            Entry::Occupied(known) => return Ok(*known.get()),
            Entry::Vacant(vacant) => vacant,
        };
        let numbering = &mut self.numbering;
        let layout = self.layouts.of(body.cx(), kind);
        let (dictionary, properties) =
            header::divide(body, op, &layout, numbering.registration(kind))?;
        Ok(*vacant.insert(Header {
            name: numbering.reference(Item::OpName(kind)),
            dictionary: dictionary.map(|attr| numbering.reference(Item::Attr(attr))),
            properties: properties.map(|properties| match properties {
                Properties::New(item) => numbering.reference(item),
                Properties::InInput(number) => Reference::Known(number),
            }),
        }))
    }

    fn regions(&mut self, body: &Body<'_>, origins: &Origins, op: Op) -> Result<(), Diagnostic> {
        let regions = body.regions(op);
        let outer_count = self.value_count;
        // Where there are no values, any op is isolated, and a reader can step over its regions.
        let is_isolated = outer_count == 0 || body.has(op, Traits::ISOLATED);
        self.out.bytes.flagged(regions.len() as u64, is_isolated);
        if is_isolated {
            self.out.bytes.push(section::IR);
            self.out.bytes.extend([0; LENGTH_GAP]);
        }
        let start = self.out.bytes.len();
        for &region in regions {
            self.value_count = if is_isolated { 0 } else { outer_count };
            self.region(body, origins, region)?;
        }
        self.value_count = outer_count;
        if is_isolated {
            let length = self.out.bytes.len() - start;
            fill(
                &mut self.out.bytes[start - LENGTH_GAP..start],
                length as u64,
            );
        }
        Ok(())
    }

    fn region(
        &mut self,
        body: &Body<'_>,
        origins: &Origins,
        region: Region,
    ) -> Result<(), Diagnostic> {
        let outer_count = self.value_count;
        let mut block_count = 0;
        for block in body.blocks(region) {
            let mut op_count = 0;
            self.number(body.args(block));
            for op in body.ops(block) {
                self.number(body.results(op));
                op_count += 1;
            }
            self.blocks[block] = (block_count, op_count);
            block_count += 1;
        }
        self.out.bytes.varint(block_count.into());
        if block_count > 0 {
            self.out
                .bytes
                .varint((self.value_count - outer_count).into());
        }
        for block in body.blocks(region) {
            let args = body.args(block);
            let op_count = self.blocks[block].1;
            self.out.bytes.flagged(op_count.into(), !args.is_empty());
            if !args.is_empty() {
                self.arguments(body, args)?;
            }
            for op in body.ops(block) {
                self.op(body, origins, op)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn number(&mut self, values: &[Value]) {
        for &value in values {
            self.value_numbers[value] = self.value_count;
            self.value_count += 1;
        }
    }

    fn arguments(&mut self, body: &Body<'_>, args: &[Value]) -> Result<(), Diagnostic> {
        self.out.bytes.count(args.len());
        for &arg in args {
            let location = body.value_location(arg);
            let has_location = location.attr != Some(Attr::UNKNOWN_LOCATION);
            self.put_type(body.ty(arg), Some(has_location));
            if has_location {
                self.put_location(location)?;
            }
            self.numbering.check(location.offset)?;
        }
        // No argument has an order for its uses.
        self.out.bytes.push(0);
        Ok(())
    }
}
