//! The table of types.
//!
//! A record may name a struct that comes later, so all the records are read before any type is
//! made.

use inreg_base::recurse;
use inreg_dialects::ll;
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Context, FloatKind, Name, Type};
use inreg_ll::Pointers;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{MAX_NESTING, checked_name, numbered_name};
use crate::Result;
use crate::bitstream::{BlockSpan, Fields, Record, Stream};
use crate::codes::types;

const MAX_INT_WIDTH: u32 = 1 << 23;
pub(super) const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// Records share their parts, so a few can describe a type whose text would fill the memory.
const MAX_SPELLED_PARTS: u32 = 1 << 20;

#[derive(Default)]
pub(crate) struct TypeTable {
    /// Each type, by its id.
    pub types: Vec<Type>,
    /// The structs that have an identity. One without a name gets a number.
    pub named: Vec<(Name, Type)>,
    pub has_typed_pointers: bool,
}

impl TypeTable {
    pub(super) fn read(cx: &Context, stream: &Stream<'_>, span: BlockSpan) -> Result<Self> {
        let definitions = definitions(cx, stream, span)?;
        let has = |code| (definitions.iter()).any(|each| each.record.code == code);
        let has_typed_pointers = has(types::POINTER) && !has(types::OPAQUE_POINTER);
        let mut maker = TypeMaker {
            cx,
            pointers: Pointers::new(cx, has_typed_pointers),
            definitions: &definitions,
            made: vec![[None; 2]; definitions.len()],
            depth: 0,
        };
        let mut table = Self {
            has_typed_pointers,
            ..Self::default()
        };
        for (id, definition) in definitions.iter().enumerate() {
            let ty = maker.make(id, Form::Complete)?.ty;
            table.types.push(ty);
            table
                .named
                .extend(definition.struct_name().map(|name| (name, ty)));
        }
        Ok(table)
    }

    #[inline]
    pub(super) fn get(&self, id: u64, fields: &Fields<'_>) -> Result<Type> {
        fields.look_up(&self.types, id, "type").copied()
    }

    /// The type that the next operand names.
    #[inline]
    pub(crate) fn next(&self, fields: &mut Fields<'_>) -> Result<Type> {
        self.get(fields.next()?, fields)
    }
}

struct Definition {
    record: Record,
    name: Option<Name>,
}

impl Definition {
    fn struct_name(&self) -> Option<Name> {
        self.name.filter(|_| self.record.code != types::TARGET)
    }
}

fn definitions(cx: &Context, stream: &Stream<'_>, span: BlockSpan) -> Result<Vec<Definition>> {
    let mut cursor = stream.enter(span);
    let mut record = Record::default();
    let mut definitions = Vec::new();
    let mut next_name = Vec::new();
    let mut unnamed = 0;
    let mut struct_names = FxHashSet::default();
    while cursor.next_record(&mut record)? {
        let name = match record.code {
            types::COUNT => continue,
            types::STRUCT_NAME => {
                next_name = record.fields().string()?;
                continue;
            }
            types::TARGET => Some(cx.name(std::mem::take(&mut next_name))),
            types::STRUCT_NAMED | types::OPAQUE => {
                let name = if next_name.is_empty() {
                    unnamed += 1;
                    numbered_name(cx, unnamed - 1)
                } else {
                    checked_name(cx, &next_name, record.offset)?
                };
                next_name.clear();
                if !struct_names.insert(name) {
                    return Err(record.error("an earlier struct has the same name as this one"));
                }
                Some(name)
            }
            _ => None,
        };
        let record = record.clone();
        definitions.push(Definition { record, name });
    }
    Ok(definitions)
}

/// Behind a typed pointer a named struct is only a reference, which keeps recursive types finite.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Complete,
    Pointee,
}

#[derive(Clone, Copy)]
struct Made {
    ty: Type,
    /// How many types its text spells out, and how deep they nest.
    parts: u32,
    depth: u32,
}

struct TypeMaker<'a> {
    cx: &'a Context,
    pointers: Pointers<'a>,
    definitions: &'a [Definition],
    /// Each type in each [`Form`].
    made: Vec<[Option<Made>; 2]>,
    depth: u32,
}

impl TypeMaker<'_> {
    fn make(&mut self, id: usize, form: Form) -> Result<Made> {
        if let Some(known) = self.made[id][form as usize] {
            return Ok(known);
        }
        let definition = &self.definitions[id];
        let too_deep = || {
            (definition.record).error(format!(
                "this type contains itself, or nests more than {MAX_NESTING} deep"
            ))
        };
        if self.depth == MAX_NESTING {
            return Err(too_deep());
        }
        let mut made = Made {
            ty: Type::NONE,
            parts: 1,
            depth: 1,
        };
        self.depth += 1;
        made.ty = match (definition.struct_name(), form) {
            (Some(name), Form::Pointee) => LlvmType::StructReference(name).intern(self.cx),
            _ => recurse(|| self.intern(definition, form, &mut made))?,
        };
        self.depth -= 1;
        if made.depth > MAX_NESTING {
            return Err(too_deep());
        }
        if made.parts > MAX_SPELLED_PARTS {
            let message = format!("this type has more than {MAX_SPELLED_PARTS} parts");
            return Err(definition.record.error(message));
        }
        if definition.struct_name().is_some() {
            made.parts = 1;
        }
        self.made[id][form as usize] = Some(made);
        Ok(made)
    }

    /// Makes the type that the next operand names, as a part of `whole`.
    fn part(
        &mut self,
        fields: &mut Fields<'_>,
        form: Form,
        whole: &mut Made,
        is_allowed: fn(LlvmType<'_>) -> bool,
    ) -> Result<Type> {
        let id = fields.next()?;
        fields.look_up(self.definitions, id, "type")?;
        let part = self.make(id as usize, form)?;
        if !is_allowed(LlvmType::of(self.cx, part.ty)) {
            return Err(fields.error(format!("type number {id} cannot be a part of this type")));
        }
        whole.parts = whole.parts.saturating_add(part.parts);
        whole.depth = whole.depth.max(part.depth + 1);
        Ok(part.ty)
    }

    /// Makes the types that all the remaining operands name.
    fn parts(
        &mut self,
        mut fields: Fields<'_>,
        form: Form,
        whole: &mut Made,
        is_allowed: fn(LlvmType<'_>) -> bool,
    ) -> Result<SmallVec<[Type; 8]>> {
        (0..fields.rest.len())
            .map(|_| self.part(&mut fields, form, whole, is_allowed))
            .collect()
    }

    fn intern(&mut self, definition: &Definition, form: Form, made: &mut Made) -> Result<Type> {
        let cx = self.cx;
        let &Definition { ref record, name } = definition;
        let mut fields = record.fields();
        let view = match (record.code, name) {
            (types::VOID, _) => LlvmType::Void,
            (types::HALF, _) => LlvmType::Float(FloatKind::F16),
            (types::BFLOAT, _) => LlvmType::Float(FloatKind::BF16),
            (types::FLOAT, _) => LlvmType::Float(FloatKind::F32),
            (types::DOUBLE, _) => LlvmType::Float(FloatKind::F64),
            (types::X86_FP80, _) => LlvmType::Float(FloatKind::F80),
            (types::FP128, _) => LlvmType::Float(FloatKind::F128),
            (types::PPC_FP128, _) => LlvmType::PpcFp128,
            (types::LABEL, _) => LlvmType::Label,
            (types::METADATA, _) => LlvmType::Metadata,
            (types::TOKEN, _) => LlvmType::Token,
            (types::X86_AMX, _) => LlvmType::X86Amx,
            (types::X86_MMX, _) => return Ok(cx.dialect_type(ll::types::X86_MMX, &[], &[])),
            (types::OPAQUE, Some(name)) => LlvmType::OpaqueStruct(name),
            // [width]
            (types::INTEGER, _) => match fields.at_most(MAX_INT_WIDTH, "an integer's width")? {
                0 => return Err(record.error("an integer needs at least one bit")),
                width => LlvmType::Int(width),
            },
            // [pointee, address space] or [address space]
            (types::POINTER | types::OPAQUE_POINTER, _) => {
                let pointee = match record.code {
                    types::POINTER => self.part(&mut fields, Form::Pointee, made, is_pointee)?,
                    _ => Type::I8,
                };
                let space = fields.at_most(MAX_ADDRESS_SPACE, "an address space")?;
                return Ok(self.pointers.to(pointee, space));
            }
            // [count, element]
            (types::ARRAY, _) => LlvmType::Array {
                count: fields.next()?,
                element: self.part(&mut fields, form, made, is_member)?,
            },
            // [count, element, is scalable?]
            (types::VECTOR, _) => LlvmType::Vector {
                count: match fields.at_most(u32::MAX, "the number of lanes")? {
                    0 => return Err(record.error("a vector needs at least one lane")),
                    count => count.into(),
                },
                element: self.part(&mut fields, form, made, is_lane)?,
                scalable: fields.optional() != 0,
            },
            // [is packed, fields...]
            (types::STRUCT_ANON | types::STRUCT_NAMED, _) => {
                let view = LlvmType::Struct {
                    name,
                    packed: fields.next()? != 0,
                    fields: &self.parts(fields, form, made, is_member)?,
                };
                return Ok(view.intern(cx));
            }
            // [is variadic, result, parameters...]
            (types::FUNCTION, _) => {
                let view = LlvmType::Function {
                    variadic: fields.next()? != 0,
                    result: self.part(&mut fields, form, made, is_result)?,
                    params: &self.parts(fields, form, made, is_parameter)?,
                };
                return Ok(view.intern(cx));
            }
            // [number of types, types..., integers...]
            (types::TARGET, Some(name)) => {
                let count = fields.next()?;
                let rest = fields.take(count)?;
                let ints = fields.rest.iter().map(|&int| (int as u32).into());
                let view = LlvmType::Target {
                    name,
                    types: &self.parts(Fields { rest, ..fields }, form, made, |_| true)?,
                    ints: cx.dense_array_attr(Type::I32, ints),
                };
                return Ok(view.intern(cx));
            }
            _ => return Err(record.unknown("a type")),
        };
        Ok(view.intern(cx))
    }
}

/// Whether a value can have this type.
pub(super) fn is_first_class(ty: LlvmType<'_>) -> bool {
    !matches!(ty, LlvmType::Void | LlvmType::Function { .. })
}

fn is_pointee(ty: LlvmType<'_>) -> bool {
    !matches!(ty, LlvmType::Void | LlvmType::Label | LlvmType::Metadata)
}

fn is_member(ty: LlvmType<'_>) -> bool {
    is_first_class(ty) && is_pointee(ty) && ty != LlvmType::Token
}

fn is_parameter(ty: LlvmType<'_>) -> bool {
    is_first_class(ty) && ty != LlvmType::Label
}

fn is_result(ty: LlvmType<'_>) -> bool {
    ty == LlvmType::Void || (is_first_class(ty) && is_pointee(ty))
}

fn is_lane(ty: LlvmType<'_>) -> bool {
    matches!(
        ty,
        LlvmType::Int(_)
            | LlvmType::Float(_)
            | LlvmType::PpcFp128
            | LlvmType::Pointer { .. }
            | LlvmType::Target { .. }
    )
}
