//! What a thread does with a batch of globals.

use std::ops::Range;
use std::sync::Arc;

use inreg_base::{Clock, IdMap, Times};
use inreg_ir::{Block, Body, Context, Op, Outer};
use inreg_ll::{Environment, LocalNames, NodeId, Phis, Verifier, is_unchanged, retype};

use super::TransformOptions;
use crate::Result;
use crate::bitstream::{Record, Writer};
use crate::codes::metadata;
use crate::metadata::DebugLoc;
use crate::read::{BlockAddress, Extent, FunctionTables, Outline, Reader};
use crate::write::{Encoder, Function, Needs, NodeIds, Numbered, Numbering, Original};

/// What all threads share.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a, 'cx> {
    pub outline: &'a Outline<'a>,
    pub env: &'a Environment,
    pub numbering: &'a Numbering<'cx>,
}

/// What the first round leaves of some globals.
#[derive(Default)]
pub(super) struct Batch<'cx> {
    /// The block of each function. That of a held function is still the one that was read.
    pub bytes: Vec<u8>,
    pub has_changes: bool,
    pub times: Times,
    pub needs: Needs,
    held: Vec<Held<'cx>>,
    pub block_addresses: Vec<BlockAddress>,
    /// The layout of each function, by its index among the globals.
    pub layouts: Vec<(usize, Layout)>,
}

impl Batch<'_> {
    pub(super) fn has_held_functions(&self) -> bool {
        !self.held.is_empty()
    }
}

/// Where the blocks that a function was read with are now.
pub(super) enum Layout {
    /// There are this many, each where it was.
    Unchanged(usize),
    Changed(Vec<Option<u32>>),
}

impl Layout {
    fn of(body: &Body<'_>, function: Op, read: &[Block]) -> Self {
        let blocks = || body.blocks(body.regions(function)[0]);
        if blocks().eq(read.iter().copied()) {
            return Self::Unchanged(read.len());
        }
        let mut positions = IdMap::<Block, u32>::default();
        for (block, position) in blocks().zip(0..) {
            positions.insert(block, position);
        }
        Self::Changed(read.iter().map(|&block| positions.get(block)).collect())
    }

    pub(super) fn position(&self, old: u32) -> Option<u32> {
        match self {
            Self::Unchanged(count) => ((old as usize) < *count).then_some(old),
            Self::Changed(positions) => *positions.get(old as usize)?,
        }
    }
}

/// A function that changed, and waits for ids.
struct Held<'cx> {
    /// Its index among the globals, and its block in [`Batch::bytes`].
    index: usize,
    bytes: Range<usize>,
    body: Body<'cx>,
    op: Op,
    names: LocalNames,
    phis: Phis,
    tables: FunctionTables,
}

pub(super) struct Worker<'a, 'cx> {
    shared: Shared<'a, 'cx>,
    /// The file that `reader` reads.
    source: &'a Outline<'a>,
    reader: Reader<'a, 'cx>,
    verifier: Verifier<'cx>,
    encoder: Encoder<'a, 'cx>,
    /// The function as it was read.
    before: Body<'cx>,
}

impl<'a, 'cx> Worker<'a, 'cx> {
    pub(super) fn new(
        cx: &'cx Context,
        shared: Shared<'a, 'cx>,
        source: &'a Outline<'a>,
        outer: Arc<Outer>,
    ) -> Self {
        let mut reader = Reader::new(cx, source);
        reader.body.set_outer(outer);
        Self {
            shared,
            source,
            reader,
            verifier: Verifier::default(),
            encoder: Encoder::new(cx, shared.env, shared.numbering),
            before: Body::new(cx),
        }
    }

    fn writer(&self) -> Writer<'a> {
        let outline = self.shared.outline;
        Writer::inside(&outline.stream.info, outline.container.module.width)
    }

    /// Reads and verifies the globals with these indices, and has `work` change the functions.
    pub(super) fn first_round<R>(
        &mut self,
        globals: Range<usize>,
        options: &TransformOptions,
        work: &mut impl FnMut(&mut Body<'cx>) -> Result<R>,
    ) -> Result<(Batch<'cx>, Vec<R>)> {
        let Shared { outline, env, .. } = self.shared;
        let mut batch = Batch::default();
        let mut reports = Vec::new();
        let mut writer = self.writer();
        let spans = outline.globals[globals.clone()]
            .iter()
            .filter_map(|global| global.body);
        writer.reserve(spans.map(|span| span.range().len() + 8).sum());
        let mut clock = Clock::new(options.is_timed);
        for index in globals {
            clock.charge(|times| &mut times.print);
            self.reader.clear();
            let op = self.reader.global(index, Extent::Whole)?;
            let body = &mut self.reader.body;
            clock.charge(|times| &mut times.parse);
            self.verifier.item(body, op, env)?;
            clock.charge(|times| &mut times.verify);
            let Some(span) = outline.globals[index].body else {
                continue;
            };
            self.before.copy_from(body);
            reports.push(work(body)?);
            clock.restart();
            options.progress.advance(span.range().len());
            let has_changed = self.reader.has_lost_instruction()
                || !is_unchanged(&self.before, &self.reader.body, op);
            let body = &mut self.reader.body;
            batch.has_changes |= has_changed;
            batch
                .layouts
                .push((index, Layout::of(body, op, &self.reader.function.blocks)));
            if has_changed && env.has_typed_pointers {
                retype(body, op, env, &mut self.reader.pointers);
            }
            if has_changed && self.encode_last(op, &mut writer)? {
                continue;
            }
            let start = writer.bytes().len();
            writer.copy_block(outline.stream.data, span);
            if has_changed {
                batch.held.push(Held {
                    index,
                    bytes: start..writer.bytes().len(),
                    body: self.reader.body.clone(),
                    op,
                    names: self.reader.names.clone(),
                    phis: self.reader.phis.clone(),
                    tables: self.reader.function.clone(),
                });
            }
        }
        clock.charge(|times| &mut times.print);
        batch.times = clock.times;
        batch.bytes = writer.into_bytes();
        batch.needs = self.encoder.take_needs();
        batch.block_addresses = std::mem::take(&mut self.reader.block_addresses);
        Ok((batch, reports))
    }

    /// The bytes of a batch, with its held functions encoded.
    pub(super) fn encode_held(&mut self, batch: &Batch<'cx>) -> Result<Vec<u8>> {
        let mut writer = self.writer();
        let mut copied = 0;
        for held in &batch.held {
            writer.copy_words(&batch.bytes[copied..held.bytes.start]);
            self.encode(held, &mut writer)?;
            copied = held.bytes.end;
        }
        writer.copy_words(&batch.bytes[copied..]);
        Ok(writer.into_bytes())
    }

    /// The bytes of a batch, with all its functions encoded. They have these indices.
    pub(super) fn encode_all(
        &mut self,
        batch: &Batch<'cx>,
        globals: Range<usize>,
    ) -> Result<Vec<u8>> {
        let mut writer = self.writer();
        let mut held = batch.held.iter().peekable();
        for index in globals.filter(|&index| self.source.globals[index].body.is_some()) {
            if let Some(held) = held.next_if(|held| held.index == index) {
                self.encode(held, &mut writer)?;
                continue;
            }
            self.reader.clear();
            let op = self.reader.global(index, Extent::Whole)?;
            if !self.encode_last(op, &mut writer)? {
                return Err(incomplete(&self.reader.body, op));
            }
        }
        Ok(writer.into_bytes())
    }

    /// Encodes the function that was read last, and says whether it has all the ids that it needs.
    fn encode_last(&mut self, op: Op, writer: &mut Writer<'_>) -> Result<bool> {
        let reader = &self.reader;
        let original = Original {
            outline: self.source,
            tables: &reader.function,
        };
        let function = function(&reader.body, op, &reader.names, &reader.phis, &original);
        self.encoder.function(&function, writer)
    }

    fn encode(&mut self, held: &Held<'cx>, writer: &mut Writer<'_>) -> Result<()> {
        let original = Original {
            outline: self.shared.outline,
            tables: &held.tables,
        };
        let function = function(&held.body, held.op, &held.names, &held.phis, &original);
        let is_written = self.encoder.function(&function, writer)?;
        assert!(is_written, "the needs of a held function have been met");
        Ok(())
    }
}

fn function<'a>(
    body: &'a Body<'a>,
    op: Op,
    names: &'a LocalNames,
    phis: &'a Phis,
    original: &'a Original<'a>,
) -> Function<'a> {
    Function {
        body,
        op,
        names,
        phis,
        nodes: original,
        has_debug_calls: original.tables.has_debug_calls,
        original: Some(*original),
    }
}

/// A function that was copied needs nothing new, unless its file leaves out a type that it implies.
#[cold]
fn incomplete(body: &Body<'_>, op: Op) -> inreg_base::Diagnostic {
    let message = "this function uses a type that is not in the file's table";
    inreg_base::Diagnostic::new(body.location(op).offset, message)
}

/// The number of a node is its id in the file, and locations are numbered after all the ids.
impl NodeIds for Original<'_> {
    fn count(&self) -> u32 {
        (self.outline.metadata.items.len() + self.tables.verbatim) as u32
    }

    #[inline]
    fn get(&self, node: NodeId) -> Option<Numbered> {
        let ids = self.outline.metadata.items.len() + self.tables.metadata.items.len();
        match (node.0 as usize).checked_sub(ids) {
            None => Some(Numbered::Id(node.0)),
            Some(index) => self
                .tables
                .locations
                .get(index)
                .copied()
                .map(Numbered::Location),
        }
    }

    fn location(&self, id: u32) -> Option<DebugLoc> {
        let (index, item) = self
            .outline
            .metadata
            .find(&self.tables.metadata, id.into())?;
        let mut record = Record::default();
        index
            .record(&self.outline.stream, item.position, &mut record)
            .ok()?;
        (record.code == metadata::LOCATION).then(|| DebugLoc::of_node(&record.operands))
    }
}
