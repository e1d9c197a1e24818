//! The utilities that `mlir-runner` links in, and how it prints numbers.

use inreg_ir::FloatKind;
use num_bigint::BigInt;

use super::arguments::{Arguments, write_int};
use super::format::general;
use super::{Function, void};
use crate::cell::Cell;
use crate::layout::Scalar;
use crate::length::VectorLength;
use crate::machine::Machine;
use crate::number::int::{Int, Sign};
use crate::stop::{Cause, Fault, Result};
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
        "printF16" => |machine, arguments| print_half(machine, arguments, FloatKind::F16),
        "printBF16" => |machine, arguments| print_half(machine, arguments, FloatKind::BF16),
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
            arguments
                .int(machine)
                .and_then(|bits| set_length(machine, bits))
        },
        // The runtime of compiled code asks Linux for a length, in bytes.
        "prctl" => |machine, arguments| {
            const SET_SVE_LENGTH: i64 = 50;
            const SET_SME_LENGTH: i64 = 63;
            match arguments.int(machine)? {
                SET_SVE_LENGTH | SET_SME_LENGTH => arguments
                    .int(machine)
                    .and_then(|bytes| set_length(machine, bytes.saturating_mul(8))),
                _ => Err(Fault::unsupported(
                    "'prctl', but to set the length of vectors",
                )),
            }
        },
        // Time stands still, so that runs can be repeated.
        "rtclock" | "nanoTime" => |_, _| Ok(Cell::ZERO),
        "clock_gettime" => |machine, arguments| {
            arguments.int(machine)?;
            clear_time(machine, arguments)
        },
        "gettimeofday" => clear_time,
        "memrefCopy" => super::memrefs::copy,
        _ => return None,
    })
}

pub(super) fn print(machine: &mut Machine<'_>, text: impl ToString) -> Result<Cell> {
    void(
        machine
            .world
            .print(Stream::Out, text.to_string().as_bytes()),
    )
}

/// A float of 16 bits, which lowered code passes as an integer.
fn print_half(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    kind: FloatKind,
) -> Result<Cell> {
    let cell = arguments
        .datum()?
        .cells
        .first()
        .copied()
        .unwrap_or_default();
    let bits = machine.world.settle(cell, "printing")?;
    print(machine, general(kind.decode((bits as u16).into())))
}

fn set_length(machine: &mut Machine<'_>, bits: i64) -> Result<Cell> {
    let length = u32::try_from(bits).ok().and_then(VectorLength::from_bits);
    let length = length.ok_or_else(|| {
        Fault::new(
            Cause::Abort,
            format!("no vector has a length of {bits} bits"),
        )
    })?;
    void(machine.set_length(length))
}

/// Sets the seconds and their fraction, in a struct that the next argument points to.
fn clear_time(machine: &mut Machine<'_>, arguments: &mut Arguments<'_>) -> Result<Cell> {
    let time = arguments.pointer(machine)?;
    let word = machine.program.pointer_size();
    write_int(machine, time, word, Cell::ZERO)?;
    void(write_int(
        machine,
        time.offset(word as u64),
        word,
        Cell::ZERO,
    ))
}
