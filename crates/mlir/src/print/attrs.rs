//! Attributes and locations.

use inreg_base::write_number;
use inreg_ir::{Attr, AttrKind, LocationKind, Name, NamedAttr, Signedness, Type, TypeKind};
use num_bigint::{BigInt, BigUint};
use smallvec::SmallVec;

use super::dense::Notation;
use super::holes::Hole;
use super::search::alias_stem;
use super::{Printer, Subject};

/// Whether `: type` follows an attribute that has one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Typing {
    Always,
    /// Unless it is what the parser would assume: `i64` or `f64`.
    IfNeeded,
    Never,
}

impl Printer<'_> {
    /// Prints an attribute, or its alias.
    #[inline]
    pub fn attr(&mut self, attr: Attr) {
        self.attr_or_alias(attr, Typing::Always);
    }

    /// Prints an attribute without the `: type` that it may have.
    pub fn attr_without_type(&mut self, attr: Attr) {
        self.attr_or_alias(attr, Typing::Never);
    }

    /// Prints an attribute as it is written in an array: without `: i64` or `: f64`.
    pub fn attr_item(&mut self, attr: Attr) {
        self.attr_or_alias(attr, Typing::IfNeeded);
    }

    /// Prints an attribute itself, even if it has an alias.
    pub fn attr_inline(&mut self, attr: Attr) {
        self.spell_attr(attr, self.cx.attr(attr), Typing::Always);
    }

    /// Whether [`attr`](Self::attr) would print an alias.
    #[inline]
    pub fn has_alias(&self, attr: Attr) -> bool {
        self.uses_aliases && alias_stem(self.cx, attr).is_some()
    }

    fn attr_or_alias(&mut self, attr: Attr, typing: Typing) {
        if self.has_alias(attr) {
            return self.alias(attr);
        }
        let kind = self.cx.attr(attr);
        match kind {
            AttrKind::Array(_) | AttrKind::Dict(_) | AttrKind::Dialect { .. } => {
                match self.memory.attrs.get(&attr) {
                    Some(&spelling) => self.recall(spelling),
                    None => {
                        let spelling = self.remember(|p| p.spell_attr(attr, kind, typing));
                        self.memory
                            .attrs
                            .extend(spelling.map(|spelling| (attr, spelling)));
                    }
                }
            }
            _ => self.spell_attr(attr, kind, typing),
        }
    }

    /// Prints what follows the name of a declared attribute.
    pub fn attr_body(&mut self, attr: Attr) {
        if let AttrKind::Dialect { schema, fields } = self.cx.attr(attr) {
            let (decl, format) = self.syntax.schema(self.cx, schema);
            let subject = Subject {
                decl,
                attrs: fields,
                types: &[],
                op: None,
            };
            self.nested(|p| {
                p.elements(
                    format.elements.as_deref().unwrap_or_default(),
                    format,
                    subject,
                )
            });
        }
    }

    fn spell_attr(&mut self, attr: Attr, kind: AttrKind<'_>, mut typing: Typing) {
        if self.is_overfull() {
            return;
        }
        let cx = self.cx;
        match kind {
            AttrKind::Unit => self.str("unit"),
            AttrKind::Int {
                ty: Type::I1,
                value,
            } => return self.str(if value == 0 { "false" } else { "true" }),
            AttrKind::Int {
                ty: Type::I32 | Type::I64,
                value,
            } => self.int(value),
            AttrKind::Int { ty, value } => self.integer(ty, &value.to_le_bytes()),
            AttrKind::WideInt { ty, words } => {
                self.integer(
                    ty,
                    &words
                        .iter()
                        .flat_map(|word| word.to_le_bytes())
                        .collect::<Vec<u8>>(),
                );
            }
            AttrKind::Float {
                ty,
                bits: [low, high],
            } => {
                let is_hex = self.float(ty, u128::from(high) << 64 | u128::from(low));
                typing = if is_hex && typing == Typing::IfNeeded {
                    Typing::Always
                } else {
                    typing
                };
            }
            AttrKind::String(text) => self.string(text),
            AttrKind::TypedString { text, .. } => self.string(cx.bytes(text)),
            AttrKind::Type(ty) => self.ty(ty),
            AttrKind::Array(items) => {
                self.enclosed("[", "]", |p| p.commas(items, |p, &item| p.attr_item(item)))
            }
            AttrKind::Dict(entries) => self.enclosed("{", "}", |p| p.commas(entries, Self::entry)),
            AttrKind::Symbol { root, nested } => {
                self.symbol_name(root);
                for &name in nested {
                    self.str("::");
                    self.symbol_name(name);
                }
            }
            AttrKind::AffineMap(map) => self.enclosed("affine_map<", ">", |p| p.affine_map(map)),
            AttrKind::IntegerSet(set) => self.enclosed("affine_set<", ">", |p| p.integer_set(set)),
            AttrKind::Strided { offset, strides } => self.enclosed("strided<", ">", |p| {
                p.enclosed("[", "]", |p| p.commas(strides, |p, &stride| p.size(stride)));
                if offset != 0 {
                    p.str(", offset: ");
                    p.size(offset);
                }
            }),
            AttrKind::DenseArray { element, data } => self.enclosed("array<", ">", |p| {
                p.ty(element);
                p.str(if data.is_empty() { "" } else { ": " });
                p.elements_of(element, data);
            }),
            AttrKind::Dense { .. } | AttrKind::DenseStrings { .. } => {
                self.enclosed("dense<", ">", |p| p.dense(attr, Notation::HexIfLong))
            }
            AttrKind::DenseResource { key, .. } => {
                self.enclosed("dense_resource<", ">", |p| p.word_or_string(cx.bytes(key)))
            }
            AttrKind::Sparse {
                indices, values, ..
            } => self.enclosed("sparse<", ">", |p| p.sparse(indices, values)),
            AttrKind::Distinct { id, referenced } => {
                self.enclosed("distinct[", "]", |p| {
                    if p.leaves_holes {
                        p.hole(Hole::Distinct, attr)
                    } else {
                        p.int(id)
                    }
                });
                self.enclosed("<", ">", |p| {
                    p.commas((referenced != Attr::UNIT).then_some(referenced), Self::attr)
                });
            }
            AttrKind::Location(location) => {
                self.enclosed("loc(", ")", |p| p.spell_location(location))
            }
            AttrKind::Dialect { schema, .. } => {
                self.declared(b'#', &cx.schema(schema).name, |p| p.attr_body(attr))
            }
            AttrKind::Opaque { dialect, body, .. } => self.opaque(b'#', cx.bytes(dialect), body),
            _ => unreachable!("every kind has an arm"),
        }
        let is_assumed = matches!(
            kind,
            AttrKind::Int { ty: Type::I64, .. } | AttrKind::Float { ty: Type::F64, .. }
        );
        if let Some(ty) = kind
            .ty()
            .filter(|_| typing == Typing::Always || (typing == Typing::IfNeeded && !is_assumed))
        {
            self.str(" : ");
            self.ty(ty);
        }
    }

    /// Prints something between two texts.
    #[inline]
    pub fn enclosed(&mut self, open: &str, close: &str, inside: impl FnOnce(&mut Self)) {
        self.str(open);
        self.nested(inside);
        self.str(close);
    }

    /// Prints an integer of type `ty` from its little-endian bytes.
    pub(super) fn integer(&mut self, ty: Type, bytes: &[u8]) {
        let kind = self.cx.ty(ty);
        let is_unsigned = matches!(
            kind,
            TypeKind::Integer {
                signedness: Signedness::Unsigned,
                ..
            }
        );
        match kind.bit_width().unwrap_or(64) {
            0 => self.int(0),
            width @ ..=64 => {
                let word = bytes
                    .iter()
                    .rev()
                    .fold(0u64, |word, &byte| word << 8 | u64::from(byte))
                    << (64 - width);
                if is_unsigned {
                    self.int(word >> (64 - width))
                } else {
                    self.int(word as i64 >> (64 - width))
                }
            }
            width => {
                let unsigned = BigInt::from(BigUint::from_bytes_le(bytes));
                let is_negative = !is_unsigned && unsigned.bit(u64::from(width) - 1);
                self.str(
                    &if is_negative {
                        unsigned - (BigInt::from(1) << width)
                    } else {
                        unsigned
                    }
                    .to_string(),
                );
            }
        }
    }

    fn entry(&mut self, entry: &NamedAttr) {
        self.word_or_string(self.cx.bytes(entry.name));
        if entry.value != Attr::UNIT {
            self.str(" = ");
            self.attr(entry.value);
        }
    }

    /// Prints `lead` and the entries that `wanted` accepts, sorted and in braces, if there are any.
    #[inline]
    pub fn entries(&mut self, lead: &str, entries: &[NamedAttr], wanted: impl Fn(Name) -> bool) {
        let mut entries: SmallVec<[NamedAttr; 16]> = entries
            .iter()
            .copied()
            .filter(|entry| wanted(entry.name))
            .collect();
        if !entries.is_empty() {
            entries.sort_by_key(|entry| self.cx.bytes(entry.name));
            self.str(lead);
            self.byte(b'{');
            self.commas(&entries, Self::entry);
            self.byte(b'}');
        }
    }

    /// Prints ` {name = value, ...}` with an op's attributes other than `spelled`, if there are
    /// any.
    pub fn attr_dict(&mut self, subject: Subject<'_>, spelled: &[&str]) {
        self.unspelled(" ", subject, spelled);
    }

    /// Likewise ` attributes {name = value, ...}`.
    pub fn attr_dict_with_keyword(&mut self, subject: Subject<'_>, spelled: &[&str]) {
        self.unspelled(" attributes ", subject, spelled);
    }

    fn unspelled(&mut self, lead: &str, subject: Subject<'_>, spelled: &[&str]) {
        let cx = self.cx;
        self.entries(lead, subject.attrs, |name| {
            let name = cx.bytes(name);
            !spelled.iter().any(|spelled| spelled.as_bytes() == name)
        });
    }

    /// A location inside another, or its alias.
    pub(super) fn inner_location(&mut self, location: Attr) {
        match (!self.uses_aliases).then(|| self.cx.attr(location)) {
            Some(AttrKind::Location(kind)) => self.nested(|p| p.spell_location(kind)),
            _ => self.attr(location),
        }
    }

    pub(super) fn spell_location(&mut self, location: LocationKind<'_>) {
        match location {
            LocationKind::Unknown => self.str("unknown"),
            LocationKind::File {
                file,
                line,
                column,
                end_line,
                end_column,
            } => {
                self.string(self.cx.bytes(file));
                for number in [line, column] {
                    self.byte(b':');
                    write_number(number, &mut self.out);
                }
                if (end_line, end_column) != (line, column) {
                    self.str(" to ");
                    self.commas((end_line != line).then_some(end_line), Self::int);
                    self.byte(b':');
                    self.int(end_column);
                }
            }
            LocationKind::Named { name, child } => {
                self.string(self.cx.bytes(name));
                if child != Attr::UNKNOWN_LOCATION {
                    self.enclosed("(", ")", |p| p.inner_location(child));
                }
            }
            LocationKind::CallSite { callee, caller } => {
                self.enclosed("callsite(", " at ", |p| p.inner_location(callee));
                self.enclosed("", ")", |p| p.inner_location(caller));
            }
            LocationKind::Fused { metadata, parts } => {
                self.str("fused");
                if let Some(metadata) = metadata {
                    self.enclosed("<", ">", |p| p.attr(metadata));
                }
                self.enclosed("[", "]", |p| {
                    p.commas(parts, |p, &part| p.inner_location(part))
                });
            }
            _ => unreachable!("every kind has an arm"),
        }
    }
}
