//! Variadic functions that the program defines.
//!
//! Front ends expand `va_arg` into code that knows the target's `va_list`. So the further arguments
//! are laid out as they would be on the stack, and the list says that the registers are used up.

use crate::cell::Cell;
use crate::code::{Call, Datum};
use crate::machine::Machine;
use crate::memory::{Access, DEFAULT_ALIGN, Memory, Origin, Request};
use crate::program::Program;
use crate::stop::{Fault, Result};
use inreg_dialects::llvm::names;

/// What a `va_list` is on the module's target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListFormat {
    /// Two counts of register bytes used, then the pointer. A module with no target has this one.
    X86,
    /// The pointer, two more, and two counts of register bytes left.
    Arm,
    Pointer,
}

impl ListFormat {
    pub(crate) fn of(program: &Program<'_>) -> Result<Self> {
        let triple = String::from_utf8_lossy(program.triple());
        Ok(match () {
            () if program.is_big_endian() || program.pointer_bits() != 64 => {
                return Err(Fault::unsupported(
                    "a 'va_list' on a target that is not 64-bit and little-endian",
                ));
            }
            () if triple.contains("windows") => Self::Pointer,
            () if triple.is_empty() || triple.starts_with("x86_64") => Self::X86,
            () if triple.starts_with("aarch64") && !triple.contains("apple") => Self::Arm,
            () => Self::Pointer,
        })
    }

    pub(crate) fn size(self) -> u64 {
        match self {
            Self::X86 => 24,
            Self::Arm => 32,
            Self::Pointer => 8,
        }
    }

    /// Where a list keeps the address of the next argument.
    fn cursor(self, list: Cell) -> Cell {
        list.offset(if self == Self::X86 { 8 } else { 0 })
    }

    pub(crate) fn start(self, memory: &mut Memory, list: Cell, arguments: Cell) -> Result {
        const X86_REGISTERS_USED: u64 = 176 << 32 | 48;
        memory.fill(list, Cell::ZERO, self.size())?;
        memory.set_word(list, 8, false, Cell::new(X86_REGISTERS_USED))?;
        memory.set_word(self.cursor(list), 8, false, arguments)
    }

    /// The address of the next argument, which has `size` bytes. The list moves past it.
    pub(crate) fn advance(self, memory: &mut Memory, list: Cell, size: u64) -> Result<Cell> {
        let mut next = memory.word(self.cursor(list), 8, false)?;
        let address = take_slot(&mut next, size);
        memory
            .set_word(self.cursor(list), 8, false, next)
            .map(|()| address)
    }

    /// The address of the next argument of a list that was itself passed to a function.
    pub(super) fn passed(self, memory: &mut Memory, list: Cell) -> Result<Cell> {
        if self == Self::Pointer {
            Ok(list)
        } else {
            memory.word(self.cursor(list), 8, false)
        }
    }
}

/// Moves past a scalar of `size` bytes and returns its address.
pub(super) fn take_slot(next: &mut Cell, size: u64) -> Cell {
    let address = next.offset(next.bits.wrapping_neg() % if size > 8 { 16 } else { 8 });
    *next = address.offset(size.next_multiple_of(8));
    address
}

/// Puts the further arguments of a call in a stack slot of the callee.
pub(crate) fn spill_arguments(machine: &mut Machine<'_>, arguments: &[Datum]) -> Result<Cell> {
    let place = |next: &mut Cell, argument: &Datum| match argument.layout.scalar() {
        Some(_) => take_slot(next, argument.layout.size),
        None => std::mem::replace(next, next.offset(argument.layout.size.next_multiple_of(8))),
    };
    let mut end = Cell::ZERO;
    let offsets = Vec::from_iter(
        arguments
            .iter()
            .map(|argument| place(&mut end, argument).bits),
    );
    let request = Request {
        origin: Origin::Stack,
        size: end.bits,
        align: DEFAULT_ALIGN,
        address_bits: machine.program.pointer_bits(),
    };
    let start = machine.world.allocate(request)?;
    machine.world.memory.fill(start, Cell::ZERO, request.size)?;
    for (argument, offset) in arguments.iter().zip(offsets) {
        Access::new(argument.layout.clone(), false).store(
            &mut machine.world.memory,
            start.offset(offset),
            &argument.cells,
        )?;
    }
    Ok(start)
}

/// Replaces each `byval` pointer after the first `fixed` arguments by the bytes that it points to.
pub(crate) fn inline_copied_arguments(
    machine: &mut Machine<'_>,
    call: &Call,
    fixed: usize,
    arguments: &mut [Datum],
) -> Result {
    use inreg_dialects::llvm::LlvmType;
    let program = machine.program;
    let cx = machine.program.body.cx();
    for (index, argument) in arguments.iter_mut().enumerate().skip(fixed) {
        let Some(ty) = program
            .parameter_attr(call.op, index, names::BY_VALUE)
            .and_then(|ty| cx.as_type(ty))
        else {
            continue;
        };
        let bytes = LlvmType::Array {
            count: program.layouts.of(ty)?.stride,
            element: inreg_ir::Type::I8,
        };
        let access = Access::new(program.layouts.of(bytes.intern(cx))?, false);
        let pointer = argument.cells.first().copied().unwrap_or_default();
        let pointer = machine
            .world
            .memory
            .for_reading(pointer, access.layout.size, None)?;
        machine.world.memory.readable(pointer, access.layout.size)?;
        *argument = Datum {
            layout: access.layout.clone(),
            cells: vec![Cell::ZERO; access.layout.cells].into(),
        };
        access.load(&mut machine.world.memory, pointer, &mut argument.cells)?;
    }
    Ok(())
}
