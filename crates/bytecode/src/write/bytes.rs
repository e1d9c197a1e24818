//! Numbers and bytes on their way to a file.

use std::borrow::Cow;
use std::io::{self, Write};

/// Appends the format's numbers to a buffer.
pub(crate) trait Put {
    fn varint(&mut self, value: u64);

    /// A varint whose lowest bit is a flag.
    #[inline]
    fn flagged(&mut self, value: u64, flag: bool) {
        self.varint(value << 1 | u64::from(flag));
    }

    /// A varint whose lowest bit is its sign.
    fn signed(&mut self, value: i64) {
        self.varint((value << 1 ^ value >> 63) as u64);
    }

    /// The length of a list.
    fn count(&mut self, count: usize);

    /// The number of something that may be absent.
    fn optional(&mut self, number: Option<u32>) {
        self.flagged(number.unwrap_or(0).into(), number.is_some());
    }
}

impl Put for Vec<u8> {
    #[inline(always)]
    fn varint(&mut self, value: u64) {
        // Lengths are too mixed for a branch on them to be predicted.
        let length = (value | 1).ilog2() as usize / 7 + 1;
        if length > 8 {
            self.push(0);
            return self.extend_from_slice(&value.to_le_bytes());
        }
        // A copy of a fixed length needs no call.
        let end = self.len() + length;
        self.extend_from_slice(&((value << 1 | 1) << (length - 1)).to_le_bytes());
        self.truncate(end);
    }

    #[inline(always)]
    fn count(&mut self, count: usize) {
        match count {
            ..0x80 => self.push((count << 1 | 1) as u8),
            _ => self.varint(count as u64),
        }
    }
}

/// Fills a gap that was left for a varint. The format lets one be longer than it needs to be.
pub(crate) fn fill(gap: &mut [u8], value: u64) {
    let length = gap.len();
    assert!(value >> (7 * length) == 0, "a gap has room for its number");
    gap.copy_from_slice(&((value << 1 | 1) << (length - 1)).to_le_bytes()[..length]);
}

/// Bytes in parts, so that long ones can stay where they are.
#[derive(Default)]
pub(crate) struct Rope<'a> {
    parts: Vec<Cow<'a, [u8]>>,
    /// What follows the parts.
    pub(crate) tail: Vec<u8>,
}

impl<'a> Rope<'a> {
    pub(crate) fn len(&self) -> usize {
        self.parts.iter().map(|part| part.len()).sum::<usize>() + self.tail.len()
    }

    pub(crate) fn push(&mut self, part: impl Into<Cow<'a, [u8]>>) {
        const SHORTEST_PART: usize = 1 << 10;
        let part = part.into();
        if part.len() < SHORTEST_PART {
            self.tail.extend_from_slice(&part);
        } else {
            self.parts
                .extend([std::mem::take(&mut self.tail).into(), part]);
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        other.parts.into_iter().for_each(|part| self.push(part));
        self.push(other.tail);
    }

    pub(crate) fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(128 << 10, out);
        self.parts.iter().try_for_each(|part| out.write_all(part))?;
        out.write_all(&self.tail)?;
        out.flush()
    }
}
