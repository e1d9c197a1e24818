//! A record that has been read, and a cursor over its operands.

use std::ops::Range;

use inreg_base::Diagnostic;

use crate::Result;

/// A code and a list of numbers. Readers reuse one for a whole block.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub code: u32,
    pub operands: Vec<u64>,
    /// The bytes of the file that are its blob, if it has one.
    pub blob: Range<usize>,
    /// The byte at which it starts.
    pub offset: u32,
}

impl Record {
    #[inline]
    pub(crate) fn fields(&self) -> Fields<'_> {
        Fields {
            rest: &self.operands,
            offset: self.offset,
        }
    }

    /// The operand at `index`. Later releases add operands, so a missing one is 0.
    #[inline]
    pub(crate) fn get(&self, index: usize) -> u64 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    #[cold]
    pub(crate) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.offset, message)
    }

    /// The error for a code that no supported release writes in a block of `what`.
    #[cold]
    pub(crate) fn unknown(&self, what: &str) -> Diagnostic {
        self.error(format!(
            "no release from LLVM 14 to 22 has {what} with the code {}",
            self.code
        ))
    }
}

/// The operands of a record that are still to be read.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'r> {
    pub rest: &'r [u64],
    /// The byte at which the record starts.
    pub offset: u32,
}

impl<'r> Fields<'r> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Result<u64> {
        match self.rest.split_off_first() {
            Some(&operand) => Ok(operand),
            None => Err(self.too_few()),
        }
    }

    /// The next operand, or 0 if the record has ended.
    #[inline]
    pub(crate) fn optional(&mut self) -> u64 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    /// The next operand, which must be at most `limit`. An error calls it `what`.
    pub(crate) fn at_most(&mut self, limit: u32, what: &str) -> Result<u32> {
        match self.next()? {
            number if number <= limit.into() => Ok(number as u32),
            number => Err(self.error(format!("{what} cannot be {number}"))),
        }
    }

    /// The next `count` operands.
    pub(crate) fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        let taken = usize::try_from(count).ok();
        let taken = taken.and_then(|count| self.rest.split_off(..count));
        taken.ok_or_else(|| self.too_few())
    }

    /// The next `count` operands, as the bytes of a string. Where C's `char` is signed, LLVM writes
    /// those from 0x80 on as negative numbers of 32 or 64 bits.
    pub(crate) fn bytes(&mut self, count: u64) -> Result<Vec<u8>> {
        let operands = self.take(count)?;
        let is_character = |&operand: &u64| (-0x80..=0xFF).contains(&(operand as i32));
        if !operands.iter().all(is_character) {
            return Err(self.error("a character of this string does not fit a byte"));
        }
        Ok(operands.iter().map(|&operand| operand as u8).collect())
    }

    /// All the remaining operands, as the bytes of a string.
    pub(crate) fn string(&mut self) -> Result<Vec<u8>> {
        self.bytes(self.rest.len() as u64)
    }

    /// The entry of `table` that `id` names. An error calls it `what`.
    #[inline]
    pub(crate) fn look_up<'t, T>(&self, table: &'t [T], id: u64, what: &str) -> Result<&'t T> {
        let found = usize::try_from(id).ok().and_then(|id| table.get(id));
        found.ok_or_else(|| self.undefined(what, id))
    }

    /// Like [`look_up`](Self::look_up), for an id that counts from 1 and is 0 for "none".
    #[inline]
    pub(crate) fn look_up_optional<'t, T>(
        &self,
        table: &'t [T],
        id: u64,
        what: &str,
    ) -> Result<Option<&'t T>> {
        let index = id.checked_sub(1);
        index.map(|id| self.look_up(table, id, what)).transpose()
    }

    #[cold]
    pub(crate) fn undefined(&self, what: &str, id: u64) -> Diagnostic {
        self.error(format!("there is no {what} number {id}"))
    }

    #[cold]
    pub(crate) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.offset, message)
    }

    #[cold]
    fn too_few(&self) -> Diagnostic {
        self.error("this record has too few operands")
    }
}

/// A signed number is stored as its magnitude, above a sign bit. "Minus zero" is `i64::MIN`.
#[inline]
pub(crate) fn to_signed(operand: u64) -> i64 {
    match (operand & 1, (operand >> 1) as i64) {
        (0, magnitude) => magnitude,
        (_, 0) => i64::MIN,
        (_, magnitude) => -magnitude,
    }
}

/// The inverse of [`to_signed`].
#[inline]
pub(crate) fn from_signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}
