//! Bits on their way to a file.
//!
//! Whether a field fills a word is too irregular for a branch on it to be predicted. So room is made
//! once for a whole record, and each field then stores eight bytes, of which the next overwrites the
//! rest.

/// The most bytes that one number takes: 64 chunks of two bits.
const LONGEST_NUMBER: usize = 16;

/// Room is made for at least this many bytes at a time.
const LEAST_GROWTH: usize = 512;

#[derive(Default)]
pub(super) struct BitBuffer {
    /// What follows the first `length` bits means nothing.
    bytes: Vec<u8>,
    length: usize,
}

impl BitBuffer {
    pub(super) fn is_aligned(&self) -> bool {
        self.length.is_multiple_of(32)
    }

    /// The number of bytes so far, which must be whole words.
    pub(super) fn len(&self) -> usize {
        assert!(self.is_aligned(), "the last word is unfinished");
        self.length / 8
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len()]
    }

    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.truncate(self.len());
        self.bytes
    }

    pub(super) fn reserve(&mut self, bytes: usize) {
        self.bytes.reserve(bytes + LEAST_GROWTH);
    }

    /// Replaces the word at the byte `at`.
    pub(super) fn set_word(&mut self, at: usize, word: u32) {
        self.bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
    }

    /// Adds bytes on a 32-bit boundary.
    pub(super) fn extend(&mut self, bytes: &[u8]) {
        self.bytes.truncate(self.len());
        self.bytes.extend_from_slice(bytes);
        self.length += bytes.len() * 8;
    }

    /// Adds zeros up to a 32-bit boundary.
    pub(super) fn align(&mut self) {
        let width = self.length.wrapping_neg() % 32;
        self.add(1, |sink| sink.fixed(0, width as u32));
    }

    /// Adds the numbers that `write` gives, which are at most `count`.
    #[inline(always)]
    pub(super) fn add(&mut self, count: usize, write: impl FnOnce(&mut Sink<'_>)) {
        self.try_add(count, |sink| {
            write(sink);
            true
        });
    }

    /// Like [`add`](Self::add), but keeps the numbers only if `write` returns true.
    #[inline(always)]
    pub(super) fn try_add(
        &mut self,
        count: usize,
        write: impl FnOnce(&mut Sink<'_>) -> bool,
    ) -> bool {
        let at = self.length / 8;
        let end = at + (count + 1) * LONGEST_NUMBER;
        if self.bytes.len() < end {
            self.bytes.resize(end.max(at + LEAST_GROWTH), 0);
        }
        let count = (self.length % 8) as u32;
        let mut sink = Sink {
            pending: u64::from(self.bytes[at]) & ((1 << count) - 1),
            count,
            at,
            bytes: &mut self.bytes,
        };
        let is_kept = write(&mut sink);
        if is_kept {
            self.length = sink.at * 8 + sink.count as usize;
        }
        is_kept
    }
}

/// The end of a buffer, in a form that fits registers.
pub(super) struct Sink<'a> {
    bytes: &'a mut [u8],
    /// The byte that is being filled, and the `count` bits that it has.
    at: usize,
    pending: u64,
    count: u32,
}

impl Sink<'_> {
    /// `value` must fit `width`, which is at most 32.
    #[inline(always)]
    pub(super) fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.count;
        self.bytes[self.at..self.at + 8].copy_from_slice(&self.pending.to_le_bytes());
        let count = self.count + width;
        self.at += count as usize / 8;
        self.pending >>= count / 8 * 8;
        self.count = count % 8;
    }

    #[inline(always)]
    pub(super) fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    /// `vbr(value, 6)`, with no branch on the length of a number of up to four chunks.
    #[inline(always)]
    pub(super) fn vbr6(&mut self, value: u64) {
        if value >= 1 << 20 {
            return self.vbr(value, 6);
        }
        let exceeds = |bits: u32| u32::from(value >= 1 << bits);
        let last = 6 * (exceeds(5) + exceeds(10) + exceeds(15));
        let halves = value & 0x3FF | (value & 0xF_FC00) << 2;
        let chunks = halves & 0o00_37_00_37 | (halves & 0o17_40_17_40) << 1;
        self.fixed(chunks | 0o40_40_40 & ((1 << last) - 1), last + 6);
    }
}
