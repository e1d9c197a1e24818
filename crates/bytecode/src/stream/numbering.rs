//! The numbers that threads can use without agreeing on them: those of the input.
//!
//! Anything else gets a gap, which one thread fills at the end. Which items get one does not depend
//! on what a thread has seen, so the output is the same for any number of threads.

use inreg_base::{Diagnostic, IdMap};
use inreg_ir::{Attr, Location, OpKind, Type};
use rustc_hash::FxHashMap;

use crate::Parsed;
use crate::read::Input;
use crate::write::{Item, Numbering, Reference, Registration};

/// The numbers of the input's types and op names.
pub(super) struct InputNumbers<'i, 's, 'cx> {
    input: &'i Input<'s, 'cx>,
    types: IdMap<Type, u32>,
    op_names: FxHashMap<OpKind, u32>,
}

impl<'i, 's, 'cx> InputNumbers<'i, 's, 'cx> {
    /// All types of the input must have been decoded.
    pub(super) fn new(input: &'i Input<'s, 'cx>) -> Parsed<Self> {
        let mut types = IdMap::default();
        for (ty, number) in input.decoded_types() {
            types.insert(ty, number);
        }
        let mut op_names = FxHashMap::default();
        for (index, name) in input.file.op_names.iter().enumerate() {
            if op_names
                .insert(input.op_kind(index)?, index as u32)
                .is_some()
            {
                return Err(Diagnostic::new(name.offset, "this op name is listed twice"));
            }
        }
        Ok(Self {
            input,
            types,
            op_names,
        })
    }
}

impl Numbering for &InputNumbers<'_, '_, '_> {
    #[inline]
    fn reference(&mut self, item: Item) -> Reference {
        let number = match item {
            Item::Type(ty) => self.types.get(ty),
            Item::OpName(kind) => self.op_names.get(&kind).copied(),
            Item::Attr(_) | Item::Properties(..) | Item::PropertyAttr(_) => None,
        };
        number.map_or(Reference::Pending(item), Reference::Known)
    }

    #[inline]
    fn location(&mut self, location: Location) -> Result<Reference, Diagnostic> {
        let file = &self.input.file;
        let ops = file.ir.offset()..file.ir.offset() + file.ir.remaining() as u32;
        Ok(match location.attr {
            None if ops.contains(&location.offset) => {
                let mut at = file.at(location.offset);
                Reference::Known(at.index(file.raw.attrs.count, "attribute")? as u32)
            }
            attr => Reference::Pending(Item::Attr(attr.unwrap_or(Attr::UNKNOWN_LOCATION))),
        })
    }

    fn registration(&self, kind: OpKind) -> Option<Registration> {
        let name = &self.input.file.op_names[*self.op_names.get(&kind)? as usize];
        Some(if name.is_registered {
            Registration::Registered
        } else {
            Registration::Unregistered
        })
    }

    #[inline]
    fn check(&mut self, _: u32) -> Result<(), Diagnostic> {
        Ok(())
    }
}
