//! Ops, blocks and regions.
//!
//! An operand is the number of a value. A region announces how many values its blocks define, and
//! takes the numbers after those of the regions around it. An isolated region starts again from 0.

use inreg_base::{Id, recurse};
use inreg_ir::{Attr, Block, Body, Location, NewOp, Op, Point, Region, Traits, Type, Value};
use inreg_mlir::MAX_REGION_DEPTH;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cursor::{Cursor, error};
use super::entries::{Decoder, Decoding, Input};
use super::head::{Head, skip_use_list_orders};
use super::templates::{Run, Signature, Template, Templates};
use crate::Parsed;
use crate::encoding::{has, section, version};

/// How much of each op to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Everything,
    /// Enough to know every symbol: an isolated region gets an empty block, if it has any.
    Outline,
    /// Like `Outline`, but not even a symbol table is entered.
    Shell,
}

/// What the number of a value stands for.
#[derive(Clone, Copy)]
struct Slot {
    /// The value; before its definition, a placeholder once something uses it.
    value: Option<Value>,
    /// The id of its type, or [`Signature::UNKNOWN_TYPE`] before its definition.
    ty: u32,
}

/// The region that is being read.
struct Frame {
    /// The slot of the next value that is defined. The region's slots are the last ones.
    next_slot: usize,
    /// Where its blocks start in [`Reader::blocks`].
    first_block: usize,
}

/// Fills a body, which it reuses, with ops of the input.
pub(crate) struct Reader<'i, 's, 'cx> {
    pub(crate) body: Body<'cx>,
    pub(crate) origins: Origins,
    pub(crate) decoder: Decoder<'i, 's, 'cx>,
    input: &'i Input<'s, 'cx>,
    extent: Extent,
    depth: u32,
    /// How many more blocks and values the regions may announce. Each takes at least a byte.
    unannounced: u64,
    slots: Vec<Slot>,
    /// The slot of value 0, which is the first of the nearest isolated region.
    first_slot: usize,
    blocks: Vec<Block>,
    /// The values that placeholders turned out to stand for, and the ops that use any.
    definitions: FxHashMap<Value, Value>,
    forward_users: Vec<Op>,
    signature: Signature,
    values: Vec<Value>,
}

/// The template that each op of a body was made from.
pub(crate) struct Origins {
    templates: Templates,
    by_op: Vec<u32>,
}

impl Origins {
    /// Those of no op.
    pub(crate) fn new(file_version: u64) -> Self {
        Self {
            templates: Templates::new(file_version),
            by_op: Vec::new(),
        }
    }

    /// The template of an op that was read, unless a pass has changed more than its values.
    #[inline]
    pub(crate) fn of(&self, body: &Body<'_>, op: Op) -> Option<&Template> {
        let template = &self.templates[*self.by_op.get(op.index())?];
        if template.shape.is_none() || template.shape != body.shape(op) {
            return None;
        }
        // The properties count the values on each edge, and a shape does not.
        let stored = template.runs.iter().filter_map(|run| match run {
            Run::Edge(count) => Some(*count as usize),
            Run::Operands(_) => None,
        });
        let passed = body.edges(op).iter().map(|&e| body.edge_args(e).len());
        (template.runs.is_empty() || stored.eq(passed)).then_some(template)
    }
}

impl<'i, 's, 'cx> Reader<'i, 's, 'cx> {
    pub(crate) fn new(input: &'i Input<'s, 'cx>) -> Self {
        Self {
            body: Body::new(input.cx),
            origins: Origins::new(input.file.version),
            decoder: Decoder::new(input),
            input,
            extent: Extent::Everything,
            depth: 0,
            unannounced: 0,
            slots: Vec::new(),
            first_slot: 0,
            blocks: Vec::new(),
            definitions: FxHashMap::default(),
            forward_users: Vec::new(),
            signature: Signature::default(),
            values: Vec::new(),
        }
    }

    /// Replaces the body with the file's top-level ops, inside a module unless they are just one.
    pub(crate) fn read_file(&mut self, extent: Extent) -> Parsed<()> {
        let mut at = self.input.file.ir;
        let start = at.offset();
        let (count, has_arguments) = at.flagged()?;
        if has_arguments {
            return error(start, "the outermost block cannot have arguments");
        }
        self.read_ops(at, count, extent)?;
        inreg_mlir::wrap_in_module(&mut self.body);
        Ok(())
    }

    /// Replaces the body with the `count` ops that fill a part of the file, and define no values.
    pub(crate) fn read_ops(
        &mut self,
        mut at: Cursor<'s>,
        count: u64,
        extent: Extent,
    ) -> Parsed<()> {
        self.body.clear();
        self.origins.by_op.clear();
        self.origins.templates.trim();
        self.slots.clear();
        self.blocks.clear();
        self.definitions.clear();
        self.forward_users.clear();
        self.first_slot = 0;
        self.depth = 0;
        self.extent = extent;
        self.unannounced = at.remaining() as u64;
        let mut frame = Frame {
            next_slot: 0,
            first_block: 0,
        };
        self.ops(&mut at, count, self.body.top(), &mut frame)?;
        self.replace_placeholders();
        at.finish("the last op")
    }

    #[inline]
    fn location(&mut self, offset: u32) -> Parsed<Location> {
        let attr = match self.input.decoding {
            Decoding::Lazy | Decoding::WithoutLocations => None,
            Decoding::Full => Some(self.decoder.location(&mut self.input.file.at(offset))?),
        };
        Ok(Location { offset, attr })
    }

    /// Reads an op up to its successors. The types go into `self.signature`, and the operands into
    /// `self.values`.
    #[inline(always)]
    fn signature(&mut self, cursor: &mut Cursor<'s>) -> Parsed<Head> {
        let file = &self.input.file;
        // A copy can live in registers.
        let mut at = *cursor;
        let head = Head::read(file, &mut at)?;
        let signature = &mut self.signature;
        signature.clear();
        signature.result_count = head.count(has::RESULTS, &mut at)?;
        for _ in 0..signature.result_count {
            signature.push(at.index(file.raw.types.count, "type")? as u32);
        }
        self.values.clear();
        let slots = &mut self.slots[self.first_slot..];
        for _ in 0..head.count(has::OPERANDS, &mut at)? {
            let slot = &mut slots[at.index(slots.len(), "value")?];
            let placeholder = || self.body.new_value(Type::NONE, Location::default());
            self.values
                .push(*slot.value.get_or_insert_with(placeholder));
            signature.push(slot.ty);
        }
        signature.edge_count = head.count(has::SUCCESSORS, &mut at)?;
        *cursor = at;
        Ok(head)
    }

    /// Reads `count` ops into a block.
    fn ops(
        &mut self,
        at: &mut Cursor<'s>,
        count: u64,
        block: Block,
        frame: &mut Frame,
    ) -> Parsed<()> {
        (0..count).try_for_each(|_| self.op(at, block, frame))
    }

    #[inline(always)]
    fn op(&mut self, at: &mut Cursor<'s>, block: Block, frame: &mut Frame) -> Parsed<()> {
        let head = self.signature(at)?;
        let location = self.location(head.offset)?;
        let templates = &mut self.origins.templates;
        let template_id = templates.find(&mut self.decoder, &head, &self.signature)?;

        // The op is made before what is in its regions, so the lists above are free for those.
        let is_plain = head.parts & (has::SUCCESSORS | has::REGIONS | has::USE_LIST_ORDERS) == 0;
        let template = &templates[template_id];
        self.decoder.spend(template.attrs.len(), head.offset)?;
        self.origins.by_op.push(template_id);
        let (op, is_isolated) = if is_plain && template.runs.is_empty() {
            let parts = new_op(template, location, &self.values);
            (self.body.create(template.kind, parts), false)
        } else {
            self.control_op(at, &head, location, frame)?
        };
        let template = &self.origins.templates[template_id];
        self.body.set_shape(op, template.shape);
        self.body.insert(Point::End(block), op);
        // Only an op that uses a placeholder lacks a shape, until the shapes run out.
        if template.shape.is_none() {
            self.forward_users.push(op);
        }
        for index in 0..self.signature.result_count {
            self.define(self.body.results(op)[index], frame)?;
        }
        if head.parts & has::REGIONS != 0 {
            self.regions(at, op, is_isolated)?;
        }
        Ok(())
    }

    /// Makes an op that may have edges and regions, and says whether the regions are isolated. They
    /// are still empty.
    #[inline(never)]
    fn control_op(
        &mut self,
        at: &mut Cursor<'s>,
        head: &Head,
        location: Location,
        frame: &Frame,
    ) -> Parsed<(Op, bool)> {
        let Origins { templates, by_op } = &self.origins;
        let template = &templates[by_op[by_op.len() - 1]];
        let blocks = &self.blocks[frame.first_block..];
        let mut targets = SmallVec::<[Block; 4]>::new();
        for _ in 0..self.signature.edge_count {
            targets.push(blocks[at.index(blocks.len(), "block")?]);
        }
        if head.parts & has::USE_LIST_ORDERS != 0 {
            skip_use_list_orders(template.results.len(), at)?;
        }
        let mut regions = SmallVec::<[Region; 2]>::new();
        let mut is_isolated = false;
        if head.parts & has::REGIONS != 0 {
            let count;
            (count, is_isolated) = at.flagged()?;
            announce(&mut self.unannounced, count, head.offset)?;
            regions.extend((0..count).map(|_| self.body.new_region()));
        }

        let mut rest = &self.values[..];
        let mut operands = SmallVec::<[Value; 8]>::new();
        let mut passed = SmallVec::<[&[Value]; 4]>::new();
        for &run in &template.runs {
            let (Run::Operands(count) | Run::Edge(count)) = run;
            let values;
            (values, rest) = rest.split_at(count as usize);
            match run {
                Run::Operands(_) => operands.extend_from_slice(values),
                Run::Edge(_) => passed.push(values),
            }
        }
        operands.extend_from_slice(rest);
        let parts = NewOp {
            regions: &regions,
            ..new_op(template, location, &operands)
        };
        let op = self.body.create(template.kind, parts);
        for (index, &target) in targets.iter().enumerate() {
            let values = passed.get(index).copied().unwrap_or_default();
            self.body.add_edge(op, target, values);
        }
        Ok((op, is_isolated))
    }

    /// Gives a value the next number of its region.
    #[inline(always)]
    fn define(&mut self, value: Value, frame: &mut Frame) -> Parsed<()> {
        let Some(slot) = self.slots.get_mut(frame.next_slot) else {
            let offset = self.body.value_location(value).offset;
            return error(offset, "this region has more values than it announces");
        };
        frame.next_slot += 1;
        slot.ty = self.body.ty(value).index() as u32;
        if let Some(placeholder) = slot.value.replace(value) {
            self.definitions.insert(placeholder, value);
        }
        Ok(())
    }

    fn replace_placeholders(&mut self) {
        let resolve = |values: &mut [Value]| {
            for value in values {
                *value = *self.definitions.get(value).unwrap_or(value);
            }
        };
        for &op in &self.forward_users {
            resolve(self.body.operands_mut(op));
            for index in 0..self.body.edges(op).len() {
                resolve(self.body.edge_args_mut(self.body.edges(op)[index]));
            }
        }
    }

    #[inline(never)]
    fn regions(&mut self, at: &mut Cursor<'s>, op: Op, is_isolated: bool) -> Parsed<()> {
        if self.depth == MAX_REGION_DEPTH {
            return error(
                at.offset(),
                format!("regions are nested more than {MAX_REGION_DEPTH} levels deep"),
            );
        }
        let has_section = is_isolated && self.input.file.version >= version::ISOLATED_SECTIONS;
        let mut own_section = has_section
            .then(|| at.nested_section(section::IR))
            .transpose()?;
        let is_skipped = has_section
            && match self.extent {
                Extent::Everything => false,
                Extent::Outline => !self.body.has(op, Traits::SYMBOL_TABLE),
                Extent::Shell => true,
            };
        let at = own_section.as_mut().unwrap_or(at);
        let regions = SmallVec::<[Region; 2]>::from_slice(self.body.regions(op));
        if is_skipped {
            // Only empty regions can be stepped over, so the first that is not stands for the rest.
            for region in regions {
                if at.varint()? > 0 {
                    let block = self.body.new_block();
                    self.body.append_block(region, block);
                    break;
                }
            }
            return Ok(());
        }

        let outer_first_slot = self.first_slot;
        if is_isolated {
            self.first_slot = self.slots.len();
        }
        self.depth += 1;
        recurse(|| regions.iter().try_for_each(|&each| self.region(at, each)))?;
        self.depth -= 1;
        self.first_slot = outer_first_slot;
        own_section.map_or(Ok(()), |at| at.finish("the regions of an op"))
    }

    fn region(&mut self, at: &mut Cursor<'s>, region: Region) -> Parsed<()> {
        let start = at.offset();
        let block_count = at.count()?;
        if block_count == 0 {
            return Ok(());
        }
        let value_count = at.count()?;
        announce(
            &mut self.unannounced,
            (block_count + value_count) as u64,
            start,
        )?;
        let first_slot = self.slots.len();
        let mut frame = Frame {
            next_slot: first_slot,
            first_block: self.blocks.len(),
        };
        let undefined = Slot {
            value: None,
            ty: Signature::UNKNOWN_TYPE,
        };
        self.slots.resize(first_slot + value_count, undefined);
        for _ in 0..block_count {
            let block = self.body.new_block();
            self.body.append_block(region, block);
            self.blocks.push(block);
        }
        for index in 0..block_count {
            let block = self.blocks[frame.first_block + index];
            let (op_count, has_arguments) = at.flagged()?;
            if has_arguments {
                self.arguments(at, block, &mut frame)?;
            }
            self.ops(at, op_count, block, &mut frame)?;
        }
        if frame.next_slot < self.slots.len() {
            return error(start, "this region has fewer values than it announces");
        }
        self.slots.truncate(first_slot);
        self.blocks.truncate(frame.first_block);
        Ok(())
    }

    fn arguments(&mut self, at: &mut Cursor<'s>, block: Block, frame: &mut Frame) -> Parsed<()> {
        let file = &self.input.file;
        let count = at.count()?;
        self.values.clear();
        for _ in 0..count {
            let start = at.offset();
            let (ty, has_location) = if file.version >= version::OPTIONAL_ARGUMENT_LOCATIONS {
                at.flagged_index(file.raw.types.count, "type")?
            } else {
                (at.index(file.raw.types.count, "type")?, true)
            };
            let mut location = Location {
                offset: start,
                attr: Some(Attr::UNKNOWN_LOCATION),
            };
            if has_location {
                let offset = at.offset();
                at.index(file.raw.attrs.count, "attribute")?;
                location = self.location(offset)?;
            }
            let value = self.body.new_value(self.decoder.type_at(ty)?, location);
            self.values.push(value);
            self.define(value, frame)?;
        }
        self.body.add_args(block, &self.values);
        if file.version >= version::USE_LIST_ORDERS && at.bool()? {
            skip_use_list_orders(count, at)?;
        }
        Ok(())
    }
}

#[inline]
fn new_op<'a>(template: &'a Template, location: Location, operands: &'a [Value]) -> NewOp<'a> {
    NewOp {
        location,
        operands,
        group_sizes: &template.group_sizes,
        results: &template.results,
        attrs: &template.attrs,
        regions: &[],
    }
}

/// Accounts for regions, blocks or values that get their memory before their bytes are read.
fn announce(unannounced: &mut u64, count: u64, offset: u32) -> Parsed<()> {
    match unannounced.checked_sub(count) {
        Some(left) => *unannounced = left,
        None => return error(offset, "this announces more than the bytecode can hold"),
    }
    Ok(())
}
