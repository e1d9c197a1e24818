//! Reading what earlier versions of MLIR wrote. The dialects say how, in the tables of
//! [`Syntax`](crate::Syntax).

use inreg_ir::{Op, OpKind, Type};

use super::{Parsed, Parser};
use crate::{Former, FormerForm, Mend};

impl Parser<'_, '_> {
    /// Has the op that is being read changed, once it is in its block.
    pub fn mend_afterwards(&mut self, mend: Mend) {
        self.mend = Some(mend);
    }

    /// Reads the custom form of an op that has since been renamed, if that is next.
    #[cold]
    pub(super) fn former_op(&mut self) -> Option<Parsed<Op>> {
        let offset = self.offset();
        let name = self.peek_word();
        let (kind, form) = match *self.syntax.former_ops.get(name)? {
            Former::Moved(kind) => (kind, None),
            Former::Renamed(kind, form) | Former::Replaced(kind, form) => (kind, Some(form)),
            Former::Removed(_) => return None,
        };
        self.advance(name.len());
        Some(match form {
            Some(form) => self.by_form(kind, offset, form),
            None => self.after_name(kind, offset),
        })
    }

    /// Reads an op again from after its name, if it has an earlier form and the text is in that.
    #[cold]
    pub(super) fn former_form(&mut self, kind: OpKind, offset: u32, after_name: u32) -> Option<Op> {
        let form = *self.syntax.former_forms.get(&kind)?;
        self.seek(after_name);
        self.by_form(kind, offset, form).ok()
    }

    fn by_form(&mut self, kind: OpKind, offset: u32, form: FormerForm) -> Parsed<Op> {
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
    pub(super) fn former_type(&mut self, start: u32) -> Option<Parsed<Type>> {
        self.seek(start);
        let name = self.peek_suffix();
        let parse = self.syntax.former_types.get(name)?;
        self.advance(1 + name.len());
        Some(self.nested(parse))
    }
}
