//! Attributes: the constant data on ops, locations included.

mod make;
mod read;

use inreg_base::{Id, define_id};
use smallvec::SmallVec;

use crate::intern::{self, Arena};
use crate::{AffineMap, Context, IntegerSet, Schema, Type, TypeKind};

define_id! {
    /// An interned attribute. Equal attributes have equal ids; [`Context::attr`] says what it is.
    pub struct Attr
}

// Small natural numbers of type i32 or i64 (line numbers, alignments, enum cases) are the commonest
// attributes. They live in the id itself and never touch the table.
const INLINE: usize = 1 << 31;
const INLINE_IS_I32: usize = 1 << 29;
// Strings come next. They have a table of their own, so the id alone tells that an attribute is
// one.
const STRING: usize = 1 << 30;

impl Attr {
    /// `unit`
    pub const UNIT: Attr = Attr::at(0);
    /// `false`
    pub const FALSE: Attr = Attr::at(1);
    /// `true`
    pub const TRUE: Attr = Attr::at(2);
    /// `loc(unknown)`
    pub const UNKNOWN_LOCATION: Attr = Attr::at(intern::BLOCK as u32);
    /// `[]`
    pub const EMPTY_ARRAY: Attr = Attr::at(3);
    /// `{}`
    pub const EMPTY_DICT: Attr = Attr::at(4);

    /// `true` or `false`.
    pub fn from_bool(value: bool) -> Attr {
        if value { Attr::TRUE } else { Attr::FALSE }
    }

    /// Whether this is a string or a small integer. It holds no other attribute, and its id is too
    /// large to index a dense table.
    #[inline]
    #[doc(hidden)]
    pub fn is_leaf(self) -> bool {
        self.index() >= STRING
    }
}

/// An interned string: an attribute's name, a symbol, a file. It is also a string attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub(crate) Attr);

impl Name {
    /// The key under which an undeclared op keeps its `<{...}>`. It is the empty string, which no
    /// dictionary in the text may use.
    pub const PROPERTIES: Name = Name::at(0);
    /// The attribute of a constant op that holds its value.
    pub(crate) const VALUE: Name = Name::at(1);

    /// The name that a context interned at this position.
    #[doc(hidden)]
    #[inline]
    pub const fn at(index: u32) -> Name {
        Name(Attr::at(STRING as u32 + index))
    }

    /// This string as an attribute.
    pub fn attr(self) -> Attr {
        self.0
    }
}

/// An entry of a dictionary, an attribute of an op, or a field of a declared type or attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct NamedAttr {
    pub name: Name,
    pub value: Attr,
}

/// The value of the entry that has this name. It is quicker than [`Context::find`], which compares
/// strings.
#[doc(hidden)]
#[inline]
pub fn find_attr(entries: &[NamedAttr], name: Name) -> Option<Attr> {
    let found = entries.iter().find(|entry| entry.name == name);
    found.map(|entry| entry.value)
}

/// The content of an [`Attr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields are named as in MLIR")]
#[non_exhaustive]
pub enum AttrKind<'a> {
    /// `unit`
    Unit,
    /// `7 : i32`, of at most 64 bits. The value is sign-extended whatever the type: `true` is -1.
    Int { ty: Type, value: i64 },
    /// `7 : i128`: the low word first, with zeros above the type's width.
    WideInt { ty: Type, words: &'a [u64] },
    /// `1.5 : f32`: its encoding, the low word first.
    Float { ty: Type, bits: [u64; 2] },
    /// `"text"`, which need not be UTF-8.
    String(&'a [u8]),
    /// `"text" : i32`
    TypedString { text: Name, ty: Type },
    /// `i32`
    Type(Type),
    /// `[1, "a"]`
    Array(&'a [Attr]),
    /// `{a = 1}`, sorted by name.
    Dict(&'a [NamedAttr]),
    /// `@root::@nested`
    Symbol { root: Name, nested: &'a [Name] },
    /// `affine_map<(d0) -> (d0)>`
    AffineMap(AffineMap<'a>),
    /// `affine_set<(d0) : (d0 >= 0)>`
    IntegerSet(IntegerSet<'a>),
    /// `strided<[4, 1], offset: ?>`
    Strided { offset: i64, strides: &'a [i64] },
    /// `array<i32: 1, 2>`. Elements are little-endian and take [`Context::dense_stride`] bytes
    /// each.
    DenseArray { element: Type, data: &'a [u8] },
    /// `dense<[1, 2]> : vector<2xi32>`, stored like a `DenseArray`. A splat stores one element.
    Dense { ty: Type, data: &'a [u8] },
    /// `dense<["a", "b"]> : tensor<2x!x.string>`. A splat stores one element.
    DenseStrings { ty: Type, strings: &'a [Name] },
    /// `dense_resource<key> : tensor<2xi32>`
    DenseResource { ty: Type, key: Name },
    /// `sparse<[[0]], [1]> : tensor<2xi32>`
    Sparse {
        ty: Type,
        indices: Attr,
        values: Attr,
    },
    /// `distinct[0]<>`, with the number that it had in the source.
    Distinct { id: u64, referenced: Attr },
    /// `loc(...)`
    Location(LocationKind<'a>),
    /// An attribute that a dialect declares: the fields that it has, in declared order.
    Dialect {
        schema: Schema,
        fields: &'a [NamedAttr],
    },
    /// An attribute of an unknown dialect, kept as text.
    Opaque {
        dialect: Name,
        body: &'a [u8],
        ty: Option<Type>,
    },
}

/// What can be told about an attribute without a look at its content, which is likely to miss the
/// cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// [`AttrKind::Location`]
    Location,
    /// [`AttrKind::Dialect`]
    Dialect(Schema),
    /// Any other kind.
    Other,
}

/// The content of a `loc(...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum LocationKind<'a> {
    /// `unknown`
    Unknown,
    /// `"file":1:2 to 3:4`. A single point ends where it starts.
    File {
        file: Name,
        line: u32,
        column: u32,
        end_line: u32,
        end_column: u32,
    },
    /// `"name"(child)`
    Named { name: Name, child: Attr },
    /// `callsite(callee at caller)`
    CallSite { callee: Attr, caller: Attr },
    /// `fused<metadata>[parts]`
    Fused {
        metadata: Option<Attr>,
        parts: &'a [Attr],
    },
}

impl AttrKind<'_> {
    /// The type of a value that this attribute could be the constant for.
    pub fn ty(self) -> Option<Type> {
        match self {
            Self::Int { ty, .. }
            | Self::WideInt { ty, .. }
            | Self::Float { ty, .. }
            | Self::TypedString { ty, .. }
            | Self::Dense { ty, .. }
            | Self::DenseStrings { ty, .. }
            | Self::DenseResource { ty, .. }
            | Self::Sparse { ty, .. } => Some(ty),
            Self::Opaque { ty, .. } => ty,
            _ => None,
        }
    }

    /// # Safety
    /// As for [`Arena::keep`].
    unsafe fn keep(self, arena: &Arena) -> AttrKind<'static> {
        use {AttrKind as K, LocationKind as L};
        // SAFETY: the caller's promise covers every slice.
        unsafe {
            match self {
                K::Unit => K::Unit,
                K::Int { ty, value } => K::Int { ty, value },
                K::WideInt { ty, words } => K::WideInt {
                    ty,
                    words: arena.keep(words),
                },
                K::Float { ty, bits } => K::Float { ty, bits },
                K::String(text) => K::String(arena.keep(text)),
                K::TypedString { text, ty } => K::TypedString { text, ty },
                K::Type(ty) => K::Type(ty),
                K::Array(items) => K::Array(arena.keep(items)),
                K::Dict(entries) => K::Dict(arena.keep(entries)),
                K::Symbol { root, nested } => K::Symbol {
                    root,
                    nested: arena.keep(nested),
                },
                K::AffineMap(AffineMap {
                    dims,
                    symbols,
                    results,
                }) => K::AffineMap(AffineMap {
                    dims,
                    symbols,
                    results: arena.keep(results),
                }),
                K::IntegerSet(IntegerSet {
                    dims,
                    symbols,
                    constraints,
                }) => K::IntegerSet(IntegerSet {
                    dims,
                    symbols,
                    constraints: arena.keep(constraints),
                }),
                K::Strided { offset, strides } => K::Strided {
                    offset,
                    strides: arena.keep(strides),
                },
                K::DenseArray { element, data } => K::DenseArray {
                    element,
                    data: arena.keep(data),
                },
                K::Dense { ty, data } => K::Dense {
                    ty,
                    data: arena.keep(data),
                },
                K::DenseStrings { ty, strings } => K::DenseStrings {
                    ty,
                    strings: arena.keep(strings),
                },
                K::DenseResource { ty, key } => K::DenseResource { ty, key },
                K::Sparse {
                    ty,
                    indices,
                    values,
                } => K::Sparse {
                    ty,
                    indices,
                    values,
                },
                K::Distinct { id, referenced } => K::Distinct { id, referenced },
                K::Dialect { schema, fields } => K::Dialect {
                    schema,
                    fields: arena.keep(fields),
                },
                K::Opaque { dialect, body, ty } => K::Opaque {
                    dialect,
                    body: arena.keep(body),
                    ty,
                },
                K::Location(location) => K::Location(match location {
                    L::Unknown => L::Unknown,
                    L::File {
                        file,
                        line,
                        column,
                        end_line,
                        end_column,
                    } => L::File {
                        file,
                        line,
                        column,
                        end_line,
                        end_column,
                    },
                    L::Named { name, child } => L::Named { name, child },
                    L::CallSite { callee, caller } => L::CallSite { callee, caller },
                    L::Fused { metadata, parts } => L::Fused {
                        metadata,
                        parts: arena.keep(parts),
                    },
                }),
            }
        }
    }
}

/// Equality, without the call that would cost more than comparing a short name.
#[inline(always)]
fn is_same_word(a: &[u8], b: &[u8]) -> bool {
    match a.len() {
        length if length != b.len() => false,
        4..8 => a.first_chunk::<4>() == b.first_chunk() && a.last_chunk::<4>() == b.last_chunk(),
        8..=16 => a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk(),
        _ => a == b,
    }
}
