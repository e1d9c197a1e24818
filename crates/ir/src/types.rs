//! Types.

use inreg_base::{Id, define_id};

use crate::intern::Arena;
use crate::{Attr, Context, FloatKind, Name, NamedAttr, Schema};

define_id! {
    /// An interned type. Equal types have equal ids; [`Context::ty`] says what it is.
    pub struct Type
}

/// A size, stride or offset that is known only at run time, written `?`.
pub const DYNAMIC: i64 = i64::MIN;

/// Whether an integer type is written `i32`, `si32` or `ui32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

/// The content of a [`Type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields are named as in MLIR")]
#[non_exhaustive]
pub enum TypeKind<'a> {
    /// `i32`
    Integer { width: u32, signedness: Signedness },
    /// `index`
    Index,
    /// `f32`
    Float(FloatKind),
    /// `none`
    None,
    /// `complex<f32>`
    Complex(Type),
    /// `tuple<i32, f32>`
    Tuple(&'a [Type]),
    /// `(i32) -> f32`
    Function {
        inputs: &'a [Type],
        results: &'a [Type],
    },
    /// `vector<2x[4]xf32>`. Bit `n` of `scalable` is set if dimension `n` is in brackets.
    Vector {
        shape: &'a [i64],
        scalable: u64,
        element: Type,
    },
    /// `tensor<?x4xf32>`
    Tensor {
        shape: &'a [i64],
        element: Type,
        encoding: Option<Attr>,
    },
    /// `tensor<*xf32>`
    UnrankedTensor { element: Type },
    /// `memref<?x4xf32>`. The identity layout and memory space 0 are `None`.
    MemRef {
        shape: &'a [i64],
        element: Type,
        layout: Option<Attr>,
        space: Option<Attr>,
    },
    /// `memref<*xf32>`
    UnrankedMemRef { element: Type, space: Option<Attr> },
    /// A type that a dialect declares: the fields that it has, in declared order, and for a type
    /// with syntax in Rust, the types that it is made of.
    Dialect {
        schema: Schema,
        fields: &'a [NamedAttr],
        types: &'a [Type],
    },
    /// A type of an unknown dialect, kept as text.
    Opaque { dialect: Name, body: &'a [u8] },
}

const fn signless(width: u32) -> TypeKind<'static> {
    TypeKind::Integer {
        width,
        signedness: Signedness::Signless,
    }
}

macro_rules! well_known_types {
    ($($index:literal $name:ident = $kind:expr;)*) => {
        #[allow(missing_docs)]
        impl Type {
            $(pub const $name: Type = Type::at($index);)*
            /// How many of those there are.
            #[doc(hidden)]
            pub const WELL_KNOWN: u32 = [$($index),*].len() as u32;
        }

        impl Context {
            pub(crate) fn intern_well_known_types(&self) {
                $(assert_eq!(self.intern_type($kind), Type::$name);)*
            }
        }
    };
}

well_known_types! {
    0 I1 = signless(1);
    1 I8 = signless(8);
    2 I16 = signless(16);
    3 I32 = signless(32);
    4 I64 = signless(64);
    5 INDEX = TypeKind::Index;
    6 F16 = TypeKind::Float(FloatKind::F16);
    7 BF16 = TypeKind::Float(FloatKind::BF16);
    8 F32 = TypeKind::Float(FloatKind::F32);
    9 F64 = TypeKind::Float(FloatKind::F64);
    10 NONE = TypeKind::None;
}

impl Type {
    /// The widest integer type, as in MLIR.
    pub const MAX_INTEGER_WIDTH: u32 = (1 << 24) - 1;
}

impl<'a> TypeKind<'a> {
    /// The dimensions of a vector, or of a tensor or memref that has a rank.
    pub fn shape(self) -> Option<&'a [i64]> {
        match self {
            Self::Vector { shape, .. }
            | Self::Tensor { shape, .. }
            | Self::MemRef { shape, .. } => Some(shape),
            _ => None,
        }
    }

    /// The element type of a vector, tensor or memref.
    pub fn element(self) -> Option<Type> {
        match self {
            Self::Vector { element, .. }
            | Self::Tensor { element, .. }
            | Self::UnrankedTensor { element }
            | Self::MemRef { element, .. }
            | Self::UnrankedMemRef { element, .. } => Some(element),
            _ => None,
        }
    }

    /// The product of the dimensions, if all are static and it does not overflow.
    pub fn element_count(self) -> Option<u64> {
        self.shape()?.iter().try_fold(1u64, |count, &size| {
            count.checked_mul(u64::try_from(size).ok()?)
        })
    }

    /// The number of bits in an integer or float. An `index` counts as 64, its width in attributes.
    pub fn bit_width(self) -> Option<u32> {
        match self {
            Self::Integer { width, .. } => Some(width),
            Self::Index => Some(64),
            Self::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    /// # Safety
    /// As for [`Arena::keep`].
    unsafe fn keep(self, arena: &Arena) -> TypeKind<'static> {
        use TypeKind as K;
        // SAFETY: the caller's promise covers every slice.
        unsafe {
            match self {
                K::Integer { width, signedness } => K::Integer { width, signedness },
                K::Index => K::Index,
                K::Float(kind) => K::Float(kind),
                K::None => K::None,
                K::Complex(element) => K::Complex(element),
                K::Tuple(types) => K::Tuple(arena.keep(types)),
                K::Function { inputs, results } => K::Function {
                    inputs: arena.keep(inputs),
                    results: arena.keep(results),
                },
                K::Vector {
                    shape,
                    scalable,
                    element,
                } => K::Vector {
                    shape: arena.keep(shape),
                    scalable,
                    element,
                },
                K::Tensor {
                    shape,
                    element,
                    encoding,
                } => K::Tensor {
                    shape: arena.keep(shape),
                    element,
                    encoding,
                },
                K::UnrankedTensor { element } => K::UnrankedTensor { element },
                K::MemRef {
                    shape,
                    element,
                    layout,
                    space,
                } => K::MemRef {
                    shape: arena.keep(shape),
                    element,
                    layout,
                    space,
                },
                K::UnrankedMemRef { element, space } => K::UnrankedMemRef { element, space },
                K::Dialect {
                    schema,
                    fields,
                    types,
                } => K::Dialect {
                    schema,
                    fields: arena.keep(fields),
                    types: arena.keep(types),
                },
                K::Opaque { dialect, body } => K::Opaque {
                    dialect,
                    body: arena.keep(body),
                },
            }
        }
    }
}

impl Context {
    /// What a type is.
    #[inline]
    pub fn ty(&self, ty: Type) -> TypeKind<'_> {
        *self.types.get(ty.index())
    }

    /// The type with this content.
    pub fn intern_type(&self, kind: TypeKind<'_>) -> Type {
        // SAFETY: items leave the table only through `ty`, which ties them to a borrow of the
        // context.
        Type::new(self.types.intern(
            (&kind, 0),
            |item| *item == kind,
            |arena| unsafe { kind.keep(arena) },
        ))
    }

    /// Makes room for this many new types at once.
    #[doc(hidden)]
    pub fn reserve_types(&self, count: usize) {
        self.types.reserve(count);
    }

    /// The signless integer type of `width` bits.
    #[inline]
    pub fn int_type(&self, width: u32) -> Type {
        match width {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => self.intern_type(signless(width)),
        }
    }

    /// The width of an integer type; `None` for any other type, `index` included.
    pub fn int_width(&self, ty: Type) -> Option<u32> {
        match self.ty(ty) {
            TypeKind::Integer { width, .. } => Some(width),
            _ => None,
        }
    }

    /// The element type of a vector, tensor or memref, and any other type itself.
    pub fn element_or_self(&self, ty: Type) -> Type {
        self.ty(ty).element().unwrap_or(ty)
    }

    /// `ty` with another element type, or just that element type if `ty` is not a vector, tensor or
    /// memref.
    pub fn with_element(&self, ty: Type, new_element: Type) -> Type {
        let mut kind = self.ty(ty);
        match &mut kind {
            TypeKind::Vector { element, .. }
            | TypeKind::Tensor { element, .. }
            | TypeKind::UnrankedTensor { element }
            | TypeKind::MemRef { element, .. }
            | TypeKind::UnrankedMemRef { element, .. } => *element = new_element,
            _ => return new_element,
        }
        self.intern_type(kind)
    }

    /// The inputs and results of a builtin function type.
    pub fn signature(&self, ty: Type) -> Option<(&[Type], &[Type])> {
        match self.ty(ty) {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            _ => None,
        }
    }

    /// A declared type, from its fields in any order and the types that it is made of.
    #[doc(hidden)]
    pub fn dialect_type(&self, schema: Schema, fields: &[(&str, Attr)], types: &[Type]) -> Type {
        self.intern_type(TypeKind::Dialect {
            schema,
            fields: &self.schema(schema).arrange(fields),
            types,
        })
    }
}
