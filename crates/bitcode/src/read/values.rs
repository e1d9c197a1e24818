//! The ids of values.
//!
//! Globals and the module's constants come first, in the order of their records. A function
//! continues with its arguments, its constants and the results of its instructions. An instruction
//! names an operand by how far before its own result that is. The type follows only if the operand
//! is not defined yet and nothing else implies it.
//!
//! A constant becomes an op when a function first uses it.

use inreg_base::{Diagnostic, Id, IdMap, define_id, recurse};
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Context, Location, Type, Value};
use rustc_hash::FxHashMap;

use super::types::is_first_class;
use super::{MAX_NESTING, Outline, Reader, TypeTable};
use crate::Result;
use crate::bitstream::{BlockSpan, Fields, Record, ScannedBlock, Stream, to_signed};
use crate::codes::constant;

/// Records share their parts, so a few can describe a constant whose text would fill the memory.
/// One may have this many parts, and as many more as the file has bytes.
const MAX_CONSTANT_PARTS: usize = 1 << 22;

define_id!(struct ValueId);

#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub ty: Type,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    /// An argument, or the result of an instruction.
    Local(Value),
    /// An index into [`Outline::globals`](super::Outline::globals).
    Global(u32),
    /// An integer of at most 64 bits.
    Integer(i64),
    /// Any other constant, whose record starts at this bit.
    Constant(usize),
}

/// The values of a module or of a function.
#[derive(Default)]
pub(crate) struct ValueTable {
    pub definitions: Vec<Definition>,
    blocks: Vec<ScannedBlock>,
    pub has_block_addresses: bool,
}

impl ValueTable {
    /// Adds a block of constants. `record` is scratch memory.
    pub(super) fn scan(
        &mut self,
        cx: &Context,
        stream: &Stream<'_>,
        span: BlockSpan,
        types: &TypeTable,
        record: &mut Record,
    ) -> Result<()> {
        let mut cursor = stream.enter(span);
        let mut ty = Type::I32;
        let mut is_small_integer = true;
        while let Some(code) = cursor.next_code()? {
            let source = match code {
                constant::SET_TYPE => {
                    cursor.read_operands(code, record)?;
                    ty = types.next(&mut record.fields())?;
                    let view = LlvmType::of(cx, ty);
                    if !is_first_class(view) || matches!(view, LlvmType::Label | LlvmType::Metadata)
                    {
                        return Err(record.error("no constant can have this type"));
                    }
                    is_small_integer = matches!(view, LlvmType::Int(..=64));
                    continue;
                }
                constant::NULL | constant::INTEGER if is_small_integer => {
                    cursor.read_operands(code, record)?;
                    Source::Integer(match code {
                        constant::NULL => 0,
                        _ => to_signed(record.fields().next()?),
                    })
                }
                _ => {
                    self.has_block_addresses |= code == constant::BLOCK_ADDRESS;
                    cursor.skip_operands()?;
                    Source::Constant(cursor.entry_start())
                }
            };
            self.definitions.push(Definition { ty, source });
        }
        self.blocks.push(cursor.finish());
        Ok(())
    }

    fn record(&self, stream: &Stream<'_>, position: usize) -> Result<Record> {
        let block = (self.blocks).partition_point(|block| block.span.end * 8 <= position);
        let mut record = Record::default();
        stream.record_at(&self.blocks[block], position, &mut record)?;
        Ok(record)
    }
}

/// The values of the item that is being read.
#[derive(Default)]
pub(super) struct Values {
    pub local: ValueTable,
    /// The constants that have an op, each with its number of parts.
    made: IdMap<ValueId, (Value, usize)>,
    /// The values that were used before their definition, each with the offset of its first use.
    forward: FxHashMap<u32, (Value, u32)>,
    /// The parts so far of the constant that is being made, and how deep in another it is.
    parts: usize,
    depth: u32,
}

/// An operand: an id, and its type if the record states or implies it.
pub(super) type Reference = (u32, Option<Type>);

impl Reader<'_, '_> {
    pub(super) fn forget_values(&mut self) {
        let values = &mut self.values;
        values.local.definitions.clear();
        values.local.blocks.clear();
        values.local.has_block_addresses = false;
        values.made.clear();
        values.depth = 0;
        if !values.forward.is_empty() {
            values.forward = FxHashMap::default();
        }
    }

    /// The id of the next value to be defined.
    #[inline]
    pub(super) fn next_id(&self) -> u32 {
        (self.outline.values.definitions.len() + self.values.local.definitions.len()) as u32
    }

    #[inline]
    pub(super) fn definition(&self, id: u32) -> Option<Definition> {
        let module = &self.outline.values.definitions;
        match (id as usize).checked_sub(module.len()) {
            Some(index) => self.values.local.definitions.get(index).copied(),
            None => Some(module[id as usize]),
        }
    }

    /// Gives the next id to a value that is still to be settled, and returns that value.
    #[inline]
    pub(super) fn define(&mut self, ty: Type, location: Location) -> Result<Value> {
        let earlier = match self.values.forward.is_empty() {
            true => None,
            false => self.values.forward.remove(&self.next_id()),
        };
        let value = match earlier {
            None => self.body.new_value(ty, location),
            Some((value, _)) if self.body.ty(value) == ty => {
                self.body.set_value_location(value, location);
                value
            }
            Some((_, used)) => {
                let error = Diagnostic::new(used, "this uses a value as another type than it has");
                return Err(error.with_note(location.offset, "it is defined here"));
            }
        };
        self.number_value(value, ty);
        Ok(value)
    }

    /// Whether the next value to be defined has been used already.
    #[inline]
    pub(super) fn is_awaited(&self) -> bool {
        !self.values.forward.is_empty() && self.values.forward.contains_key(&self.next_id())
    }

    /// Gives the next id to a value that is not [awaited](Self::is_awaited).
    #[inline]
    pub(super) fn number_value(&mut self, value: Value, ty: Type) {
        let source = Source::Local(value);
        let definitions = &mut self.values.local.definitions;
        definitions.push(Definition { ty, source });
    }

    /// Fails if a value was used and never defined.
    pub(super) fn check_definitions(&self) -> Result<()> {
        match self.values.forward.values().map(|&(_, used)| used).min() {
            Some(used) => Err(Diagnostic::new(
                used,
                "this uses a value that is never defined",
            )),
            None => Ok(()),
        }
    }

    /// Reads a relative id, and the type after it if there is one.
    #[inline(always)]
    pub(super) fn reference(&self, fields: &mut Fields<'_>) -> Result<Reference> {
        let id = self.relative_id(fields)?;
        match id < self.next_id() {
            true => Ok((id, None)),
            false => Ok((id, Some(self.outline.types.next(fields)?))),
        }
    }

    /// A later value is named by a negative distance, which has wrapped around.
    #[inline(always)]
    pub(super) fn relative_id(&self, fields: &mut Fields<'_>) -> Result<u32> {
        Ok(self.next_id().wrapping_sub(fields.next()? as u32))
    }

    /// Reads an operand of any type.
    #[inline(always)]
    pub(super) fn typed_operand(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        let reference = self.reference(fields)?;
        self.value(reference, fields)
    }

    /// Reads an operand whose type is implied.
    #[inline(always)]
    pub(super) fn operand(&mut self, ty: Type, fields: &mut Fields<'_>) -> Result<Value> {
        let id = self.relative_id(fields)?;
        self.value((id, Some(ty)), fields)
    }

    #[inline(always)]
    pub(super) fn value(&mut self, (id, ty): Reference, fields: &Fields<'_>) -> Result<Value> {
        let Some(definition) = self.definition(id) else {
            return self.forward_value((id, ty), fields);
        };
        if ty.is_some_and(|ty| ty != definition.ty) {
            return Err(fields.error("an operand has another type than this record needs"));
        }
        match definition.source {
            Source::Local(value) => Ok(value),
            _ => Ok(self.made_constant(id, definition, fields)?.0),
        }
    }

    #[inline(never)]
    fn forward_value(&mut self, (id, ty): Reference, fields: &Fields<'_>) -> Result<Value> {
        let ty = ty.filter(|&ty| is_first_class(self.view(ty)));
        let ty = ty.ok_or_else(|| fields.undefined("value", id.into()))?;
        let location = Location {
            offset: fields.offset,
            attr: None,
        };
        let new = || (self.body.new_value(ty, location), fields.offset);
        let (value, _) = *self.values.forward.entry(id).or_insert_with(new);
        if self.body.ty(value) != ty {
            return Err(fields.error("an earlier record uses this value as another type"));
        }
        Ok(value)
    }

    /// The constant or global that has an absolute id.
    pub(super) fn constant(&mut self, id: u64, fields: &Fields<'_>) -> Result<Value> {
        let definition = id.try_into().ok().and_then(|id| self.definition(id));
        let definition = definition.filter(|found| !matches!(found.source, Source::Local(_)));
        let definition = definition.ok_or_else(|| fields.undefined("constant", id))?;
        let (value, parts) = self.made_constant(id as u32, definition, fields)?;
        self.values.parts = self.values.parts.saturating_add(parts);
        Ok(value)
    }

    #[inline]
    fn made_constant(
        &mut self,
        id: u32,
        definition: Definition,
        fields: &Fields<'_>,
    ) -> Result<(Value, usize)> {
        let key = ValueId::new(id as usize);
        if let Some(known) = self.values.made.get(key) {
            return Ok(known);
        }
        let made = match definition.source {
            Source::Local(value) => (value, 1),
            Source::Global(index) => (self.address_of(index, definition.ty), 1),
            Source::Integer(number) => (self.integer(definition.ty, number), 1),
            Source::Constant(position) => {
                self.decode_constant(id, definition.ty, position, fields)?
            }
        };
        self.values.made.insert(key, made);
        Ok(made)
    }

    /// Reads the record of the constant `id`, which is at `position`.
    pub(super) fn constant_record(&self, id: u32, position: usize) -> Result<Record> {
        let Outline { stream, values, .. } = self.outline;
        let is_local = id as usize >= values.definitions.len();
        let table = if is_local { &self.values.local } else { values };
        table.record(stream, position)
    }

    #[inline(never)]
    fn decode_constant(
        &mut self,
        id: u32,
        ty: Type,
        position: usize,
        user: &Fields<'_>,
    ) -> Result<(Value, usize)> {
        if self.values.depth == MAX_NESTING {
            let message = format!("this contains itself, or nests more than {MAX_NESTING} deep");
            return Err(user.error(message));
        }
        let record = self.constant_record(id, position)?;

        let outer_parts = std::mem::replace(&mut self.values.parts, 1);
        self.values.depth += 1;
        let value = recurse(|| self.constant_of_record(ty, &record))?;
        self.values.depth -= 1;
        let parts = std::mem::replace(&mut self.values.parts, outer_parts);
        if parts > MAX_CONSTANT_PARTS + self.outline.stream.data.len() {
            return Err(record.error("this constant has too many parts"));
        }
        Ok((value, parts))
    }
}
