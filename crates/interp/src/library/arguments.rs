//! How library functions take their arguments and reach the program's memory.

use inreg_ir::FloatKind;

use super::variadic::take_slot;
use crate::cell::{Cell, sign_extend};
use crate::code::Datum;
use crate::layout::Scalar;
use crate::machine::Machine;
use crate::stop::{Fault, Result};

/// The arguments that are not taken yet.
pub(crate) struct Arguments<'a> {
    rest: &'a [Datum],
    /// Where the rest are in memory, once a `va_list` stands for them.
    pub(super) spilled: Option<Cell>,
}

pub(super) fn wrong_type() -> Fault {
    Fault::undefined("a library function is given an argument of the wrong type")
}

impl<'a> Arguments<'a> {
    pub(crate) fn new(arguments: &'a [Datum]) -> Self {
        Self {
            rest: arguments,
            spilled: None,
        }
    }

    pub(super) fn datum(&mut self) -> Result<&'a Datum> {
        self.rest
            .split_off_first()
            .ok_or_else(|| Fault::undefined("a library function is given too few arguments"))
    }

    /// An integer or a pointer as it is, with its width.
    pub(super) fn cell(&mut self, machine: &mut Machine<'_>) -> Result<(Cell, u32)> {
        if let Some(next) = &mut self.spilled {
            return Ok((machine.world.memory.word(take_slot(next, 8), 8, false)?, 64));
        }
        let datum = self.datum()?;
        match (datum.layout.scalar(), &datum.cells[..]) {
            (Some(Scalar::Int(width) | Scalar::Pointer(width)), &[cell]) => Ok((cell, width)),
            _ => Err(wrong_type()),
        }
    }

    pub(super) fn pointer(&mut self, machine: &mut Machine<'_>) -> Result<Cell> {
        let (cell, _) = self.cell(machine)?;
        settle(machine, cell).map(|_| cell)
    }

    pub(super) fn size(&mut self, machine: &mut Machine<'_>) -> Result<u64> {
        Ok(self.pointer(machine)?.bits)
    }

    pub(super) fn int(&mut self, machine: &mut Machine<'_>) -> Result<i64> {
        let (cell, width) = self.cell(machine)?;
        Ok(sign_extend(settle(machine, cell)?, width))
    }

    /// A float of any format, and that format. `is_long` says what to expect in a `va_list`.
    pub(super) fn float(
        &mut self,
        machine: &mut Machine<'_>,
        is_long: bool,
    ) -> Result<(f64, FloatKind)> {
        if self.spilled.is_some() && is_long {
            return Err(Fault::unsupported("a 'long double' in a 'va_list'"));
        } else if self.spilled.is_some() {
            return Ok((f64::from_bits(self.size(machine)?), FloatKind::F64));
        }
        let datum = self.datum()?;
        let Some(Scalar::Float(kind)) = datum.layout.scalar() else {
            return Err(wrong_type());
        };
        let bits = datum.cells.iter().try_rfold(0u128, |bits, &cell| {
            settle(machine, cell).map(|word| bits << 64 | u128::from(word))
        })?;
        match kind.decode(bits) {
            value if value.is_nan() || kind.encode(value) == bits => Ok((value, kind)),
            _ => Err(Fault::unsupported(
                "a library function on a 'long double' that no 'double' equals",
            )),
        }
    }

    /// The text that the next argument points to.
    pub(super) fn string(&mut self, machine: &mut Machine<'_>) -> Result<Vec<u8>> {
        let pointer = self.pointer(machine)?;
        read_string(machine, pointer, u64::MAX)
    }
}

fn settle(machine: &mut Machine<'_>, cell: Cell) -> Result<u64> {
    machine.world.settle(cell, "a library function is given")
}

/// A byte whose value matters.
pub(super) fn read_byte(machine: &mut Machine<'_>, pointer: Cell, offset: u64) -> Result<u8> {
    machine.world.spend(1)?;
    let cell = machine
        .world
        .memory
        .word(pointer.offset(offset), 1, false)?;
    let cell = machine.world.memory.expose(cell);
    Ok(settle(machine, cell)? as u8)
}

/// The bytes before the first zero, or the first `most` bytes if that is fewer.
pub(super) fn read_string(machine: &mut Machine<'_>, pointer: Cell, most: u64) -> Result<Vec<u8>> {
    (0..most)
        .map(|offset| read_byte(machine, pointer, offset))
        .take_while(|byte| !matches!(byte, Ok(0)))
        .collect()
}

pub(super) fn write_string(machine: &mut Machine<'_>, pointer: Cell, text: &[u8]) -> Result {
    machine.world.memory.write(pointer, &[text, &[0]].concat())
}

pub(super) fn write_int(
    machine: &mut Machine<'_>,
    pointer: Cell,
    size: usize,
    value: Cell,
) -> Result {
    machine
        .world
        .memory
        .set_word(pointer, size, machine.program.is_big_endian(), value)
}

pub(crate) fn write_pointer(machine: &mut Machine<'_>, pointer: Cell, value: Cell) -> Result {
    write_int(machine, pointer, machine.program.pointer_size(), value)
}

pub(crate) fn read_pointer(machine: &mut Machine<'_>, pointer: Cell) -> Result<Cell> {
    machine.world.memory.word(
        pointer,
        machine.program.pointer_size(),
        machine.program.is_big_endian(),
    )
}
