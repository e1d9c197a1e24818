//! `<math.h>`, for `double` and `float`. Nothing here sets `errno`.

use inreg_ir::FloatKind;

use super::arguments::{Arguments, write_int, wrong_type};
use super::{Function, int};
use crate::cell::{Cell, Tag, low_bits};
use crate::layout::Scalar;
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

/// The functions that take or give something other than floats.
pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "ldexp" | "ldexpf" | "scalbn" | "scalbnf" => |machine, arguments| {
            let (value, kind) = arguments.float(machine, false)?;
            Ok(float(
                kind,
                libm::ldexp(value, arguments.int(machine)? as i32),
            ))
        },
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
            write_int(
                machine,
                target,
                kind.width().min(64) as usize / 8,
                float(kind, whole),
            )
            .map(|()| float(kind, fraction))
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
