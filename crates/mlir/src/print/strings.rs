//! String literals, and names that may need to be one.

use super::Printer;
use crate::scan;

pub(super) const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

/// Whether a name needs no quotes.
pub(crate) fn is_bare_word(name: &[u8]) -> bool {
    name.first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_') && scan::is_all_word(name)
}

fn write_string(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    if scan::is_all_literal(text) {
        out.extend_from_slice(text);
    } else {
        for &byte in text {
            match byte {
                b'\\' => out.extend_from_slice(b"\\\\"),
                _ if scan::is_literal_byte(byte) => out.push(byte),
                _ => out.extend([b'\\', HEX_DIGITS[usize::from(byte >> 4)], HEX_DIGITS[usize::from(byte & 15)]]),
            }
        }
    }
    out.push(b'"');
}

fn write_word_or_string(name: &[u8], out: &mut Vec<u8>) {
    if is_bare_word(name) { out.extend_from_slice(name) } else { write_string(name, out) }
}

pub(super) fn write_symbol(name: &[u8], out: &mut Vec<u8>) {
    out.push(b'@');
    write_word_or_string(name, out);
}

impl Printer<'_> {
    /// Prints a string literal.
    pub fn string(&mut self, text: &[u8]) {
        write_string(text, &mut self.out);
    }

    /// Prints a name, in quotes if it needs them.
    pub fn word_or_string(&mut self, name: &[u8]) {
        write_word_or_string(name, &mut self.out);
    }

    /// Prints `@name`.
    pub fn symbol_name(&mut self, name: &[u8]) {
        let start = self.out.len();
        write_symbol(name, &mut self.out);
        if let Some(recording) = &mut self.recording {
            recording.push((None, start..self.out.len()));
        }
    }
}
