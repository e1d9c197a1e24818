//! Names and strings.

use inreg_ir::{Context, Name};

use crate::cursor::is_name_byte;

const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

const fn escape(byte: u8) -> [u8; 3] {
    [
        b'\\',
        HEX_DIGITS[(byte >> 4) as usize],
        HEX_DIGITS[(byte & 15) as usize],
    ]
}

/// For each byte, up to three bytes that spell it in a string, and then how many they are.
const SPELLINGS: [[u8; 4]; 256] = {
    let mut spellings = [[0; 4]; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        let [backslash, high, low] = escape(byte);
        spellings[index] = match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => [byte, 0, 0, 1],
            _ => [backslash, high, low, 3],
        };
        index += 1;
    }
    spellings
};

/// Writes the inside of a string. It takes no branch for a byte, as a model's weights are random.
pub(super) fn write_escaped(out: &mut Vec<u8>, text: &[u8]) {
    let mut end = out.len();
    out.resize(end + 3 * text.len() + 1, 0);
    for &byte in text {
        let spelling = SPELLINGS[usize::from(byte)];
        out[end..end + 4].copy_from_slice(&spelling);
        end += usize::from(spelling[3]);
    }
    out.truncate(end);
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
            out.extend(escape(byte));
        }
    }
}
