//! The functions that a program may call without defining them: parts of the C library, of the C++
//! runtime, and of MLIR's runner utilities.
//!
//! They reach memory by the same rules as the program does, and nothing outside the interpreter:
//! there are no files, no input, and no clock.

mod arguments;
mod format;
mod math;
mod memrefs;
mod runner;
mod stdio;
mod stdlib;
mod strings;
mod unwinding;
mod variadic;

pub(crate) use self::arguments::{Arguments, read_pointer, write_pointer};
pub(crate) use self::runner::show_number;
pub(crate) use self::stdio::global;
pub(crate) use self::unwinding::{Exceptions, land, leaves_for_caller, type_id};
pub(crate) use self::variadic::{ListFormat, inline_copied_arguments, spill_arguments};
use crate::cell::Cell;
use crate::machine::{Continuation, Machine};
use crate::number::float::FloatOp;
use crate::stop::Result;

/// A library function. Its result is cut to the width that the caller expects.
type Function = fn(&mut Machine<'_>, &mut Arguments<'_>) -> Result<Cell>;

#[derive(Clone, Copy)]
pub(crate) enum Native {
    Function(Function),
    /// An operation on floats of whichever format it is given.
    Math(FloatOp),
    /// A function of `<ctype.h>` that tests a character.
    Class(fn(&u8) -> bool),
    Memref(memrefs::Utility),
}

impl Native {
    pub(crate) fn call(
        self,
        machine: &mut Machine<'_>,
        arguments: &mut Arguments<'_>,
    ) -> Result<Cell> {
        match self {
            Self::Function(function) => function(machine, arguments),
            Self::Memref(utility) => utility.call(machine, arguments),
            Self::Math(op) => math::apply(op, arguments),
            Self::Class(test) => Ok(int(u8::try_from(arguments.int(machine)?)
                .is_ok_and(|byte| test(&byte))
                .into())),
        }
    }
}

pub(crate) fn find(name: &str) -> Option<Native> {
    let tables = [
        stdio::find,
        stdlib::find,
        strings::find,
        unwinding::find,
        runner::find,
        math::find,
    ];
    let function = tables
        .into_iter()
        .find_map(|find| find(name))
        .map(Native::Function);
    function
        .or_else(|| strings::class(name).map(Native::Class))
        .or_else(|| math::operation(name).map(Native::Math))
        .or_else(|| memrefs::Utility::named(name).map(Native::Memref))
}

/// What the library remembers between calls.
#[derive(Default)]
pub(crate) struct LibraryState {
    /// The calls of `setjmp` so far. A `jmp_buf` holds an index.
    continuations: Vec<Continuation>,
    /// Functions to call at exit, each with its argument if it takes one.
    pub(crate) exit_handlers: Vec<(Cell, Option<Cell>)>,
    errno: Option<Cell>,
    random: Option<stdlib::Random>,
}

fn int(value: i64) -> Cell {
    Cell::new(value as u64)
}

/// The result of a function that has none.
fn void(done: Result) -> Result<Cell> {
    done.map(|()| Cell::ZERO)
}
