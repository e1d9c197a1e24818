//! The attributes that the llvm dialect encodes field by field.

use inreg_ir::{Attr, AttrKind, Name, NamedAttr, Type};
use smallvec::SmallVec;

use super::cursor::{Cursor, error};
use super::entries::{Decoder, Decoding};
use crate::Parsed;
use crate::llvm::{Field, Storage};

impl<'s> Decoder<'_, 's, '_> {
    pub(super) fn llvm_attr(&mut self, index: usize, at: &mut Cursor<'s>) -> Parsed<Attr> {
        let start = at.offset();
        let code = at.varint()?;
        let Some(layout) = self.input.llvm.by_code(code) else {
            return self.unknown_code(start, "attribute of the llvm dialect", code);
        };
        let mut fields = SmallVec::<[NamedAttr; 16]>::new();
        let is_summary = layout.has_summary && self.input.decoding == Decoding::Lazy;
        for field in &layout.fields {
            if is_summary && !field.is_in_summary {
                skip(field.storage, at)?;
                continue;
            }
            let value = self.llvm_field(field, at)?;
            let value = value.filter(|&value| Some(value) != field.default);
            fields.extend(value.map(|value| NamedAttr {
                name: field.name,
                value,
            }));
        }
        let decl = layout.decl;
        fields.sort_by_key(|field| decl.attr_index(field.name));
        if is_summary {
            // The number of its entry tells it from others, so the writer can refer to that entry.
            fields.push(NamedAttr {
                name: Name::PROPERTIES,
                value: self.cx.int_attr(Type::I64, index as i64),
            });
        } else if let Err(why) = decl.verify_fields(self.cx, &fields) {
            let hint = self.input.release_hint();
            return error(start, format!("'{}' {why}{hint}", decl.name));
        }
        Ok(self.cx.intern_attr(AttrKind::Dialect {
            schema: layout.schema,
            fields: &fields,
        }))
    }

    fn llvm_field(&mut self, field: &Field, at: &mut Cursor<'s>) -> Parsed<Option<Attr>> {
        let cx = self.cx;
        let start = at.offset();
        let number = |value: u64| match cx.int_width(field.ty) {
            Some(width @ ..64) if value >> width != 0 => error(start, "this number is too large"),
            _ => Ok(cx.int_attr(field.ty, value as i64)),
        };
        Ok(match field.storage {
            Storage::Number => Some(number(at.varint()?)?),
            Storage::OptionalNumber => match at.flagged()? {
                (value, true) => Some(number(value)?),
                (_, false) => None,
            },
            Storage::Bool => Some(Attr::from_bool(at.bool()?)),
            Storage::String => Some(self.string(at)?.attr()),
            Storage::Attr => Some(self.attr(at)?),
            Storage::OptionalAttr => self.optional_attr(at)?,
            Storage::Numbers | Storage::Attrs if !at.bool()? => None,
            list => {
                let items: SmallVec<[_; 8]> = at.list(|at| match list {
                    Storage::Numbers => number(at.varint()?),
                    _ => match self.optional_attr(at)? {
                        Some(item) => Ok(item),
                        None => error(start, "an item of this list is missing"),
                    },
                })?;
                (!items.is_empty()).then(|| cx.array_attr(&items))
            }
        })
    }
}

fn skip(storage: Storage, at: &mut Cursor<'_>) -> Parsed<()> {
    match storage {
        Storage::Bool => at.byte().map(drop),
        Storage::Numbers | Storage::Attrs if !at.bool()? => Ok(()),
        Storage::Numbers | Storage::Attrs => {
            (0..at.count()?).try_for_each(|_| at.varint().map(drop))
        }
        _ => at.varint().map(drop),
    }
}
