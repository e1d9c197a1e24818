//! The contents of one allocation: each byte's bits, which of them were written, and its tag.
//!
//! Offsets are in bounds; [`Memory`](super::Memory) has checked them.

use std::ops::Range;

use crate::cell::{Cell, Tag, low_bits};

#[derive(Clone, Debug, Default)]
pub(crate) struct Bytes {
    data: Vec<u8>,
    /// A set bit was written. Zero means unwritten so that a large, untouched buffer costs no
    /// pages.
    written: Vec<u8>,
    /// Empty until a byte holds poison or a part of a pointer.
    tags: Vec<Tag>,
}

/// A buffer up to this size is kept for the next allocation in its slot.
const REUSED_SIZE: usize = 4096;

impl Bytes {
    /// Becomes `size` unwritten bytes that read as `filler`.
    #[inline]
    pub(crate) fn reset(&mut self, size: usize, filler: u8) {
        if size > REUSED_SIZE || self.data.capacity() > REUSED_SIZE {
            *self = Self {
                data: vec![filler; size],
                written: vec![0; size],
                tags: Vec::new(),
            };
            return;
        }
        self.data.clear();
        self.data.resize(size, filler);
        self.written.clear();
        self.written.resize(size, 0);
        self.tags.clear();
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.data.len()
    }

    /// The bytes that the interpreter needs for it.
    pub(crate) fn footprint(&self) -> usize {
        2 * self.data.len() + size_of_val(&self.tags[..])
    }

    /// The bits of some bytes, whether they are written or not.
    pub(crate) fn data(&self, range: Range<usize>) -> &[u8] {
        &self.data[range]
    }

    /// Whether another has the same bits in a range, as many of them written, and no poison.
    pub(crate) fn is_like(&self, other: &Bytes, range: Range<usize>) -> bool {
        let has_poison = |bytes: &Bytes| bytes.tags(range.clone()).contains(&Tag::POISON);
        self.data[range.clone()] == other.data[range.clone()]
            && self.written[range.clone()] == other.written[range.clone()]
            && !has_poison(other)
    }

    /// The tags of some bytes, or nothing if no byte has any.
    #[inline]
    pub(crate) fn tags(&self, range: Range<usize>) -> &[Tag] {
        self.tags.get(range).unwrap_or_default()
    }

    /// Up to 8 bytes as a cell. It is poison if any byte is, and has the provenance that all bytes
    /// share.
    #[inline(always)]
    pub(crate) fn word(&self, at: usize, size: usize, big_endian: bool) -> Cell {
        let read = |bytes: &[u8]| {
            let mut word = [0; 8];
            word[..size].copy_from_slice(&bytes[at..at + size]);
            let word = u64::from_le_bytes(word);
            if big_endian {
                word.swap_bytes().wrapping_shr(64 - 8 * size as u32)
            } else {
                word
            }
        };
        let tag = match self.tags(at..at + size) {
            [] => Tag::NONE,
            [first, rest @ ..] if rest.iter().all(|tag| tag == first) => *first,
            mixed if mixed.contains(&Tag::POISON) => Tag::POISON,
            _ => Tag::NONE,
        };
        Cell {
            bits: read(&self.data),
            unwritten: !read(&self.written) & low_bits(8 * size as u32),
            tag,
        }
    }

    /// Writes the low `size` bytes of a cell.
    #[inline]
    pub(crate) fn set_word(&mut self, at: usize, size: usize, big_endian: bool, cell: Cell) {
        let write = |bytes: &mut [u8], word: u64| {
            let word = if big_endian {
                word.wrapping_shl(64 - 8 * size as u32).swap_bytes()
            } else {
                word
            };
            bytes[at..at + size].copy_from_slice(&word.to_le_bytes()[..size]);
        };
        write(&mut self.data, cell.bits);
        write(&mut self.written, !cell.unwritten);
        self.set_tags(at..at + size, cell.tag);
    }

    #[inline]
    fn set_tags(&mut self, range: Range<usize>, tag: Tag) {
        if self.tags.is_empty() {
            if tag == Tag::NONE {
                return;
            }
            self.tags.resize(self.data.len(), Tag::NONE);
        }
        self.tags[range].fill(tag);
    }

    /// Sets every byte of a range to the low byte of a cell.
    pub(crate) fn fill(&mut self, range: Range<usize>, byte: Cell) {
        self.data[range.clone()].fill(byte.bits as u8);
        self.written[range.clone()].fill(!byte.unwritten as u8);
        self.set_tags(range, byte.tag);
    }

    pub(crate) fn write(&mut self, at: usize, data: &[u8]) {
        let range = at..at + data.len();
        self.data[range.clone()].copy_from_slice(data);
        self.written[range.clone()].fill(0xFF);
        self.set_tags(range, Tag::NONE);
    }

    /// Copies bytes as they are, with their poison, provenance and unwritten bits.
    pub(crate) fn copy_from(&mut self, at: usize, source: &Bytes, range: Range<usize>) {
        let target = at..at + range.len();
        self.data[target.clone()].copy_from_slice(&source.data[range.clone()]);
        self.written[target.clone()].copy_from_slice(&source.written[range.clone()]);
        let tags = source.tags(range);
        if tags.iter().all(|&tag| tag == Tag::NONE) {
            return self.set_tags(target, Tag::NONE);
        }
        self.tags.resize(self.data.len(), Tag::NONE);
        self.tags[target].copy_from_slice(tags);
    }

    /// Like `copy_from`, within one allocation. The ranges may overlap.
    pub(crate) fn copy_within(&mut self, at: usize, range: Range<usize>) {
        self.data.copy_within(range.clone(), at);
        self.written.copy_within(range.clone(), at);
        if !self.tags.is_empty() {
            self.tags.copy_within(range, at);
        }
    }
}
