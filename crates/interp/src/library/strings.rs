//! `<string.h>` and `<ctype.h>`.

use super::arguments::{Arguments, read_byte, read_string, write_string};
use super::stdlib::allocate;
use super::{Function, int, void};
use crate::cell::Cell;
use crate::machine::Machine;
use crate::stop::Result;

pub(super) fn class(name: &str) -> Option<fn(&u8) -> bool> {
    Some(match name {
        "isalnum" => u8::is_ascii_alphanumeric,
        "isalpha" => u8::is_ascii_alphabetic,
        "iscntrl" => u8::is_ascii_control,
        "isdigit" => u8::is_ascii_digit,
        "isgraph" => u8::is_ascii_graphic,
        "islower" => u8::is_ascii_lowercase,
        "isprint" => |&byte| byte == b' ' || byte.is_ascii_graphic(),
        "ispunct" => u8::is_ascii_punctuation,
        "isspace" => is_space,
        "isupper" => u8::is_ascii_uppercase,
        "isxdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}

pub(super) fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "memcpy" => |machine, arguments| copy(machine, arguments, false),
        "memmove" => |machine, arguments| copy(machine, arguments, true),
        "memset" => |machine, arguments| {
            let target = arguments.pointer(machine)?;
            let (byte, _) = arguments.cell(machine)?;
            let size = arguments.size(machine)?;
            machine.world.fill(target, byte, size).map(|()| target)
        },
        "bzero" => |machine, arguments| {
            let target = arguments.pointer(machine)?;
            let size = arguments.size(machine)?;
            void(machine.world.fill(target, Cell::ZERO, size))
        },
        "memcmp" | "bcmp" => |machine, arguments| compare(machine, arguments, true, false),
        "strcmp" => |machine, arguments| compare(machine, arguments, false, true),
        "strncmp" => |machine, arguments| compare(machine, arguments, true, true),
        "memchr" => |machine, arguments| {
            let start = arguments.pointer(machine)?;
            let wanted = arguments.int(machine)? as u8;
            for offset in 0..arguments.size(machine)? {
                if read_byte(machine, start, offset)? == wanted {
                    return Ok(start.offset(offset));
                }
            }
            Ok(Cell::ZERO)
        },
        "strlen" => |machine, arguments| Ok(int(arguments.string(machine)?.len() as i64)),
        "strnlen" => {
            |machine, arguments| Ok(int(bounded_string(machine, arguments)?.0.len() as i64))
        }
        "strcpy" => |machine, arguments| put(machine, arguments, false).map(|(target, _)| target),
        "stpcpy" => |machine, arguments| {
            put(machine, arguments, false).map(|(target, length)| target.offset(length))
        },
        "strcat" => |machine, arguments| put(machine, arguments, true).map(|(target, _)| target),
        "strncpy" => |machine, arguments| {
            let target = arguments.pointer(machine)?;
            let (text, size) = bounded_string(machine, arguments)?;
            machine.world.fill(target, Cell::ZERO, size)?;
            machine.world.memory.write(target, &text).map(|()| target)
        },
        "strncat" => |machine, arguments| {
            let target = arguments.pointer(machine)?;
            let (text, _) = bounded_string(machine, arguments)?;
            let end = target.offset(read_string(machine, target, u64::MAX)?.len() as u64);
            write_string(machine, end, &text).map(|()| target)
        },
        "strdup" => |machine, arguments| {
            arguments
                .string(machine)
                .and_then(|text| duplicate(machine, &text))
        },
        "strndup" => |machine, arguments| {
            bounded_string(machine, arguments).and_then(|(text, _)| duplicate(machine, &text))
        },
        "strchr" => |machine, arguments| search_byte(machine, arguments, false),
        "strrchr" => |machine, arguments| search_byte(machine, arguments, true),
        "strstr" => |machine, arguments| {
            let (start, text) = located_string(machine, arguments)?;
            let wanted = arguments.string(machine)?;
            Ok(found(start, memchr::memmem::find(&text, &wanted)))
        },
        "strpbrk" => |machine, arguments| {
            let (start, text) = located_string(machine, arguments)?;
            let set = arguments.string(machine)?;
            Ok(found(
                start,
                text.iter().position(|byte| set.contains(byte)),
            ))
        },
        "strspn" => |machine, arguments| span(machine, arguments, true),
        "strcspn" => |machine, arguments| span(machine, arguments, false),
        "tolower" => |machine, arguments| change_case(machine, arguments, u8::to_ascii_lowercase),
        "toupper" => |machine, arguments| change_case(machine, arguments, u8::to_ascii_uppercase),
        _ => return None,
    })
}

fn copy(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    may_overlap: bool,
) -> Result<Cell> {
    let target = arguments.pointer(machine)?;
    let source = arguments.pointer(machine)?;
    let size = arguments.size(machine)?;
    machine
        .world
        .copy(target, source, size, may_overlap)
        .map(|()| target)
}

fn compare(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    has_size: bool,
    ends_at_zero: bool,
) -> Result<Cell> {
    let a = arguments.pointer(machine)?;
    let b = arguments.pointer(machine)?;
    for offset in 0..if has_size {
        arguments.size(machine)?
    } else {
        u64::MAX
    } {
        let a = read_byte(machine, a, offset)?;
        let b = read_byte(machine, b, offset)?;
        if a != b || (a == 0 && ends_at_zero) {
            return Ok(int(i64::from(a) - i64::from(b)));
        }
    }
    Ok(Cell::ZERO)
}

/// Takes a pointer and the most bytes to read there.
fn bounded_string(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
) -> Result<(Vec<u8>, u64)> {
    let start = arguments.pointer(machine)?;
    let most = arguments.size(machine)?;
    Ok((read_string(machine, start, most)?, most))
}

pub(super) fn located_string(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
) -> Result<(Cell, Vec<u8>)> {
    let start = arguments.pointer(machine)?;
    Ok((start, read_string(machine, start, u64::MAX)?))
}

/// Copies or appends a string, and gives the target and the length of the source.
fn put(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    appends: bool,
) -> Result<(Cell, u64)> {
    let target = arguments.pointer(machine)?;
    let text = arguments.string(machine)?;
    let kept = if appends {
        read_string(machine, target, u64::MAX)?.len()
    } else {
        0
    };
    write_string(machine, target.offset(kept as u64), &text).map(|()| (target, text.len() as u64))
}

fn duplicate(machine: &mut Machine<'_>, text: &[u8]) -> Result<Cell> {
    let copy = allocate(machine, text.len() as u64 + 1, 1)?;
    write_string(machine, copy, text).map(|()| copy)
}

fn found(start: Cell, position: Option<usize>) -> Cell {
    position.map_or(Cell::ZERO, |position| start.offset(position as u64))
}

fn search_byte(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    from_end: bool,
) -> Result<Cell> {
    let (start, mut text) = located_string(machine, arguments)?;
    let wanted = arguments.int(machine)? as u8;
    text.push(0);
    Ok(found(
        start,
        if from_end {
            memchr::memrchr(wanted, &text)
        } else {
            memchr::memchr(wanted, &text)
        },
    ))
}

fn span(machine: &mut Machine<'_>, arguments: &mut Arguments<'_>, inside: bool) -> Result<Cell> {
    let text = arguments.string(machine)?;
    let set = arguments.string(machine)?;
    Ok(int(text
        .iter()
        .take_while(|byte| set.contains(byte) == inside)
        .count() as i64))
}

fn change_case(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    change: fn(&u8) -> u8,
) -> Result<Cell> {
    let character = arguments.int(machine)?;
    Ok(int(
        u8::try_from(character).map_or(character, |byte| change(&byte).into())
    ))
}
