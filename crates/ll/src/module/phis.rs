//! Phis.
//!
//! In a body, a phi is an argument of its block, and its entries are the values that edges pass.
//! That leaves out the order of the entries, the flags and the attachments, which are kept here.

use inreg_base::{Diagnostic, Id, IdMap, IdVec};
use inreg_ir::{Block, Body, NamedAttr, Predecessor, Region, Value};

use super::constant_to_attr;
use crate::cursor::Span;

/// An entry of a phi, as it was read.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub value: Value,
    block: Block,
    offset: u32,
    /// The edge that carries the value, once the phi is connected.
    edge: Option<Predecessor>,
}

impl Entry {
    /// What its edge now passes to the argument at `position`.
    #[inline]
    pub(crate) fn current(self, body: &Body<'_>, position: usize) -> Value {
        let edge = self.edge.expect("the phi is connected");
        body.edge_args(body.edges(edge.op)[edge.edge as usize])[position]
    }
}

#[derive(Clone, Copy)]
struct Phi {
    value: Value,
    block: Block,
    attrs: Span,
    entries: Span,
}

/// The phis of a body, as they were read. One that a pass makes is not here, and needs no entry.
#[derive(Clone, Default)]
pub struct Phis {
    phis: Vec<Phi>,
    indices: IdVec<Value, Option<u32>>,
    entries: Vec<Entry>,
    attrs: Vec<NamedAttr>,
    /// How many of `phis` are connected.
    connected: usize,
}

impl Phis {
    /// Forgets them all, and keeps the memory.
    pub fn clear(&mut self) {
        self.phis.clear();
        self.indices.clear();
        self.entries.clear();
        self.attrs.clear();
        self.connected = 0;
    }

    /// Adds an entry to the phi that the next [`add`](Self::add) completes. Errors in it point to
    /// `offset`.
    #[inline]
    pub fn add_entry(&mut self, value: Value, from: Block, offset: u32) {
        self.entries.push(Entry {
            value,
            block: from,
            offset,
            edge: None,
        });
    }

    /// Adds a phi that defines `value`, a [new value](Body::new_value) whose location has its
    /// `!dbg`. `attrs` are its fast-math flags and other attachments. A block's phis come one after
    /// another.
    pub fn add(&mut self, value: Value, block: Block, attrs: &[NamedAttr]) {
        let first_entry = self.phis.last().map_or(0, |last| last.entries.end);
        self.attrs.extend_from_slice(attrs);
        self.indices.grow(value.index() + 1, None);
        self.indices[value] = Some(self.phis.len() as u32);
        self.phis.push(Phi {
            value,
            block,
            attrs: Span::new(self.attrs.len() - attrs.len(), self.attrs.len()),
            entries: Span::new(first_entry as usize, self.entries.len()),
        });
    }

    /// Makes the phis that were added for `region` arguments of their blocks, and moves their
    /// entries to its edges. Fails unless each has one entry for each edge into its block.
    pub fn connect(
        &mut self,
        body: &mut Body<'_>,
        region: Region,
        scratch: &mut Predecessors,
    ) -> Result<(), Diagnostic> {
        let first = std::mem::replace(&mut self.connected, self.phis.len());
        if first == self.phis.len() {
            return Ok(());
        }
        let mut has_phis = std::mem::take(&mut scratch.has_phis);
        has_phis.clear();
        self.phis[first..]
            .iter()
            .for_each(|phi| _ = has_phis.insert(phi.block, ()));
        scratch.compute_where(body, region, |block| has_phis.contains(block));
        scratch.has_phis = has_phis;
        self.phis[first..]
            .chunk_by(|a, b| a.block == b.block)
            .try_for_each(|phis| connect_block(body, phis, &mut self.entries, scratch))
    }

    /// The flags and attachments of a phi that was read, other than its `!dbg`.
    pub fn attrs(&self, phi: Value) -> Option<&[NamedAttr]> {
        Some(&self.attrs[self.phis[self.index(phi)?].attrs.range()])
    }

    /// The value and the source of each entry of the argument at `position` of `block`: in the
    /// order in which they were read if the same edges still lead there, and else in that of the
    /// edges.
    pub fn entries<'a>(
        &'a self,
        body: &'a Body<'_>,
        predecessors: &'a Predecessors,
        block: Block,
        position: usize,
    ) -> impl ExactSizeIterator<Item = (Value, Block)> + 'a {
        let edges = predecessors.of(block);
        let read = self.entries_as_read(body, edges, block, position);
        edges.iter().enumerate().map(move |(index, &edge)| {
            let edge = read.and_then(|read| read[index].edge).unwrap_or(edge);
            let args = body.edge_args(body.edges(edge.op)[edge.edge as usize]);
            let source = body.block_of(edge.op).expect("a terminator is in a block");
            (args[position], source)
        })
    }

    /// The position of a phi among those that were read.
    #[inline]
    pub(crate) fn index(&self, phi: Value) -> Option<usize> {
        Some((*self.indices.get(phi)?)? as usize)
    }

    /// The entries that a phi was read with, if their edges are still just those into its block.
    pub(crate) fn entries_as_read(
        &self,
        body: &Body<'_>,
        edges: &[Predecessor],
        block: Block,
        position: usize,
    ) -> Option<&[Entry]> {
        let phi = self.phis[self.index(body.args(block)[position])?];
        let entries = &self.entries[phi.entries.range()];
        let still_leads_here = |entry: &Entry| {
            entry.edge.is_some_and(|edge| {
                let target = body.edges(edge.op).get(edge.edge as usize);
                body.block_of(edge.op) == Some(entry.block)
                    && target.is_some_and(|edge| edge.target == block)
            })
        };
        (entries.len() == edges.len() && entries.iter().all(still_leads_here)).then_some(entries)
    }
}

fn connect_block(
    body: &mut Body<'_>,
    phis: &[Phi],
    entries: &mut [Entry],
    scratch: &mut Predecessors,
) -> Result<(), Diagnostic> {
    let block = phis[0].block;
    let edges = &scratch.edges[scratch.ranges.get(block).unwrap_or_default().range()];
    let source = |index: usize| body.block_of(edges.get(index)?.op);
    if let Some(phi) = phis
        .iter()
        .find(|phi| phi.entries.range().len() != edges.len())
    {
        let message = format!(
            "this 'phi' has {} entries, but {} edges lead to its block",
            phi.entries.range().len(),
            edges.len()
        );
        return Err(Diagnostic::new(
            body.value_location(phi.value).offset,
            message,
        ));
    }

    // A row for each edge, with a value for each phi.
    let passed = &mut scratch.passed;
    passed.clear();
    passed.resize(edges.len() * phis.len(), phis[0].value);
    for (position, phi) in phis.iter().enumerate() {
        // The edges from one block are adjacent, so each block needs only its first free one.
        scratch.next_edge.clear();
        for index in (0..edges.len()).rev() {
            let from = source(index).expect("a terminator is in a block");
            scratch.next_edge.insert(from, index);
        }
        for entry in &mut entries[phi.entries.range()] {
            let free = scratch.next_edge.get(entry.block);
            let Some(index) = free.filter(|&index| source(index) == Some(entry.block)) else {
                let message = "no edge is left for this entry of the 'phi'";
                return Err(Diagnostic::new(entry.offset, message));
            };
            if index > 0 && source(index - 1) == Some(entry.block) {
                let earlier = passed[(index - 1) * phis.len() + position];
                if !are_equal(body, earlier, entry.value) {
                    let message = "the entries of a 'phi' for one block must have one value";
                    return Err(Diagnostic::new(entry.offset, message));
                }
                entry.value = earlier;
            }
            scratch.next_edge.insert(entry.block, index + 1);
            entry.edge = Some(edges[index]);
            passed[index * phis.len() + position] = entry.value;
        }
    }
    for (edge, values) in edges.iter().zip(passed.chunks(phis.len())) {
        body.add_edge_args(edge.op, edge.edge as usize, values);
    }
    passed.clear();
    passed.extend(phis.iter().map(|phi| phi.value));
    body.add_args(block, passed);
    Ok(())
}

/// Whether two values are one, or are equal constants.
pub(crate) fn are_equal(body: &Body<'_>, a: Value, b: Value) -> bool {
    let is_constant = |value| {
        body.defining_op(value)
            .is_some_and(|op| body.block_of(op).is_none() || super::is_inline(body.kind(op)))
    };
    a == b
        || (is_constant(a)
            && is_constant(b)
            && constant_to_attr(body, a) == constant_to_attr(body, b))
}

/// The edges into each block with phis of one function, in the order of the text.
#[derive(Default)]
pub struct Predecessors {
    ranges: IdMap<Block, Span>,
    edges: Vec<Predecessor>,
    unsorted: Vec<(Block, Predecessor)>,
    // Scratch memory for `Phis::connect`.
    has_phis: IdMap<Block, ()>,
    next_edge: IdMap<Block, usize>,
    passed: Vec<Value>,
}

impl Predecessors {
    /// Finds the edges into the blocks of a function's region that have arguments.
    pub fn compute(&mut self, body: &Body<'_>, region: Region) {
        self.compute_where(body, region, |block| !body.args(block).is_empty());
    }

    fn compute_where(
        &mut self,
        body: &Body<'_>,
        region: Region,
        is_wanted: impl Fn(Block) -> bool,
    ) {
        self.unsorted.clear();
        for op in body.blocks(region).filter_map(|block| body.last_op(block)) {
            for (edge, index) in body.edges(op).iter().zip(0..) {
                if is_wanted(edge.target) {
                    self.unsorted
                        .push((edge.target, Predecessor { op, edge: index }));
                }
            }
        }
        // The sort is stable, and the edges are nearly in order already.
        self.unsorted.sort_by_key(|&(target, _)| target);
        self.ranges.clear();
        self.edges.clear();
        for edges in self.unsorted.chunk_by(|a, b| a.0 == b.0) {
            let start = self.edges.len();
            self.edges.extend(edges.iter().map(|&(_, edge)| edge));
            self.ranges
                .insert(edges[0].0, Span::new(start, self.edges.len()));
        }
    }

    /// The edges into a block.
    #[inline]
    pub fn of(&self, block: Block) -> &[Predecessor] {
        &self.edges[self.ranges.get(block).unwrap_or_default().range()]
    }
}
