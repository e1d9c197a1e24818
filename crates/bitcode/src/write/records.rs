//! Records that wait to be written.

use crate::bitstream::Writer;

/// A list of records.
///
/// A function's constants are numbered before its instructions, and are only found by going through
/// those. So the instructions wait here, and the operands that depend on the number of constants
/// are adjusted when they are written.
#[derive(Default)]
pub(crate) struct Records {
    /// For each record, its length above its code, and then its operands.
    words: Vec<u64>,
    /// Where the record that is being added starts.
    start: usize,
    /// The operands that the number of constants is still to be added to.
    shifted: Vec<usize>,
}

impl Records {
    pub(crate) fn clear(&mut self) {
        self.words.clear();
        self.shifted.clear();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    #[inline]
    pub(super) fn begin(&mut self, code: u32) {
        self.start = self.words.len();
        self.words.push(code.into());
    }

    #[inline]
    pub(super) fn push(&mut self, operand: impl Into<u64>) {
        self.words.push(operand.into());
    }

    #[inline]
    pub(super) fn extend(&mut self, operands: impl IntoIterator<Item = u64>) {
        self.words.extend(operands);
    }

    /// Has the number of constants added to the last operand, which is a 32-bit number.
    #[inline]
    pub(super) fn shift_last(&mut self) {
        self.shifted.push(self.words.len() - 1);
    }

    #[inline]
    pub(super) fn end(&mut self) {
        let length = self.words.len() - self.start - 1;
        self.words[self.start] |= (length as u64) << 32;
    }

    #[inline]
    pub(super) fn add(&mut self, code: u32, operands: impl IntoIterator<Item = u64>) {
        self.begin(code);
        self.extend(operands);
        self.end();
    }

    /// Adds a record of some numbers and then the bytes of a string.
    pub(super) fn add_string(&mut self, code: u32, numbers: &[u64], text: &[u8]) {
        let bytes = text.iter().map(|&byte| byte.into());
        self.add(code, numbers.iter().copied().chain(bytes));
    }

    /// Adjusts the operands that were waiting for the number of constants.
    pub(super) fn shift(&mut self, constants: u32) {
        for position in self.shifted.drain(..) {
            let operand = &mut self.words[position];
            *operand = (*operand as u32).wrapping_add(constants).into();
        }
    }

    pub(crate) fn write(&self, writer: &mut Writer<'_>) {
        let mut rest = self.words.as_slice();
        while let [header, after @ ..] = rest {
            let operands;
            (operands, rest) = after.split_at((header >> 32) as usize);
            writer.record(*header as u32, operands);
        }
    }

    /// Writes them as a block, unless there are none.
    pub(crate) fn write_block(&self, id: u32, writer: &mut Writer<'_>) {
        if !self.is_empty() {
            writer.enter(id);
            self.write(writer);
            writer.exit();
        }
    }
}
