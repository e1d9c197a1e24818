//! What a value is, and where it comes from.

use super::{Block, Body, Def, Location, Op, Value};
use crate::{Attr, Name, Signedness, Traits, Type, TypeKind, find_attr};

impl Body<'_> {
    /// The value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The types of some values.
    #[inline]
    pub fn types<'a>(
        &'a self,
        values: &'a [Value],
    ) -> impl ExactSizeIterator<Item = Type> + Clone + 'a {
        values.iter().map(|&value| self.ty(value))
    }

    /// What defines the value.
    #[inline]
    pub fn def(&self, value: Value) -> Def {
        self.values[value].def
    }

    /// The op that the value is a result of.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        match self.def(value) {
            Def::Result { op, .. } => Some(op),
            _ => None,
        }
    }

    /// The block that holds the value's op, or that the value is an argument of.
    #[inline]
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.def(value) {
            Def::Result { op, .. } => self.block_of(op),
            Def::Argument { block, .. } => Some(block),
            Def::Pending | Def::Replaced(_) => None,
        }
    }

    /// Where the value comes from.
    pub fn value_location(&self, value: Value) -> Location {
        self.defining_op(value)
            .map_or(self.values[value].location, |op| self.location(op))
    }

    /// The `value` attribute of the constant op that defines the value, whether or not it is in a
    /// block.
    pub fn constant_of(&self, value: Value) -> Option<Attr> {
        let op = self.defining_op(value)?;
        find_attr(self.attrs(op), Name::VALUE).filter(|_| self.has(op, Traits::CONSTANT))
    }

    /// The sign-extended value of an integer constant that fits 64 bits.
    pub fn int_constant_of(&self, value: Value) -> Option<i64> {
        let cx = self.cx;
        let attr = self.constant_of(value)?;
        let ty = self.ty(value);
        let number = cx.as_int(attr)?;
        let written = cx.attr(attr).ty()?;
        if written == ty {
            return Some(number);
        }
        // The attribute has another width than the result. `true` and unsigned numbers are extended
        // with zeros.
        let number = match cx.ty(written) {
            TypeKind::Integer {
                width: width @ 1, ..
            }
            | TypeKind::Integer {
                width: width @ ..64,
                signedness: Signedness::Unsigned,
            } => number & ((1u64 << width) - 1) as i64,
            _ => number,
        };
        cx.ty(ty)
            .bit_width()
            .and_then(|_| cx.as_int(cx.int_attr(ty, number)))
    }
}
