//! Reading what earlier versions of MLIR wrote. The dialects say how, in the tables of
//! [`Syntax`](crate::Syntax).

use inreg_ir::{Op, OpKind, Type};

use super::{Parsed, Parser};
use crate::{Fixup, LegacyForm, LegacyOp};

impl Parser<'_, '_> {
    /// Has the op that is being read changed, once it is in its block.
    pub fn fix_up_afterwards(&mut self, fixup: Fixup) {
        self.fixup = Some(fixup);
    }

    /// Reads the custom form of an op that has since been renamed, if that is next.
    #[cold]
    pub(super) fn legacy_op(&mut self) -> Option<Parsed<Op>> {
        let offset = self.offset();
        let name = self.peek_word();
        let (kind, form) = match *self.syntax.legacy_ops.get(name)? {
            LegacyOp::Moved(kind) => (kind, None),
            LegacyOp::Renamed(kind, form) | LegacyOp::Replaced(kind, form) => (kind, Some(form)),
            LegacyOp::Removed(_) => return None,
        };
        self.advance(name.len());
        Some(match form {
            Some(form) => self.by_form(kind, offset, form),
            None => self.after_name(kind, offset),
        })
    }

    /// Reads an op again from after its name, if it has an earlier form and the text is in that.
    #[cold]
    pub(super) fn legacy_form(&mut self, kind: OpKind, offset: u32, after_name: u32) -> Option<Op> {
        let form = *self.syntax.legacy_forms.get(&kind)?;
        self.seek(after_name);
        self.by_form(kind, offset, form).ok()
    }

    fn by_form(&mut self, kind: OpKind, offset: u32, form: LegacyForm) -> Parsed<Op> {
        let (decl, format) = self
            .syntax
            .op(self.cx, kind)
            .expect("an op is replaced by one that is declared");
        let mut draft = self.new_draft(decl, offset);
        form(self, &mut draft)?;
        self.finish(kind, format, &mut draft)
    }

    /// Reads a type that no longer exists, if one starts at `start`.
    #[cold]
    pub(super) fn legacy_type(&mut self, start: u32) -> Option<Parsed<Type>> {
        self.seek(start);
        let name = self.peek_suffix();
        let parse = self.syntax.legacy_types.get(name)?;
        self.advance(1 + name.len());
        Some(self.nested(parse))
    }
}
