//! Metadata: nodes, their operands, and the table of a module's numbered nodes.
//!
//! A node is held as LLVM's text has it, as a kind and a list of labelled operands. Nothing here
//! knows which fields a kind has, so nodes of any release are carried through.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use inreg_base::Diagnostic;
use inreg_dialects::ll::attrs::{NodeAttr, TextAttr, ValueAttr, WordsAttr};
use inreg_ir::{Attr, AttrKind, Context, Location, Name, Type};

/// The number of a node: `NodeId(7)` is `!7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

/// An operand of a node, or what an op has attached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    /// `null`
    Null,
    /// `!7`
    Node(NodeId),
    /// A node that is written in place, such as `!DIExpression()`. [`Node::of`] reads it.
    Inline(Attr),
    /// `!"text"`
    String(Name),
    /// `"text"`, the value of a field such as `name:`.
    Text(Name),
    /// `i32 7` or `ptr @g`, in the form of [`constant_to_attr`](crate::constant_to_attr).
    Constant(Attr),
    /// `7`, the value of a field such as `line:`.
    Number(i128),
    /// `true`, `DW_TAG_member` or `DIFlagPublic | DIFlagVirtual`; also a number beyond `i128`.
    Words(Name),
}

impl Metadata {
    /// What an attribute of an op, or of its location, stands for.
    #[inline]
    pub fn of(cx: &Context, attr: Attr) -> Option<Self> {
        match cx.attr(attr) {
            AttrKind::Int { value, .. } => Some(Self::Node(NodeId(value.try_into().ok()?))),
            AttrKind::Unit => Some(Self::Null),
            AttrKind::String(_) => cx.as_name(attr).map(Self::String),
            AttrKind::WideInt {
                words: &[low, high],
                ..
            } => Some(Self::Number(
                i128::from(high as i64) << 64 | i128::from(low),
            )),
            _ => NodeAttr::of(cx, attr)
                .map(|_| Self::Inline(attr))
                .or_else(|| Some(Self::Text(TextAttr::of(cx, attr)?.text())))
                .or_else(|| Some(Self::Words(WordsAttr::of(cx, attr)?.text())))
                .or_else(|| Some(Self::Constant(ValueAttr::of(cx, attr)?.constant()))),
        }
    }

    /// The attribute by which an op holds this.
    #[inline]
    pub fn intern(self, cx: &Context) -> Attr {
        match self {
            Self::Null => Attr::UNIT,
            Self::Node(id) => cx.int_attr(Type::I64, id.0.into()),
            Self::Inline(node) => node,
            Self::String(text) => text.attr(),
            Self::Text(text) => TextAttr::build(cx, text).build(),
            Self::Constant(constant) => ValueAttr::build(cx, constant).build(),
            Self::Number(number) => {
                cx.int_attr_from_words(cx.int_type(128), &[number as u64, (number >> 64) as u64])
            }
            Self::Words(text) => WordsAttr::build(cx, text).build(),
        }
    }
}

/// An operand of a node, with its label if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    /// The name of the field, without its colon.
    pub label: Option<Name>,
    /// What the field holds.
    pub value: Metadata,
}

impl From<Metadata> for Operand {
    fn from(value: Metadata) -> Self {
        Self { label: None, value }
    }
}

/// A metadata node, such as `!{i32 1, !"a"}` or `!DILocation(line: 2, scope: !4)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Node {
    /// Whether it differs from every other node, whatever they hold. Only a numbered node can.
    pub is_distinct: bool,
    /// A name such as `DILocation`. A tuple has none.
    pub kind: Option<Name>,
    /// The operands, in the order of the text.
    pub operands: Vec<Operand>,
}

impl Node {
    /// `!{operands}`
    pub fn tuple(operands: impl IntoIterator<Item = Metadata>) -> Self {
        Self {
            operands: operands.into_iter().map(Operand::from).collect(),
            ..Self::default()
        }
    }

    /// The node in a [`Metadata::Inline`].
    pub fn of(cx: &Context, attr: Attr) -> Option<Self> {
        let node = NodeAttr::of(cx, attr)?;
        let operand = |(&label, &value)| {
            Some(Operand {
                label: cx.as_name(label),
                value: Metadata::of(cx, value)?,
            })
        };
        let operands = node.labels().iter().zip(node.operands()).map(operand);
        Some(Self {
            is_distinct: false,
            kind: node.kind(),
            operands: operands.collect::<Option<_>>()?,
        })
    }

    /// The attribute for a [`Metadata::Inline`].
    pub fn intern(&self, cx: &Context) -> Attr {
        let split = |operand: &Operand| {
            let label = operand.label.map_or(Attr::UNIT, Name::attr);
            (label, operand.value.intern(cx))
        };
        let (labels, values): (Vec<Attr>, Vec<Attr>) = self.operands.iter().map(split).unzip();
        NodeAttr::build(cx, &labels, &values)
            .kind(self.kind)
            .build()
    }

    /// The operand that has this label.
    pub fn field(&self, cx: &Context, label: &str) -> Option<Metadata> {
        let has_label = |operand: &&Operand| {
            operand
                .label
                .is_some_and(|own| cx.bytes(own) == label.as_bytes())
        };
        self.operands
            .iter()
            .find(has_label)
            .map(|found| found.value)
    }
}

/// Nodes that are still in the file that they came from, and are decoded on demand.
pub trait NodeSource: Send + Sync {
    /// Their numbers, in increasing order.
    fn ids(&self) -> Box<dyn DoubleEndedIterator<Item = NodeId> + '_>;

    /// Whether a node has this number.
    fn contains(&self, id: NodeId) -> bool;

    /// Decodes a node that the source contains.
    fn read(&self, cx: &Context, id: NodeId) -> Result<Node, Diagnostic>;

    /// Decodes every node, in order. A source may have a quicker way than one at a time.
    fn read_each(
        &self,
        cx: &Context,
        visit: &mut dyn FnMut(NodeId, Node) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        self.ids().try_for_each(|id| visit(id, self.read(cx, id)?))
    }
}

/// The numbered nodes of a module. Most of a file with debug information is metadata that no pass
/// looks at, so a node is decoded only when it is asked for.
#[derive(Clone, Default)]
pub struct MetadataTable {
    source: Option<Arc<dyn NodeSource>>,
    /// The nodes that were added, and those that replace one of the source's.
    edits: BTreeMap<NodeId, Node>,
}

impl MetadataTable {
    /// A table of the nodes of `source`.
    pub fn lazy(source: Arc<dyn NodeSource>) -> Self {
        Self {
            source: Some(source),
            edits: BTreeMap::new(),
        }
    }

    /// Whether a node has this number.
    pub fn contains(&self, id: NodeId) -> bool {
        self.is_in_source(id) || self.edits.contains_key(&id)
    }

    /// A node. Fails if there is none of that number, or if its text is malformed.
    pub fn get(&self, cx: &Context, id: NodeId) -> Result<Cow<'_, Node>, Diagnostic> {
        match (self.edits.get(&id), &self.source) {
            (Some(node), _) => Ok(Cow::Borrowed(node)),
            (None, Some(source)) if source.contains(id) => source.read(cx, id).map(Cow::Owned),
            (None, _) => Err(Diagnostic::new(
                Location::NOWHERE.offset,
                format!("'!{}' is not defined", id.0),
            )),
        }
    }

    /// Defines a node, or replaces it for all that refer to it.
    pub fn set(&mut self, id: NodeId, node: Node) {
        self.edits.insert(id, node);
    }

    /// Adds a node under a number that is free.
    pub fn add(&mut self, node: Node) -> NodeId {
        let last_read = self.source.as_ref().and_then(|all| all.ids().next_back());
        let last = last_read.max(self.edits.last_key_value().map(|(&id, _)| id));
        let next = last.map_or(0, |last| last.0.wrapping_add(1));
        let id = (next..=u32::MAX).map(NodeId).find(|&id| !self.contains(id));
        let id = id.expect("a module has fewer than 2^32 nodes");
        self.set(id, node);
        id
    }

    /// Visits every node: those of the source in order, and then those that were added.
    pub fn for_each(
        &self,
        cx: &Context,
        mut visit: impl FnMut(NodeId, &Node) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        if let Some(source) = &self.source {
            source.read_each(cx, &mut |id, node| {
                visit(id, self.edits.get(&id).unwrap_or(&node))
            })?;
        }
        self.edits()
            .filter(|&(id, _)| !self.is_in_source(id))
            .try_for_each(|(id, node)| visit(id, node))
    }

    /// The nodes that were added or replaced, in order.
    pub fn edits(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.edits.iter().map(|(&id, node)| (id, node))
    }

    /// A node, if it was added or replaced.
    pub fn edited(&self, id: NodeId) -> Option<&Node> {
        self.edits.get(&id)
    }

    fn is_in_source(&self, id: NodeId) -> bool {
        self.source.as_ref().is_some_and(|all| all.contains(id))
    }
}
