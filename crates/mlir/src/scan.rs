//! Byte classes, sixteen bytes at a time.
//!
//! Mangled names and aliases are too long for a loop over bytes, and too short to repay a call to `memchr`.

use wide::u8x16;

/// The next sixteen bytes, padded with zeros at the end of the text.
#[inline(always)]
fn load(text: &[u8], at: usize) -> u8x16 {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; 16] {
        std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
    }
    let rest = text.get(at..).unwrap_or_default();
    u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)))
}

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

/// How many bytes from `at` on are in a class that excludes zero.
#[inline(always)]
fn run(text: &[u8], at: usize, class: impl Fn(u8x16) -> u8x16) -> usize {
    let mut length = 0;
    loop {
        let count = class(load(text, at + length)).to_bitmask().trailing_ones() as usize;
        length += count;
        if count < 16 {
            return length;
        }
    }
}

/// The length of the run of letters, digits, `_`, `$` and `.` at `at`.
#[inline]
pub(crate) fn word_length(text: &[u8], at: usize) -> usize {
    run(text, at, |bytes| is_plain(bytes) | is(bytes, b'.'))
}

/// Likewise with `-`, as after `%`, `^`, `#` or `!`.
#[inline]
pub(crate) fn suffix_length(text: &[u8], at: usize) -> usize {
    run(text, at, |bytes| is_plain(bytes) | is_between(bytes, b'-', b'.'))
}

/// Likewise without `.`.
#[inline]
pub(crate) fn undotted_length(text: &[u8], at: usize) -> usize {
    run(text, at, |bytes| is_plain(bytes) | is(bytes, b'-'))
}

/// Appends the start of `text` to `out`, up to the first `stop`, and returns how much that was.
#[inline(always)]
pub(crate) fn copy_until(text: &[u8], stop: u8, out: &mut Vec<u8>) -> usize {
    let mut length = 0;
    while let Some(chunk) = text[length..].first_chunk::<16>() {
        let before = is(u8x16::from_array(*chunk), stop).to_bitmask().trailing_zeros() as usize;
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
            let length =
                |others: &[u8]| if byte.is_ascii_alphanumeric() || others.contains(&byte) { at + 3 } else { at };
            assert_eq!(word_length(&text, 0), length(b"_$."));
            assert_eq!(suffix_length(&text, 0), length(b"_$.-"));
            assert_eq!(undotted_length(&text, 0), length(b"_$-"));
            let (mut out, expected) = (Vec::new(), if byte == 0xFF { at } else { at + 3 });
            assert_eq!((copy_until(&text, 0xFF, &mut out), &out[..]), (expected, &text[..expected]));
        }
    }
}
