//! Metadata: nodes, references to them, and attachments.

use inreg_base::recurse;
use inreg_dialects::ll::attrs::VariableAttr;
use inreg_ir::{Attr, Name, NamedAttr, Op};

use super::tokens::write_metadata_name;
use super::{Writer, write_string};
use crate::module::{Metadata, Node, NodeId};

impl Writer<'_, '_> {
    /// Writes the line `!N = ...`.
    pub(crate) fn node_definition(&mut self, id: NodeId, node: &Node) {
        self.metadata(Metadata::Node(id));
        self.put(if node.is_distinct {
            " = distinct "
        } else {
            " = "
        });
        self.node(node);
        self.put("\n");
    }

    /// Writes the line `!name = !{...}`.
    pub(crate) fn named_metadata(&mut self, name: Name, operands: &[Metadata]) {
        write_metadata_name(self.out, self.cx.bytes(name));
        self.put(" = !{");
        self.commas(operands.iter().copied(), Self::metadata);
        self.put("}\n");
    }

    /// Writes the `#llvm.di_expression` of a debug record.
    pub(super) fn debug_expression(&mut self, expression: Option<Attr>) {
        match expression {
            None => self.put("!DIExpression()"),
            Some(_) => self.node(&crate::dwarf::expression_node(self.cx, expression)),
        }
    }

    fn node(&mut self, node: &Node) {
        match node.kind {
            Some(kind) => {
                write_metadata_name(self.out, self.cx.bytes(kind));
                self.operands(["(", ")"], node);
            }
            None => self.operands(["!{", "}"], node),
        }
    }

    fn operands(&mut self, [open, close]: [&str; 2], node: &Node) {
        let cx = self.cx;
        self.put(open);
        self.commas(&node.operands, |this, operand| {
            let label = operand.label.map(|label| cx.bytes(label));
            if let Some(label) = label {
                this.put(label);
                this.put(": ");
            }
            match operand.value {
                // The list of a `!GenericDINode` has no `!`.
                Metadata::Inline(list) if label == Some(b"operands") => {
                    let list = Node::of(cx, list).unwrap_or_default();
                    recurse(|| this.operands(["{", "}"], &list));
                }
                value => this.metadata(value),
            }
        });
        self.put(close);
    }

    pub(super) fn metadata(&mut self, metadata: Metadata) {
        let cx = self.cx;
        match metadata {
            Metadata::Null => self.put("null"),
            Metadata::Node(id) => {
                self.put("!");
                self.number(id.0);
            }
            Metadata::Inline(node) => {
                recurse(|| self.node(&Node::of(cx, node).unwrap_or_default()))
            }
            Metadata::String(text) => {
                self.put("!");
                write_string(self.out, cx.bytes(text));
            }
            Metadata::Text(text) => write_string(self.out, cx.bytes(text)),
            Metadata::Constant(constant) => self.constant_attr(constant),
            Metadata::Number(number) => self.number(number),
            Metadata::Words(words) => self.put(cx.bytes(words)),
        }
    }

    /// Writes the metadata that an attribute of an op stands for.
    #[inline]
    pub(super) fn metadata_attr(&mut self, attr: Attr) {
        let attr = VariableAttr::of(self.cx, attr).map_or(attr, VariableAttr::node);
        match Metadata::of(self.cx, attr) {
            Some(metadata) => self.metadata(metadata),
            None => self.put("!{}"),
        }
    }

    /// Writes the attachments of an instruction, each after a comma.
    pub(super) fn attachments(&mut self, attrs: &[NamedAttr], location: Option<Attr>) {
        if let Some(location) = location {
            self.put(", !dbg ");
            self.metadata_attr(location);
        }
        for attr in attrs {
            self.attachment(", ", self.cx.bytes(attr.name), attr.value);
        }
    }

    /// Writes those of a function or a global, each after `separator`.
    pub(super) fn global_attachments(&mut self, op: Op, separator: &str) {
        for &[kind, node] in self.array_attr(op, self.keys.attachments).as_chunks().0 {
            self.attachment(separator, self.cx.as_string(kind).unwrap_or_default(), node);
        }
    }

    /// Writes nothing unless `kind` starts with a `!`.
    #[inline]
    fn attachment(&mut self, separator: &str, kind: &[u8], node: Attr) {
        if let [b'!', kind @ ..] = kind {
            self.put(separator);
            write_metadata_name(self.out, kind);
            self.put(" ");
            self.metadata_attr(node);
        }
    }
}
