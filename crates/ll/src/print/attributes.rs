//! Sets of attributes, and calling conventions.

use inreg_dialects::llvm::names;
use inreg_ir::{Attr, AttrKind, Op};

use super::{Writer, write_string};
use crate::attributes::{KEYWORD_PREFIX, STRING_PREFIX};
use crate::conventions;

/// Where a set is written. That decides how the two alignments are spelled.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Parameter,
    Function,
    Group,
}

impl Writer<'_, '_> {
    /// Writes the attributes of a parameter or a result, each after a space.
    pub(super) fn parameter_attributes(&mut self, set: Option<&Attr>) {
        if let Some(&set) = set {
            self.attribute_set(set, Place::Parameter);
        }
    }

    /// Writes those of a function, a call or a variable, after a space.
    pub(super) fn function_attributes(&mut self, op: Op) {
        let set = self.session.attributes.of(self.body, op);
        match self.session.groups.get(&set) {
            Some(&number) if set != Attr::EMPTY_DICT => {
                self.put(" #");
                self.number(number);
            }
            _ => self.attribute_set(set, Place::Function),
        }
    }

    /// Writes the line `attributes #N = { ... }`.
    pub(crate) fn attribute_group(&mut self, number: u32, set: Attr) {
        self.put(format!("attributes #{number} = {{"));
        self.attribute_set(set, Place::Group);
        self.put(" }\n");
    }

    /// Writes the calling convention and the attributes of the result, each after a space.
    pub(super) fn result_qualifiers(&mut self, op: Op) {
        match conventions::convention(self.body, op) {
            0 => {}
            number => match conventions::keyword(number) {
                Some(word) => self.put(format!(" {word}")),
                None => self.put(format!(" cc {number}")),
            },
        }
        self.parameter_attributes(self.array_attr(op, self.keys.res_attrs).first());
    }

    /// Writes the keywords and then the strings. Any other entry is for inreg or for another
    /// dialect.
    fn attribute_set(&mut self, set: Attr, place: Place) {
        let cx = self.cx;
        let entries = cx.as_entries(set).unwrap_or_default();
        for entry in entries {
            let key = cx.bytes(entry.name);
            // A reader derives the old attribute from the new.
            let is_derived =
                key == names::NO_CAPTURE.as_bytes() && cx.find(entries, names::CAPTURES).is_some();
            if let Some(word) = key.strip_prefix(KEYWORD_PREFIX).filter(|_| !is_derived) {
                self.keyword(word, entry.value, place);
            }
        }
        for entry in entries {
            if let Some(key) = cx.bytes(entry.name).strip_prefix(STRING_PREFIX) {
                self.put(" ");
                write_string(self.out, key);
                if let Some(value) = cx.as_string(entry.value) {
                    self.put("=");
                    write_string(self.out, value);
                }
            }
        }
    }

    fn keyword(&mut self, word: &[u8], value: Attr, place: Place) {
        self.put(" ");
        self.put(word);
        if value == Attr::UNIT {
            return;
        }
        let [open, close] = match word {
            b"align" | b"alignstack" if place == Place::Group => ["=", ""],
            b"align" => [" ", ""],
            _ => ["(", ")"],
        };
        self.put(open);
        match self.cx.attr(value) {
            AttrKind::Int { value, .. } => self.number(value as u64),
            AttrKind::Type(ty) => self.ty(ty),
            _ => self.put(self.cx.as_string(value).unwrap_or_default()),
        }
        self.put(close);
    }
}
