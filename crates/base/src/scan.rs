//! Scanning text sixteen bytes at a time, for the readers of MLIR and LLVM IR.
//!
//! Mangled names and aliases are too long for a loop over bytes, and too short to repay a call to
//! `memchr`.

use wide::u8x16;

/// The next sixteen bytes, padded with zeros at the end of the text.
#[inline(always)]
fn load(text: &[u8], at: usize) -> [u8; 16] {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; 16] {
        let mut padded = [0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    }
    match text.get(at..at + 16).and_then(<[u8]>::first_chunk) {
        Some(&bytes) => bytes,
        None => padded(text.get(at..).unwrap_or_default()),
    }
}

/// How many bytes from `at` on are in a class that excludes zero. `class` gives all ones for each
/// byte that is in it.
#[inline(always)]
pub fn run(text: &[u8], at: usize, class: impl Fn(u8x16) -> u8x16) -> usize {
    let mut length = 0;
    loop {
        let bytes = u8x16::from_array(load(text, at + length));
        let count = class(bytes).to_bitmask().trailing_ones() as usize;
        length += count;
        if count < 16 {
            return length;
        }
    }
}

/// The first position from `at` on whose byte is `wanted`, or the end of the text. A `wanted` that
/// has no branches is compiled to test sixteen bytes at once.
#[inline(always)]
pub fn find(text: &[u8], mut at: usize, wanted: impl Fn(u8) -> bool) -> usize {
    while let Some(bytes) = text.get(at..).and_then(<[u8]>::first_chunk::<16>) {
        let mut hits = [0; 16];
        for index in 0..16 {
            hits[index] = u8::from(wanted(bytes[index])).wrapping_neg();
        }
        match u8x16::from_array(hits).to_bitmask().trailing_zeros() as usize {
            16.. => at += 16,
            index => return at + index,
        }
    }
    (at..text.len())
        .find(|&at| wanted(text[at]))
        .unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_found_at_every_position() {
        for length in 0..50 {
            let mut text = vec![b'a'; length];
            assert_eq!(find(&text, 0, |byte| byte != b'a'), length);
            for at in (0..length).rev() {
                text[at] = b'b';
                assert_eq!(find(&text, 0, |byte| byte == b'b'), at);
                assert_eq!(run(&text, 0, |bytes| bytes.simd_eq(u8x16::splat(b'a'))), at);
            }
        }
    }
}
