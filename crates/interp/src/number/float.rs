//! What each floating-point operation means.
//!
//! Formats up to `f64` are computed in `f64` and rounded once more, which changes nothing for the
//! basic operations. `f80` and `f128` are computed in software, and have only those. Functions come
//! from the `libm` crate and every computed NaN has the same bits, so results do not depend on the
//! host.

use std::cmp::Ordering;

use inreg_ir::FloatKind;
use num_bigint::BigInt;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::stop::{Fault, Result};

/// An operation on floats of one format.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    /// `a * b + c` with one rounding.
    Fma,
    /// The lesser or greater operand, and whether a NaN wins over a number.
    Extreme {
        wanted: Ordering,
        keeps_nan: bool,
    },
    ToIntegral(Round),
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}

impl FloatOp {
    pub(crate) const MINIMUM: Self = Self::Extreme {
        wanted: Ordering::Less,
        keeps_nan: true,
    };
    pub(crate) const MAXIMUM: Self = Self::Extreme {
        wanted: Ordering::Greater,
        keeps_nan: true,
    };
    pub(crate) const MIN_NUMBER: Self = Self::Extreme {
        wanted: Ordering::Less,
        keeps_nan: false,
    };
    pub(crate) const MAX_NUMBER: Self = Self::Extreme {
        wanted: Ordering::Greater,
        keeps_nan: false,
    };

    /// The function that C, the math dialect or LLVM's intrinsics call `name`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "fma" => Self::Fma,
            "fmod" => Self::Rem,
            "minimum" | "fminimum" => Self::MINIMUM,
            "maximum" | "fmaximum" => Self::MAXIMUM,
            "fmin" | "minnum" | "minimumnum" | "fminimum_num" => Self::MIN_NUMBER,
            "fmax" | "maxnum" | "maximumnum" | "fmaximum_num" => Self::MAX_NUMBER,
            "ceil" => Self::ToIntegral(Round::TowardPositive),
            "floor" => Self::ToIntegral(Round::TowardNegative),
            "trunc" => Self::ToIntegral(Round::TowardZero),
            "round" => Self::ToIntegral(Round::NearestTiesToAway),
            "roundeven" | "rint" | "nearbyint" => Self::ToIntegral(Round::NearestTiesToEven),
            "acos" => Self::Unary(libm::acos),
            "acosh" => Self::Unary(libm::acosh),
            "asin" => Self::Unary(libm::asin),
            "asinh" => Self::Unary(libm::asinh),
            "atan" => Self::Unary(libm::atan),
            "atanh" => Self::Unary(libm::atanh),
            "cbrt" => Self::Unary(libm::cbrt),
            "cos" => Self::Unary(libm::cos),
            "cosh" => Self::Unary(libm::cosh),
            "erf" => Self::Unary(libm::erf),
            "erfc" => Self::Unary(libm::erfc),
            "exp" => Self::Unary(libm::exp),
            "exp2" => Self::Unary(libm::exp2),
            "exp10" => Self::Unary(libm::exp10),
            "expm1" => Self::Unary(libm::expm1),
            "fabs" => Self::Unary(f64::abs),
            "j0" => Self::Unary(libm::j0),
            "j1" => Self::Unary(libm::j1),
            "y0" => Self::Unary(libm::y0),
            "y1" => Self::Unary(libm::y1),
            "logb" => Self::Unary(|value| match value.is_finite() && value != 0.0 {
                true => libm::ilogb(value).into(),
                false => libm::log2(value.abs()),
            }),
            "lgamma" => Self::Unary(libm::lgamma),
            "log" => Self::Unary(libm::log),
            "log10" => Self::Unary(libm::log10),
            "log1p" => Self::Unary(libm::log1p),
            "log2" => Self::Unary(libm::log2),
            "sin" => Self::Unary(libm::sin),
            "sinh" => Self::Unary(libm::sinh),
            "sqrt" => Self::Unary(f64::sqrt),
            "tan" => Self::Unary(libm::tan),
            "tanh" => Self::Unary(libm::tanh),
            "tgamma" => Self::Unary(libm::tgamma),
            "atan2" => Self::Binary(libm::atan2),
            "copysign" => Self::Binary(f64::copysign),
            "fdim" => Self::Binary(libm::fdim),
            "hypot" => Self::Binary(libm::hypot),
            "pow" | "powf" => Self::Binary(libm::pow),
            "remainder" | "drem" => Self::Binary(libm::remainder),
            _ => return None,
        })
    }

    pub(crate) fn arity(self) -> usize {
        match self {
            Self::ToIntegral(_) | Self::Unary(_) => 1,
            Self::Fma => 3,
            _ => 2,
        }
    }

    /// The operation on encodings. Operands that it does not have are ignored.
    #[inline]
    pub(crate) fn apply(self, kind: FloatKind, operands: [u128; 3]) -> Result<u128> {
        match (kind, self) {
            (FloatKind::F80, _) => self.in_software::<X87DoubleExtended>(kind, operands),
            (FloatKind::F128, _) => self.in_software::<Quad>(kind, operands),
            (FloatKind::F16, Self::Fma) => self.in_software::<Half>(kind, operands),
            (FloatKind::BF16, Self::Fma) => self.in_software::<BFloat>(kind, operands),
            (FloatKind::F32, Self::Fma) => {
                let [a, b, c] = operands.map(|bits| f32::from_bits(bits as u32));
                Ok(encode(kind, a.mul_add(b, c).into()))
            }
            _ => Ok(encode(
                kind,
                self.in_f64(operands.map(|bits| kind.decode(bits))),
            )),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn in_f64(self, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Rem => libm::fmod(a, b),
            Self::Fma => a.mul_add(b, c),
            Self::Extreme { keeps_nan, .. } if a.is_nan() || b.is_nan() => {
                [b, a][usize::from(a.is_nan() == keeps_nan)]
            }
            Self::Extreme { wanted, .. } => [b, a][usize::from(a.total_cmp(&b) == wanted)],
            Self::ToIntegral(Round::TowardPositive) => a.ceil(),
            Self::ToIntegral(Round::TowardNegative) => a.floor(),
            Self::ToIntegral(Round::TowardZero) => a.trunc(),
            Self::ToIntegral(Round::NearestTiesToAway) => a.round(),
            Self::ToIntegral(Round::NearestTiesToEven) => a.round_ties_even(),
            Self::Unary(function) => function(a),
            Self::Binary(function) => function(a, b),
        }
    }

    fn in_software<F: Float>(self, kind: FloatKind, operands: [u128; 3]) -> Result<u128> {
        let [a, b, c] = operands.map(F::from_bits);
        let result = match self {
            Self::Add => (a + b).value,
            Self::Sub => (a - b).value,
            Self::Mul => (a * b).value,
            Self::Div => (a / b).value,
            Self::Rem => a.c_fmod(b).value,
            Self::Fma => a.mul_add(b, c).value,
            Self::Extreme { keeps_nan, .. } if a.is_nan() || b.is_nan() => {
                [b, a][usize::from(a.is_nan() == keeps_nan)]
            }
            Self::Extreme {
                wanted: Ordering::Less,
                ..
            } => a.minimum(b),
            Self::Extreme { .. } => a.maximum(b),
            Self::ToIntegral(round) => a.round_to_integral(round).value,
            Self::Unary(_) | Self::Binary(_) => {
                return Err(Fault::unsupported(format!(
                    "this function on {}",
                    kind.name()
                )));
            }
        };
        Ok(if result.is_nan() { F::NAN } else { result }.to_bits())
    }
}

/// A NaN with fixed bits, in place of the host's.
#[inline]
pub(crate) fn canonical(value: f64) -> f64 {
    if value.is_nan() {
        f64::from_bits(0x7FF8 << 48)
    } else {
        value
    }
}

pub(crate) fn encode(kind: FloatKind, value: f64) -> u128 {
    kind.encode(canonical(value))
}

fn is_wide(kind: FloatKind) -> bool {
    matches!(kind, FloatKind::F80 | FloatKind::F128)
}

/// A float of any format as an `f128`, which holds them all exactly.
fn widen(kind: FloatKind, bits: u128) -> Quad {
    match kind {
        FloatKind::F128 => Quad::from_bits(bits),
        FloatKind::F80 => X87DoubleExtended::from_bits(bits).convert(&mut false).value,
        _ => {
            Double::from_bits(kind.decode(bits).to_bits().into())
                .convert(&mut false)
                .value
        }
    }
}

fn narrow(value: Quad, kind: FloatKind, round: Round) -> Result<u128> {
    fn to<F: Float>(value: Quad, round: Round) -> u128
    where
        Quad: FloatConvert<F>,
    {
        if value.is_nan() {
            F::NAN
        } else {
            value.convert_r(round, &mut false).value
        }
        .to_bits()
    }
    Ok(match kind {
        FloatKind::F128 => to::<Quad>(value, round),
        FloatKind::F80 => to::<X87DoubleExtended>(value, round),
        FloatKind::F64 => to::<Double>(value, round),
        FloatKind::F32 => to::<Single>(value, round),
        FloatKind::F16 => to::<Half>(value, round),
        FloatKind::BF16 => to::<BFloat>(value, round),
        _ if round == Round::NearestTiesToEven => {
            encode(kind, f64::from_bits(to::<Double>(value, round) as u64))
        }
        _ => {
            return Err(Fault::unsupported(format!(
                "directed rounding to {}",
                kind.name()
            )));
        }
    })
}

pub(crate) fn convert(from: FloatKind, bits: u128, to: FloatKind, round: Round) -> Result<u128> {
    if is_wide(from) || round != Round::NearestTiesToEven {
        return narrow(widen(from, bits), to, round);
    }
    Ok(encode(to, from.decode(bits)))
}

/// `None` if either is a NaN.
#[inline]
pub(crate) fn compare(kind: FloatKind, a: u128, b: u128) -> Option<Ordering> {
    if is_wide(kind) {
        widen(kind, a).partial_cmp(&widen(kind, b))
    } else {
        kind.decode(a).partial_cmp(&kind.decode(b))
    }
}

/// The bits of `llvm.is.fpclass`, from signalling NaN up to positive infinity.
pub(crate) mod class {
    pub(crate) const NAN: u64 = 0b00_0000_0011;
    pub(crate) const INFINITE: u64 = 0b10_0000_0100;
    pub(crate) const FINITE: u64 = 0b01_1111_1000;
    pub(crate) const NORMAL: u64 = 0b01_0000_1000;
}

/// The one bit of [`class`] that a float belongs to.
pub(crate) fn classify(kind: FloatKind, bits: u128) -> u64 {
    fn of<F: Float>(bits: u128) -> (bool, bool) {
        (
            F::from_bits(bits).is_signaling(),
            F::from_bits(bits).is_denormal(),
        )
    }
    let value = widen(kind, bits);
    let (is_signaling, is_subnormal) = match kind {
        FloatKind::F128 => of::<Quad>(bits),
        FloatKind::F80 => of::<X87DoubleExtended>(bits),
        FloatKind::F64 => of::<Double>(bits),
        FloatKind::F32 => of::<Single>(bits),
        FloatKind::F16 => of::<Half>(bits),
        FloatKind::BF16 => of::<BFloat>(bits),
        // The least normal number has the one set bit at which the spacing of encodings first
        // doubles.
        _ => {
            let is_linear =
                |bits: u128| kind.decode(2 * bits + 1) == (2 * bits + 1) as f64 * kind.decode(1);
            (false, is_linear(kind.encode(kind.decode(bits).abs())))
        }
    };
    let magnitude = match () {
        () if value.is_nan() => return if is_signaling { 1 } else { 2 },
        () if value.is_zero() => 0,
        () if value.is_infinite() => 3,
        () if is_subnormal => 1,
        () => 2,
    };
    1 << if value.is_negative() {
        5 - magnitude
    } else {
        6 + magnitude
    }
}

/// The float nearest to an integer.
pub(crate) fn from_integer(kind: FloatKind, value: &BigInt) -> Result<u128> {
    // Keep as many bits as the next step can take, and let the lowest remember whether any were
    // dropped.
    let kept = if kind == FloatKind::F128 { 127 } else { 113 };
    let dropped = value.bits().saturating_sub(kept);
    let is_inexact = value.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let top = u128::try_from(value.magnitude() >> dropped).expect("at most 127 bits are left")
        | u128::from(is_inexact);
    let magnitude = Quad::from_u128(top).value.scalbn(dropped as i32);
    narrow(
        if value.sign() == num_bigint::Sign::Minus {
            -magnitude
        } else {
            magnitude
        },
        kind,
        Round::NearestTiesToEven,
    )
}

/// The integer part of a float that is finite.
pub(crate) fn to_integer(kind: FloatKind, bits: u128) -> Option<BigInt> {
    let value = Some(widen(kind, bits)).filter(|value| value.is_finite())?;
    let excess = if value.is_zero() {
        0
    } else {
        (value.ilogb() - 120).max(0)
    };
    Some(BigInt::from(value.scalbn(-excess).to_i128(128).value) << excess)
}
