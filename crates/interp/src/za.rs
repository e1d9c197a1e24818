//! ZA, the square array of bytes that holds all of SME's tiles.
//!
//! With elements of E bytes there are E tiles, and row `r` of tile `t` is row `r * E + t` of the
//! array. So tiles of different widths overlap here exactly as they do in hardware.

use crate::cell::Cell;
use crate::length::VectorLength;
use crate::memory::{Access, Bytes};

/// The array, and the place in the source of the op that last wrote each row.
pub(crate) struct Za {
    bytes: Bytes,
    writers: Vec<Option<u32>>,
}

/// A row or a column of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    pub(crate) tile: usize,
    pub(crate) index: usize,
    pub(crate) is_vertical: bool,
}

impl Za {
    /// An array that nothing has written.
    pub(crate) fn new(length: VectorLength, filler: u8) -> Self {
        let mut za = Self {
            bytes: Bytes::default(),
            writers: vec![None; length.bytes()],
        };
        za.bytes.reset(length.bytes() * length.bytes(), filler);
        za
    }

    /// The number of its rows, and of the bytes in each.
    pub(crate) fn side(&self) -> usize {
        self.writers.len()
    }

    /// Where a lane of a slice is, for elements of `size` bytes.
    fn offset(
        &self,
        Slice {
            tile,
            index,
            is_vertical,
        }: Slice,
        lane: usize,
        size: usize,
    ) -> usize {
        let (row, column) = if is_vertical {
            (lane, index)
        } else {
            (index, lane)
        };
        (row * size + tile) * self.side() + column * size
    }

    /// Reads a slice whose elements `element` reads.
    pub(crate) fn read(&self, slice: Slice, element: &Access, cells: &mut [Cell]) {
        for (lane, value) in cells.chunks_mut(element.layout.cells).enumerate() {
            element.read(
                &self.bytes,
                self.offset(slice, lane, element.layout.size as usize),
                value,
            );
        }
    }

    /// Writes a slice on behalf of the op at `writer`.
    pub(crate) fn write(&mut self, slice: Slice, element: &Access, cells: &[Cell], writer: u32) {
        for (lane, value) in cells.chunks(element.layout.cells).enumerate() {
            let offset = self.offset(slice, lane, element.layout.size as usize);
            let side = self.side();
            element.write(&mut self.bytes, offset, value, 0);
            self.writers[offset / side] = Some(writer);
        }
    }

    /// Clears those of the eight 64-bit tiles whose bits are set in `mask`.
    pub(crate) fn zero(&mut self, mask: u8, writer: u32) {
        let side = self.side();
        for row in (0..side).filter(|row| mask >> (row % 8) & 1 != 0) {
            self.bytes.fill(row * side..(row + 1) * side, Cell::ZERO);
            self.writers[row] = Some(writer);
        }
    }

    /// The op that last wrote a row of the array.
    pub(crate) fn writer(&self, row: usize) -> Option<u32> {
        self.writers[row]
    }

    /// The bytes of a row of the array.
    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = Cell> {
        (0..self.side()).map(move |column| self.bytes.word(row * self.side() + column, 1, false))
    }
}
