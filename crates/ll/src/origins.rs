//! From an instruction's `!dbg` to the place in the program that the file was compiled from.

use std::borrow::Cow;
use std::path::Path;

use inreg_base::Diagnostic;
use inreg_ir::Context;

use crate::module::{Metadata, MetadataTable, Node, NodeId};
use crate::prelude::{Prelude, ReadOptions};
use crate::read::Reader;

/// The `!DILocation`s of a file.
pub struct Origins<'a> {
    cx: &'a Context,
    nodes: Nodes<'a>,
}

enum Nodes<'a> {
    InText(Box<Prelude<'a>>),
    InTable(&'a MetadataTable),
}

impl<'a> Origins<'a> {
    /// Indexes the metadata of `source`.
    pub fn read(
        cx: &'a Context,
        source: &'a [u8],
        options: ReadOptions<'_>,
    ) -> Result<Self, Diagnostic> {
        let nodes = Nodes::InText(Box::new(Prelude::read(cx, source, options)?));
        Ok(Self { cx, nodes })
    }

    /// Those of a module's metadata.
    pub fn of(cx: &'a Context, table: &'a MetadataTable) -> Self {
        let nodes = Nodes::InTable(table);
        Self { cx, nodes }
    }

    /// The file, line and column of the node with this number, which an op has as the attribute of
    /// its location.
    pub fn find(&self, node: u32) -> Option<(String, u32, u32)> {
        let cx = self.cx;
        let follow = |node: &Node, label| match node.field(cx, label)? {
            Metadata::Node(target) => self.node(target),
            _ => None,
        };
        let location = self.node(NodeId(node))?;
        let number = |label| match location.field(cx, label)? {
            Metadata::Number(number) => u32::try_from(number).ok(),
            _ => None,
        };
        let scope = follow(&location, "scope")?;
        let file = follow(&scope, "file")?;
        let text = |label| match file.field(cx, label)? {
            Metadata::Text(text) => Some(String::from_utf8_lossy(cx.bytes(text))),
            _ => None,
        };
        let folder = text("directory").filter(|folder| folder != ".");
        let path = Path::new(&*folder.unwrap_or_default()).join(&*text("filename")?);
        Some((
            path.display().to_string(),
            number("line").filter(|&line| line != 0)?,
            number("column").unwrap_or(0),
        ))
    }

    fn node(&self, id: NodeId) -> Option<Cow<'_, Node>> {
        match &self.nodes {
            Nodes::InTable(table) => table.get(self.cx, id).ok(),
            Nodes::InText(prelude) => {
                let node = Reader::new(self.cx, prelude).node_at(prelude.node(id.0)?);
                node.ok().map(Cow::Owned)
            }
        }
    }
}
