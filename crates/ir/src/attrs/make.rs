//! Making attributes.

use super::*;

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
            (Name::VALUE.0, AttrKind::String(b"value")),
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

    /// Makes room for this many new attributes at once. Growing by steps stops every thread at each.
    #[doc(hidden)]
    pub fn reserve_attrs(&self, count: usize) {
        self.attrs.reserve(count);
    }

    /// Makes room for this many new strings likewise.
    #[doc(hidden)]
    pub fn reserve_names(&self, count: usize) {
        self.strings.reserve(count);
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
