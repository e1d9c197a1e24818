//! The functions of complex numbers, in terms of real ones.
//!
//! The branch cuts, and the signs of zero on them, are those of C. There are no branches: both
//! sides of a choice are computed.

use inreg_ir::OpKind;

use super::expansion::{Operand, Real};
use crate::arith::FloatPredicate::{Oeq, Oge, Ogt, Olt, Une, Uno};
use crate::{arith, complex, math};

/// The real and the imaginary part.
type Complex<'t> = [Real<'t>; 2];

const INFINITY: f64 = f64::INFINITY;

/// Whether an op rounds each step to the type of its operands, as plain arithmetic does.
pub(super) fn keeps_width(kind: OpKind) -> bool {
    use complex::*;
    matches!(kind, ADD | SUB | MUL | NEG | CONJ | RE | IM | EQ | NEQ)
}

/// The result of an op, or its two parts.
pub(super) fn apply<'t>(kind: OpKind, operands: &[Complex<'t>]) -> Option<Vec<Real<'t>>> {
    let z @ [a, b] = *operands.first()?;
    let w @ [c, d] = *operands.last()?;
    let parts = match kind {
        complex::RE => return Some(vec![a]),
        complex::IM => return Some(vec![b]),
        complex::ABS => return Some(vec![magnitude(z)]),
        complex::ANGLE => return Some(vec![angle(z)]),
        complex::EQ => return Some(vec![a.compare(Oeq, c) & b.compare(Oeq, d)]),
        complex::NEQ => return Some(vec![a.compare(Une, c) | b.compare(Une, d)]),
        complex::ADD => [a + c, b + d],
        complex::SUB => [a - c, b - d],
        complex::NEG => [-a, -b],
        complex::CONJ => [a, -b],
        complex::MUL => product(z, w),
        complex::DIV => quotient(z, w),
        complex::SIGN => choose(is_zero(z), z, divided(z, magnitude(z))),
        complex::SQRT => root(z),
        complex::RSQRT => reciprocal_root(z),
        complex::EXP => exp(z),
        complex::EXPM1 => exp_minus_one(z),
        complex::LOG => log(z),
        complex::LOG1P => log_of_one_plus(z),
        complex::POW | complex::POWI => power(z, w),
        complex::SIN => [
            scaled(a.unary(math::SIN), b.unary(math::COSH)),
            scaled(b.unary(math::SINH), a.unary(math::COS)),
        ],
        complex::COS => [
            a.unary(math::COS) * b.unary(math::COSH),
            -scaled(a.unary(math::SIN), b.unary(math::SINH)),
        ],
        complex::TANH => tanh(z),
        complex::TAN => over_i(tanh(times_i(z))),
        // atan2(y, x) = -i log((x + iy) / sqrt(x² + y²))
        complex::ATAN2 => {
            let [[zz_re, zz_im], [ww_re, ww_im]] = [product(z, z), product(w, w)];
            over_i(log(quotient(
                [c - b, d + a],
                root([zz_re + ww_re, zz_im + ww_im]),
            )))
        }
        _ => return None,
    };
    Some(parts.to_vec())
}

fn choose<'t>(
    condition: Real<'t>,
    then: [impl Operand<'t>; 2],
    otherwise: Complex<'t>,
) -> Complex<'t> {
    [0, 1].map(|part| condition.select(then[part], otherwise[part]))
}

fn is_zero([a, b]: Complex<'_>) -> Real<'_> {
    a.compare(Oeq, 0.0) & b.compare(Oeq, 0.0)
}

fn is_infinite([a, b]: Complex<'_>) -> Real<'_> {
    a.abs().compare(Oeq, INFINITY) | b.abs().compare(Oeq, INFINITY)
}

fn is_finite([a, b]: Complex<'_>) -> Real<'_> {
    a.abs().compare(Olt, INFINITY) & b.abs().compare(Olt, INFINITY)
}

fn times_i([a, b]: Complex<'_>) -> Complex<'_> {
    [-b, a]
}

fn over_i([a, b]: Complex<'_>) -> Complex<'_> {
    [b, -a]
}

fn divided<'t>([a, b]: Complex<'t>, divisor: Real<'t>) -> Complex<'t> {
    [a / divisor, b / divisor]
}

/// `x * factor`, except that a zero stays one even if the factor has overflowed.
fn scaled<'t>(x: Real<'t>, factor: Real<'t>) -> Real<'t> {
    x * x
        .compare(Oeq, 0.0)
        .select(1.0.beside(x).with_sign_of(factor), factor)
}

fn product<'t>([a, b]: Complex<'t>, [c, d]: Complex<'t>) -> Complex<'t> {
    [a * c - b * d, b * c + a * d]
}

/// Smith's method, which divides by the larger part first so that no square overflows.
fn quotient<'t>(z @ [a, b]: Complex<'t>, w @ [c, d]: Complex<'t>) -> Complex<'t> {
    let by_real = {
        let ratio = d / c;
        divided([a + b * ratio, b - a * ratio], c + d * ratio)
    };
    let by_imaginary = {
        let ratio = c / d;
        divided([a * ratio + b, b * ratio - a], c * ratio + d)
    };
    let plain = choose(c.abs().compare(Oge, d.abs()), by_real, by_imaginary);

    // Where that gives two NaNs, the limit may yet be an infinity or a zero.
    let direction = |z: Complex<'t>| {
        z.map(|part| {
            part.abs()
                .compare(Oeq, INFINITY)
                .select(1.0, 0.0)
                .with_sign_of(part)
        })
    };
    let over_zero = z.map(|part| part * INFINITY.beside(c).with_sign_of(c));
    let infinite = product(direction(z), [c, -d]).map(|part| part * INFINITY);
    let [unit_c, unit_d] = direction(w);
    let vanishing = product(z, [unit_c, -unit_d]).map(|part| part * 0.0);
    let limit = choose(is_finite(z) & is_infinite(w), vanishing, plain);
    let limit = choose(is_infinite(z) & is_finite(w), infinite, limit);
    let limit = choose(is_zero(w), over_zero, limit);
    choose(
        plain[0].compare(Uno, plain[0]) & plain[1].compare(Uno, plain[1]),
        limit,
        plain,
    )
}

/// The larger and the smaller of the two parts, without their signs.
fn sorted([a, b]: Complex<'_>) -> Complex<'_> {
    [arith::MAXIMUMF, arith::MINIMUMF].map(|kind| a.abs().binary(kind, b.abs()))
}

fn magnitude(z @ [a, b]: Complex<'_>) -> Real<'_> {
    let [large, small] = sorted(z);
    let ratio = small / large;
    let of_extremes = large * (ratio * ratio + 1.0).unary(math::SQRT);
    let has_safe_square = large.compare(Ogt, 1e-150) & large.compare(Olt, 1e150) | is_zero(z);
    is_infinite(z).select(
        INFINITY,
        has_safe_square.select((a * a + b * b).unary(math::SQRT), of_extremes),
    )
}

fn angle([a, b]: Complex<'_>) -> Real<'_> {
    b.binary(math::ATAN2, a)
}

/// The larger part of the root needs no subtraction, and the smaller follows from it.
fn root(z @ [a, b]: Complex<'_>) -> Complex<'_> {
    // A quarter of a huge number has a magnitude that cannot overflow.
    let scale = sorted(z)[0].compare(Ogt, 1e300).select(0.5, 1.0);
    let quarter = z.map(|part| part * scale * scale);
    let large = ((quarter[0].abs() + magnitude(quarter)) * 0.5).unary(math::SQRT) / scale;
    let small = b.abs() / (large * 2.0);
    let plain = choose(
        a.compare(Olt, 0.0),
        [small, large.with_sign_of(b)],
        [large, small.with_sign_of(b)],
    );
    let plain = choose(is_zero(z), [a.abs(), b], plain);
    choose(b.abs().compare(Oeq, INFINITY), [b.abs(), b], plain)
}

fn reciprocal_root(z @ [_, b]: Complex<'_>) -> Complex<'_> {
    let [re, im] = root(z);
    let plain = choose(
        is_zero(z),
        [INFINITY, f64::NAN],
        divided([re, -im], magnitude(z)),
    );
    let zero = 0.0.beside(b);
    choose(is_infinite(z), [zero, zero.with_sign_of(-b)], plain)
}

fn exp([a, b]: Complex<'_>) -> Complex<'_> {
    // Where the magnitude overflows, a part may still fit. It is then applied in two halves.
    let is_huge = a.compare(Ogt, 700.0);
    let first = is_huge.select(a * 0.5, a).unary(math::EXP);
    let second = is_huge.select(first, 1.0);
    let plain = [math::COS, math::SIN].map(|kind| scaled(scaled(b.unary(kind), first), second));
    // Only an infinity or a NaN gives a NaN when it is multiplied by zero.
    choose(
        a.compare(Oeq, -INFINITY) & (b * 0.0).compare(Uno, 0.0),
        [0.0, 0.0],
        plain,
    )
}

/// e^a cos b - 1 = (e^a - 1) cos b - 2 sin²(b / 2)
fn exp_minus_one(z @ [a, b]: Complex<'_>) -> Complex<'_> {
    let [re, im] = exp(z);
    let half_sine = (b * 0.5).unary(math::SIN);
    let near_zero = a.unary(math::EXPM1) * b.unary(math::COS) - half_sine * half_sine * 2.0;
    [a.abs().compare(Olt, 1.0).select(near_zero, re - 1.0), im]
}

fn log(z: Complex<'_>) -> Complex<'_> {
    let [large, small] = sorted(z);
    // Near the unit circle the logarithm is tiny, and a rounded magnitude would have lost it.
    let near_one = ((large - 1.0) * (large + 1.0) + small * small).unary(math::LOG1P) * 0.5;
    let ratio = small / large;
    let elsewhere = large.unary(math::LOG) + (ratio * ratio).unary(math::LOG1P) * 0.5;
    let re = (large.compare(Ogt, 0.5) & large.compare(Olt, 2.0)).select(near_one, elsewhere);
    [
        is_infinite(z).select(INFINITY, is_zero(z).select(-INFINITY, re)),
        angle(z),
    ]
}

fn log_of_one_plus(z @ [a, b]: Complex<'_>) -> Complex<'_> {
    let [re, im] = log([a + 1.0, b]);
    let near_zero = (a * (a + 2.0) + b * b).unary(math::LOG1P) * 0.5;
    [sorted(z)[0].compare(Olt, 0.5).select(near_zero, re), im]
}

fn power<'t>(z: Complex<'t>, w @ [c, d]: Complex<'t>) -> Complex<'t> {
    let [ln, turn] = log(z);
    let plain = exp([c * ln - scaled(d, turn), scaled(d, ln) + scaled(turn, c)]);
    let plain = choose(is_zero(z) & c.compare(Ogt, 0.0), [0.0, 0.0], plain);
    choose(is_zero(w), [1.0, 0.0], plain)
}

/// Kahan's formula, which subtracts nothing.
fn tanh([a, b]: Complex<'_>) -> Complex<'_> {
    let tangent = b.unary(math::TAN);
    let secant_squared = tangent * tangent + 1.0;
    let sinh = a.unary(math::SINH);
    let cosh = (sinh * sinh + 1.0).unary(math::SQRT);
    let plain = divided(
        [secant_squared * cosh * sinh, tangent],
        secant_squared * sinh * sinh + 1.0,
    );
    // Far from the imaginary axis the squares would overflow, and the real part rounds to 1.
    let tail = scaled(
        (a.abs() * -2.0).unary(math::EXP),
        tangent / secant_squared * 4.0,
    );
    choose(
        a.abs().compare(Ogt, 40.0),
        [1.0.beside(a).with_sign_of(a), tail],
        plain,
    )
}
