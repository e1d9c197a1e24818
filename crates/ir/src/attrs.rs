//! Attributes: the constant data on ops, locations included.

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
    pub const PROPERTIES: Name = Name(Attr::at(STRING as u32));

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

/// Making attributes.
impl Context {
    pub(crate) fn intern_well_known_attrs(&self) {
        for (attr, kind) in [
            (Attr::UNIT, AttrKind::Unit),
            (
                Attr::FALSE,
                AttrKind::Int {
                    ty: Type::I1,
                    value: 0,
                },
            ),
            (
                Attr::TRUE,
                AttrKind::Int {
                    ty: Type::I1,
                    value: -1,
                },
            ),
            (
                Attr::UNKNOWN_LOCATION,
                AttrKind::Location(LocationKind::Unknown),
            ),
            (Attr::EMPTY_ARRAY, AttrKind::Array(&[])),
            (Attr::EMPTY_DICT, AttrKind::Dict(&[])),
            (Name::PROPERTIES.0, AttrKind::String(b"")),
        ] {
            assert_eq!(self.intern_attr(kind), attr);
        }
    }

    /// The attribute with this content, which must be in the form that [`AttrKind`] describes.
    #[inline]
    pub fn intern_attr(&self, kind: AttrKind<'_>) -> Attr {
        match kind {
            AttrKind::Int {
                ty: ty @ (Type::I32 | Type::I64),
                value,
            } if (0..INLINE_IS_I32 as i64).contains(&value) => {
                Attr::new(INLINE | if ty == Type::I32 { INLINE_IS_I32 } else { 0 } | value as usize)
            }
            AttrKind::String(text) => self.name(text).0,
            _ => self.intern_in_table(kind),
        }
    }

    fn intern_in_table(&self, kind: AttrKind<'_>) -> Attr {
        let family = match kind {
            AttrKind::Location(_) => 1,
            AttrKind::Dialect { schema, .. } => 2 + schema.index() as u32,
            _ => 0,
        };
        // SAFETY: items leave the table only through `attr`, which ties them to a borrow of the
        // context.
        Attr::new(self.attrs.intern(
            (&kind, family),
            |item| *item == kind,
            |arena| unsafe { kind.keep(arena) },
        ))
    }

    /// Interns a string.
    pub fn name(&self, text: impl AsRef<[u8]>) -> Name {
        self.intern_string(text.as_ref())
    }

    fn intern_string(&self, text: &[u8]) -> Name {
        // SAFETY: items leave the table only through `bytes`, which ties them to a borrow of the
        // context.
        Name(Attr::new(
            STRING
                | self.strings.intern(
                    (&text, 0),
                    |item| *item == text,
                    |arena| unsafe { arena.keep(text) },
                ),
        ))
    }

    /// An integer of an integer or index type: `value` truncated or sign-extended to its width.
    #[inline]
    pub fn int_attr(&self, ty: Type, value: i64) -> Attr {
        let width = match ty {
            Type::I32 => 32,
            Type::I64 => 64,
            _ => self.ty(ty).bit_width().unwrap_or(64),
        };
        if width > 64 {
            let mut words = vec![(value >> 63) as u64; width.div_ceil(64) as usize];
            words[0] = value as u64;
            return self.int_attr_from_words(ty, &words);
        }
        let value = if width == 0 {
            0
        } else {
            value << (64 - width) >> (64 - width)
        };
        self.intern_attr(AttrKind::Int { ty, value })
    }

    /// An integer of any width: `words`, the low one first, truncated or zero-extended to the
    /// width.
    pub fn int_attr_from_words(&self, ty: Type, words: &[u64]) -> Attr {
        let width = self.ty(ty).bit_width().unwrap_or(64);
        if width <= 64 {
            return self.int_attr(ty, words.first().map_or(0, |&word| word as i64));
        }
        let mut words = SmallVec::<[u64; 4]>::from_slice(words);
        words.resize(width.div_ceil(64) as usize, 0);
        words[(width as usize - 1) / 64] &= u64::MAX >> (width.wrapping_neg() % 64);
        self.intern_attr(AttrKind::WideInt { ty, words: &words })
    }

    /// A float of type `ty` with this encoding.
    pub fn float_attr(&self, ty: Type, bits: u128) -> Attr {
        self.intern_attr(AttrKind::Float {
            ty,
            bits: [bits as u64, (bits >> 64) as u64],
        })
    }

    /// A type as an attribute.
    pub fn type_attr(&self, ty: Type) -> Attr {
        self.intern_attr(AttrKind::Type(ty))
    }

    /// `[items]`
    pub fn array_attr(&self, items: &[Attr]) -> Attr {
        self.intern_attr(AttrKind::Array(items))
    }

    /// A dictionary of entries with distinct names, which this sorts.
    pub fn dict_attr(&self, entries: &mut [NamedAttr]) -> Attr {
        entries.sort_unstable_by_key(|entry| self.bytes(entry.name));
        self.intern_attr(AttrKind::Dict(entries))
    }

    /// `@name`
    pub fn symbol_attr(&self, name: Name) -> Attr {
        self.intern_attr(AttrKind::Symbol {
            root: name,
            nested: &[],
        })
    }

    /// `array<element: values>`, for an integer type of at most 64 bits.
    pub fn dense_array_attr(&self, element: Type, values: impl IntoIterator<Item = i64>) -> Attr {
        let stride = self
            .dense_stride(element)
            .expect("the element type is an integer");
        let mut data = SmallVec::<[u8; 64]>::new();
        for value in values {
            let value = if element == Type::I1 {
                value & 1
            } else {
                value
            };
            data.extend_from_slice(&value.to_le_bytes()[..stride]);
        }
        self.intern_attr(AttrKind::DenseArray {
            element,
            data: &data,
        })
    }

    /// `dense<...> : ty` from the bytes of every element, or of one for a splat.
    pub fn dense_attr(&self, ty: Type, data: &[u8]) -> Attr {
        let stride = self
            .dense_stride(self.element_or_self(ty))
            .expect("the element type is a number");
        let is_splat = data.len() > stride && data[stride..] == data[..data.len() - stride];
        self.intern_attr(AttrKind::Dense {
            ty,
            data: if is_splat { &data[..stride] } else { data },
        })
    }

    /// A declared attribute, from its fields in any order.
    #[doc(hidden)]
    pub fn dialect_attr(&self, schema: Schema, fields: &[(&str, Attr)]) -> Attr {
        self.intern_attr(AttrKind::Dialect {
            schema,
            fields: &self.schema(schema).arrange(fields),
        })
    }
}

/// Reading attributes. Each `as_` method gives `None` for an attribute of another kind.
impl Context {
    /// What an attribute is.
    #[inline(always)]
    pub fn attr(&self, attr: Attr) -> AttrKind<'_> {
        if attr.index() < STRING {
            return *self.attrs.get(attr.index());
        } else if attr.index() >= INLINE {
            let ty = if attr.index() & INLINE_IS_I32 != 0 {
                Type::I32
            } else {
                Type::I64
            };
            return AttrKind::Int {
                ty,
                value: (attr.index() % INLINE_IS_I32) as i64,
            };
        }
        AttrKind::String(self.bytes(Name(attr)))
    }

    /// An attribute's family.
    #[inline]
    #[doc(hidden)]
    pub fn family(&self, attr: Attr) -> Family {
        match if attr.is_leaf() {
            0
        } else {
            self.attrs.family(attr.index())
        } {
            0 => Family::Other,
            1 => Family::Location,
            schema => Family::Dialect(Schema::new(schema as usize - 2)),
        }
    }

    /// The bytes of an interned string.
    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        self.strings.get(name.0.index() - STRING)
    }

    /// An interned string, as a message should show it.
    pub fn show_name(&self, name: Name) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(name))
    }

    /// The sign-extended value of an integer that fits 64 bits.
    #[inline]
    pub fn as_int(&self, attr: Attr) -> Option<i64> {
        match self.attr(attr) {
            AttrKind::Int { value, .. } => Some(value),
            AttrKind::WideInt { ty, words } => {
                let value = words[0] as i64;
                (self.int_attr(ty, value) == attr).then_some(value)
            }
            _ => None,
        }
    }

    /// The bytes of a string.
    #[inline]
    pub fn as_string(&self, attr: Attr) -> Option<&[u8]> {
        self.as_name(attr).map(|name| self.bytes(name))
    }

    /// A string as a name.
    pub fn as_name(&self, attr: Attr) -> Option<Name> {
        (STRING..INLINE)
            .contains(&attr.index())
            .then_some(Name(attr))
    }

    /// The type in a type attribute.
    #[inline]
    pub fn as_type(&self, attr: Attr) -> Option<Type> {
        match self.attr(attr) {
            AttrKind::Type(ty) => Some(ty),
            _ => None,
        }
    }

    /// The items of an array.
    pub fn as_array(&self, attr: Attr) -> Option<&[Attr]> {
        match self.attr(attr) {
            AttrKind::Array(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a dictionary, or the fields of a declared attribute.
    pub fn as_entries(&self, attr: Attr) -> Option<&[NamedAttr]> {
        match self.attr(attr) {
            AttrKind::Dict(entries)
            | AttrKind::Dialect {
                fields: entries, ..
            } => Some(entries),
            _ => None,
        }
    }

    /// An affine map.
    pub fn as_affine_map(&self, attr: Attr) -> Option<AffineMap<'_>> {
        match self.attr(attr) {
            AttrKind::AffineMap(map) => Some(map),
            _ => None,
        }
    }

    /// The sign-extended elements of an `array<...>` or `dense<...>` of integers of at most 64
    /// bits.
    pub fn as_ints(&self, attr: Attr) -> Option<impl ExactSizeIterator<Item = i64> + Clone + '_> {
        let (element, data, count) = match self.attr(attr) {
            AttrKind::DenseArray { element, data } => (element, data, None),
            AttrKind::Dense { ty, data } => {
                (self.element_or_self(ty), data, self.ty(ty).element_count())
            }
            _ => return None,
        };
        let width = if element == Type::INDEX {
            64
        } else {
            self.int_width(element)?
        };
        let stride = width.div_ceil(8) as usize;
        let unused_bits = 64u32.checked_sub(width).filter(|_| width > 0)?;
        Some(
            (0..count.map_or(data.len() / stride, |count| count as usize)).map(move |index| {
                let mut word = [0; 8];
                word[..stride].copy_from_slice(if data.len() == stride {
                    data
                } else {
                    &data[index * stride..][..stride]
                });
                i64::from_le_bytes(word) << unused_bits >> unused_bits
            }),
        )
    }

    /// The entry of a dictionary, or the field of a declared attribute, that has this name.
    pub fn field(&self, attr: Attr, name: &str) -> Option<Attr> {
        self.find(self.as_entries(attr)?, name)
    }

    /// The value of the entry that has this name.
    #[inline]
    pub fn find(&self, entries: &[NamedAttr], name: &str) -> Option<Attr> {
        entries
            .iter()
            .find(|entry| is_same_word(self.bytes(entry.name), name.as_bytes()))
            .map(|entry| entry.value)
    }

    /// The bytes that an element of a dense attribute takes, if `element` is a number type.
    pub fn dense_stride(&self, element: Type) -> Option<usize> {
        match self.ty(element) {
            TypeKind::Complex(part) => Some(2 * self.dense_stride(part)?),
            kind => Some(kind.bit_width()?.div_ceil(8).max(1) as usize),
        }
    }
}
