//! The metadata of a function: locations, debug records, and the function's own block of metadata.
//!
//! That block starts with what the function had when it was read, under the same ids. After that
//! comes what its instructions need now: wrapped values, expressions, strings and inline nodes.

use inreg_base::{Diagnostic, IdMap, recurse};
use inreg_dialects::ll::attrs::VariableAttr;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Body, Name, Op, Value};
use inreg_ll::{Metadata, Node, NodeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::function::Id;
use super::{Encoder, Function, Original, Records, find, unwritable};
use crate::Result;
use crate::bitstream::{Record, Writer};
use crate::codes::{block, function, metadata};
use crate::metadata::{Content, DebugLoc, NodeCodec, Syntax, expression};
use crate::read::Kept;

/// What the number of a node is in the file that is being written.
pub(crate) enum Numbered {
    Id(u32),
    /// A location that only instructions and debug records use, so that it has no id.
    Location(DebugLoc),
}

/// The ids of the nodes that exist before a function is encoded.
pub(crate) trait NodeIds {
    /// The id that follows them.
    fn count(&self) -> u32;

    fn get(&self, node: NodeId) -> Option<Numbered>;

    /// The location that the node with an id is, if it is one.
    fn location(&self, id: u32) -> Option<DebugLoc>;
}

/// The records that a function's block of metadata gains.
#[derive(Default)]
pub(super) struct LocalMetadata<'cx> {
    pub records: Records,
    next_id: u32,
    values: IdMap<Value, u32>,
    expressions: FxHashMap<Option<Attr>, u32>,
    others: FxHashMap<Metadata, u32>,
    last_location: Option<Attr>,
    codec: Option<NodeCodec<'cx>>,
}

impl LocalMetadata<'_> {
    fn add(&mut self, code: u32, operands: impl IntoIterator<Item = u64>) -> u32 {
        self.records.add(code, operands);
        self.take_id()
    }

    fn take_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }
}

impl Encoder<'_, '_> {
    pub(super) fn start_metadata(&mut self, function: &Function<'_>) -> Result<()> {
        let local = &mut self.metadata;
        local.records.clear();
        local.values.clear();
        crate::reset(&mut local.expressions);
        crate::reset(&mut local.others);
        local.last_location = None;
        local.next_id = function.nodes.count();
        let Some(Original { outline, tables }) = function.original else {
            return Ok(());
        };
        let mut record = Record::default();
        for (&kept, item) in tables
            .kept
            .iter()
            .zip(&tables.metadata.items[tables.verbatim..])
        {
            match (kept, &item.content) {
                (Kept::Placeholder, _) => _ = self.metadata.add(metadata::NODE, []),
                (Kept::Constant(value), _) => _ = self.add_wrapped_value(function.body, value)?,
                (Kept::Copy, Content::String(bytes)) => {
                    self.add_string(&outline.stream.data[bytes.start as usize..bytes.end as usize]);
                }
                (Kept::Copy, _) => {
                    tables
                        .metadata
                        .record(&outline.stream, item.position, &mut record)?;
                    self.metadata
                        .add(record.code, record.operands.iter().copied());
                }
            }
        }
        Ok(())
    }

    pub(super) fn write_metadata(&self, function: &Function<'_>, writer: &mut Writer<'_>) {
        let records = &self.metadata.records;
        let Some(Original { outline, tables }) =
            function.original.filter(|from| from.tables.verbatim > 0)
        else {
            return records.write_block(block::METADATA, writer);
        };
        let index = &tables.metadata;
        let span = index.blocks[0].span;
        let next = index.items.get(tables.verbatim).map(|item| item.position);
        let end = next.unwrap_or(usize::MAX).min(index.first_block_end);
        writer.enter_with_width(block::METADATA, span.width);
        writer.copy_bits(outline.stream.data, span.start * 8..end);
        records.write(writer);
        writer.exit();
    }

    fn add_string(&mut self, text: &[u8]) -> u32 {
        self.metadata
            .records
            .add_string(metadata::STRING, &[], text);
        self.metadata.take_id()
    }

    /// The id of the metadata that wraps a value.
    pub(super) fn wrapped_value(&mut self, body: &Body<'_>, value: Value) -> Result<u32> {
        match self.metadata.values.get(value) {
            Some(known) => Ok(known),
            None => self.add_wrapped_value(body, value),
        }
    }

    fn add_wrapped_value(&mut self, body: &Body<'_>, value: Value) -> Result<u32> {
        let id = self.id(body, value)?;
        self.metadata.records.begin(metadata::VALUE);
        self.metadata
            .records
            .push(self.constants.ids.ty(body.ty(value)));
        self.push_absolute_to_metadata(id);
        self.metadata.records.end();
        let wrapped = self.metadata.take_id();
        self.metadata.values.insert(value, wrapped);
        Ok(wrapped)
    }

    /// The id of the metadata that an attribute stands for.
    #[inline]
    pub(super) fn metadata_id(&mut self, function: &Function<'_>, attr: Attr) -> Result<u32> {
        let metadata = Metadata::of(self.cx, attr).ok_or_else(|| malformed(function))?;
        self.id_of_metadata(function, metadata)
    }

    #[inline]
    pub(super) fn id_of_metadata(
        &mut self,
        function: &Function<'_>,
        metadata: Metadata,
    ) -> Result<u32> {
        let numbered = match metadata {
            Metadata::Node(node) => Some(
                function
                    .nodes
                    .get(node)
                    .ok_or_else(|| malformed(function))?,
            ),
            _ => None,
        };
        if let Some(Numbered::Id(id)) = numbered {
            return Ok(id);
        }
        if let Some(&known) = self.metadata.others.get(&metadata) {
            return Ok(known);
        }
        let id = match (numbered, metadata) {
            (Some(Numbered::Location(location)), _) => self
                .metadata
                .add(metadata::LOCATION, location.to_node(0).operands),
            (_, Metadata::String(text)) => self.add_string(self.cx.bytes(text)),
            (_, Metadata::Constant(constant)) => {
                let (ty, id) = self.constants.of_attr(constant)?;
                self.metadata
                    .add(metadata::VALUE, [self.constants.ids.ty(ty), id.into()])
            }
            (_, Metadata::Inline(node)) => {
                let (code, operands) = recurse(|| self.inline_node(function, node))?;
                self.metadata.add(code, operands)
            }
            _ => return Err(malformed(function)),
        };
        self.metadata.others.insert(metadata, id);
        Ok(id)
    }

    /// The record for a node that is written in place. Those of its operands are added first.
    fn inline_node(&mut self, function: &Function<'_>, node: Attr) -> Result<(u32, Vec<u64>)> {
        let node = Node::of(self.cx, node).ok_or_else(|| malformed(function))?;
        let codec = self
            .metadata
            .codec
            .get_or_insert_with(|| NodeCodec::new(self.cx));
        let mut operands = Vec::new();
        let code = codec.encode(&node, Syntax::of(self.env), &mut operands);
        let code = code.map_err(|why| super::error_at(function.body, function.op, why))?;
        let operands = operands.into_iter().map(|operand| {
            let operand = operand.map(|target| self.id_of_metadata(function, target))?;
            Ok(operand.number(|id| id))
        });
        Ok((code, operands.collect::<Result<_>>()?))
    }

    /// Adds the location of the instruction that was just added.
    #[inline]
    pub(super) fn debug_location(&mut self, function: &Function<'_>, attr: Attr) -> Result<()> {
        if self.metadata.last_location.replace(attr) == Some(attr) {
            self.instructions.add(function::DEBUG_LOC_AGAIN, []);
            return Ok(());
        }
        let location = match Metadata::of(self.cx, attr) {
            Some(Metadata::Node(node)) => match function.nodes.get(node) {
                Some(Numbered::Location(location)) => Some(location),
                Some(Numbered::Id(id)) => function.nodes.location(id),
                None => None,
            },
            Some(Metadata::Inline(node)) => {
                let (code, operands) = self.inline_node(function, node)?;
                (code == metadata::LOCATION).then(|| DebugLoc::of_node(&operands))
            }
            _ => None,
        };
        let location = location.ok_or_else(|| {
            let message = "the '!dbg' of an instruction here is not a '!DILocation'";
            super::error_at(function.body, function.op, message.to_owned())
        })?;
        self.instructions
            .add(function::DEBUG_LOC, location.operands().iter().copied());
        Ok(())
    }

    pub(super) fn debug_record(&mut self, function: &Function<'_>, op: Op) -> Result<()> {
        let body = function.body;
        let location = body.location(op).attr.ok_or_else(|| unwritable(body, op))?;
        let location = self.metadata_id(function, location)?;
        if body.kind(op) == llvm::INTR_DBG_VALUE {
            let id = self.id(body, body.operands(op)[0])?;
            if !self.is_forward(id) {
                let [variable, expression] = self.variable_and_expression(function, op)?;
                self.instructions.begin(function::DEBUG_VALUE_SIMPLE);
                self.instructions
                    .extend([location, variable, expression].map(u64::from));
                self.push_relative(id);
                self.instructions.end();
                return Ok(());
            }
        }
        let code = match self.debug_word(body, op) {
            b"label" => function::DEBUG_LABEL,
            b"value" => function::DEBUG_VALUE,
            b"declare" => function::DEBUG_DECLARE,
            b"assign" => function::DEBUG_ASSIGN,
            b"declare_value" => function::DEBUG_DECLARE_VALUE,
            _ => return Err(unwritable(body, op)),
        };
        // A record has the subject after its expression, and the address after its own.
        let mut ids = self.debug_arguments(function, op)?;
        if let Some(first) = ids.first_chunk_mut::<3>() {
            first.rotate_left(1);
        }
        if let [_, _, _, _, address, expression] = &mut *ids {
            std::mem::swap(address, expression);
        }
        self.instructions
            .add(code, [location].into_iter().chain(ids).map(u64::from));
        Ok(())
    }

    pub(super) fn debug_call(&mut self, function: &Function<'_>, op: Op) -> Result<()> {
        let body = function.body;
        let common = self.env.common;
        let ids = self.debug_arguments(function, op)?;
        let ty = LlvmType::Function {
            result: common.void,
            params: &[common.metadata; 6][..ids.len()],
            variadic: false,
        };
        let ty = ty.intern(self.cx);
        let name = self
            .cx
            .name([b"llvm.dbg.", self.debug_word(body, op)].concat());
        let callee = self.constants.ids.intrinsic(name, ty);
        self.begin_call(body, op, common.void);
        self.push_type(ty);
        for id in [callee].into_iter().chain(ids) {
            self.push_relative(Id::Absolute(id));
        }
        self.instructions.end();
        Ok(())
    }

    /// What follows `#dbg_` or `llvm.dbg.`.
    fn debug_word<'b>(&self, body: &Body<'b>, op: Op) -> &'b [u8] {
        match body.kind(op) {
            llvm::INTR_DBG_DECLARE => b"declare",
            llvm::INTR_DBG_LABEL => b"label",
            _ => {
                let word = find(body.attrs(op), self.keys.kind);
                word.and_then(|word| body.cx().as_string(word))
                    .unwrap_or(b"value")
            }
        }
    }

    /// The ids of the arguments that the op has as a call.
    fn debug_arguments(&mut self, function: &Function<'_>, op: Op) -> Result<SmallVec<[u32; 6]>> {
        let keys = self.keys;
        let body = function.body;
        let attr = |key| find(body.attrs(op), key);
        if let Some(label) = attr(keys.label) {
            return Ok(SmallVec::from_elem(self.metadata_id(function, label)?, 1));
        }
        let mut values = body.operands(op);
        let has_address = attr(keys.assign_id).is_some() && attr(keys.no_address).is_none();
        let address = has_address.then(|| values.split_off_last()).flatten();
        let subject = if attr(keys.is_list).is_some() {
            let members = values
                .iter()
                .map(|&value| self.wrapped_value(body, value).map(u64::from));
            let members = members.collect::<Result<Vec<u64>>>()?;
            self.metadata.add(metadata::ARG_LIST, members)
        } else {
            self.value_or_node(function, op, values.first(), keys.no_location)?
        };
        let mut ids = SmallVec::from_elem(subject, 1);
        ids.extend(self.variable_and_expression(function, op)?);
        if let Some(id) = attr(keys.assign_id) {
            ids.push(self.metadata_id(function, id)?);
            ids.push(self.value_or_node(function, op, address, keys.no_address)?);
            ids.push(self.expression(attr(keys.address_expression)));
        }
        Ok(ids)
    }

    fn value_or_node(
        &mut self,
        function: &Function<'_>,
        op: Op,
        value: Option<&Value>,
        key: Name,
    ) -> Result<u32> {
        match (value, find(function.body.attrs(op), key)) {
            (Some(&value), None) => self.wrapped_value(function.body, value),
            (None, Some(node)) => self.metadata_id(function, node),
            _ => Err(unwritable(function.body, op)),
        }
    }

    #[inline]
    fn variable_and_expression(&mut self, function: &Function<'_>, op: Op) -> Result<[u32; 2]> {
        let attrs = function.body.attrs(op);
        let variable =
            find(attrs, self.keys.variable).and_then(|attr| VariableAttr::of(self.cx, attr));
        let variable = variable.ok_or_else(|| unwritable(function.body, op))?;
        let variable = self.metadata_id(function, variable.node())?;
        Ok([variable, self.expression(find(attrs, self.keys.expression))])
    }

    #[inline]
    fn expression(&mut self, attr: Option<Attr>) -> u32 {
        let local = &mut self.metadata;
        local.expressions.get(&attr).copied().unwrap_or_else(|| {
            let id = local.add(metadata::EXPRESSION, expression::encode(self.cx, attr));
            *local.expressions.entry(attr).or_insert(id)
        })
    }
}

#[cold]
fn malformed(function: &Function<'_>) -> Diagnostic {
    let message = "this function refers to metadata that is undefined or malformed";
    super::error_at(function.body, function.op, message.to_owned())
}
