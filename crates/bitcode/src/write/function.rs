//! A function's block.

use inreg_base::IdMap;
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Attr, Block, Body, Context, NamedAttr, Op, Region, Type, Value};
use inreg_ll::{Environment, Keys, LocalNames, Phis, Predecessors, is_debug_record, is_inline};

use super::constants::Constants;
use super::numbering::{Access, NameTable};
use super::{Needs, NodeIds, Numbering, Records, calls, debug, find, operations};
use crate::Result;
use crate::bitstream::{Writer, from_signed};
use crate::codes::{block, function, metadata, value_names};
use crate::read::{FunctionTables, Outline};

/// A function, and what goes with its ops.
#[derive(Clone, Copy)]
pub(crate) struct Function<'a> {
    pub body: &'a Body<'a>,
    pub op: Op,
    pub names: &'a LocalNames,
    pub phis: &'a Phis,
    pub nodes: &'a dyn NodeIds,
    /// Whether debug records are written as calls.
    pub has_debug_calls: bool,
    /// Where it was read from, if it goes back into that file.
    pub original: Option<Original<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Original<'a> {
    pub outline: &'a Outline<'a>,
    pub tables: &'a FunctionTables,
}

/// The id of a value, as far as it is known before the function's constants have been counted.
#[derive(Clone, Copy)]
pub(super) enum Id {
    /// That of a global, an argument or a constant.
    Absolute(u32),
    /// The position of a result among those of the function's instructions.
    Result(u32),
}

/// Writes one function after another.
pub(crate) struct Encoder<'n, 'cx> {
    pub(super) cx: &'cx Context,
    pub(super) env: &'n Environment,
    pub(super) keys: &'n Keys,
    pub(super) constants: Constants<'n, 'cx>,
    pub(super) instructions: Records,
    pub(super) metadata: debug::LocalMetadata<'cx>,
    pub(super) calls: calls::Memo,
    attachments: Records,
    names: Records,

    values: IdMap<Value, Id>,
    blocks: IdMap<Block, u32>,
    /// The id that follows those of the arguments.
    first_constant: u32,
    /// How many results, and how many instructions, there have been so far.
    results: u32,
    position: u64,
    /// The debug records that wait for the next instruction.
    pending: Vec<Op>,
    predecessors: Predecessors,
}

impl<'n, 'cx> Encoder<'n, 'cx> {
    pub(crate) fn new(
        cx: &'cx Context,
        env: &'n Environment,
        numbering: &'n Numbering<'cx>,
    ) -> Self {
        Self {
            cx,
            env,
            keys: &env.keys,
            constants: Constants::new(cx, &env.keys, Access::Shared(numbering)),
            instructions: Records::default(),
            metadata: debug::LocalMetadata::default(),
            calls: calls::Memo::default(),
            attachments: Records::default(),
            names: Records::default(),
            values: IdMap::default(),
            blocks: IdMap::default(),
            first_constant: 0,
            results: 0,
            position: 0,
            pending: Vec::new(),
            predecessors: Predecessors::default(),
        }
    }

    /// What the functions since the last call of this needed and did not find.
    pub(crate) fn take_needs(&mut self) -> Needs {
        self.constants.ids.take_needs()
    }

    /// Writes the block of a function, and says whether it could. It cannot if the function
    /// [needs](Self::take_needs) ids.
    pub(crate) fn function(
        &mut self,
        function: &Function<'_>,
        writer: &mut Writer<'_>,
    ) -> Result<bool> {
        let Function { body, op, .. } = *function;
        let region = body.regions(op)[0];
        let misses = self.constants.ids.misses;
        self.constants.ids.offset = body.location(op).offset;
        self.instructions.clear();
        self.attachments.clear();
        self.names.clear();
        let block_count = self.number(function, region);
        self.constants.start(self.first_constant);
        self.start_metadata(function)?;
        self.own_attachments(function)?;
        for (index, block) in body.blocks(region).enumerate() {
            if index > 0 {
                self.phis(function, block)?;
            }
            self.ops(function, block)?;
        }
        if let Some(users @ [_, ..]) = function
            .original
            .map(|from| &*from.tables.block_address_users)
        {
            self.instructions
                .add(function::BLOCK_ADDRESS_USERS, users.iter().copied());
        }
        if self.constants.ids.misses > misses {
            return Ok(false);
        }

        for records in [
            &mut self.instructions,
            &mut self.names,
            &mut self.metadata.records,
        ] {
            records.shift(self.constants.count);
        }
        writer.enter(block::FUNCTION);
        writer.record(function::DECLARE_BLOCKS, &[block_count.into()]);
        self.constants.records.write_block(block::CONSTANTS, writer);
        self.write_metadata(function, writer);
        self.instructions.write(writer);
        self.names.write_block(block::VALUE_NAMES, writer);
        self.attachments.write_block(block::ATTACHMENTS, writer);
        writer.exit();
        Ok(true)
    }

    /// Numbers the arguments, the results and the blocks, and returns how many blocks there are.
    fn number(&mut self, function: &Function<'_>, region: Region) -> u32 {
        let body = function.body;
        self.values.clear();
        self.blocks.clear();
        self.first_constant = self.constants.ids.numbering.value_count();
        self.results = 0;
        let mut has_phis = false;
        let mut count = 0;
        for block in body.blocks(region) {
            self.blocks.insert(block, count);
            if let Some(name) = function.names.block(block) {
                self.names
                    .add_string(value_names::BLOCK, &[count.into()], name);
            }
            for &arg in body.args(block) {
                if count == 0 {
                    self.first_constant += 1;
                    self.define(function, arg, Id::Absolute(self.first_constant - 1));
                } else {
                    has_phis = true;
                    self.define_result(function, arg);
                }
            }
            for op in body.ops(block) {
                if let &[result] = body.results(op)
                    && !is_inline(body.kind(op))
                {
                    self.define_result(function, result);
                }
            }
            count += 1;
        }
        if has_phis {
            self.predecessors.compute(body, region);
        }
        self.results = 0;
        self.position = 0;
        count
    }

    #[inline]
    fn define_result(&mut self, function: &Function<'_>, value: Value) {
        self.define(function, value, Id::Result(self.results));
        self.results += 1;
    }

    #[inline]
    fn define(&mut self, function: &Function<'_>, value: Value, id: Id) {
        self.values.insert(value, id);
        if let Some(name) = function.names.value(value) {
            self.names.begin(value_names::VALUE);
            push_absolute(&mut self.names, id, self.first_constant);
            self.names.extend(name.iter().map(|&byte| byte.into()));
            self.names.end();
        }
    }

    fn phis(&mut self, function: &Function<'_>, block: Block) -> Result<()> {
        let Function { body, phis, .. } = *function;
        let predecessors = std::mem::take(&mut self.predecessors);
        for (position, &phi) in body.args(block).iter().enumerate() {
            let ty = body.ty(phi);
            let attrs = phis.attrs(phi);
            self.instructions.begin(function::PHI);
            self.push_type(ty);
            for (value, from) in phis.entries(body, &predecessors, block, position) {
                // The distance has a sign, in its lowest bit, so a constant counts twice.
                match self.id(body, value)? {
                    Id::Result(result) => (self.instructions)
                        .push(from_signed(i64::from(self.results) - i64::from(result))),
                    Id::Absolute(id) => {
                        self.instructions.push(self.distance(id).wrapping_mul(2));
                        self.instructions.shift_last();
                        self.instructions.shift_last();
                    }
                }
                self.push_block(from);
            }
            let flags =
                operations::fast_math_of_result(self.cx, attrs.unwrap_or_default(), ty, self.keys);
            self.instructions.extend(flags);
            self.instructions.end();
            self.results += 1;
            // A phi that a pass made has the location of its slot, which is not where it runs.
            let location = attrs.and(body.value_location(phi).attr);
            self.after_instruction(function, attrs.unwrap_or_default(), location)?;
        }
        self.predecessors = predecessors;
        Ok(())
    }

    fn ops(&mut self, function: &Function<'_>, block: Block) -> Result<()> {
        let body = function.body;
        self.pending.clear();
        for op in body.ops(block) {
            self.constants.ids.offset = body.location(op).offset;
            match body.kind(op) {
                kind if is_inline(kind) => continue,
                kind if !is_debug_record(kind) => self.instruction(function, op)?,
                _ if function.has_debug_calls => self.debug_call(function, op)?,
                _ => {
                    self.pending.push(op);
                    continue;
                }
            }
            self.results += body.results(op).len() as u32;
            self.after_instruction(function, body.attrs(op), body.location(op).attr)?;
            for index in 0..self.pending.len() {
                self.debug_record(function, self.pending[index])?;
            }
            self.pending.clear();
        }
        Ok(())
    }

    /// Adds the location and the attachments of the instruction that was just added.
    #[inline]
    fn after_instruction(
        &mut self,
        function: &Function<'_>,
        attrs: &[NamedAttr],
        location: Option<Attr>,
    ) -> Result<()> {
        if let Some(location) = location {
            self.debug_location(function, location)?;
        }
        let cx = self.cx;
        let is_attachment = |attr: &&NamedAttr| cx.bytes(attr.name).starts_with(b"!");
        let mut attachments = attrs.iter().filter(is_attachment).copied().peekable();
        if attachments.peek().is_some() {
            self.attachments.begin(metadata::ATTACHMENT);
            self.attachments.push(self.position);
            self.finish_attachments(function, attachments)?;
        }
        self.position += 1;
        Ok(())
    }

    fn own_attachments(&mut self, function: &Function<'_>) -> Result<()> {
        let attrs = function.body.attrs(function.op);
        if find(attrs, self.keys.attachments).is_none() {
            return Ok(());
        }
        self.attachments.begin(metadata::ATTACHMENT);
        self.finish_attachments(
            function,
            super::globals::attachments(self.cx, attrs, self.keys),
        )
    }

    fn finish_attachments(
        &mut self,
        function: &Function<'_>,
        attachments: impl Iterator<Item = NamedAttr>,
    ) -> Result<()> {
        for NamedAttr { name, value } in attachments {
            let kind = self.constants.ids.name(NameTable::MetadataKinds, name);
            let node = self.metadata_id(function, value)?;
            self.attachments.extend([kind, node.into()]);
        }
        self.attachments.end();
        Ok(())
    }
}

/// The operands of the instruction that is being added.
impl Encoder<'_, '_> {
    #[inline(always)]
    pub(super) fn id(&mut self, body: &Body<'_>, value: Value) -> Result<Id> {
        match self.values.get(value) {
            Some(id) => Ok(id),
            None => self.constant(body, value),
        }
    }

    #[inline(never)]
    fn constant(&mut self, body: &Body<'_>, value: Value) -> Result<Id> {
        self.constants.of_value(body, value).map(Id::Absolute)
    }

    /// Whether a value is defined by the instruction that is being added, or by a later one.
    #[inline(always)]
    pub(super) fn is_forward(&self, id: Id) -> bool {
        matches!(id, Id::Result(result) if result >= self.results)
    }

    /// From an absolute id to that of the next result, without the function's constants.
    #[inline(always)]
    fn distance(&self, id: u32) -> u32 {
        (self.first_constant + self.results).wrapping_sub(id)
    }

    #[inline(always)]
    pub(super) fn push_relative(&mut self, id: Id) {
        match id {
            Id::Result(result) => self.instructions.push(self.results.wrapping_sub(result)),
            Id::Absolute(id) => {
                self.instructions.push(self.distance(id));
                self.instructions.shift_last();
            }
        }
    }

    #[inline(always)]
    pub(super) fn push_absolute(&mut self, id: Id) {
        push_absolute(&mut self.instructions, id, self.first_constant);
    }

    /// Adds an absolute id to the metadata record that is being added.
    pub(super) fn push_absolute_to_metadata(&mut self, id: Id) {
        push_absolute(&mut self.metadata.records, id, self.first_constant);
    }

    /// Adds a value whose type the record implies.
    #[inline(always)]
    pub(super) fn push_value(&mut self, body: &Body<'_>, value: Value) -> Result<()> {
        let id = self.id(body, value)?;
        self.push_relative(id);
        Ok(())
    }

    /// Adds a value, and its type if it is not defined yet.
    #[inline(always)]
    pub(super) fn push_typed(&mut self, body: &Body<'_>, value: Value) -> Result<()> {
        let id = self.id(body, value)?;
        self.push_relative(id);
        if self.is_forward(id) {
            self.push_type(body.ty(value));
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn push_type(&mut self, ty: Type) {
        self.instructions.push(self.constants.ids.ty(ty));
    }

    #[inline(always)]
    pub(super) fn push_block(&mut self, block: Block) {
        let position = self.blocks.get(block);
        self.instructions
            .push(position.expect("an edge leads to a block of its function"));
    }

    #[inline]
    pub(super) fn view(&self, ty: Type) -> LlvmType<'_> {
        LlvmType::of(self.cx, ty)
    }
}

#[inline(always)]
fn push_absolute(records: &mut Records, id: Id, first_constant: u32) {
    match id {
        Id::Absolute(id) => records.push(id),
        Id::Result(result) => {
            records.push(first_constant + result);
            records.shift_last();
        }
    }
}
