//! `<math.h>`, for `double` and `float`. Nothing here sets `errno`.

use inreg_ir::FloatKind;

use super::arguments::{Arguments, write_int, wrong_type};
use super::{Function, int};
use crate::cell::{Cell, Tag, low_bits};
use crate::layout::Scalar;
use crate::machine::Machine;
use crate::number::float::{FloatOp, encode};
use crate::stop::Result;

/// The function that C calls `name`, with or without the suffix `f`.
pub(super) fn operation(name: &str) -> Option<FloatOp> {
    let name = Some(name).filter(|name| !name.starts_with("min") && !name.starts_with("max"))?;
    FloatOp::named(name).or_else(|| FloatOp::named(name.strip_suffix('f')?))
}

/// Applies an operation as the instruction would, so that poison and unwritten bits pass through.
pub(super) fn apply(op: FloatOp, arguments: &mut Arguments<'_>) -> Result<Cell> {
    let mut kind = FloatKind::F64;
    let mut cells = [Cell::ZERO; 3];
    for cell in &mut cells[..op.arity()] {
        let datum = arguments.datum()?;
        let (Some(Scalar::Float(given)), &[value]) = (datum.layout.scalar(), &datum.cells[..])
        else {
            return Err(wrong_type());
        };
        (kind, *cell) = (given, value);
    }
    let bits = op.apply(kind, cells.map(|cell| cell.bits.into()))? as u64;
    let unwritten = if cells.iter().all(|cell| cell.is_plain()) {
        0
    } else {
        low_bits(kind.width())
    };
    Ok(if cells.iter().any(|cell| cell.is_poison()) {
        Cell::POISON
    } else {
        Cell {
            bits,
            unwritten,
            tag: Tag::NONE,
        }
    })
}

fn float(kind: FloatKind, value: f64) -> Cell {
    Cell::new(encode(kind, value) as u64)
}

fn write_float(machine: &mut Machine<'_>, target: Cell, kind: FloatKind, value: f64) -> Result {
    write_int(
        machine,
        target,
        kind.width().min(64) as usize / 8,
        float(kind, value),
    )
}

/// A Bessel function, whose work grows with its order.
fn bessel(
    machine: &mut Machine<'_>,
    arguments: &mut Arguments<'_>,
    function: fn(i32, f64) -> f64,
) -> Result<Cell> {
    let order = arguments.int(machine)? as i32;
    let (value, kind) = arguments.float(machine, false)?;
    machine.world.spend(order.unsigned_abs().into())?;
    Ok(float(kind, function(order, value)))
}

/// The functions that take or give something other than floats.
pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "ldexp" | "ldexpf" | "scalbn" | "scalbnf" | "scalbln" | "scalblnf" => {
            |machine, arguments| {
                let (value, kind) = arguments.float(machine, false)?;
                let power = arguments
                    .int(machine)?
                    .clamp(i32::MIN.into(), i32::MAX.into());
                Ok(float(kind, libm::ldexp(value, power as i32)))
            }
        }
        "frexp" | "frexpf" => |machine, arguments| {
            let (value, kind) = arguments.float(machine, false)?;
            let target = arguments.pointer(machine)?;
            let (fraction, exponent) = libm::frexp(value);
            write_int(machine, target, 4, int(exponent.into())).map(|()| float(kind, fraction))
        },
        "modf" | "modff" => |machine, arguments| {
            let (value, kind) = arguments.float(machine, false)?;
            let target = arguments.pointer(machine)?;
            let (fraction, whole) = libm::modf(value);
            write_float(machine, target, kind, whole).map(|()| float(kind, fraction))
        },
        "sincos" | "sincosf" => |machine, arguments| {
            let (value, kind) = arguments.float(machine, false)?;
            for result in [libm::sin(value), libm::cos(value)] {
                let target = arguments.pointer(machine)?;
                write_float(machine, target, kind, result)?;
            }
            Ok(Cell::ZERO)
        },
        "remquo" | "remquof" => |machine, arguments| {
            let (dividend, kind) = arguments.float(machine, false)?;
            let (rest, quotient) = libm::remquo(dividend, arguments.float(machine, false)?.0);
            let target = arguments.pointer(machine)?;
            // C promises three bits of the quotient, and glibc gives no more.
            write_int(machine, target, 4, int((quotient % 8).into())).map(|()| float(kind, rest))
        },
        "lgamma_r" | "lgammaf_r" => |machine, arguments| {
            let (value, kind) = arguments.float(machine, false)?;
            let (logarithm, sign) = libm::lgamma_r(value);
            let target = arguments.pointer(machine)?;
            write_int(machine, target, 4, int(sign.into())).map(|()| float(kind, logarithm))
        },
        "jn" | "jnf" => |machine, arguments| bessel(machine, arguments, libm::jn),
        "yn" | "ynf" => |machine, arguments| bessel(machine, arguments, libm::yn),
        "nextafter" | "nextafterf" | "nexttoward" | "nexttowardf" => |machine, arguments| {
            let (from, kind) = arguments.float(machine, false)?;
            let (to, _) = arguments.float(machine, false)?;
            let end = (to - from) * f64::INFINITY;
            Ok(float(
                kind,
                match kind {
                    _ if from == to => to,
                    FloatKind::F32 => libm::nextafterf(from as f32, end as f32).into(),
                    _ => libm::nextafter(from, end),
                },
            ))
        },
        "ilogb" | "ilogbf" => {
            |machine, arguments| Ok(int(libm::ilogb(arguments.float(machine, false)?.0).into()))
        }
        "nan" => |_, _| Ok(float(FloatKind::F64, f64::NAN)),
        "nanf" => |_, _| Ok(float(FloatKind::F32, f64::NAN)),
        "isnan" | "isnanf" | "__isnan" | "__isnanf" => {
            |machine, arguments| Ok(int(arguments.float(machine, false)?.0.is_nan().into()))
        }
        "finite" | "finitef" | "__finite" | "__finitef" => {
            |machine, arguments| Ok(int(arguments.float(machine, false)?.0.is_finite().into()))
        }
        "isinf" | "isinff" | "__isinf" | "__isinff" => |machine, arguments| {
            let (value, _) = arguments.float(machine, false)?;
            Ok(int(i64::from(value.is_infinite()) * value.signum() as i64))
        },
        "lround" | "lroundf" | "llround" | "llroundf" => {
            |machine, arguments| Ok(int(arguments.float(machine, false)?.0.round() as i64))
        }
        "lrint" | "lrintf" | "llrint" | "llrintf" => |machine, arguments| {
            Ok(int(
                arguments.float(machine, false)?.0.round_ties_even() as i64
            ))
        },
        _ => return None,
    })
}
