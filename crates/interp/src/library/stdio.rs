//! `<stdio.h>`: output to the two standard streams and to strings.

use super::arguments::{Arguments, read_byte, write_string};
use super::format::format;
use super::{Function, ListFormat, int};
use crate::cell::Cell;
use crate::machine::Machine;
use crate::stop::{Fault, Result};
use crate::world::Stream;

/// What stands for a `FILE *`. It points to nothing, as a program has no business looking inside.
const STDOUT: Cell = Cell::new(1);
const STDERR: Cell = Cell::new(2);

/// The value of a global that the library defines.
pub(crate) fn global(name: &str) -> Option<Cell> {
    match name {
        "stdout" | "__stdoutp" => Some(STDOUT),
        "stderr" | "__stderrp" => Some(STDERR),
        _ => None,
    }
}

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "printf" => |machine, arguments| print(machine, arguments, Stream::Out, false),
        "vprintf" => |machine, arguments| print(machine, arguments, Stream::Out, true),
        "fprintf" => |machine, arguments| {
            stream(machine, arguments).and_then(|to| print(machine, arguments, to, false))
        },
        "dprintf" => |machine, arguments| match arguments.int(machine)? {
            1 => print(machine, arguments, Stream::Out, false),
            2 => print(machine, arguments, Stream::Err, false),
            _ => Err(Fault::unsupported(
                "output to other files than 'stdout' and 'stderr'",
            )),
        },
        "vfprintf" => |machine, arguments| {
            stream(machine, arguments).and_then(|to| print(machine, arguments, to, true))
        },
        "sprintf" => |machine, arguments| print_to_string(machine, arguments, false, false),
        "snprintf" => |machine, arguments| print_to_string(machine, arguments, true, false),
        "vsprintf" => |machine, arguments| print_to_string(machine, arguments, false, true),
        "vsnprintf" => |machine, arguments| print_to_string(machine, arguments, true, true),
        "puts" => |machine, arguments| {
            let line = [arguments.string(machine)?, b"\n".into()].concat();
            put(machine, Stream::Out, &line, line.len() as u64)
        },
        "fputs" => |machine, arguments| {
            let text = arguments.string(machine)?;
            let to = stream(machine, arguments)?;
            put(machine, to, &text, 1)
        },
        "putchar" => |machine, arguments| {
            let byte = arguments.int(machine)? as u8;
            put(machine, Stream::Out, &[byte], byte.into())
        },
        "putc" | "fputc" => |machine, arguments| {
            let byte = arguments.int(machine)? as u8;
            let to = stream(machine, arguments)?;
            put(machine, to, &[byte], byte.into())
        },
        "fwrite" => |machine, arguments| {
            let data = arguments.pointer(machine)?;
            let size = arguments.size(machine)?;
            let count = arguments.size(machine)?;
            let to = stream(machine, arguments)?;
            let text = (0..size.saturating_mul(count))
                .map(|offset| read_byte(machine, data, offset))
                .collect::<Result<Vec<_>>>()?;
            put(machine, to, &text, if size == 0 { 0 } else { count })
        },
        "fflush" | "setvbuf" | "setbuf" => |_, _| Ok(Cell::ZERO),
        _ => return None,
    })
}

fn stream(machine: &mut Machine<'_>, arguments: &mut Arguments<'_>) -> Result<Stream> {
    match arguments.pointer(machine)? {
        STDOUT => Ok(Stream::Out),
        STDERR => Ok(Stream::Err),
        _ => Err(Fault::unsupported(
            "output to other files than 'stdout' and 'stderr'",
        )),
    }
}

fn put(machine: &mut Machine<'_>, to: Stream, text: &[u8], result: u64) -> Result<Cell> {
    machine.world.print(to, text).map(|()| Cell::new(result))
}

/// Takes a format, then its arguments or a `va_list` of them.
fn formatted(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    has_list: bool,
) -> Result<Vec<u8>> {
    let template = arguments.string(machine)?;
    if has_list {
        let list = arguments.pointer(machine)?;
        arguments.spilled =
            Some(ListFormat::of(machine.program)?.passed(&mut machine.world.memory, list)?);
    }
    format(machine, &template, arguments)
}

fn print(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    to: Stream,
    has_list: bool,
) -> Result<Cell> {
    let text = formatted(machine, arguments, has_list)?;
    put(machine, to, &text, text.len() as u64)
}

fn print_to_string(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    has_size: bool,
    has_list: bool,
) -> Result<Cell> {
    let buffer = arguments.pointer(machine)?;
    let size = if has_size {
        arguments.size(machine)?
    } else {
        u64::MAX
    };
    let text = formatted(machine, arguments, has_list)?;
    if let Some(room) = size.checked_sub(1) {
        write_string(
            machine,
            buffer,
            &text[..room.min(text.len() as u64) as usize],
        )?;
    }
    Ok(int(text.len() as i64))
}
