//! An op's dictionary and properties, which inreg holds as one list of attributes.

use inreg_ir::{Attr, AttrKind, Name, NamedAttr, OpKind, Type};
use smallvec::SmallVec;

use super::cursor::{Cursor, error};
use super::entries::{Decoder, Tables, excerpt, foreign};
use super::head::Head;
use crate::Parsed;
use crate::properties::{ENUM_TYPE, Layout, Storage};

pub(super) type Attrs = SmallVec<[NamedAttr; 6]>;
pub(super) type Sizes = SmallVec<[u32; 4]>;

impl<'s> Decoder<'_, 's, '_> {
    /// Fills `attrs`, leaving out what is at its default. Returns the sizes of a declared op's
    /// segments, if they are stored as numbers and not as an attribute.
    pub(super) fn op_attrs(
        &mut self,
        kind: OpKind,
        layout: &Layout,
        head: &Head,
        attrs: &mut Attrs,
    ) -> Parsed<Option<Sizes>> {
        let mut sizes = None;
        if let Some(index) = head.header.properties {
            sizes = self.properties(kind, layout, head, index, attrs)?;
        }
        if let Some(index) = head.header.dictionary {
            let dictionary = self.attr_at(index as usize)?;
            self.add_entries(kind, dictionary, head, attrs)?;
        }
        Ok(sizes)
    }

    /// Adds the entries of a dictionary whose names are new.
    fn add_entries(
        &mut self,
        kind: OpKind,
        dictionary: Attr,
        head: &Head,
        attrs: &mut Attrs,
    ) -> Parsed<()> {
        let AttrKind::Dict(entries) = self.cx.attr(dictionary) else {
            return error(head.offset, "the attributes of this op are no dictionary");
        };
        let defaults = inreg_mlir::op_defaults(self.cx, kind);
        let known = attrs.len();
        self.spend(known * entries.len() / 64, head.offset)?;
        for entry in entries {
            if !defaults.contains(entry) && attrs[..known].iter().all(|own| own.name != entry.name)
            {
                attrs.push(*entry);
            }
        }
        Ok(())
    }

    /// An undeclared op gets its properties as one attribute.
    fn properties(
        &mut self,
        kind: OpKind,
        layout: &Layout,
        head: &Head,
        index: u32,
        attrs: &mut Attrs,
    ) -> Parsed<Option<Sizes>> {
        let cx = self.cx;
        let input = self.input;
        let mut at = input.file.properties(index as usize)?;
        let is_declared = cx.op_decl(kind).is_some();
        let value = if !input.file.op_names[head.header.name as usize].is_registered {
            let value = self.attr(&mut at)?;
            at.finish("the properties of an op")?;
            if is_declared {
                return self.add_entries(kind, value, head, attrs).map(|()| None);
            }
            value
        } else if is_declared && layout.is_decodable {
            return self.fields_in_context(kind, layout, at, attrs);
        } else if !is_declared && input.tables == Tables::Copied {
            cx.int_attr(Type::I64, index.into())
        } else if !layout.fields.is_empty() && layout.is_decodable && input.is_of_known_release() {
            // For another release, no verifier would notice that the layout has changed.
            let mut entries = Attrs::new();
            self.fields_in_context(kind, layout, at, &mut entries)?;
            cx.dict_attr(&mut entries)
        } else {
            let name = excerpt(cx.op_name(kind).as_bytes());
            return foreign(head.offset, &format!("the properties of '{name}' are"));
        };
        let name = Name::PROPERTIES;
        attrs.push(NamedAttr { name, value });
        Ok(None)
    }

    /// [`fields`](Self::fields), with errors that name the op.
    fn fields_in_context(
        &mut self,
        kind: OpKind,
        layout: &Layout,
        at: Cursor<'s>,
        attrs: &mut Attrs,
    ) -> Parsed<Option<Sizes>> {
        self.fields(layout, at, attrs).or_else(|failure| {
            // An error in an attribute that they refer to speaks for itself.
            let place = failure.offset().checked_sub(at.offset());
            if place.is_none_or(|place| place as usize > at.remaining()) {
                return Err(failure);
            }
            let name = self.cx.op_name(kind);
            let hint = self.input.release_hint();
            let message = format!("in the properties of '{name}', {failure}{hint}");
            error(failure.offset(), message)
        })
    }

    fn fields(
        &mut self,
        layout: &Layout,
        mut at: Cursor<'s>,
        attrs: &mut Attrs,
    ) -> Parsed<Option<Sizes>> {
        let cx = self.cx;
        let mut segment_sizes = None;
        for field in &layout.fields {
            // A function has dozens of these.
            if field.storage == Storage::Optional && at.eat_zero() {
                continue;
            }
            let value = match field.storage {
                Storage::Required => Some(self.attr(&mut at)?),
                Storage::Optional => self.optional_attr(&mut at)?,
                Storage::Enum => Some(cx.int_attr(ENUM_TYPE, at.u32()?.into())),
                Storage::Unit => at.bool()?.then_some(Attr::UNIT),
                Storage::Sizes(count) if Some(field.name) == layout.segments => {
                    segment_sizes = Some(sparse_array(count, &mut at)?);
                    None
                }
                Storage::Sizes(count) => {
                    let sizes = sparse_array(count, &mut at)?.into_iter().map(i64::from);
                    Some(cx.dense_array_attr(Type::I32, sizes))
                }
                Storage::Other => unreachable!("such a layout is not decoded"),
            };
            if let Some(value) = value.filter(|_| value != field.default) {
                let name = field.name;
                attrs.push(NamedAttr { name, value });
            }
        }
        at.finish("the last")?;
        Ok(segment_sizes)
    }
}

/// An array of `length` numbers. It is stored either as its first items, or as the items that are
/// not zero, each with its position in its low bits.
fn sparse_array(length: usize, at: &mut Cursor<'_>) -> Parsed<Sizes> {
    let start = at.offset();
    let mut array = SmallVec::from_elem(0, length);
    let (count, has_positions) = at.flagged()?;
    let position_bits = if has_positions && count > 0 {
        at.varint()?.min(63)
    } else {
        0
    };
    for index in 0..count {
        let item = at.varint()?;
        let position = if has_positions {
            item & ((1 << position_bits) - 1)
        } else {
            index
        };
        let place = usize::try_from(position)
            .ok()
            .and_then(|at| array.get_mut(at));
        match (place, i32::try_from(item >> position_bits)) {
            (Some(place), Ok(size)) => *place = size as u32,
            _ => return error(start, "these sizes do not suit the op"),
        }
    }
    Ok(array)
}
