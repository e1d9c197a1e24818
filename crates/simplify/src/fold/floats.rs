//! `f16`, `bf16`, `f32` and `f64`, rounded to nearest.
//!
//! Arithmetic is done in `f64`, which has more than twice the digits of the others, so that
//! rounding its result again gives the correctly rounded one. NaNs and subnormal numbers are
//! neither taken nor made: what becomes of them depends on the target and on the function's
//! attributes.

use inreg_dialects::arith::{self, FloatPredicate as P};
use inreg_dialects::{Enum, llvm};
use inreg_ir::{Body, FloatKind, Op, TypeKind, Value};

use super::numbers::{lane_type, lanewise, mask, signed, width};
use super::{Folded, made_by};

/// Integers up to this size are exact in an `f64`.
const EXACT: u128 = 1 << f64::MANTISSA_DIGITS;

#[derive(Clone, Copy)]
struct Format {
    kind: FloatKind,
    least_normal: f64,
}

impl Format {
    fn of(body: &Body<'_>, value: Value) -> Option<Self> {
        let TypeKind::Float(kind) = body.cx().ty(lane_type(body, value)) else {
            return None;
        };
        let least_normal = match kind {
            FloatKind::F16 => 1.0 / 16384.0,
            FloatKind::BF16 | FloatKind::F32 => f32::MIN_POSITIVE.into(),
            FloatKind::F64 => f64::MIN_POSITIVE,
            _ => return None,
        };
        Some(Self { kind, least_normal })
    }

    fn is_plain(self, number: f64) -> bool {
        number == 0.0 || number.abs() >= self.least_normal
    }

    fn decode(self, bits: u128) -> Option<f64> {
        Some(self.kind.decode(bits)).filter(|&number| self.is_plain(number))
    }

    fn encode(self, number: f64) -> Option<u128> {
        self.is_plain(number).then(|| self.kind.encode(number))
    }
}

pub(super) fn binary(body: &Body<'_>, op: Op) -> Option<Folded> {
    // Which of two zeros is the greater is not the same for all of these.
    fn unless_zeros(a: f64, b: f64, result: f64) -> f64 {
        if a == b && a.to_bits() != b.to_bits() {
            f64::NAN
        } else {
            result
        }
    }
    let rule: fn(f64, f64) -> f64 = match body.kind(op) {
        arith::ADDF | llvm::FADD => |a, b| a + b,
        arith::SUBF | llvm::FSUB => |a, b| a - b,
        arith::MULF | llvm::FMUL => |a, b| a * b,
        arith::DIVF | llvm::FDIV => |a, b| a / b,
        arith::REMF | llvm::FREM => |a, b| a % b,
        arith::MAXIMUMF | arith::MAXNUMF => |a, b| unless_zeros(a, b, a.max(b)),
        arith::MINIMUMF | arith::MINNUMF => |a, b| unless_zeros(a, b, a.min(b)),
        _ => return None,
    };
    let format = Format::of(body, body.result(op))?;
    lanewise(body, op, |a, b| {
        format.encode(rule(format.decode(a)?, format.decode(b)?))
    })
}

pub(super) fn negation(body: &Body<'_>, op: Op) -> Option<Folded> {
    if let Some(inner) = made_by(body, body.operands(op)[0], body.kind(op)) {
        return Some(Folded::Value(body.operands(inner)[0]));
    }
    let format = Format::of(body, body.result(op))?;
    lanewise(body, op, |bits, _| format.encode(-format.decode(bits)?))
}

pub(super) fn comparison(body: &Body<'_>, op: Op) -> Option<Folded> {
    let format = Format::of(body, body.operands(op)[0])?;
    // The two dialects number their predicates alike.
    let predicate = match arith::CmpfOp::of(body, op) {
        Some(comparison) => comparison.predicate(),
        None => P::from_number(llvm::FcmpOp::new(body, op).predicate().number())?,
    };
    lanewise(body, op, |a, b| {
        let a = format.decode(a)?;
        let b = format.decode(b)?;
        // Neither is a NaN, so ordered and unordered tests agree.
        Some(u128::from(match predicate {
            P::Oeq | P::Ueq => a == b,
            P::Ogt | P::Ugt => a > b,
            P::Oge | P::Uge => a >= b,
            P::Olt | P::Ult => a < b,
            P::Ole | P::Ule => a <= b,
            P::One | P::Une => a != b,
            P::Ord | P::True => true,
            P::Uno | P::False => false,
        }))
    })
}

pub(super) fn conversion(body: &Body<'_>, op: Op) -> Option<Folded> {
    let (kind, &[from], &[to]) = (body.kind(op), body.operands(op), body.results(op)) else {
        return None;
    };
    let int_width = |value| width(body.cx(), lane_type(body, value));
    match kind {
        arith::EXTF | arith::TRUNCF | llvm::FPEXT | llvm::FPTRUNC
            if arith::TruncfOp::of(body, op).is_none_or(|cast| cast.roundingmode().is_none()) =>
        {
            let from = Format::of(body, from)?;
            let to = Format::of(body, to)?;
            lanewise(body, op, |bits, _| to.encode(from.decode(bits)?))
        }
        arith::SITOFP | llvm::SITOFP => {
            let width = int_width(from)?;
            let to = Format::of(body, to)?;
            let exact =
                |bits| Some(signed(bits, width)).filter(|number| number.unsigned_abs() <= EXACT);
            lanewise(body, op, |bits, _| to.encode(exact(bits)? as f64))
        }
        arith::UITOFP | llvm::UITOFP => {
            let width = int_width(from)?;
            let to = Format::of(body, to)?;
            let most =
                EXACT.min(mask(width) >> u32::from(super::integers::is_non_negative(body, op)));
            lanewise(body, op, |bits, _| {
                to.encode((bits <= most).then_some(bits as f64)?)
            })
        }
        arith::FPTOSI | llvm::FPTOSI | arith::FPTOUI | llvm::FPTOUI => {
            let from = Format::of(body, from)?;
            let width = int_width(to)?;
            let most = (mask(width) >> 1) as i128;
            let range = if matches!(kind, arith::FPTOSI | llvm::FPTOSI) {
                -most - 1..=most
            } else {
                0..=most << 1 | 1
            };
            // A cast saturates, so the ends of `i128` are no proof of anything.
            let fits =
                |whole: &i128| range.contains(whole) && ![i128::MIN, i128::MAX].contains(whole);
            lanewise(body, op, |bits, _| {
                Some(from.decode(bits)? as i128)
                    .filter(fits)
                    .map(|whole| whole as u128)
            })
        }
        _ => None,
    }
}
