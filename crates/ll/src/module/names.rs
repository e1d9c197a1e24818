//! The names of values and blocks.

use inreg_base::{Id, IdVec};
use inreg_ir::{Block, Value};

use crate::cursor::Span;

/// What the values and blocks of a body are called, without the `%`, quotes or escapes. One that
/// has no name is printed with a number.
#[derive(Clone, Default)]
pub struct LocalNames {
    bytes: Vec<u8>,
    values: IdVec<Value, Span>,
    blocks: IdVec<Block, Span>,
    /// How many values the body had when it had been read.
    read_values: Option<usize>,
}

impl LocalNames {
    /// The name of a value.
    #[inline]
    pub fn value(&self, value: Value) -> Option<&[u8]> {
        self.text(*self.values.get(value)?)
    }

    /// The name of a block.
    #[inline]
    pub fn block(&self, block: Block) -> Option<&[u8]> {
        self.text(*self.blocks.get(block)?)
    }

    /// Names a value. The empty name takes its name away.
    #[inline]
    pub fn set_value(&mut self, value: Value, name: &[u8]) {
        self.values.grow(value.index() + 1, Span::default());
        self.values[value] = self.keep(name);
    }

    /// Names a block. The empty name takes its name away.
    #[inline]
    pub fn set_block(&mut self, block: Block, name: &[u8]) {
        self.blocks.grow(block.index() + 1, Span::default());
        self.blocks[block] = self.keep(name);
    }

    /// The values that have names.
    pub fn named_values(&self) -> impl Iterator<Item = Value> {
        self.values
            .keys()
            .filter(|&value| !self.values[value].is_empty())
    }

    /// Says that the body has been read, with `value_count` values. One that a pass makes later
    /// from `%x` is then printed as `%x.0`.
    pub fn finish_reading(&mut self, value_count: usize) {
        self.read_values = Some(value_count);
    }

    /// Whether a value was made after the body was read.
    #[inline]
    pub(crate) fn is_new(&self, value: Value) -> bool {
        self.read_values.is_some_and(|count| value.index() >= count)
    }

    /// Forgets every name, and keeps the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.values.clear();
        self.blocks.clear();
        self.read_values = None;
    }

    #[inline]
    fn text(&self, span: Span) -> Option<&[u8]> {
        (!span.is_empty()).then(|| &self.bytes[span.range()])
    }

    #[inline]
    fn keep(&mut self, name: &[u8]) -> Span {
        self.bytes.extend_from_slice(name);
        Span::new(self.bytes.len() - name.len(), self.bytes.len())
    }
}
