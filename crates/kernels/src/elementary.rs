//! `exp`, `log`, `tanh`, `erf` and their kin on vectors, as arithmetic with no call.
//!
//! All work in `f32`. Each reduces its argument to a short interval, and evaluates a polynomial
//! there. The coefficients, lowest degree first, are weighted minimax fits, rounded to `f32` one at
//! a time with the rest fitted again. docs/kernels.md states the error bounds, which
//! `testkit/tests/elementary.rs` tests.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use inreg_dialects::arith::{self, FloatPredicate};
use inreg_dialects::{math, vector};
use inreg_ir::{Body, Builder, Op, OpKind, Type, Value};
use inreg_rewrite::helpers::*;

/// `(e^r - 1 - r) / r^2`, for `|r| <= ln(2) / 2`.
const EXP: &[f32] = &[
    0.49999994,
    0.16666521,
    0.041668274,
    0.00836868,
    0.0013820099,
];
/// `(ln(1 + f) - f) / f^2`, for `1 + f` between `sqrt(1/2)` and `sqrt(2)`.
const LOG: &[f32] = &[
    -0.49999988,
    0.33333325,
    -0.250016,
    0.20002,
    -0.16608763,
    0.14181219,
    -0.13244689,
    0.12908499,
    -0.07622862,
];
/// `(tanh(t) - t) / t^3` in powers of `t^2`, for `t < TANH_SPLIT`.
const TANH: &[f32] = &[
    -0.3333328,
    0.13331409,
    -0.053736918,
    0.020629836,
    -0.005694468,
];
const TANH_SPLIT: f32 = 0.625;
/// `(erf(t) - t) / t` in powers of `t^2`, for `t < ERF_SPLIT`.
const ERF_NEAR: &[f32] = &[
    0.12837915,
    -0.37612498,
    0.112818435,
    -0.026767349,
    0.004994038,
    -0.0005994505,
];
/// `(ln(1 - erf(t)) + t) / t`, from there to 4.
const ERF_FAR: &[f32] = &[
    -0.12865321,
    -0.63513166,
    -0.106270164,
    0.023791378,
    -0.0036566108,
    0.00032635225,
    -1.1592206e-5,
];
const ERF_SPLIT: f32 = 0.921875;

/// `ln(2)` in two parts. The first has so few bits that its product with an exponent is exact.
const LN_2_PARTS: [f32; 2] = [0.69314575, 1.4286068e-6];
/// Adding this rounds a small number to an integer, which the low bits of the sum then hold.
const ROUNDER: f32 = 12_582_912.0;
const FRACTION_BITS: i64 = 23;
const BIAS: f32 = 127.0;

/// A function of the math dialect that a kernel computes itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Elementary {
    Exp,
    Exp2,
    Expm1,
    Log,
    Log1p,
    Log2,
    Tanh,
    Erf,
    /// A power with the exponent 2.
    Square,
    /// A power with the exponent 3.
    Cube,
}

impl Elementary {
    pub(crate) fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let function = match body.kind(op) {
            math::EXP => Self::Exp,
            math::EXP2 => Self::Exp2,
            math::EXPM1 => Self::Expm1,
            math::LOG => Self::Log,
            math::LOG1P => Self::Log1p,
            math::LOG2 => Self::Log2,
            math::TANH => Self::Tanh,
            math::ERF => Self::Erf,
            math::FPOWI => match body.int_constant_of(math::FpowiOp::new(body, op).rhs())? {
                2 => Self::Square,
                3 => Self::Cube,
                _ => return None,
            },
            math::POWF => {
                let exponent = body.constant_of(math::PowfOp::new(body, op).rhs())?;
                let is = |number: f32| {
                    exponent == body.cx().float_attr(Type::F32, number.to_bits().into())
                };
                [(2.0, Self::Square), (3.0, Self::Cube)]
                    .into_iter()
                    .find(|it| is(it.0))?
                    .1
            }
            _ => return None,
        };
        matches!(body.ty(body.result(op)), Type::F16 | Type::BF16 | Type::F32).then_some(function)
    }

    /// About how many instructions it takes.
    pub(crate) fn cost(self) -> usize {
        match self {
            Self::Square | Self::Cube => 2,
            Self::Exp | Self::Exp2 => 18,
            Self::Expm1 | Self::Log | Self::Log2 | Self::Tanh | Self::Erf => 30,
            Self::Log1p => 40,
        }
    }

    /// The function of each lane of `x`.
    pub(crate) fn emit(self, e: &mut Builder<'_, '_>, x: Value) -> Value {
        let own = e.ty(x);
        let floats = e.cx().with_element(own, Type::F32);
        let x = e.cast(arith::EXTF, x, floats);
        let mut f = Formula {
            integers: e.cx().with_element(own, Type::I32),
            floats,
            e: e.at(e.point),
        };
        let y = match self {
            Self::Exp => f.exp(x),
            Self::Exp2 => f.exp2(x),
            Self::Expm1 => f.expm1(x),
            Self::Log => f.logarithm(x, Base::E),
            Self::Log1p => f.log1p(x),
            Self::Log2 => f.logarithm(x, Base::Two),
            Self::Tanh => f.odd(x, Formula::tanh),
            Self::Erf => f.odd(x, Formula::erf),
            Self::Square => f.op(arith::MULF, x, x),
            Self::Cube => {
                let square = f.op(arith::MULF, x, x);
                f.op(arith::MULF, square, x)
            }
        };
        e.cast(arith::TRUNCF, y, own)
    }
}

#[derive(Clone, Copy)]
enum Base {
    E,
    Two,
}

/// Emits arithmetic on vectors of one length.
struct Formula<'b, 'cx> {
    e: Builder<'b, 'cx>,
    floats: Type,
    integers: Type,
}

/// A vector, or a number for all lanes.
trait Term: Copy {
    fn vector(self, f: &mut Formula<'_, '_>) -> Value;
}

impl Term for Value {
    fn vector(self, _: &mut Formula<'_, '_>) -> Value {
        self
    }
}

impl Term for f32 {
    fn vector(self, f: &mut Formula<'_, '_>) -> Value {
        f.e.float(f.floats, self.into())
    }
}

impl Formula<'_, '_> {
    /// `x` is clamped to where the result is 0 or infinite already. NaN passes through.
    fn exp(&mut self, x: Value) -> Value {
        let x = self.clamp(x, -104.0, 89.0);
        let (fraction, exponent) = self.split_exp(x, 2.0 * BIAS);
        self.scale(fraction, exponent)
    }

    fn exp2(&mut self, x: Value) -> Value {
        let x = self.clamp(x, -151.0, 129.0);
        let rounded = self.op(arith::ADDF, x, ROUNDER + 2.0 * BIAS);
        let whole = self.op(arith::SUBF, rounded, ROUNDER + 2.0 * BIAS);
        let rest = self.op(arith::SUBF, x, whole);
        let r = self.op(arith::MULF, rest, LN_2);
        let fraction = self.exp_near_zero(r);
        let exponent = self.bits(rounded);
        self.scale(fraction, exponent)
    }

    /// `2^n * (e^r - 1) + (2^n - 1)`, which is computed halved, as `2^n` may overflow.
    fn expm1(&mut self, x: Value) -> Value {
        let clamped = self.clamp(x, -18.0, 89.0);
        let (r, exponent) = self.reduce(clamped, BIAS - 1.0);
        let tail = self.polynomial(r, EXP);
        let tail = self.op(arith::MULF, tail, r);
        let near = self.fma(tail, r, r);
        let power = self.power_of_two(exponent);
        let offset = self.op(arith::SUBF, power, 0.5);
        let half = self.fma(near, power, offset);
        let far = self.op(arith::ADDF, half, half);
        // Halving would round a subnormal result.
        let is_near = self.compare(FloatPredicate::Oeq, power, 0.5);
        let y = self.select(is_near, near, far);
        self.op(math::COPYSIGN, y, x)
    }

    /// Writes `e^x` as `fraction * 2^n`. Returns the fraction, and integers whose low bits hold
    /// `n + bias`.
    fn split_exp(&mut self, x: Value, bias: f32) -> (Value, Value) {
        let (r, exponent) = self.reduce(x, bias);
        (self.exp_near_zero(r), exponent)
    }

    /// Writes `x` as `r + n * ln(2)`, with the least `r`. Returns that, and the same integers.
    fn reduce(&mut self, x: Value, bias: f32) -> (Value, Value) {
        let rounded = self.fma(x, LOG2_E, ROUNDER + bias);
        let n = self.op(arith::SUBF, rounded, ROUNDER + bias);
        let r = LN_2_PARTS.iter().fold(x, |r, part| self.fma(n, -part, r));
        (r, self.bits(rounded))
    }

    fn exp_near_zero(&mut self, r: Value) -> Value {
        self.polynomial(r, &[&[1.0, 1.0], EXP].concat())
    }

    /// `fraction * 2^n`, given `n + 2 * BIAS`. It takes two steps, as `2^n` itself may be no normal
    /// number.
    fn scale(&mut self, fraction: Value, exponent: Value) -> Value {
        let half = self.e.binary(arith::SHRUI, exponent, 1);
        let rest = self.e.sub(exponent, half);
        [half, rest]
            .into_iter()
            .fold(fraction, |product, exponent| {
                let power = self.power_of_two(exponent);
                self.op(arith::MULF, product, power)
            })
    }

    /// `2^n`, given `n + BIAS` in the low bits.
    fn power_of_two(&mut self, exponent: Value) -> Value {
        let bits = self.e.binary(arith::SHLI, exponent, FRACTION_BITS);
        self.e.cast(arith::BITCAST, bits, self.floats)
    }

    /// Writes `x` as `2^n * (1 + f)`, with `1 + f` near 1.
    fn logarithm(&mut self, x: Value, base: Base) -> Value {
        let is_subnormal = self.compare(FloatPredicate::Olt, x, f32::MIN_POSITIVE);
        let raised = self.op(arith::MULF, x, (1 << FRACTION_BITS) as f32);
        let normal = self.select(is_subnormal, raised, x);
        let bits = self.bits(normal);
        let above_least = self.e.sub(bits, i64::from(FRAC_1_SQRT_2.to_bits()));
        let exponent = self.e.binary(arith::SHRSI, above_least, FRACTION_BITS);
        let exponent_bits = self.e.binary(arith::SHLI, exponent, FRACTION_BITS);
        let near_one = self.e.sub(bits, exponent_bits);
        let near_one = self.e.cast(arith::BITCAST, near_one, self.floats);
        let n = self.e.cast(arith::SITOFP, exponent, self.floats);
        let lowered = self.op(arith::SUBF, n, FRACTION_BITS as f32);
        let n = self.select(is_subnormal, lowered, n);

        let f = self.op(arith::SUBF, near_one, 1.0);
        let tail = self.polynomial(f, LOG);
        let tail = self.op(arith::MULF, tail, f);
        let log = self.fma(tail, f, f);
        let y = match base {
            Base::E => LN_2_PARTS
                .iter()
                .rev()
                .fold(log, |sum, &part| self.fma(n, part, sum)),
            Base::Two => self.fma(log, LOG2_E, n),
        };
        let special_cases = [
            (FloatPredicate::Oeq, f32::INFINITY, f32::INFINITY),
            (FloatPredicate::Oeq, 0.0, f32::NEG_INFINITY),
            (FloatPredicate::Ult, 0.0, f32::NAN),
        ];
        special_cases
            .into_iter()
            .fold(y, |y, (predicate, bound, result)| {
                let applies = self.compare(predicate, x, bound);
                self.select(applies, result, y)
            })
    }

    /// The logarithm of `1 + x`, plus its slope times what that sum lost by rounding.
    fn log1p(&mut self, x: Value) -> Value {
        let sum = self.op(arith::ADDF, x, 1.0);
        let log = self.logarithm(sum, Base::E);
        let kept = self.op(arith::SUBF, sum, 1.0);
        let lost = self.op(arith::SUBF, x, kept);
        let correction = self.op(arith::DIVF, lost, sum);
        // It is NaN where the logarithm is infinite.
        let is_number = self.compare(FloatPredicate::Ord, correction, 0.0);
        let corrected = self.op(arith::ADDF, log, correction);
        let y = self.select(is_number, corrected, log);
        self.op(math::COPYSIGN, y, x)
    }

    /// An odd function, given one for arguments that are not negative.
    fn odd(&mut self, x: Value, function: fn(&mut Self, Value) -> Value) -> Value {
        let magnitude = math::AbsfOp::build(&mut self.e, x).value(self.floats);
        let y = function(self, magnitude);
        self.op(math::COPYSIGN, y, x)
    }

    /// Away from 0 this is `1 - 2 / (e^2t + 1)`, which is 1 from 10 on.
    fn tanh(&mut self, t: Value) -> Value {
        let t = self.op(arith::MINIMUMF, t, 10.0);
        let square = self.op(arith::MULF, t, t);
        let tail = self.polynomial(square, TANH);
        let tail = self.op(arith::MULF, tail, square);
        let near = self.fma(tail, t, t);

        let doubled = self.op(arith::ADDF, t, t);
        let (fraction, exponent) = self.split_exp(doubled, BIAS);
        let power = self.power_of_two(exponent);
        let divisor = self.fma(fraction, power, 1.0);
        let gap = self.op(arith::DIVF, 2.0, divisor);
        let far = self.op(arith::SUBF, 1.0, gap);
        let is_far = self.compare(FloatPredicate::Oge, t, TANH_SPLIT);
        self.select(is_far, far, near)
    }

    /// Away from 0 this is `1 - e^p(t)`, which is 1 from 4 on.
    fn erf(&mut self, t: Value) -> Value {
        let t = self.op(arith::MINIMUMF, t, 4.0);
        let square = self.op(arith::MULF, t, t);
        let tail = self.polynomial(square, ERF_NEAR);
        let near = self.fma(tail, t, t);

        let tail = self.polynomial(t, ERF_FAR);
        let negated = arith::NegfOp::build(&mut self.e, t).value(self.floats);
        let log = self.fma(tail, t, negated);
        let (fraction, exponent) = self.split_exp(log, BIAS);
        let power = self.power_of_two(exponent);
        let negated = arith::NegfOp::build(&mut self.e, fraction).value(self.floats);
        let far = self.fma(negated, power, 1.0);
        let is_far = self.compare(FloatPredicate::Oge, t, ERF_SPLIT);
        self.select(is_far, far, near)
    }

    /// By Horner's rule.
    fn polynomial(&mut self, x: Value, coefficients: &[f32]) -> Value {
        let (highest, others) = coefficients.split_last().expect("there are coefficients");
        let highest = highest.vector(self);
        others
            .iter()
            .rev()
            .fold(highest, |sum, &next| self.fma(sum, x, next))
    }

    fn clamp(&mut self, x: Value, least: f32, most: f32) -> Value {
        let x = self.op(arith::MAXIMUMF, x, least);
        self.op(arith::MINIMUMF, x, most)
    }

    fn op(&mut self, kind: OpKind, a: impl Term, b: impl Term) -> Value {
        let [a, b] = [a.vector(self), b.vector(self)];
        self.e.binary(kind, a, b)
    }

    /// `a * b + c`. A processor without fused multiply-adds rounds the product too.
    fn fma(&mut self, a: Value, b: impl Term, c: impl Term) -> Value {
        let [b, c] = [b.vector(self), c.vector(self)];
        vector::FmaOp::build(&mut self.e, a, b, c).value(self.floats)
    }

    fn compare(&mut self, predicate: FloatPredicate, a: Value, b: f32) -> Value {
        let b = b.vector(self);
        let ty = self.e.cx().with_element(self.floats, Type::I1);
        arith::CmpfOp::build(&mut self.e, a, b, predicate).value(ty)
    }

    fn select(&mut self, condition: Value, a: impl Term, b: Value) -> Value {
        let a = a.vector(self);
        self.e.select(condition, a, b)
    }

    fn bits(&mut self, x: Value) -> Value {
        self.e.cast(arith::BITCAST, x, self.integers)
    }
}
