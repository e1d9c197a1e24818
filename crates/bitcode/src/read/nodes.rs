//! How ops refer to metadata.
//!
//! From bitcode to bitcode, metadata stays undecoded, and the number of a node is its id in the
//! file. Otherwise all nodes are decoded and numbered without gaps: first the module's, and then
//! those of each function.

use std::ops::Range;
use std::sync::Arc;

use inreg_ir::{Attr, Context};
use inreg_ll::{Metadata, Node, NodeId, constant_to_attr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use super::values::Source;
use crate::bitstream::{BlockSpan, Entry, Fields, Record, Stream};
use crate::codes::{block, function, metadata};
use crate::metadata::{Content, DebugLoc, Item, MetadataIndex, NodeCodec};
use crate::{Result, reset};

/// What some ids stand for. A local value and a list of them stand for nothing that a node can
/// refer to.
type Meanings = Vec<Option<Metadata>>;

/// The state of decoding metadata.
#[derive(Clone)]
pub(crate) struct Nodes<'cx> {
    /// The nodes that were decoded and not yet taken, in order.
    pub decoded: Vec<(NodeId, Node)>,
    /// The number of the next node.
    pub count: u32,
    codec: NodeCodec<'cx>,
    of_module: Arc<Meanings>,
    of_function: Meanings,
    /// The locations of the current function.
    locations: FxHashMap<DebugLoc, NodeId>,
}

impl<'cx> Nodes<'cx> {
    fn new(cx: &'cx Context) -> Self {
        Self {
            decoded: Vec::new(),
            count: 0,
            codec: NodeCodec::new(cx),
            of_module: Arc::default(),
            of_function: Vec::new(),
            locations: FxHashMap::default(),
        }
    }

    pub(super) fn leave_function(&mut self) {
        self.of_function.clear();
        reset(&mut self.locations);
    }

    fn next_number(&mut self) -> NodeId {
        self.count += 1;
        NodeId(self.count - 1)
    }

    fn meaning(&self, id: u64) -> Option<Metadata> {
        meaning(&self.of_module, &self.of_function, id)
    }

    fn decode(&mut self, record: &Record) -> Result<Node> {
        let resolve = |id| meaning(&self.of_module, &self.of_function, id);
        self.codec.decode(record, &resolve)
    }

    /// Decodes the nodes among the items of `index` at `positions`. Its ids start at `first_id`.
    pub(crate) fn decode_items(
        &mut self,
        stream: &Stream<'_>,
        index: &MetadataIndex,
        positions: Range<usize>,
        first_id: usize,
    ) -> Result<()> {
        let mut record = Record::default();
        for position in positions {
            if let Some(Metadata::Node(number)) = self.meaning((first_id + position) as u64) {
                index.record(stream, index.items[position].position, &mut record)?;
                let node = self.decode(&record)?;
                self.decoded.push((number, node));
            }
        }
        Ok(())
    }
}

fn meaning(of_module: &Meanings, of_function: &Meanings, id: u64) -> Option<Metadata> {
    let id = usize::try_from(id).ok()?;
    *(of_module.get(id)).or_else(|| of_function.get(id - of_module.len()))?
}

/// Whether an item is a node that gets a number. An expression is written in place, unless it is
/// distinct; `record` then has it.
fn is_numbered(
    stream: &Stream<'_>,
    index: &MetadataIndex,
    item: &Item,
    record: &mut Record,
) -> Result<bool> {
    let Content::Record(metadata::EXPRESSION) = item.content else {
        return Ok(item.content.is_node());
    };
    index.record(stream, item.position, record)?;
    Ok(record.get(0) & 1 == 1)
}

/// Finds how many numbers a function's nodes take, without decoding the function.
#[derive(Default)]
pub(crate) struct NodeCounter {
    index: MetadataIndex,
    record: Record,
}

impl NodeCounter {
    pub(crate) fn count(&mut self, stream: &Stream<'_>, body: BlockSpan) -> Result<u32> {
        let Self { index, record } = self;
        index.clear();
        let mut locations = FxHashSet::default();
        let mut cursor = stream.enter(body);
        loop {
            match cursor.next_entry()? {
                Entry::Record(code @ function::DEBUG_LOC) => {
                    cursor.read_operands(code, record)?;
                    locations.insert(DebugLoc::new(&record.operands));
                }
                Entry::Record(_) => cursor.skip_operands()?,
                Entry::Block(span) if span.id == block::METADATA => {
                    index.scan(stream, span, record)?
                }
                Entry::Block(_) => {}
                Entry::End => break,
            }
        }
        let mut count = locations.len() as u32;
        for item in &index.items {
            count += u32::from(is_numbered(stream, index, item, record)?);
        }
        Ok(count)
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
        let decoded = self.nodes.as_ref().and_then(|nodes| nodes.meaning(id));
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
                    nodes.decoded.push((number, node));
                    nodes.locations.insert(location, number);
                    number
                }
            },
        };
        Ok(Metadata::Node(number).intern(self.cx))
    }

    /// Numbers the module's nodes. From now on, those of each function that is read are decoded.
    pub(crate) fn start_decoding_metadata(&mut self) -> Result<()> {
        let mut nodes = Nodes::new(self.cx);
        self.number_items(&mut nodes, &self.outline.metadata, 0)?;
        nodes.of_module = Arc::new(std::mem::take(&mut nodes.of_function));
        self.nodes = Some(nodes);
        Ok(())
    }

    /// Decodes the nodes of the current function that are new, if metadata is being decoded.
    pub(super) fn decode_function_metadata(&mut self) -> Result<()> {
        let Some(mut nodes) = self.nodes.take() else {
            return Ok(());
        };
        let index = self.function.metadata.clone();
        let first_id = self.outline.metadata.items.len();
        let new = nodes.of_function.len()..index.items.len();
        // Nodes refer to later ones, so each gets its number first.
        self.number_items(&mut nodes, &index, first_id)?;
        nodes.decode_items(&self.outline.stream, &index, new, first_id)?;
        self.nodes = Some(nodes);
        Ok(())
    }

    /// Finds what the new items of `index` stand for. Its ids start at `first_id`.
    fn number_items(
        &mut self,
        nodes: &mut Nodes<'_>,
        index: &MetadataIndex,
        first_id: usize,
    ) -> Result<()> {
        let stream = &self.outline.stream;
        let mut record = Record::default();
        let items = index.items.iter().zip(first_id as u64..);
        for (item, id) in items.skip(nodes.of_function.len()) {
            let fields = Fields {
                rest: &[],
                offset: (item.position / 8) as u32,
            };
            let meaning = match item.content {
                _ if is_numbered(stream, index, item, &mut record)? => {
                    Some(Metadata::Node(nodes.next_number()))
                }
                Content::Value { value, .. } => {
                    match self.definition(value).map(|found| found.source) {
                        None | Some(Source::Local(_)) => None,
                        _ => (self.wrapped_value(id, &fields)?)
                            .map(|value| Metadata::Constant(constant_to_attr(&self.body, value))),
                    }
                }
                Content::Record(metadata::EXPRESSION) => {
                    Some(Metadata::Inline(nodes.decode(&record)?.intern(self.cx)))
                }
                _ => self.string(id, &fields)?,
            };
            nodes.of_function.push(meaning);
        }
        Ok(())
    }
}
