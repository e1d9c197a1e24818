//! Names and strings.

use inreg_base::escapes::{self, Spellings};
use inreg_ir::{Context, Name};

use crate::cursor::is_name_byte;

/// Writes the inside of a string.
pub(super) fn write_escaped(out: &mut Vec<u8>, text: &[u8]) {
    Spellings::LLVM.write(text, out);
}

pub(crate) fn write_string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    write_escaped(out, text);
    out.push(b'"');
}

/// Writes a name as [`Ident::encode`](crate::cursor::Ident::encode) gives it, in quotes if it needs
/// them.
#[inline]
pub(crate) fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    match name {
        [0, digits @ ..] => out.extend_from_slice(digits),
        _ if is_plain_name(name) => out.extend_from_slice(name),
        _ => write_string(out, name),
    }
}

/// Whether a name needs no quotes.
#[inline]
pub(super) fn is_plain_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name
            .iter()
            .fold(true, |all, &byte| all & is_name_byte(byte))
}

/// A name as a message should show it.
pub(crate) fn show_name(cx: &Context, name: Name) -> String {
    cx.show_name(name).trim_start_matches('\0').to_owned()
}

/// Writes the name of a kind or a list of metadata, which has escapes but no quotes.
pub(super) fn write_metadata_name(out: &mut Vec<u8>, name: &[u8]) {
    out.push(b'!');
    for (index, &byte) in name.iter().enumerate() {
        if is_name_byte(byte) && !(index == 0 && byte.is_ascii_digit()) {
            out.push(byte);
        } else {
            out.extend(escapes::hex(byte));
        }
    }
}
