//! How ops refer to metadata.
//!
//! While functions are streamed, metadata stays undecoded, and the number of a node is its id in
//! the file. A whole module has all its nodes decoded and numbered without gaps.

use inreg_ir::{Attr, Context};
use inreg_ll::{Metadata, MetadataTable, Node, NodeId, constant_to_attr};
use rustc_hash::FxHashMap;

use super::Reader;
use super::values::Source;
use crate::Result;
use crate::bitstream::{Fields, Record};
use crate::codes::metadata;
use crate::metadata::{Content, DebugLoc, MetadataIndex, NodeCodec};

/// The decoded metadata of a whole module.
pub(super) struct Nodes<'cx> {
    pub table: MetadataTable,
    codec: NodeCodec<'cx>,
    /// What each id of the module and of the current function stands for. A local value and a list
    /// of them stand for nothing that a node can refer to.
    by_id: Vec<Option<Metadata>>,
    /// The locations of the current function.
    locations: FxHashMap<DebugLoc, NodeId>,
    count: u32,
}

impl<'cx> Nodes<'cx> {
    pub(super) fn new(cx: &'cx Context) -> Self {
        Self {
            table: MetadataTable::default(),
            codec: NodeCodec::new(cx),
            by_id: Vec::new(),
            locations: FxHashMap::default(),
            count: 0,
        }
    }

    /// Forgets the ids of a function, which follow the `first` ones.
    pub(super) fn leave_function(&mut self, first: usize) {
        self.by_id.truncate(first);
        self.locations = FxHashMap::default();
    }

    fn next_number(&mut self) -> NodeId {
        self.count += 1;
        NodeId(self.count - 1)
    }

    fn decode(&mut self, record: &Record) -> Result<Node> {
        let resolve = |id| *self.by_id.get(usize::try_from(id).ok()?)?;
        self.codec.decode(record, &resolve)
    }
}

impl Reader<'_, '_> {
    #[inline]
    pub(super) fn is_module_metadata(&self, id: u64) -> bool {
        id < self.outline.metadata.items.len() as u64
    }

    #[inline]
    pub(super) fn content(&self, id: u64, fields: &Fields<'_>) -> Result<&Content> {
        let found = self.outline.metadata.find(&self.function.metadata, id);
        Ok(&found
            .ok_or_else(|| fields.undefined("metadata", id))?
            .1
            .content)
    }

    #[inline]
    pub(super) fn metadata_record(&mut self, id: u64, fields: &Fields<'_>) -> Result<&Record> {
        let found = self.outline.metadata.find(&self.function.metadata, id);
        let (index, item) = found.ok_or_else(|| fields.undefined("metadata", id))?;
        index.record(&self.outline.stream, item.position, &mut self.scratch)?;
        Ok(&self.scratch)
    }

    /// The value that some metadata wraps, if it is one.
    #[inline]
    pub(super) fn wrapped_value(
        &mut self,
        id: u64,
        fields: &Fields<'_>,
    ) -> Result<Option<inreg_ir::Value>> {
        let &Content::Value { ty, value } = self.content(id, fields)? else {
            return Ok(None);
        };
        let ty = self.outline.types.get(ty.into(), fields)?;
        self.value((value, Some(ty)), fields).map(Some)
    }

    #[inline(always)]
    fn check_node(&self, id: u64, fields: &Fields<'_>) -> Result<()> {
        match self.content(id, fields)?.is_node() {
            true => Ok(()),
            false => Err(fields.undefined("node", id)),
        }
    }

    /// The attribute by which an op refers to a node.
    #[inline]
    pub(super) fn node(&self, id: u64, fields: &Fields<'_>) -> Result<Attr> {
        self.check_node(id, fields)?;
        let decoded = self
            .nodes
            .as_ref()
            .and_then(|nodes| nodes.by_id[id as usize]);
        let node = decoded.unwrap_or(Metadata::Node(NodeId(id as u32)));
        Ok(node.intern(self.cx))
    }

    /// Like [`node`](Self::node), for one that must be a `!DILocation`.
    #[inline]
    pub(super) fn location_node(&self, id: u64, fields: &Fields<'_>) -> Result<Attr> {
        match self.content(id, fields)? {
            Content::Record(metadata::LOCATION) => self.node(id, fields),
            _ => Err(fields.undefined("location", id)),
        }
    }

    pub(super) fn string_or_node(&mut self, id: u64, fields: &Fields<'_>) -> Result<Attr> {
        match self.string(id, fields)? {
            Some(string) => Ok(string.intern(self.cx)),
            None => self.node(id, fields),
        }
    }

    fn string(&mut self, id: u64, fields: &Fields<'_>) -> Result<Option<Metadata>> {
        let cx = self.cx;
        let text = match self.content(id, fields)? {
            Content::String(bytes) => {
                cx.name(&self.outline.stream.data[bytes.start as usize..bytes.end as usize])
            }
            Content::Record(metadata::STRING) => {
                cx.name(self.metadata_record(id, fields)?.fields().string()?)
            }
            _ => return Ok(None),
        };
        Ok(Some(Metadata::String(text)))
    }

    /// The attribute for the location that follows an instruction.
    #[inline]
    pub(super) fn debug_location(&mut self, fields: &Fields<'_>) -> Result<Attr> {
        let location = DebugLoc::new(fields.rest);
        let [scope, inlined_at] = location.scope_and_inlined_at();
        self.check_node(scope.wrapping_sub(1), fields)?;
        if inlined_at != 0 {
            self.check_node(inlined_at - 1, fields)?;
        }
        let number = match &mut self.nodes {
            // Locations are numbered after all the ids.
            None => {
                let ids = self.outline.metadata.items.len() + self.function.metadata.items.len();
                self.function.locations.push(location);
                NodeId((ids + self.function.locations.len() - 1) as u32)
            }
            Some(nodes) => match nodes.locations.get(&location) {
                Some(&known) => known,
                None => {
                    let node = nodes.decode(&location.to_node(fields.offset))?;
                    let number = nodes.next_number();
                    nodes.table.set(number, node);
                    nodes.locations.insert(location, number);
                    number
                }
            },
        };
        Ok(Metadata::Node(number).intern(self.cx))
    }

    /// If a whole module is read, decodes the items of `index` that are new. It is the module's, or
    /// a copy of the current function's.
    pub(super) fn decode_metadata(&mut self, index: &MetadataIndex, first_id: usize) -> Result<()> {
        let Some(mut nodes) = self.nodes.take() else {
            return Ok(());
        };
        let stream = &self.outline.stream;
        let mut record = Record::default();
        let known = nodes.by_id.len();
        let items = &index.items[known - first_id..];
        // Nodes refer to later ones, so each gets its number first.
        for (item, id) in items.iter().zip(known as u64..) {
            let fields = Fields {
                rest: &[],
                offset: (item.position / 8) as u32,
            };
            let metadata = match item.content {
                Content::Value { value, .. } => {
                    match self.definition(value).map(|found| found.source) {
                        None | Some(Source::Local(_)) => None,
                        _ => (self.wrapped_value(id, &fields)?)
                            .map(|value| Metadata::Constant(constant_to_attr(&self.body, value))),
                    }
                }
                Content::Record(metadata::EXPRESSION) => {
                    index.record(stream, item.position, &mut record)?;
                    let node = nodes.decode(&record)?;
                    Some(match node.is_distinct {
                        true => Metadata::Node(nodes.next_number()),
                        false => Metadata::Inline(node.intern(self.cx)),
                    })
                }
                _ if item.content.is_node() => Some(Metadata::Node(nodes.next_number())),
                _ => self.string(id, &fields)?,
            };
            nodes.by_id.push(metadata);
        }
        for (item, id) in items.iter().zip(known..) {
            if let Some(Metadata::Node(number)) = nodes.by_id[id] {
                index.record(stream, item.position, &mut record)?;
                let node = nodes.decode(&record)?;
                nodes.table.set(number, node);
            }
        }
        self.nodes = Some(nodes);
        Ok(())
    }
}
