//! LLVM's types, as a view that costs a table lookup to make.
//!
//! Integers, floats and vectors are the builtin types, as in MLIR. The rest are declared in
//! `llvm.ops`.

use inreg_ir::{Attr, Context, FloatKind, Name, Signedness, Type, TypeKind};
use smallvec::SmallVec;

use super::{StructForm, types};
use crate::Enum;

/// `!llvm.ptr`. It is the commonest type of all, so it gets the first id that is free.
const POINTER_TYPE: Type = Type::at(Type::WELL_KNOWN);

/// Interns [`POINTER_TYPE`], in a context that has made no type yet.
pub(crate) fn intern_pointer(cx: &Context) {
    let (schema, fields, types) = (types::PTR, &[], &[]);
    assert_eq!(
        cx.intern_type(TypeKind::Dialect {
            schema,
            fields,
            types
        }),
        POINTER_TYPE
    );
}

/// What a [`Type`] is to LLVM. [`of`](Self::of) reads one and [`intern`](Self::intern) makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are named as in LLVM")]
#[non_exhaustive]
pub enum LlvmType<'a> {
    /// `i32`
    Int(u32),
    /// `f32`, or another of the six builtin floats that LLVM has.
    Float(FloatKind),
    /// `vector<4xi32>` or `vector<[4]xi32>`
    Vector {
        count: u64,
        scalable: bool,
        element: Type,
    },
    /// `!llvm.ptr<1>`. Only a typed pointer, read from LLVM 14 or earlier, has a pointee.
    Pointer { space: u32, pointee: Option<Type> },
    /// `!llvm.array<4 x i32>`
    Array { count: u64, element: Type },
    /// `!llvm.struct<(i32, f32)>` or `!llvm.struct<"name", packed (i32, f32)>`
    Struct {
        name: Option<Name>,
        packed: bool,
        fields: &'a [Type],
    },
    /// `!llvm.struct<"name", opaque>`
    OpaqueStruct(Name),
    /// `!llvm.struct<"name">`: a named struct inside its own definition. Types are immutable and
    /// interned by structure, so this is how a cycle closes.
    StructReference(Name),
    /// `!llvm.func<i32 (ptr, ...)>`
    Function {
        result: Type,
        params: &'a [Type],
        variadic: bool,
    },
    /// `!llvm.target<"name", i32, 1>`. `ints` is an `array<i32: ...>`.
    Target {
        name: Name,
        types: &'a [Type],
        ints: Attr,
    },
    /// `!llvm.void`
    Void,
    /// `!llvm.token`
    Token,
    /// `!llvm.label`
    Label,
    /// `!llvm.metadata`
    Metadata,
    /// `!llvm.ppc_fp128`
    PpcFp128,
    /// `!llvm.x86_amx`
    X86Amx,
    /// A type that LLVM does not have.
    Foreign(Type),
}

impl<'a> LlvmType<'a> {
    /// The opaque pointer in address space 0.
    pub const POINTER: Self = Self::Pointer {
        space: 0,
        pointee: None,
    };

    /// What `ty` is.
    #[inline(always)]
    pub fn of(cx: &'a Context, ty: Type) -> Self {
        match ty {
            Type::I1 => Self::Int(1),
            Type::I8 => Self::Int(8),
            Type::I32 => Self::Int(32),
            Type::I64 => Self::Int(64),
            POINTER_TYPE => Self::POINTER,
            _ => Self::look_up(cx, ty),
        }
    }

    fn look_up(cx: &'a Context, ty: Type) -> Self {
        use FloatKind::{BF16, F16, F32, F64, F80, F128};
        let (schema, fields, parts) = match cx.ty(ty) {
            TypeKind::Integer {
                width,
                signedness: Signedness::Signless,
            } => return Self::Int(width),
            TypeKind::Float(kind @ (F16 | BF16 | F32 | F64 | F80 | F128)) => {
                return Self::Float(kind);
            }
            TypeKind::Vector {
                shape: &[count],
                scalable,
                element,
            } => {
                return Self::Vector {
                    count: count as u64,
                    scalable: scalable != 0,
                    element,
                };
            }
            TypeKind::Dialect {
                schema,
                fields,
                types,
            } => (schema, fields, types),
            _ => return Self::Foreign(ty),
        };
        let number = || {
            fields
                .first()
                .and_then(|field| cx.as_int(field.value))
                .unwrap_or(0)
        };
        let name = |index: usize| cx.as_name(fields.get(index)?.value);
        match schema {
            types::PTR => Self::Pointer {
                space: number() as u32,
                pointee: parts.first().copied(),
            },
            types::ARRAY => Self::Array {
                count: number() as u64,
                element: parts[0],
            },
            types::STRUCT => match (StructForm::from_number(number()), name(1)) {
                (Some(StructForm::Opaque), Some(name)) => Self::OpaqueStruct(name),
                (Some(StructForm::Reference), Some(name)) => Self::StructReference(name),
                (form, name) => Self::Struct {
                    name,
                    packed: form == Some(StructForm::Packed),
                    fields: parts,
                },
            },
            types::FUNC => Self::Function {
                result: parts[0],
                params: &parts[1..],
                variadic: !fields.is_empty(),
            },
            types::TARGET => Self::Target {
                name: name(0).expect("it is declared a string"),
                types: parts,
                ints: fields[1].value,
            },
            types::VOID => Self::Void,
            types::TOKEN => Self::Token,
            types::LABEL => Self::Label,
            types::METADATA => Self::Metadata,
            types::PPC_FP128 => Self::PpcFp128,
            types::X86_AMX => Self::X86Amx,
            _ => Self::Foreign(ty),
        }
    }

    /// The type that this describes.
    pub fn intern(self, cx: &Context) -> Type {
        let plain = |schema| cx.dialect_type(schema, &[], &[]);
        let structure = |form: StructForm, name: Option<Name>, parts| {
            let form = ("form", cx.int_attr(Type::I32, form.number()));
            match name {
                Some(name) => cx.dialect_type(types::STRUCT, &[form, ("name", name.attr())], parts),
                None => cx.dialect_type(types::STRUCT, &[form], parts),
            }
        };
        match self {
            Self::Int(width) => cx.int_type(width),
            Self::Float(kind) => cx.intern_type(TypeKind::Float(kind)),
            Self::Vector {
                count,
                scalable,
                element,
            } => cx.intern_type(TypeKind::Vector {
                shape: &[count as i64],
                scalable: scalable.into(),
                element,
            }),
            Self::POINTER => POINTER_TYPE,
            Self::Pointer { space, pointee } => {
                let field =
                    (space != 0).then(|| ("addressSpace", cx.int_attr(Type::I32, space.into())));
                cx.dialect_type(types::PTR, field.as_slice(), pointee.as_slice())
            }
            Self::Array { count, element } => cx.dialect_type(
                types::ARRAY,
                &[("numElements", cx.int_attr(Type::I64, count as i64))],
                &[element],
            ),
            Self::Struct {
                name,
                packed,
                fields,
            } => structure(
                if packed {
                    StructForm::Packed
                } else {
                    StructForm::Padded
                },
                name,
                fields,
            ),
            Self::OpaqueStruct(name) => structure(StructForm::Opaque, Some(name), &[]),
            Self::StructReference(name) => structure(StructForm::Reference, Some(name), &[]),
            Self::Function {
                result,
                params,
                variadic,
            } => {
                let parts: SmallVec<[Type; 16]> = std::iter::once(result)
                    .chain(params.iter().copied())
                    .collect();
                cx.dialect_type(
                    types::FUNC,
                    variadic.then_some(("varArg", Attr::UNIT)).as_slice(),
                    &parts,
                )
            }
            Self::Target { name, types, ints } => cx.dialect_type(
                types::TARGET,
                &[("extTypeName", name.attr()), ("intParams", ints)],
                types,
            ),
            Self::Void => plain(types::VOID),
            Self::Token => plain(types::TOKEN),
            Self::Label => plain(types::LABEL),
            Self::Metadata => plain(types::METADATA),
            Self::PpcFp128 => plain(types::PPC_FP128),
            Self::X86Amx => plain(types::X86_AMX),
            Self::Foreign(ty) => ty,
        }
    }

    /// The address space of a pointer.
    pub fn address_space(self) -> Option<u32> {
        match self {
            Self::Pointer { space, .. } => Some(space),
            _ => None,
        }
    }

    /// The type of a struct's field or an array's element, if `index` is in range.
    pub fn member(self, index: u64) -> Option<Type> {
        match self {
            Self::Array { count, element } => (index < count).then_some(element),
            Self::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }
}

/// The type that the `position` of an `extractvalue` or `insertvalue` selects in `container`.
pub fn member_type(
    cx: &Context,
    container: Type,
    position: impl IntoIterator<Item = i64>,
) -> Option<Type> {
    position.into_iter().try_fold(container, |ty, index| {
        LlvmType::of(cx, ty).member(u64::try_from(index).ok()?)
    })
}
