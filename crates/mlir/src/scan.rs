//! Byte classes, sixteen bytes at a time.

use inreg_base::scan::run;
use wide::u8x16;

#[inline(always)]
fn is(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn is_between(bytes: u8x16, least: u8, most: u8) -> u8x16 {
    let above = bytes - u8x16::splat(least);
    above.min(u8x16::splat(most - least)).simd_eq(above)
}

#[inline(always)]
fn is_plain(bytes: u8x16) -> u8x16 {
    is_between(bytes | u8x16::splat(0x20), b'a', b'z')
        | is_between(bytes, b'0', b'9')
        | is(bytes, b'_')
        | is(bytes, b'$')
}

/// The length of the run of letters, digits, `_`, `$` and `.` at `at`.
#[inline]
pub(crate) fn word_length(text: &[u8], at: usize) -> usize {
    run(text, at, |bytes| is_plain(bytes) | is(bytes, b'.'))
}

/// Whether all of `text` is in a class, which is given for sixteen bytes and for one.
#[inline(always)]
fn all(text: &[u8], class: impl Fn(u8x16) -> u8x16, has: impl Fn(u8) -> bool) -> bool {
    let has_all = |&bytes: &[u8; 16]| class(bytes.into()).all();
    match text.last_chunk() {
        Some(last) => has_all(last) && text.as_chunks().0.iter().all(has_all),
        None => text.iter().all(|&byte| has(byte)),
    }
}

/// Whether [`word_length`] would take all of `text`.
#[inline]
pub(crate) fn is_all_word(text: &[u8]) -> bool {
    all(
        text,
        |bytes| is_plain(bytes) | is(bytes, b'.'),
        crate::parse::is_word_byte,
    )
}

/// Whether a byte stands for itself in a string literal.
#[inline]
fn is_literal_byte(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte) && byte != b'"' && byte != b'\\'
}

/// Whether they all do.
#[inline]
pub(crate) fn is_all_literal(text: &[u8]) -> bool {
    all(
        text,
        |bytes| is_between(bytes, b' ', b'~') & !(is(bytes, b'"') | is(bytes, b'\\')),
        is_literal_byte,
    )
}

/// Like [`word_length`] with `-`, as after `%`, `^`, `#` or `!`.
#[inline]
pub(crate) fn suffix_length(text: &[u8], at: usize) -> usize {
    run(text, at, |bytes| {
        is_plain(bytes) | is_between(bytes, b'-', b'.')
    })
}

/// Likewise without `.`.
#[inline]
pub(crate) fn undotted_length(text: &[u8], at: usize) -> usize {
    run(text, at, |bytes| is_plain(bytes) | is(bytes, b'-'))
}

/// The length of the run of spaces at `at`.
#[inline]
pub(crate) fn blank_length(text: &[u8], at: usize) -> usize {
    run(text, at, |bytes| is(bytes, b' '))
}

/// How far it is from `at` to an angle bracket, a brace, a quote, a NUL or the end of the line.
#[inline]
pub(crate) fn unstructured_length(text: &[u8], at: usize) -> usize {
    let is_angle = |bytes| is(bytes | u8x16::splat(b'<' ^ b'>'), b'>');
    let ends = |bytes| is(bytes, b'\n') | is(bytes, 0);
    run(text, at, |bytes| {
        !(is_angle(bytes) | is(bytes, b'{') | is(bytes, b'}') | is(bytes, b'"') | ends(bytes))
    })
}

/// Appends the start of `text` to `out`, up to the first `stop`, and returns how much that was.
#[inline(always)]
pub(crate) fn copy_until(text: &[u8], stop: u8, out: &mut Vec<u8>) -> usize {
    let mut length = 0;
    while let Some(chunk) = text[length..].first_chunk::<16>() {
        let before = is(u8x16::from_array(*chunk), stop)
            .to_bitmask()
            .trailing_zeros() as usize;
        out.extend_from_slice(chunk);
        if before < 16 {
            out.truncate(out.len() - (16 - before));
            return length + before;
        }
        length += 16;
        if length == 128 {
            break;
        }
    }
    let end = memchr::memchr(stop, &text[length..]).map_or(text.len(), |more| length + more);
    out.extend_from_slice(&text[length..end]);
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_classified_at_every_position() {
        for (byte, at) in (0..=255u8).flat_map(|byte| [0, 15, 16, 39, 150].map(|at| (byte, at))) {
            let mut text = vec![b'a'; at + 3];
            text[at] = byte;
            let length = |others: &[u8]| {
                if byte.is_ascii_alphanumeric() || others.contains(&byte) {
                    at + 3
                } else {
                    at
                }
            };
            assert_eq!(word_length(&text, 0), length(b"_$."));
            assert_eq!(is_all_word(&text), length(b"_$.") == text.len());
            assert_eq!(is_all_literal(&text), is_literal_byte(byte));
            assert_eq!(suffix_length(&text, 0), length(b"_$.-"));
            assert_eq!(undotted_length(&text, 0), length(b"_$-"));
            assert_eq!(
                unstructured_length(&text, 0),
                if b"<>{}\"\n\0".contains(&byte) {
                    at
                } else {
                    at + 3
                }
            );
            let mut out = Vec::new();
            let expected = if byte == 0xFF { at } else { at + 3 };
            assert_eq!(
                (copy_until(&text, 0xFF, &mut out), &out[..]),
                (expected, &text[..expected])
            );
        }
    }
}
