//! Numbers and bytes, read with a check of every bound.

use inreg_base::Diagnostic;
use smallvec::SmallVec;

use crate::Parsed;
use crate::encoding::{PADDING, section};

/// A place in one part of a file.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'s> {
    file: &'s [u8],
    at: usize,
    end: usize,
}

/// An error at an offset in a file, which is shorter than 4 GiB.
#[inline(always)]
pub(crate) fn error<T>(offset: u32, message: impl Into<String>) -> Parsed<T> {
    Err(Diagnostic::new(offset, message))
}

impl<'s> Cursor<'s> {
    pub(crate) fn new(file: &'s [u8], start: u32, end: u32) -> Self {
        Self {
            file,
            at: start as usize,
            end: end as usize,
        }
    }

    #[inline]
    pub(crate) fn offset(&self) -> u32 {
        self.at as u32
    }

    #[inline]
    pub(crate) fn remaining(&self) -> usize {
        self.end - self.at
    }

    pub(crate) fn rest(&self) -> &'s [u8] {
        &self.file[self.at..self.end]
    }

    /// The bytes that were read since the cursor was at `start`.
    pub(crate) fn since(&self, start: u32) -> &'s [u8] {
        &self.file[start as usize..self.at]
    }

    // The cold functions take the cursor by value, so that the hot ones can keep it in registers.
    #[cold]
    fn overrun(self) -> Diagnostic {
        let message = if self.end == self.file.len() {
            "the bytecode is cut short"
        } else {
            "this runs over the end of its part of the bytecode"
        };
        Diagnostic::new(self.offset(), message)
    }

    /// Fails unless all of the part, which a message calls `what`, has been read.
    #[inline]
    pub(crate) fn finish(&self, what: &str) -> Parsed<()> {
        match self.remaining() {
            0 => Ok(()),
            left => error(
                self.offset(),
                format!("{left} byte(s) are left over after {what}"),
            ),
        }
    }

    #[inline(always)]
    pub(crate) fn byte(&mut self) -> Parsed<u8> {
        if self.at == self.end {
            return Err(self.overrun());
        }
        self.at += 1;
        Ok(self.file[self.at - 1])
    }

    pub(crate) fn bool(&mut self) -> Parsed<bool> {
        Ok(self.byte()? != 0)
    }

    /// The next `length` bytes, as a part of their own.
    #[inline]
    pub(crate) fn part(&mut self, length: u64) -> Parsed<Self> {
        if length > self.remaining() as u64 {
            return Err(self.overrun());
        }
        let start = self.at;
        self.at += length as usize;
        Ok(Self {
            file: self.file,
            at: start,
            end: self.at,
        })
    }

    /// A length, and that many bytes.
    #[inline]
    pub(crate) fn sized_part(&mut self) -> Parsed<Self> {
        let length = self.varint()?;
        self.part(length)
    }

    /// A number of one to nine bytes. The first has a low zero bit for each of the others.
    #[inline(always)]
    pub(crate) fn varint(&mut self) -> Parsed<u64> {
        // Lengths are too mixed for a branch on them to be predicted.
        if let Some(&word) = self
            .file
            .get(self.at..self.at + 8)
            .and_then(<[u8]>::first_chunk)
        {
            let word = u64::from_le_bytes(word);
            let length = word.trailing_zeros() as usize + 1;
            if length <= 8 && self.at + length <= self.end {
                self.at += length;
                return Ok(word << (64 - 8 * length) >> (64 - 7 * length));
            }
        }
        let (value, next) = self.varint_by_bytes()?;
        self.at = next;
        Ok(value)
    }

    #[cold]
    fn varint_by_bytes(mut self) -> Parsed<(u64, usize)> {
        let first = self.rest().first().copied().unwrap_or(0);
        let length = first.trailing_zeros() as usize + 1;
        let mut bytes = [0; 16];
        bytes[..length].copy_from_slice(self.part(length as u64)?.rest());
        Ok((
            (u128::from_le_bytes(bytes) >> length.min(8)) as u64,
            self.at,
        ))
    }

    /// Skips a varint if it is 0, and says whether it was.
    #[inline(always)]
    pub(crate) fn eat_zero(&mut self) -> bool {
        let is_zero = self.at < self.end && self.file[self.at] == 1;
        self.at += usize::from(is_zero);
        is_zero
    }

    /// A varint whose lowest bit is its sign.
    pub(crate) fn signed(&mut self) -> Parsed<i64> {
        let (magnitude, is_negative) = self.flagged()?;
        Ok(if is_negative { !magnitude } else { magnitude } as i64)
    }

    /// A varint whose lowest bit is a flag.
    #[inline(always)]
    pub(crate) fn flagged(&mut self) -> Parsed<(u64, bool)> {
        let value = self.varint()?;
        Ok((value >> 1, value & 1 == 1))
    }

    /// A varint that fits 32 bits.
    pub(crate) fn u32(&mut self) -> Parsed<u32> {
        let start = self.offset();
        u32::try_from(self.varint()?).or_else(|_| error(start, "this number is too large"))
    }

    /// The length of a list whose items each take at least a byte of this part.
    #[inline(always)]
    pub(crate) fn count(&mut self) -> Parsed<usize> {
        // Nearly all take one byte.
        let count = match self.file.get(self.at) {
            Some(&byte) if byte & 1 == 1 && self.at < self.end => {
                self.at += 1;
                u64::from(byte >> 1)
            }
            _ => self.varint()?,
        };
        if count > self.remaining() as u64 {
            return Err(self.overrun());
        }
        Ok(count as usize)
    }

    /// A length, and that many items.
    pub(crate) fn list<T, const N: usize>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<SmallVec<[T; N]>>
    where
        [T; N]: smallvec::Array<Item = T>,
    {
        let mut items = SmallVec::new();
        for _ in 0..self.count()? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The number of one of `count` things, which a message calls `what`.
    #[inline(always)]
    pub(crate) fn index(&mut self, count: usize, what: &str) -> Parsed<usize> {
        let start = self.offset();
        in_range(start, self.varint()?, count, what)
    }

    /// Likewise, with a flag.
    #[inline]
    pub(crate) fn flagged_index(&mut self, count: usize, what: &str) -> Parsed<(usize, bool)> {
        let start = self.offset();
        let (index, flag) = self.flagged()?;
        Ok((in_range(start, index, count, what)?, flag))
    }

    /// An alignment, which is a power of two.
    pub(crate) fn alignment(&mut self) -> Parsed<u32> {
        let start = self.offset();
        match self.u32()? {
            alignment if alignment.is_power_of_two() => Ok(alignment),
            other => error(start, format!("the alignment {other} is no power of two")),
        }
    }

    /// Skips the padding up to a multiple of `alignment` from the start of the file.
    pub(crate) fn align(&mut self, alignment: u32) -> Parsed<()> {
        while !self.offset().is_multiple_of(alignment) {
            if self.byte()? != PADDING {
                return error(self.offset() - 1, "expected padding");
            }
        }
        Ok(())
    }

    /// The id and the content of a section.
    #[inline]
    pub(crate) fn section(&mut self) -> Parsed<(u8, Self)> {
        let id = self.byte()?;
        let length = self.varint()?;
        if id & section::IS_ALIGNED != 0 {
            let alignment = self.alignment()?;
            self.align(alignment)?;
        }
        Ok((id & !section::IS_ALIGNED, self.part(length)?))
    }

    /// The content of a section that must have this id.
    #[inline]
    pub(crate) fn nested_section(&mut self, wanted: u8) -> Parsed<Self> {
        let start = self.offset();
        match self.section()? {
            (id, content) if id == wanted => Ok(content),
            _ => error(
                start,
                format!("expected a section of {}", section::NAMES[wanted as usize]),
            ),
        }
    }
}

/// Checks a number that was read at `offset`, and that refers to one of `count` things.
#[inline(always)]
pub(crate) fn in_range(offset: u32, index: u64, count: usize, what: &str) -> Parsed<usize> {
    #[cold]
    fn out_of_range(offset: u32, index: u64, count: usize, what: &str) -> Diagnostic {
        Diagnostic::new(
            offset,
            format!("this refers to {what} {index}, but there are only {count}"),
        )
    }
    if index < count as u64 {
        Ok(index as usize)
    } else {
        Err(out_of_range(offset, index, count, what))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::write::Put;

    #[test]
    fn varints_of_every_length_come_back() {
        for value in (0..64).flat_map(|bit| [1 << bit, (1 << bit) - 1, u64::MAX >> bit]) {
            // The quick way needs bytes after the number, and the slow way is for the last ones.
            for after in [0, 8] {
                let mut bytes = Vec::new();
                bytes.varint(value);
                bytes.signed(value as i64);
                let end = bytes.len() as u32;
                bytes.resize(bytes.len() + after, 0xFF);
                let mut cursor = Cursor::new(&bytes, 0, end);
                assert_eq!(cursor.varint(), Ok(value));
                assert_eq!(cursor.signed(), Ok(value as i64));
                assert!(cursor.varint().is_err());
            }
        }
    }
}
