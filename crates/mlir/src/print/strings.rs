//! String literals, and names that may need to be one.

use inreg_base::escapes::Spellings;
use inreg_ir::{Context, Name};

use super::Printer;
use super::holes::{Hole, WORTH_A_HOLE};
use super::patterns::Recorded;
use crate::scan;

/// Whether a name needs no quotes.
pub(crate) fn is_bare_word(name: &[u8]) -> bool {
    name.first()
        .is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_')
        && scan::is_all_word(name)
}

pub(super) fn write_string(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    if scan::is_all_literal(text) {
        out.extend_from_slice(text);
    } else {
        Spellings::MLIR.write(text, out);
    }
    out.push(b'"');
}

pub(super) fn write_word_or_string(name: &[u8], out: &mut Vec<u8>) {
    if is_bare_word(name) {
        out.extend_from_slice(name)
    } else {
        write_string(name, out)
    }
}

pub(super) fn write_symbol(name: &[u8], out: &mut Vec<u8>) {
    out.push(b'@');
    write_word_or_string(name, out);
}

pub(super) fn write_symbol_or_hole(cx: &Context, name: Name, out: &mut Vec<u8>) {
    match cx.bytes(name) {
        text if WORTH_A_HOLE.contains(&text.len()) => {
            out.extend_from_slice(&Hole::Symbol.encode(name.attr()))
        }
        text => write_symbol(text, out),
    }
}

impl Printer<'_> {
    /// Prints a string literal.
    pub fn string(&mut self, text: &[u8]) {
        if !self.is_overfull() {
            write_string(text, &mut self.out);
        }
    }

    /// Prints a name, in quotes if it needs them.
    pub fn word_or_string(&mut self, name: &[u8]) {
        write_word_or_string(name, &mut self.out);
    }

    /// Prints `@name`.
    pub fn symbol_name(&mut self, name: Name) {
        if self.is_overfull() {
            return;
        }
        let start = self.out.len();
        if self.leaves_holes && self.alias_names.is_none() {
            write_symbol_or_hole(self.cx, name, &mut self.out);
        } else {
            write_symbol(self.cx.bytes(name), &mut self.out);
        }
        self.record(Recorded::Symbol, start);
    }
}
