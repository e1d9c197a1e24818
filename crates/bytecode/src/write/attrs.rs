//! The encodings of the builtin attributes, and of the llvm dialect's.

use inreg_ir::{Attr, AttrKind, LocationKind, Name, NamedAttr, Schema, Type};

use super::bytes::Put;
use super::tables::{Encoded, Tables};
use crate::encoding::{LEFT_IN_INPUT, attr as code};
use crate::llvm::Storage;
use crate::value_of;

impl<'a> Tables<'a> {
    /// Encodes an attribute and returns its dialect, unless it is stored as text.
    pub(super) fn encode_attr(&mut self, attr: Attr, encoded: &mut Encoded<'a>) -> Option<&'a str> {
        let cx = self.cx;
        let out = &mut encoded.bytes;
        match cx.attr(attr) {
            AttrKind::Unit => out.varint(code::UNIT),
            AttrKind::Int { ty, value } => {
                self.number_attr(code::INTEGER, ty, &[value as u64], out)
            }
            AttrKind::WideInt { ty, words } => self.number_attr(code::INTEGER, ty, words, out),
            AttrKind::Float { ty, bits } => self.number_attr(code::FLOAT, ty, &bits, out),
            AttrKind::String(_) => {
                out.varint(code::STRING);
                out.varint(self.string(cx.as_name(attr)?).into());
            }
            AttrKind::TypedString { text, ty } => {
                out.varint(code::TYPED_STRING);
                out.varint(self.string(text).into());
                self.put_type(ty, out);
            }
            AttrKind::Type(ty) => self.typed(code::TYPE, ty, out),
            AttrKind::Array(items) => {
                out.varint(code::ARRAY);
                self.put_attrs(items, out);
            }
            AttrKind::Dict(entries) => {
                out.varint(code::DICTIONARY);
                out.count(entries.len());
                for entry in entries {
                    self.put_attr(entry.name.attr(), out);
                    self.put_attr(entry.value, out);
                }
            }
            AttrKind::Symbol { root, nested: [] } => {
                out.varint(code::FLAT_SYMBOL);
                self.put_attr(root.attr(), out);
            }
            AttrKind::Symbol { root, nested } => {
                out.varint(code::SYMBOL);
                self.put_attr(root.attr(), out);
                let nested = Vec::from_iter(nested.iter().map(|&name| cx.symbol_attr(name)));
                self.put_attrs(&nested, out);
            }
            AttrKind::DenseArray { element, data } => {
                self.typed(code::DENSE_ARRAY, element, out);
                out.count(data.len() / cx.dense_stride(element)?);
                out.count(data.len());
                encoded.blob = data;
            }
            AttrKind::Dense { ty, data } => self.dense(ty, data, encoded),
            AttrKind::DenseStrings { ty, strings } => {
                self.typed(code::DENSE_STRINGS, ty, out);
                out.varint((strings.len() == 1).into());
                for &string in strings {
                    out.varint(self.string(string).into());
                }
            }
            AttrKind::DenseResource { ty, key } => {
                if cx.bytes(key).starts_with(LEFT_IN_INPUT.as_bytes()) {
                    self.fail("a pass changed the type of a large constant; write text instead");
                }
                self.typed(code::DENSE_RESOURCE, ty, out);
                out.varint(self.resource(key).into());
            }
            AttrKind::Sparse {
                ty,
                indices,
                values,
            } => {
                self.typed(code::SPARSE, ty, out);
                self.put_attr(indices, out);
                self.put_attr(values, out);
            }
            AttrKind::Location(location) => self.location(location, out)?,
            AttrKind::Dialect { schema, fields } => {
                return self.llvm_attr(schema, fields, out).map(|()| "llvm");
            }
            // A distinct attribute has a code too, but only its text has its number, by which other
            // texts can share it.
            _ => return None,
        }
        Some("builtin")
    }

    pub(super) fn put_attr(&mut self, attr: Attr, out: &mut Vec<u8>) {
        out.varint(self.attr(attr).into());
    }

    fn put_attrs(&mut self, attrs: &[Attr], out: &mut Vec<u8>) {
        out.count(attrs.len());
        attrs.iter().for_each(|&attr| self.put_attr(attr, out));
    }

    fn typed(&mut self, code: u64, ty: Type, out: &mut Vec<u8>) {
        out.varint(code);
        self.put_type(ty, out);
    }

    /// An integer or a float, from its bits with the low word first.
    fn number_attr(&mut self, code: u64, ty: Type, words: &[u64], out: &mut Vec<u8>) {
        self.typed(code, ty, out);
        let width = self.cx.ty(ty).bit_width().unwrap_or(64);
        let low = || words[0] & u64::MAX.checked_shr(64 - width).unwrap_or(0);
        match width {
            ..=8 => out.push(low() as u8),
            9..=64 => out.signed(low() as i64),
            _ => {
                let last = words.iter().rposition(|&word| word != 0).unwrap_or(0);
                out.count(last + 1);
                words[..=last].iter().for_each(|&w| out.signed(w as i64));
            }
        }
    }

    fn dense(&mut self, ty: Type, data: &'a [u8], encoded: &mut Encoded<'a>) {
        let out = &mut encoded.bytes;
        self.typed(code::DENSE, ty, out);
        match (self.cx.int_width(self.cx.element_or_self(ty)), data) {
            (Some(0), _) => out.count(0),
            (Some(1), &[splat]) => {
                out.count(1);
                out.push(if splat == 0 { 0 } else { 0xFF });
            }
            (Some(1), _) => {
                let pack = |bits: &[u8]| bits.iter().rfold(0, |byte, bit| byte << 1 | bit & 1);
                out.count(data.len().div_ceil(8));
                out.extend(data.chunks(8).map(pack));
            }
            _ => {
                out.count(data.len());
                encoded.blob = data;
            }
        }
    }

    /// Adds the location of a point in a file. Few ops share one, so none is looked up.
    pub(crate) fn point(&mut self, file: Name, line: u32, column: u32) -> u32 {
        let mut encoded = Encoded::default();
        let location = LocationKind::File {
            file,
            line,
            column,
            end_line: line,
            end_column: column,
        };
        self.location(location, &mut encoded.bytes);
        self.add_attr("builtin", &encoded)
    }

    fn location(&mut self, location: LocationKind<'_>, out: &mut Vec<u8>) -> Option<()> {
        match location {
            LocationKind::Unknown => out.varint(code::UNKNOWN_LOCATION),
            LocationKind::File {
                file,
                line,
                column,
                end_line,
                end_column,
            } => {
                let (code, numbers): (_, &[u32]) = match () {
                    () if end_line != line => {
                        (code::FILE_RANGE, &[4, line, column, end_line, end_column])
                    }
                    () if end_column != column => {
                        (code::FILE_RANGE, &[3, line, column, end_column])
                    }
                    () => (code::FILE_POINT, &[line, column]),
                };
                out.varint(code);
                self.put_attr(file.attr(), out);
                numbers.iter().for_each(|&number| out.varint(number.into()));
            }
            LocationKind::Named { name, child } => {
                out.varint(code::NAMED_LOCATION);
                self.put_attr(name.attr(), out);
                self.put_attr(child, out);
            }
            LocationKind::CallSite { callee, caller } => {
                out.varint(code::CALL_SITE);
                self.put_attr(callee, out);
                self.put_attr(caller, out);
            }
            LocationKind::Fused { metadata, parts } => {
                out.varint(metadata.map_or(code::FUSED, |_| code::FUSED_WITH_METADATA));
                self.put_attrs(parts, out);
                metadata.inspect(|&metadata| self.put_attr(metadata, out));
            }
            _ => return None,
        }
        Some(())
    }

    fn llvm_attr(&mut self, schema: Schema, fields: &[NamedAttr], out: &mut Vec<u8>) -> Option<()> {
        let cx = self.cx;
        let layout = self.llvm.by_schema(schema)?;
        // The encoding of a compile unit has no place for its `splitDebugFilename`.
        let is_stored = |own: &NamedAttr| layout.fields.iter().any(|field| field.name == own.name);
        if !fields.iter().all(is_stored) {
            return None;
        }
        let number = |attr| {
            let width = cx.int_width(cx.attr(attr).ty()?)?;
            Some(cx.as_int(attr)? as u64 & u64::MAX >> 64u32.saturating_sub(width.max(1)))
        };
        out.varint(layout.code);
        for field in &layout.fields {
            let value = value_of(fields, field.name).or(field.default);
            match field.storage {
                Storage::Number => out.varint(number(value?)?),
                Storage::OptionalNumber => {
                    out.flagged(value.map_or(Some(0), number)?, value.is_some());
                }
                Storage::Bool => out.push((value? == Attr::TRUE).into()),
                Storage::String => out.varint(self.string(cx.as_name(value?)?).into()),
                Storage::Attr => self.put_attr(value?, out),
                Storage::OptionalAttr => out.optional(value.map(|value| self.attr(value))),
                list @ (Storage::Numbers | Storage::Attrs) => {
                    let items = cx.as_array(value.unwrap_or(Attr::EMPTY_ARRAY))?;
                    out.push((!items.is_empty()).into());
                    if !items.is_empty() {
                        out.count(items.len());
                    }
                    for &item in items {
                        match list {
                            Storage::Numbers => out.varint(number(item)?),
                            _ => out.optional(Some(self.attr(item))),
                        }
                    }
                }
            }
        }
        Some(())
    }
}
