//! A function's block: its constants and metadata, its instructions, and then the names and the
//! attachments of those.

use inreg_base::Diagnostic;
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Block, Location, NamedAttr, NewOp, Op, Point, Region, Shape, Type, Value};
use inreg_ll::Predecessors;
use smallvec::SmallVec;

use super::calls::Bundles;
use super::types::is_first_class;
use super::values::Source;
use super::{Outline, Parts, Reader};
use crate::Result;
use crate::bitstream::{BlockSpan, Entry, Fields, Record, to_signed};
use crate::codes::{block, function, metadata, value_names};
use crate::metadata::{Content, DebugLoc, MetadataIndex};

/// What a function has beside its ops, and what writing it back needs.
#[derive(Clone, Default)]
pub(crate) struct FunctionTables {
    /// The blocks, in the order of the file.
    pub blocks: Vec<Block>,
    pub metadata: MetadataIndex,
    /// The locations of instructions, which are numbered after the ids of metadata.
    pub locations: Vec<DebugLoc>,
    /// How many items at the start of `metadata` can be copied as bits.
    pub verbatim: usize,
    /// The items after those that must keep their ids.
    pub kept: Vec<Kept>,
    pub has_debug_calls: bool,
    /// The ids of the other functions that take the address of one of its blocks.
    pub block_address_users: Vec<u64>,
}

/// What becomes of an item of a function's metadata that follows the first that wraps a local
/// value. LLVM puts those last, so that there is none.
#[derive(Clone, Copy)]
pub(crate) enum Kept {
    /// It is written again as it is.
    Copy,
    /// It is this constant, whose id may change.
    Constant(Value),
    /// It names local values, so an empty node takes its id.
    Placeholder,
}

#[derive(Clone, Copy)]
pub(crate) struct BlockAddress {
    /// An index into [`Outline::globals`](super::Outline::globals).
    pub function: u32,
    pub block: u32,
    /// Where its record is.
    pub offset: u32,
}

impl BlockAddress {
    pub(crate) fn undefined(self) -> Diagnostic {
        let message = format!(
            "the function has no block number {}, or a pass removed it",
            self.block
        );
        Diagnostic::new(self.offset, message)
    }
}

#[derive(Clone, Copy)]
enum Instruction {
    Op(Op),
    /// An index into [`Progress::phis`].
    Phi(usize),
}

/// A phi is complete only when its attachments have been read.
struct Phi {
    value: Value,
    block: Block,
    attrs: SmallVec<[NamedAttr; 1]>,
    /// Where its entries end in [`Progress::entries`].
    end: usize,
}

/// How far the reading of a function has come.
#[derive(Default)]
pub(super) struct Progress {
    /// The position of the block that is being filled.
    block: usize,
    instructions: Vec<Instruction>,
    last_location: Option<Attr>,
    phis: Vec<Phi>,
    entries: Vec<(Value, Block)>,
    pub is_variadic: bool,
    // The instruction that is being read.
    pub successors: Vec<Block>,
    pub bundles: Bundles,
    pub bundled_operands: usize,
    pub shape: Option<Shape>,
    // Scratch memory.
    record: Record,
    parts: Parts,
    predecessors: Predecessors,
}

impl Reader<'_, '_> {
    /// Reads the body of `function`, an op of the type `ty` with an empty region.
    pub(super) fn function_body(&mut self, function: Op, ty: Type, span: BlockSpan) -> Result<()> {
        self.body
            .reserve_for_text(span.range().len() * crate::TEXT_PER_BYTE);
        let region = self.body.regions(function)[0];
        let entry = self.start_function(ty, region, span)?;
        let mut record = std::mem::take(&mut self.progress.record);
        let mut parts = std::mem::take(&mut self.progress.parts);
        let mut cursor = self.outline.stream.enter(span);
        loop {
            match cursor.next_entry()? {
                Entry::Record(code) => cursor.read_operands(code, &mut record)?,
                Entry::Block(inner) => {
                    self.inner_block(function, inner, &mut record)?;
                    continue;
                }
                Entry::End => break,
            }
            let mut fields = record.fields();
            match record.code {
                function::DEBUG_LOC => {
                    self.progress.last_location = Some(self.debug_location(&fields)?);
                    self.locate_last(&fields)?;
                }
                function::DEBUG_LOC_AGAIN => self.locate_last(&fields)?,
                function::DEBUG_VALUE..=function::DEBUG_DECLARE_VALUE => {
                    self.insert_debug_record(record.code, &mut fields, &mut parts)?
                }
                function::DECLARE_BLOCKS => {
                    // Each block has a terminator, which takes some bits.
                    let most = cursor.bits_left() / span.width as usize;
                    let count = fields.at_most(most as u32, "the number of blocks")?;
                    self.declare_blocks(count, entry, region, &fields)?;
                }
                function::OPERAND_BUNDLE => self.bundle(&mut fields)?,
                function::BLOCK_ADDRESS_USERS => {
                    self.function.block_address_users.extend(fields.rest)
                }
                _ => self.instruction(&record, &mut parts)?,
            }
        }
        self.progress.record = record;
        self.progress.parts = parts;
        if self.function.blocks.is_empty() || self.progress.block < self.function.blocks.len() {
            let end = (cursor.entry_start() / 8) as u32;
            return Err(Diagnostic::new(
                end,
                "the function ends before its last terminator",
            ));
        }
        self.check_definitions()?;
        self.connect_phis(region)?;
        self.end_metadata()
    }

    /// Whether an instruction of the last function is no longer in a block, which is the quickest
    /// sign that a pass has changed it.
    pub(crate) fn has_lost_instruction(&self) -> bool {
        let is_lost = |instruction: &Instruction| match *instruction {
            Instruction::Op(op) => self.body.block_of(op).is_none(),
            Instruction::Phi(_) => false,
        };
        self.progress.instructions.iter().any(is_lost)
    }

    /// Returns the first block, which has the arguments.
    fn start_function(&mut self, ty: Type, region: Region, span: BlockSpan) -> Result<Block> {
        let LlvmType::Function {
            params, variadic, ..
        } = self.view(ty)
        else {
            unreachable!("the outline checks the type of a function");
        };
        let Self {
            function, progress, ..
        } = self;
        function.blocks.clear();
        function.locations.clear();
        function.kept.clear();
        function.block_address_users.clear();
        function.has_debug_calls = false;
        progress.block = 0;
        progress.instructions.clear();
        progress.last_location = None;
        progress.phis.clear();
        progress.entries.clear();
        progress.is_variadic = variadic;
        progress.bundles = Bundles::default();
        progress.shape = None;

        let location = Location {
            offset: span.start as u32,
            attr: None,
        };
        let args = params.iter().map(|&ty| self.define(ty, location));
        let args = args.collect::<Result<SmallVec<[Value; 8]>>>()?;
        let entry = self.body.new_block();
        self.body.append_block(region, entry);
        self.body.add_args(entry, &args);
        Ok(entry)
    }

    fn declare_blocks(
        &mut self,
        count: u32,
        entry: Block,
        region: Region,
        fields: &Fields<'_>,
    ) -> Result<()> {
        if count == 0 || !self.function.blocks.is_empty() {
            return Err(fields.error("a function must declare some blocks, and only once"));
        }
        self.function.blocks.push(entry);
        for _ in 1..count {
            let block = self.body.new_block();
            self.body.append_block(region, block);
            self.function.blocks.push(block);
        }
        Ok(())
    }

    #[inline]
    fn instruction(&mut self, record: &Record, parts: &mut Parts) -> Result<()> {
        let Some(&block) = self.function.blocks.get(self.progress.block) else {
            return Err(record.error("this instruction is in no block"));
        };
        parts.operands.clear();
        parts.attrs.clear();
        self.progress.successors.clear();
        self.progress.bundled_operands = 0;
        let fields = &mut record.fields();
        let void = self.outline.common.void;
        let mut ends_block = false;
        use function::*;
        let (kind, ty) = match record.code {
            code @ (LOAD | LOAD_ATOMIC) => (llvm::LOAD, self.load(code, fields, parts)?),
            code @ (STORE | STORE_ATOMIC) => {
                self.store(code, fields, parts)?;
                (llvm::STORE, void)
            }
            ALLOCA => (llvm::ALLOCA, self.alloca(fields, parts)?),
            GEP => (llvm::GETELEMENTPTR, self.gep_instruction(fields, parts)?),
            code @ (CALL | INVOKE | CALL_BR) => {
                ends_block = code != CALL;
                self.call(code, fields, parts)?
            }
            code @ (BR | RET | SWITCH | INDIRECT_BR | UNREACHABLE | RESUME | CATCH_RET
            | CLEANUP_RET | CATCH_SWITCH) => {
                ends_block = true;
                self.terminator(code, fields, parts)?
            }
            code @ (BINARY | COMPARE | CAST | UNARY | SELECT | EXTRACT_ELEMENT | INSERT_ELEMENT
            | SHUFFLE | EXTRACT_VALUE | INSERT_VALUE | FREEZE) => {
                self.operation(code, fields, parts)?
            }
            code @ (FENCE | ATOMIC_RMW | CMPXCHG | VA_ARG) => {
                self.other_memory_instruction(code, fields, parts)?
            }
            LANDING_PAD => (llvm::LANDINGPAD, self.landing_pad(fields, parts)?),
            CATCH_PAD => (ll::CATCHPAD, self.funclet_pad(fields, parts)?),
            CLEANUP_PAD => (ll::CLEANUPPAD, self.funclet_pad(fields, parts)?),
            PHI => return self.phi(block, fields, parts),
            _ => return Err(record.unknown("an instruction")),
        };
        if !self.progress.bundles.is_empty() {
            return Err(record.error("this instruction cannot have an operand bundle"));
        }
        // These state their type, which for any other op follows from the types of values.
        if matches!(
            record.code,
            LOAD | LOAD_ATOMIC | CAST | VA_ARG | LANDING_PAD
        ) {
            self.check_result_type(ty, fields)?;
        }

        let location = Location {
            offset: record.offset,
            attr: None,
        };
        let bundled = self.progress.bundled_operands;
        let is_new = ty != void && !self.is_awaited();
        let op = self.body.create(
            kind,
            NewOp {
                location,
                operands: &parts.operands,
                group_sizes: &[(parts.operands.len() - bundled) as u32, bundled as u32],
                results: &[ty][..usize::from(is_new)],
                attrs: &parts.attrs,
                regions: &[],
            },
        );
        if is_new {
            self.number_value(self.body.result(op), ty);
        } else if ty != void {
            let result = self.define(ty, location)?;
            self.body.add_results(op, &[result]);
        }
        self.body.set_shape(op, self.progress.shape.take());
        for &target in &self.progress.successors {
            self.body.add_edge(op, target, &[]);
        }
        self.body.insert(Point::End(block), op);
        self.progress.instructions.push(Instruction::Op(op));
        self.progress.block += usize::from(ends_block);
        Ok(())
    }

    /// Adds a `ptrtoint` that the file does not have, and so gives it no id.
    #[cold]
    pub(super) fn insert_ptrtoint(&mut self, pointer: Value, fields: &Fields<'_>) -> Value {
        let new = NewOp {
            location: Location {
                offset: fields.offset,
                attr: None,
            },
            operands: &[pointer],
            results: &[Type::I64],
            ..NewOp::default()
        };
        let op = self.body.create(llvm::PTRTOINT, new);
        let block = self.function.blocks[self.progress.block];
        self.body.insert(Point::End(block), op);
        self.body.result(op)
    }

    #[inline]
    fn check_result_type(&self, ty: Type, fields: &Fields<'_>) -> Result<()> {
        let is_valid =
            |view| is_first_class(view) && !matches!(view, LlvmType::Label | LlvmType::Metadata);
        if ty == self.outline.common.pointer || ty == Type::I32 || is_valid(self.view(ty)) {
            return Ok(());
        }
        Err(fields.error("no instruction can have this type"))
    }

    /// `[type, (signed distance to a value, block)..., flags?]`
    fn phi(&mut self, block: Block, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<()> {
        if self.progress.block == 0 || self.body.first_op(block).is_some() {
            return Err(
                fields.error("a 'phi' must be at the start of a block other than the first")
            );
        }
        let ty = self.outline.types.next(fields)?;
        self.check_result_type(ty, fields)?;
        while fields.rest.len() >= 2 {
            let id = self
                .next_id()
                .wrapping_sub(to_signed(fields.next()?) as u32);
            let entry = (self.value((id, Some(ty)), fields)?, self.block(fields)?);
            self.progress.entries.push(entry);
        }
        self.fast_math(fields.optional(), parts);
        let location = Location {
            offset: fields.offset,
            attr: None,
        };
        let value = self.define(ty, location)?;
        let progress = &mut self.progress;
        progress
            .instructions
            .push(Instruction::Phi(progress.phis.len()));
        progress.phis.push(Phi {
            value,
            block,
            attrs: parts.attrs.iter().copied().collect(),
            end: progress.entries.len(),
        });
        Ok(())
    }

    fn connect_phis(&mut self, region: Region) -> Result<()> {
        let mut start = 0;
        for phi in &self.progress.phis {
            let offset = self.body.value_location(phi.value).offset;
            for &(value, from) in &self.progress.entries[start..phi.end] {
                self.phis.add_entry(value, from, offset);
            }
            self.phis.add(phi.value, phi.block, &phi.attrs);
            start = phi.end;
        }
        (self.phis).connect(&mut self.body, region, &mut self.progress.predecessors)
    }

    /// Gives the last location to the last instruction.
    #[inline]
    fn locate_last(&mut self, fields: &Fields<'_>) -> Result<()> {
        let attr = self.progress.last_location;
        match self.progress.instructions.last() {
            Some(&Instruction::Op(op)) => {
                let offset = self.body.location(op).offset;
                self.body.set_location(op, Location { offset, attr });
            }
            Some(&Instruction::Phi(index)) => {
                let value = self.progress.phis[index].value;
                let offset = self.body.value_location(value).offset;
                self.body
                    .set_value_location(value, Location { offset, attr });
            }
            None => return Err(fields.error("this location follows no instruction")),
        }
        Ok(())
    }

    /// In the file a debug record follows the instruction that it precedes in the program.
    #[inline]
    fn insert_debug_record(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        let Some(&Instruction::Op(next)) = self.progress.instructions.last() else {
            return Err(fields.error("this debug record belongs to no instruction, or to a 'phi'"));
        };
        parts.operands.clear();
        parts.attrs.clear();
        let (kind, location) = self.debug_record(code, fields, parts)?;
        let new = NewOp {
            location: Location {
                offset: fields.offset,
                attr: Some(location),
            },
            operands: &parts.operands,
            attrs: &parts.attrs,
            ..NewOp::default()
        };
        let op = self.body.create(kind, new);
        self.body.insert(Point::Before(next), op);
        Ok(())
    }

    fn inner_block(&mut self, function: Op, span: BlockSpan, record: &mut Record) -> Result<()> {
        let Outline { stream, types, .. } = self.outline;
        match span.id {
            block::CONSTANTS => self.values.local.scan(self.cx, stream, span, types, record),
            block::METADATA if self.progress.instructions.is_empty() => {
                self.function.metadata.scan(stream, span, record)?;
                self.decode_function_metadata()
            }
            block::VALUE_NAMES | block::ATTACHMENTS => {
                let mut cursor = stream.enter(span);
                while cursor.next_record(record)? {
                    match span.id {
                        block::VALUE_NAMES => self.name(record)?,
                        _ => self.attachments(function, record)?,
                    }
                }
                Ok(())
            }
            block::USE_LISTS => Ok(()),
            _ => Err(span.error("a function cannot have this block here")),
        }
    }

    /// `[absolute id of a value, or position of a block, name...]`
    fn name(&mut self, record: &Record) -> Result<()> {
        let mut fields = record.fields();
        let id = fields.at_most(u32::MAX, "the id of a value")?;
        if fields.rest.iter().any(|byte| !(1..=0xFF).contains(byte)) {
            return Err(record.error("this name has a character that a name cannot have"));
        }
        let name: SmallVec<[u8; 64]> = fields.rest.iter().map(|&byte| byte as u8).collect();
        match (record.code, self.definition(id).map(|found| found.source)) {
            (value_names::VALUE, Some(Source::Local(value))) => self.names.set_value(value, &name),
            (value_names::VALUE, _) => return Err(fields.undefined("local value", id.into())),
            (value_names::BLOCK, _) => {
                let block = *fields.look_up(&self.function.blocks, id.into(), "block")?;
                self.names.set_block(block, &name);
            }
            _ => return Err(record.unknown("a name")),
        }
        Ok(())
    }

    /// `[position of an instruction?, (kind, node)...]`. Without a position, they are the
    /// function's own.
    fn attachments(&mut self, function: Op, record: &Record) -> Result<()> {
        let mut fields = record.fields();
        if record.code != metadata::ATTACHMENT {
            return Err(record.unknown("an attachment"));
        }
        if fields.rest.len().is_multiple_of(2) {
            return self.attach_to_global(function, fields);
        }
        let position = fields.next()?;
        let instruction = *fields.look_up(&self.progress.instructions, position, "instruction")?;
        while !fields.is_empty() {
            let attachment = self.attachment(&mut fields)?;
            if self.cx.bytes(attachment.name) == b"!dbg" {
                return Err(record.error("the location of an instruction cannot be an attachment"));
            }
            match instruction {
                Instruction::Op(op) => {
                    self.body
                        .set_attr(op, attachment.name, Some(attachment.value))
                }
                Instruction::Phi(index) => {
                    let attrs = &mut self.progress.phis[index].attrs;
                    attrs.retain(|attr| attr.name != attachment.name);
                    attrs.push(attachment);
                }
            }
        }
        Ok(())
    }

    /// Finishes the function's metadata: forgets its ids, or works out how to write it back.
    fn end_metadata(&mut self) -> Result<()> {
        if let Some(nodes) = &mut self.nodes {
            nodes.leave_function();
            return Ok(());
        }
        let first_id = self.outline.metadata.items.len();
        let index = &self.function.metadata;
        let module_values = self.outline.values.definitions.len();
        let fate = |content: &Content| match *content {
            Content::Record(metadata::ARG_LIST) => Some(Kept::Placeholder),
            Content::Value { value, .. } if value as usize >= module_values => {
                match self.definition(value).map(|found| found.source) {
                    None | Some(Source::Local(_)) => Some(Kept::Placeholder),
                    _ => None,
                }
            }
            _ => Some(Kept::Copy),
        };
        let verbatim = index.items.iter().take_while(|item| {
            item.position < index.first_block_end && matches!(fate(&item.content), Some(Kept::Copy))
        });
        let verbatim = verbatim.count();
        let rest = &index.items[verbatim..];
        let last =
            (rest.iter()).rposition(|item| !matches!(fate(&item.content), Some(Kept::Placeholder)));
        let rest = &rest[..last.map_or(0, |last| last + 1)];
        let fates: Vec<_> = rest
            .iter()
            .map(|item| (fate(&item.content), item.position))
            .collect();
        self.function.verbatim = verbatim;
        for ((fate, position), id) in fates.into_iter().zip(first_id + verbatim..) {
            let fields = Fields {
                rest: &[],
                offset: (position / 8) as u32,
            };
            let kept = match fate {
                Some(kept) => kept,
                None => self
                    .wrapped_value(id as u64, &fields)?
                    .map_or(Kept::Placeholder, Kept::Constant),
            };
            self.function.kept.push(kept);
        }
        Ok(())
    }
}
