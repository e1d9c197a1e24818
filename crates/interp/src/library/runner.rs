//! The utilities that `mlir-runner` links in, and how it prints numbers.

use num_bigint::BigInt;

use super::arguments::Arguments;
use super::format::general;
use super::{Function, void};
use crate::cell::Cell;
use crate::layout::{Form, Scalar};
use crate::length::VectorLength;
use crate::machine::Machine;
use crate::memory::Access;
use crate::number::int::{Int, Sign};
use crate::stop::{Cause, Fault, Result};
use crate::view::{View, positions};
use crate::world::Stream;

/// A number as `vector.print` prints it.
pub(crate) fn show_number(scalar: Scalar, cells: &[Cell], is_unsigned: bool) -> String {
    match scalar {
        Scalar::Float(kind) => general(kind.decode(crate::cell::bits_of(cells))),
        _ => Int::<BigInt>::new(cells, scalar.width())
            .value(if is_unsigned {
                Sign::Unsigned
            } else {
                Sign::Signed
            })
            .to_string(),
    }
}

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name.trim_start_matches("_mlir_ciface_") {
        "printI64" => |machine, arguments| {
            arguments
                .int(machine)
                .and_then(|value| print(machine, value))
        },
        "printU64" => |machine, arguments| {
            arguments
                .size(machine)
                .and_then(|value| print(machine, value))
        },
        "printF32" | "printF64" => |machine, arguments| {
            arguments
                .float(machine, false)
                .and_then(|(value, _)| print(machine, general(value)))
        },
        "printString" => |machine, arguments| {
            arguments
                .string(machine)
                .and_then(|text| void(machine.world.print(Stream::Out, &text)))
        },
        "printOpen" => |machine, _| print(machine, "( "),
        "printClose" => |machine, _| print(machine, " )"),
        "printComma" => |machine, _| print(machine, ", "),
        "printNewline" => |machine, _| print(machine, "\n"),
        "printFlops" => |machine, arguments| {
            let line = format!("{:.6} GFLOPS\n", arguments.float(machine, false)?.0 / 1e9);
            void(machine.world.print(Stream::Err, line.as_bytes()))
        },
        "setArmSVLBits" | "setArmVLBits" => |machine, arguments| {
            let bits = arguments.int(machine)?;
            let length = u32::try_from(bits).ok().and_then(VectorLength::from_bits);
            let length = length.ok_or_else(|| {
                Fault::new(
                    Cause::Abort,
                    format!("no vector has a length of {bits} bits"),
                )
            })?;
            void(machine.set_length(length))
        },
        // Time stands still, so that runs can be repeated.
        "rtclock" | "nanoTime" => |_, _| Ok(Cell::ZERO),
        name if name.starts_with("printMemrefShape") => {
            |machine, arguments| print_memref(machine, arguments, false)
        }
        name if name.starts_with("printMemref") && !name.contains("Vector") => {
            |machine, arguments| print_memref(machine, arguments, true)
        }
        _ => return None,
    })
}

fn print(machine: &mut Machine<'_>, text: impl ToString) -> Result<Cell> {
    void(
        machine
            .world
            .print(Stream::Out, text.to_string().as_bytes()),
    )
}

fn print_memref(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    with_data: bool,
) -> Result<Cell> {
    let memref = arguments.datum()?;
    let program = machine.program;
    let Form::MemRef { rank } = memref.layout.form else {
        return Err(Fault::unsupported("'printMemref' on a lowered descriptor"));
    };
    let view =
        View::read(&memref.cells, rank).ok_or_else(|| Fault::undefined("printing poison"))?;
    let kind = if rank.is_some() { "" } else { "Unranked " };
    let View {
        offset,
        sizes,
        strides,
        ..
    } = &view;
    // The address means nothing outside one run, and would make any two differ.
    let head = format!(
        "{kind}Memref base@ = 0x0 rank = {} offset = {offset} sizes = {sizes:?} strides = {strides:?}",
        sizes.len()
    );
    print(machine, head + if with_data { " data = \n" } else { "\n" })?;
    if !with_data {
        return Ok(Cell::ZERO);
    }
    let element = program
        .layouts
        .of(program.body.cx().element_or_self(memref.layout.ty))?;
    let access = Access::new(element.clone(), program.is_big_endian());
    let rank = sizes.len();
    for position in positions(sizes) {
        let mut cells = vec![Cell::ZERO; element.cells];
        access.load(
            &mut machine.world.memory,
            view.address(&position, element.stride),
            &mut cells,
        )?;
        cells
            .iter()
            .try_for_each(|&cell| machine.world.settle(cell, "printing").map(drop))?;
        let show = |(cell, scalar): (usize, Scalar)| match scalar {
            // C++ streams print an 8-bit integer as a character.
            Scalar::Int(8) => vec![cells[cell].bits as u8],
            _ => show_number(
                scalar,
                &cells[cell..][..scalar.cells()],
                element.ty == inreg_ir::Type::INDEX,
            )
            .into_bytes(),
        };
        let parts = Vec::from_iter(element.scalars().into_iter().map(show));
        let number = if parts.len() == 1 {
            parts.concat()
        } else {
            [&b"("[..], &parts.join(&b','), b")"].concat()
        };
        let opened = position
            .iter()
            .rev()
            .take_while(|&&index| index == 0)
            .count();
        let closed = position
            .iter()
            .zip(sizes)
            .rev()
            .take_while(|&(&index, &size)| index + 1 == size)
            .count();
        let separator = match opened {
            _ if opened == rank => String::new(),
            _ => format!(
                ", {}{}",
                if opened > 0 { "\n" } else { "" },
                " ".repeat(rank - opened)
            ),
        };
        let brackets =
            |bracket: &str, count: usize| bracket.repeat(if rank == 0 { 1 } else { count });
        machine.world.print(
            Stream::Out,
            &[
                separator.as_bytes(),
                brackets("[", opened).as_bytes(),
                &number,
                brackets("]", closed).as_bytes(),
            ]
            .concat(),
        )?;
    }
    print(machine, if view.count() == 0 { "[]\n" } else { "\n" })
}
