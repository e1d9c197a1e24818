//! Reading attributes. Each `as_` method gives `None` for an attribute of another kind.

use super::*;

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
        // A plain loop is inlined, and the comparison then knows the name's length.
        for entry in entries {
            if is_same_word(self.bytes(entry.name), name.as_bytes()) {
                return Some(entry.value);
            }
        }
        None
    }

    /// The bytes that an element of a dense attribute takes, if `element` is a number type.
    pub fn dense_stride(&self, element: Type) -> Option<usize> {
        match self.ty(element) {
            TypeKind::Complex(part) => Some(2 * self.dense_stride(part)?),
            kind => Some(kind.bit_width()?.div_ceil(8).max(1) as usize),
        }
    }
}
