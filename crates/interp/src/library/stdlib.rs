//! `<stdlib.h>`, `<assert.h>`, `<errno.h>`, and C++'s `new` and `delete`.

use std::collections::VecDeque;

use super::arguments::{Arguments, write_int, write_pointer};
use super::format::take_while;
use super::strings::{is_space, located_string};
use super::{Function, int, void};
use crate::cell::{Cell, low_bits, sign_extend};
use crate::machine::Machine;
use crate::memory::{DEFAULT_ALIGN, Origin, Request};
use crate::stop::{Cause, Fault, Result};

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "malloc" | "_Znwm" | "_Znam" | "mlirAlloc" => |machine, arguments| {
            arguments
                .size(machine)
                .and_then(|size| allocate(machine, size, 1))
        },
        "calloc" => |machine, arguments| {
            let size = arguments
                .size(machine)?
                .saturating_mul(arguments.size(machine)?);
            let pointer = allocate(machine, size, 1)?;
            machine
                .world
                .memory
                .fill(pointer, Cell::ZERO, size)
                .map(|()| pointer)
        },
        "aligned_alloc" | "memalign" | "mlirAlignedAlloc" => aligned_alloc,
        "posix_memalign" => |machine, arguments| {
            let result = arguments.pointer(machine)?;
            let pointer = aligned_alloc(machine, arguments)?;
            void(write_pointer(machine, result, pointer))
        },
        "realloc" => {
            |machine, arguments| match (arguments.pointer(machine)?, arguments.size(machine)?) {
                (Cell::ZERO, size) => allocate(machine, size, 1),
                (old, size) => machine.world.reallocate(old, request(machine, size, 1)),
            }
        }
        "free" | "_ZdlPv" | "_ZdaPv" | "_ZdlPvm" | "_ZdaPvm" | "mlirFree" | "mlirAlignedFree" => {
            |machine, arguments| match arguments.pointer(machine)? {
                Cell::ZERO => Ok(Cell::ZERO),
                pointer => void(machine.world.free(pointer)),
            }
        }
        "exit" => exit,
        "_exit" | "_Exit" => |machine, arguments| {
            machine.library.exit_handlers.clear();
            exit(machine, arguments)
        },
        "abort" | "_ZSt9terminatev" => |_, _| Err(Fault::new(Cause::Abort, "the program aborted")),
        "__assert_fail" => |machine, arguments| {
            Err(Fault::new(
                Cause::Abort,
                format!(
                    "assertion failed: {}",
                    String::from_utf8_lossy(&arguments.string(machine)?)
                ),
            ))
        },
        "atexit" => |machine, arguments| at_exit(machine, arguments, false),
        "__cxa_atexit" => |machine, arguments| at_exit(machine, arguments, true),
        "__errno_location" | "__error" => |machine, _| errno(machine),
        "abs" | "labs" | "llabs" => {
            |machine, arguments| Ok(int(arguments.int(machine)?.wrapping_abs()))
        }
        "atoi" | "atol" | "atoll" => {
            |machine, arguments| Ok(int(parse_integer(&arguments.string(machine)?, 10).0 as i64))
        }
        "strtol" | "__isoc23_strtol" => |machine, arguments| {
            string_to_integer(machine, arguments, machine.program.pointer_bits(), true)
        },
        "strtoul" | "__isoc23_strtoul" => |machine, arguments| {
            string_to_integer(machine, arguments, machine.program.pointer_bits(), false)
        },
        "strtoll" | "__isoc23_strtoll" => {
            |machine, arguments| string_to_integer(machine, arguments, 64, true)
        }
        "strtoull" | "__isoc23_strtoull" => {
            |machine, arguments| string_to_integer(machine, arguments, 64, false)
        }
        "atof" => |machine, arguments| {
            Ok(Cell::new(
                parse_float(&arguments.string(machine)?)?.0.to_bits(),
            ))
        },
        "strtod" => |machine, arguments| {
            let (start, text) = located_string(machine, arguments)?;
            let (value, length) = parse_float(&text)?;
            set_end(machine, arguments, start, length).map(|()| Cell::new(value.to_bits()))
        },
        "rand" => |machine, _| {
            Ok(Cell::new(
                machine
                    .library
                    .random
                    .get_or_insert_with(|| Random::new(1))
                    .next()
                    .into(),
            ))
        },
        "srand" => |machine, arguments| {
            machine.library.random = Some(Random::new(arguments.size(machine)? as u32));
            Ok(Cell::ZERO)
        },
        "qsort" => sort,
        _ => return None,
    })
}

fn request(machine: &Machine<'_>, size: u64, align: u64) -> Request {
    Request {
        origin: Origin::Heap,
        size,
        align: align.max(DEFAULT_ALIGN),
        address_bits: machine.program.pointer_bits(),
    }
}

pub(super) fn allocate(machine: &mut Machine<'_>, size: u64, align: u64) -> Result<Cell> {
    machine.world.allocate(request(machine, size, align))
}

fn aligned_alloc(machine: &mut Machine<'_>, arguments: &mut Arguments<'_>) -> Result<Cell> {
    let align = arguments.size(machine)?;
    let size = arguments.size(machine)?;
    allocate(machine, size, align)
}

fn exit(machine: &mut Machine<'_>, arguments: &mut Arguments<'_>) -> Result<Cell> {
    let status = arguments.int(machine)? as i32;
    machine.run_exit_handlers()?;
    Err(Fault::new(
        Cause::Exit(status),
        format!("the program exited with status {status}"),
    ))
}

fn at_exit(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    has_argument: bool,
) -> Result<Cell> {
    let handler = (
        arguments.pointer(machine)?,
        has_argument
            .then(|| arguments.pointer(machine))
            .transpose()?,
    );
    machine.library.exit_handlers.push(handler);
    void(machine.world.memory.reserve(size_of_val(&handler) as u64))
}

fn errno(machine: &mut Machine<'_>) -> Result<Cell> {
    if let Some(location) = machine.library.errno {
        return Ok(location);
    }
    let location = allocate(machine, 4, 4)?;
    write_int(machine, location, 4, Cell::ZERO).map(|()| *machine.library.errno.insert(location))
}

/// The number that a text starts with, and how many bytes it takes. It saturates far outside 64
/// bits.
fn parse_integer(text: &[u8], mut base: u32) -> (i128, usize) {
    let mut rest = text;
    take_while(&mut rest, is_space);
    let is_negative = rest.starts_with(b"-");
    rest = rest
        .strip_prefix(b"-")
        .or(rest.strip_prefix(b"+"))
        .unwrap_or(rest);
    match (base, rest) {
        (1 | 37.., _) => return (0, 0),
        (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => {
            (base, rest) = (16, &rest[2..])
        }
        (0, [b'0', ..]) => base = 8,
        (0, _) => base = 10,
        _ => {}
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(36).filter(|&digit| digit < base);
    let digits = take_while(&mut rest, |byte| digit(byte).is_some());
    let value = digits.iter().filter_map(digit).fold(0i128, |value, digit| {
        value
            .saturating_mul(base.into())
            .saturating_add(digit.into())
    });
    (
        if is_negative { -value } else { value },
        if digits.is_empty() {
            0
        } else {
            text.len() - rest.len()
        },
    )
}

fn parse_float(text: &[u8]) -> Result<(f64, usize)> {
    let mut rest = text;
    let spaces = take_while(&mut rest, is_space).len();
    let word = String::from_utf8_lossy(take_while(&mut rest, |byte| {
        byte.is_ascii_alphanumeric() || b"+-.".contains(byte)
    }))
    .to_lowercase();
    if word.trim_start_matches(['+', '-']).starts_with("0x") || word.len() > 2000 {
        return Err(Fault::unsupported(
            "'strtod' on a hexadecimal or very long number",
        ));
    }
    Ok((1..=word.len())
        .rev()
        .find_map(|length| Some((word[..length].parse().ok()?, spaces + length)))
        .unwrap_or((0.0, 0)))
}

fn set_end(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    start: Cell,
    length: usize,
) -> Result {
    match arguments.pointer(machine)? {
        Cell::ZERO => Ok(()),
        end => write_pointer(machine, end, start.offset(length as u64)),
    }
}

fn string_to_integer(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    width: u32,
    is_signed: bool,
) -> Result<Cell> {
    const ERANGE: Cell = Cell::new(34);
    let (start, text) = located_string(machine, arguments)?;
    let end = std::slice::from_ref(arguments.datum()?);
    let (value, length) = parse_integer(&text, arguments.int(machine)? as u32);
    set_end(machine, &mut Arguments::new(end), start, length)?;
    let most = i128::from(low_bits(width - u32::from(is_signed)));
    let result = if is_signed {
        value.clamp(-most - 1, most)
    } else if value.abs() > most {
        most
    } else {
        value
    };
    if result != value {
        errno(machine).and_then(|location| write_int(machine, location, 4, ERANGE))?;
    }
    Ok(int(result as i64))
}

/// `qsort`, as a stable merge sort, which gives the order that glibc usually does.
fn sort(machine: &mut Machine<'_>, arguments: &mut Arguments<'_>) -> Result<Cell> {
    let base = arguments.pointer(machine)?;
    let count = arguments.size(machine)?;
    let size = arguments.size(machine)?;
    let compare = arguments
        .pointer(machine)
        .and_then(|pointer| machine.callee(pointer))?;
    let total = count.saturating_mul(size);
    let scratch = allocate(machine, count.saturating_mul(size), 1)?;
    for run in std::iter::successors(Some(size), |run| Some(run * 2)).take_while(|&run| run < total)
    {
        for start in (0..total).step_by(2 * run as usize) {
            let middle = total.min(start + run);
            let end = total.min(start + 2 * run);
            let mut left = start;
            let mut right = middle;
            for target in (start..end).step_by(size as usize) {
                let mut takes_right = left == middle;
                if left < middle && right < end {
                    let pair = [
                        machine.pointer_datum(base.offset(left))?,
                        machine.pointer_datum(base.offset(right))?,
                    ];
                    let order = machine.call(compare, &pair)?;
                    takes_right = sign_extend(Arguments::new(&order).size(machine)?, 32) > 0;
                }
                let next = if takes_right { &mut right } else { &mut left };
                machine
                    .world
                    .memory
                    .copy(scratch.offset(target), base.offset(*next), size)?;
                *next += size;
            }
        }
        machine.world.memory.copy(base, scratch, total)?;
    }
    void(machine.world.free(scratch))
}

/// The additive generator that gives the numbers of glibc's `rand`.
pub(super) struct Random(VecDeque<u32>);

impl Random {
    fn new(seed: u32) -> Self {
        let next =
            |&word: &u32| Some((i64::from(word as i32) * 16807).rem_euclid(i32::MAX.into()) as u32);
        let mut random = Self(
            std::iter::successors(Some(seed.max(1)), next)
                .take(31)
                .collect(),
        );
        random.0.rotate_left(3);
        (0..310).for_each(|_| _ = random.next());
        random
    }

    fn next(&mut self) -> u32 {
        let word = self.0[0].wrapping_add(self.0[28]);
        self.0.pop_front();
        self.0.push_back(word);
        word >> 1
    }
}
