//! Making metadata nodes, each once.

use inreg_ir::{Attr, Context, Name, Type};
use rustc_hash::FxHashMap;

use crate::module::{Metadata, MetadataTable, Node, NodeId, Operand};

pub(super) struct Nodes<'cx> {
    pub cx: &'cx Context,
    pub table: MetadataTable,
    /// Whether nodes that are not distinct are written in place, and get no number.
    pub are_inline: bool,
    uniqued: FxHashMap<Node, NodeId>,
    /// The node that each attribute of the dialect became.
    pub translated: FxHashMap<Attr, Metadata>,
    pub debug: super::debug_info::DebugInfo,
    pub locations: super::locations::Locations,
}

impl<'cx> Nodes<'cx> {
    pub(super) fn new(cx: &'cx Context) -> Self {
        Self {
            cx,
            table: MetadataTable::default(),
            are_inline: false,
            uniqued: FxHashMap::default(),
            translated: FxHashMap::default(),
            debug: Default::default(),
            locations: Default::default(),
        }
    }

    /// The one node that has this content, unless it is distinct.
    pub(super) fn add(&mut self, node: Node) -> Metadata {
        if node.is_distinct {
            return Metadata::Node(self.table.add(node));
        }
        if self.are_inline {
            return Metadata::Inline(node.intern(self.cx));
        }
        let entry = self.uniqued.entry(node);
        Metadata::Node(*entry.or_insert_with_key(|node| self.table.add(node.clone())))
    }

    pub(super) fn tuple(&mut self, operands: impl IntoIterator<Item = Metadata>) -> Metadata {
        self.add(Node::tuple(operands))
    }

    /// `distinct !{itself, operands}`, which is how LLVM gives a loop or a scope an identity.
    pub(super) fn identity(&mut self, operands: impl IntoIterator<Item = Metadata>) -> Metadata {
        let id = self.table.add(Node::default());
        let node = Node {
            is_distinct: true,
            ..Node::tuple([Metadata::Node(id)].into_iter().chain(operands))
        };
        self.table.set(id, node);
        Metadata::Node(id)
    }

    /// The node for an attribute, which `translate` makes the first time.
    pub(super) fn once(
        &mut self,
        attr: Attr,
        translate: impl FnOnce(&mut Self) -> Metadata,
    ) -> Metadata {
        if let Some(&known) = self.translated.get(&attr) {
            return known;
        }
        let node = inreg_base::recurse(|| translate(self));
        self.translated.insert(attr, node);
        node
    }

    /// `!"text"`
    pub(super) fn string(&self, text: &str) -> Metadata {
        Metadata::String(self.cx.name(text))
    }

    /// `i32 7`
    pub(super) fn int(&self, ty: Type, value: i64) -> Metadata {
        Metadata::Constant(self.cx.int_attr(ty, value))
    }

    /// `label: value`
    pub(super) fn field(&self, label: &str, value: Metadata) -> Operand {
        let label: Option<Name> = Some(self.cx.name(label));
        Operand { label, value }
    }
}
