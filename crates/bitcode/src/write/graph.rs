//! The metadata of a whole module.
//!
//! Strings and constants come first, since LLVM cannot resolve a forward reference to one. A node
//! follows the nodes that it refers to wherever cycles allow, which saves LLVM's reader from making
//! a temporary node and replacing it.

use std::ops::Range;

use inreg_base::{Diagnostic, IdVec, define_id, recurse};
use inreg_ir::{Attr, Context, Name};
use inreg_ll::{Metadata, MetadataTable, Node, NodeId};
use rustc_hash::FxHashMap;

use super::{NodeIds, Numbered};
use crate::Result;
use crate::bitstream::Writer;
use crate::codes::metadata;
use crate::metadata::{DebugLoc, NodeCodec, Operand, Syntax};

/// Text may give a node any number, but compilers count from 0.
const DENSE_NUMBERS: usize = 1 << 22;

define_id!(pub(super) struct Vertex);

#[derive(Clone)]
enum Content {
    /// A node that has been referred to, and not yet defined.
    Undefined(NodeId),
    String(Name),
    Constant(Attr),
    /// A record's code, and its operands in [`Graph::operands`].
    Node(u32, Range<usize>),
}

pub(super) struct Graph<'cx> {
    cx: &'cx Context,
    codec: NodeCodec<'cx>,
    syntax: Syntax,
    contents: IdVec<Vertex, Content>,
    operands: Vec<Operand<Vertex>>,
    /// The vertices of the nodes whose numbers are below [`DENSE_NUMBERS`], and of the others.
    dense: Vec<Option<Vertex>>,
    sparse: FxHashMap<NodeId, Vertex>,
    others: FxHashMap<Metadata, Vertex>,
    /// The vertices that need an id even if they are locations.
    roots: Vec<Vertex>,
    ids: IdVec<Vertex, Option<u32>>,
    /// The vertex for each id.
    order: Vec<Vertex>,
    scratch: (Vec<Operand>, Vec<Operand<Vertex>>),
}

impl<'cx> Graph<'cx> {
    pub(super) fn new(cx: &'cx Context, table: &MetadataTable, syntax: Syntax) -> Result<Self> {
        let mut graph = Self {
            cx,
            codec: NodeCodec::new(cx),
            syntax,
            contents: IdVec::default(),
            operands: Vec::new(),
            dense: Vec::new(),
            sparse: FxHashMap::default(),
            others: FxHashMap::default(),
            roots: Vec::new(),
            ids: IdVec::default(),
            order: Vec::new(),
            scratch: Default::default(),
        };
        table.for_each(cx, |id, node| {
            let defined = graph.vertex(Metadata::Node(id)).and_then(|vertex| {
                graph.contents[vertex] = graph.node(node)?;
                Ok(())
            });
            defined.map_err(|why| Diagnostic::unlocated(format!("in '!{}': {why}", id.0)))
        })?;
        Ok(graph)
    }

    /// Makes sure that some metadata gets an id.
    pub(super) fn add_root(&mut self, metadata: Metadata) -> Result<Vertex> {
        let vertex = self.vertex(metadata).map_err(Diagnostic::unlocated)?;
        self.roots.push(vertex);
        Ok(vertex)
    }

    fn vertex(&mut self, metadata: Metadata) -> Result<Vertex, String> {
        if let Metadata::Node(id) = metadata {
            if (self.dense.len()..DENSE_NUMBERS).contains(&(id.0 as usize)) {
                self.dense.resize(id.0 as usize + 1, None);
            }
            let new = || self.contents.push(Content::Undefined(id));
            return Ok(*match self.dense.get_mut(id.0 as usize) {
                Some(place) => place.get_or_insert_with(new),
                None => self.sparse.entry(id).or_insert_with(new),
            });
        }
        if let Some(&known) = self.others.get(&metadata) {
            return Ok(known);
        }
        let content = match metadata {
            Metadata::String(text) => Some(Content::String(text)),
            Metadata::Constant(constant) => Some(Content::Constant(constant)),
            Metadata::Inline(node) => {
                (Node::of(self.cx, node).map(|node| recurse(|| self.node(&node)))).transpose()?
            }
            _ => None,
        };
        let vertex = self.contents.push(content.ok_or("expected a node")?);
        self.others.insert(metadata, vertex);
        Ok(vertex)
    }

    fn node(&mut self, node: &Node) -> Result<Content, String> {
        // An inline node among the operands is added on the way, and so takes scratch of its own.
        let (mut encoded, mut operands) = std::mem::take(&mut self.scratch);
        let code = self.codec.encode(node, self.syntax, &mut encoded)?;
        for &operand in &encoded {
            operands.push(operand.map(|target| self.vertex(target))?);
        }
        let start = self.operands.len();
        self.operands.append(&mut operands);
        self.scratch = (encoded, operands);
        Ok(Content::Node(code, start..self.operands.len()))
    }

    /// Gives out the ids. A location that nothing here refers to gets none.
    pub(super) fn number(&mut self) -> Result<()> {
        self.ids.grow(self.contents.len(), None);
        let mut strings = Vec::new();
        let mut constants = Vec::new();
        let mut nodes = Vec::new();
        for vertex in self.contents.keys() {
            match self.contents[vertex] {
                Content::Undefined(id) => {
                    return Err(Diagnostic::unlocated(format!("'!{}' is not defined", id.0)));
                }
                Content::String(_) => strings.push(vertex),
                Content::Constant(_) => constants.push(vertex),
                Content::Node(metadata::LOCATION, ref operands)
                    if self.operands[operands.start] == Operand::Number(0) =>
                {
                    // What it refers to needs an id all the same.
                    let targets = self.operands[operands.clone()].iter();
                    nodes.extend(targets.filter_map(|operand| operand.target()));
                }
                Content::Node(..) => nodes.push(vertex),
            }
        }
        let mut is_met = IdVec::<Vertex, bool>::default();
        is_met.grow(self.contents.len(), false);
        let roots = std::mem::take(&mut self.roots);
        for vertex in [strings, constants, nodes, roots].into_iter().flatten() {
            self.number_from(vertex, &mut is_met);
        }
        Ok(())
    }

    /// Numbers what `root` leads to, in post-order.
    fn number_from(&mut self, root: Vertex, is_met: &mut IdVec<Vertex, bool>) {
        // Each vertex on the path, with the operands that are still to be followed.
        let mut path = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(vertex) = next.filter(|&vertex| !is_met[vertex]) {
                is_met[vertex] = true;
                path.push(match &self.contents[vertex] {
                    Content::Node(_, operands) => (vertex, operands.clone()),
                    _ => (vertex, 0..0),
                });
            }
            let Some((vertex, operands)) = path.last_mut() else {
                return;
            };
            next = operands.find_map(|index| self.operands[index].target());
            if next.is_none() {
                self.ids[*vertex] = Some(self.order.len() as u32);
                self.order.push(*vertex);
                path.pop();
            }
        }
    }

    pub(super) fn id(&self, vertex: Vertex) -> u32 {
        self.ids[vertex].expect("what a node or a root refers to has an id")
    }

    /// The constants that have ids, in order.
    pub(super) fn constants(&self) -> impl Iterator<Item = Attr> {
        self.order
            .iter()
            .filter_map(|&vertex| match self.contents[vertex] {
                Content::Constant(constant) => Some(constant),
                _ => None,
            })
    }

    fn numbers(&self, operands: &Range<usize>) -> impl Iterator<Item = u64> {
        let operands = self.operands[operands.clone()].iter();
        operands.map(|operand| operand.number(|vertex| self.id(vertex)))
    }

    /// Writes a record for each id. `constants` has the type and the value of each constant.
    pub(super) fn write(&self, constants: &[[u64; 2]], writer: &mut Writer<'_>) {
        let strings = self
            .order
            .iter()
            .map_while(|&vertex| match self.contents[vertex] {
                Content::String(text) => Some(self.cx.bytes(text)),
                _ => None,
            });
        let strings: Vec<&[u8]> = strings.collect();
        if !strings.is_empty() {
            let mut blob = Writer::six_bit_numbers(strings.iter().map(|text| text.len() as u64));
            let operands = [strings.len() as u64, blob.len() as u64];
            strings.iter().for_each(|text| blob.extend_from_slice(text));
            writer.blob_record(metadata::STRINGS, &operands, &blob);
        }
        for constant in constants {
            writer.record(metadata::VALUE, constant);
        }
        let mut numbers = Vec::new();
        for &vertex in &self.order {
            if let Content::Node(code, operands) = &self.contents[vertex] {
                numbers.clear();
                numbers.extend(self.numbers(operands));
                writer.record(*code, &numbers);
            }
        }
    }

    fn location_of(&self, vertex: Vertex) -> Option<DebugLoc> {
        let Content::Node(metadata::LOCATION, operands) = &self.contents[vertex] else {
            return None;
        };
        let numbers: smallvec::SmallVec<[u64; 8]> = self.numbers(operands).collect();
        Some(DebugLoc::of_node(&numbers))
    }
}

impl NodeIds for Graph<'_> {
    fn count(&self) -> u32 {
        self.order.len() as u32
    }

    fn get(&self, node: NodeId) -> Option<Numbered> {
        let vertex = match self.dense.get(node.0 as usize) {
            Some(&vertex) => vertex?,
            None => *self.sparse.get(&node)?,
        };
        match self.ids[vertex] {
            Some(id) => Some(Numbered::Id(id)),
            None => self.location_of(vertex).map(Numbered::Location),
        }
    }

    fn location(&self, id: u32) -> Option<DebugLoc> {
        self.location_of(self.order[id as usize])
    }
}
