//! Loading and storing values of a type.

use std::rc::Rc;

use super::{Bytes, Memory};
use crate::cell::{BitString, Cell, Tag, cells_for, normalize};
use crate::layout::{Form, Layout, Scalar};
use crate::stop::{Fault, Result};

/// How one op reads or writes memory.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub(crate) layout: Rc<Layout>,
    /// The bits of the address that the op promises are zero.
    misalignment: u64,
    big_endian: bool,
    /// Whether a value that is not wholly written loads as poison.
    needs_writing: bool,
    /// The size of a scalar that fills 1, 2, 4 or 8 bytes, or else zero.
    word: u8,
    is_pointer: bool,
}

impl Access {
    pub(crate) fn new(layout: Rc<Layout>, big_endian: bool) -> Self {
        let word = match layout.form {
            Form::Scalar(scalar) if matches!(scalar.width(), 8 | 16 | 32 | 64) => layout.size as u8,
            _ => 0,
        };
        let is_pointer = matches!(layout.form, Form::Scalar(Scalar::Pointer(_)));
        Self {
            layout,
            misalignment: 0,
            big_endian,
            needs_writing: false,
            word,
            is_pointer,
        }
    }

    #[must_use]
    pub(crate) fn aligned(self, align: Option<i64>) -> Self {
        let align = align
            .map(|align| align as u64)
            .filter(|align| align.is_power_of_two());
        Self {
            misalignment: align.map_or(0, |align| align - 1),
            ..self
        }
    }

    /// The same access, for a type that has no zero to stand for an arbitrary value.
    #[must_use]
    pub(crate) fn unwritten_is_poison(self) -> Self {
        Self {
            needs_writing: true,
            word: 0,
            ..self
        }
    }

    #[inline]
    pub(crate) fn load(&self, memory: &mut Memory, pointer: Cell, value: &mut [Cell]) -> Result {
        let pointer = memory.for_reading(pointer, self.layout.size, Some(&self.layout))?;
        let (bytes, at) = memory.readable(pointer, self.layout.size)?;
        check_alignment(pointer, self.misalignment)?;
        let is_loaded = match self.word {
            8 => self.load_word::<8>(memory, (bytes, at), value),
            4 => self.load_word::<4>(memory, (bytes, at), value),
            2 => self.load_word::<2>(memory, (bytes, at), value),
            1 => self.load_word::<1>(memory, (bytes, at), value),
            _ => false,
        };
        if !is_loaded {
            self.load_parts(memory, pointer, &mut value[..self.layout.cells])?;
        }
        Ok(())
    }

    /// Loads a scalar of `SIZE` bytes, unless those hold parts of pointers. Says whether it did.
    #[inline(always)]
    fn load_word<const SIZE: usize>(
        &self,
        memory: &Memory,
        (bytes, at): (&Bytes, usize),
        value: &mut [Cell],
    ) -> bool {
        let cell = bytes.word(at, SIZE, self.big_endian);
        let is_untagged = || {
            bytes
                .tags(at..at + SIZE)
                .iter()
                .all(|&tag| tag == Tag::NONE)
        };
        if self.is_pointer && cell.tag.is_provenance() {
            value[0] = cell;
        } else if is_untagged() {
            value[0] = if self.is_pointer {
                memory.with_provenance(cell)
            } else {
                cell
            };
        } else if cell.is_poison() {
            value[0] = Cell::POISON;
        } else {
            return false;
        }
        true
    }

    #[inline(never)]
    fn load_parts(&self, memory: &mut Memory, pointer: Cell, value: &mut [Cell]) -> Result {
        let (bytes, at) = memory.readable(pointer, self.layout.size)?;
        let mut tags = bytes.tags(at..at + self.layout.size as usize).to_vec();
        self.read(bytes, at, value);
        // Any pointer in these bytes may now be held as a number.
        tags.dedup();
        tags.into_iter()
            .for_each(|tag| _ = memory.expose(Cell { tag, ..Cell::ZERO }));
        self.layout.runs(0, 0, &mut |_, cell, scalar, count| {
            for cell in &mut value[cell..][..count * scalar.cells()] {
                *cell = if let Scalar::Pointer(_) = scalar {
                    memory.with_provenance(*cell)
                } else {
                    memory.expose(*cell)
                };
            }
        });
        if self.needs_writing && value.iter().any(|cell| cell.unwritten != 0) {
            value.fill(Cell::POISON);
        }
        Ok(())
    }

    /// A value as it is in memory. Unlike a load, this exposes nothing.
    pub(crate) fn peek(&self, memory: &Memory, pointer: Cell) -> Result<Vec<Cell>> {
        let (bytes, at) = memory.readable(pointer, self.layout.size)?;
        let mut value = vec![Cell::ZERO; self.layout.cells];
        self.read(bytes, at, &mut value);
        Ok(value)
    }

    pub(crate) fn read(&self, bytes: &Bytes, at: usize, value: &mut [Cell]) {
        self.layout.runs(0, 0, &mut |offset, cell, scalar, count| {
            self.read_run(
                bytes,
                at + offset as usize,
                scalar,
                &mut value[cell..][..count * scalar.cells()],
            );
        });
    }

    fn read_run(&self, bytes: &Bytes, at: usize, scalar: Scalar, cells: &mut [Cell]) {
        let lanes = cells.len() / scalar.cells();
        let width = scalar.width();
        if lanes > 1 && !width.is_multiple_of(8) {
            let (each, whole) = self.packing(lanes, width);
            let mut packed = vec![Cell::ZERO; cells_for(whole.width)];
            self.read_run(bytes, at, Scalar::Int(whole.width), &mut packed);
            return cells.copy_from_slice(&whole.recut(&packed, each));
        }
        let size = width.div_ceil(8) as usize;
        for (lane, number) in cells.chunks_mut(scalar.cells()).enumerate() {
            for (cell, (start, length)) in number.iter_mut().zip(self.words(size)) {
                *cell = bytes.word(at + lane * size + start, length, self.big_endian);
            }
            normalize(number, width);
        }
    }

    #[inline]
    pub(crate) fn store(&self, memory: &mut Memory, pointer: Cell, value: &[Cell]) -> Result {
        let filler = memory.filler;
        memory.overwrite(pointer, self.layout.size, |bytes, at| {
            self.write(bytes, at, value, filler)
        })?;
        check_alignment(pointer, self.misalignment)
    }

    /// Writes a value, with unwritten bits of `filler` as its padding.
    #[inline]
    pub(crate) fn write(&self, bytes: &mut Bytes, at: usize, value: &[Cell], filler: u8) {
        match self.word {
            8 => bytes.set_word(at, 8, self.big_endian, value[0]),
            4 => bytes.set_word(at, 4, self.big_endian, value[0]),
            2 => bytes.set_word(at, 2, self.big_endian, value[0]),
            1 => bytes.set_word(at, 1, self.big_endian, value[0]),
            _ => self.store_parts(bytes, at, value, filler),
        }
    }

    fn store_parts(&self, bytes: &mut Bytes, at: usize, value: &[Cell], filler: u8) {
        if self.layout.scalar().is_none() {
            let padding = Cell {
                bits: filler.into(),
                unwritten: 0xFF,
                tag: Tag::NONE,
            };
            bytes.fill(at..at + self.layout.size as usize, padding);
        }
        self.layout.runs(0, 0, &mut |offset, cell, scalar, count| {
            self.write_run(
                bytes,
                at + offset as usize,
                scalar,
                &value[cell..][..count * scalar.cells()],
            );
        });
    }

    fn write_run(&self, bytes: &mut Bytes, at: usize, scalar: Scalar, cells: &[Cell]) {
        let lanes = cells.len() / scalar.cells();
        let width = scalar.width();
        if lanes > 1 && !width.is_multiple_of(8) {
            let (each, whole) = self.packing(lanes, width);
            return self.write_run(
                bytes,
                at,
                Scalar::Int(whole.width),
                &each.recut(cells, whole),
            );
        }
        let size = width.div_ceil(8) as usize;
        for (lane, number) in cells.chunks(scalar.cells()).enumerate() {
            for (index, (&cell, (start, length))) in number.iter().zip(self.words(size)).enumerate()
            {
                // The bits that round an odd width up to whole bytes are unspecified.
                let spare = u64::MAX.checked_shl(width - 64 * index as u32).unwrap_or(0);
                let cell = Cell {
                    unwritten: cell.unwritten | spare,
                    ..cell
                };
                bytes.set_word(at + lane * size + start, length, self.big_endian, cell);
            }
        }
    }

    /// Where each cell of a number of `size` bytes starts, and how many bytes it has.
    fn words(&self, size: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..size).step_by(8).map(move |low| {
            let length = (size - low).min(8);
            (
                if self.big_endian {
                    size - low - length
                } else {
                    low
                },
                length,
            )
        })
    }

    /// Lanes that do not fill whole bytes, and the one integer that they are in memory.
    fn packing(&self, lanes: usize, width: u32) -> (BitString, BitString) {
        let each = BitString {
            lanes,
            width,
            big_endian: self.big_endian,
        };
        (
            each,
            BitString {
                lanes: 1,
                width: lanes as u32 * width,
                ..each
            },
        )
    }
}

/// Fails unless the bits of `misalignment` are zero in an address.
#[inline]
pub(crate) fn check_alignment(pointer: Cell, misalignment: u64) -> Result {
    if pointer.bits & misalignment == 0 {
        return Ok(());
    }
    Err(misaligned(pointer.bits, misalignment + 1))
}

#[cold]
fn misaligned(address: u64, promised: u64) -> Fault {
    let actual = 1u64 << address.trailing_zeros();
    Fault::undefined(format!(
        "an address that should be aligned to {promised} bytes is aligned to {actual}"
    ))
}
