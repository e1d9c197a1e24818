//! Conversions and fused operations that must round once, where llc would round twice or not at all
//! as asked.
//!
//! Rounding first to a wider format and then to the nearest narrow number can go wrong when the
//! first step lands on a tie. It cannot if the first step *rounds to odd*: it truncates, and sets
//! the lowest bit if anything was lost. The wider format needs two more bits than the narrow one.

use inreg_dialects::arith::{self, FloatPredicate, RoundingMode};
use inreg_dialects::math;
use inreg_ir::{Builder, Op, OpKind, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, cannot_lower};

use crate::Lowered;

/// The bits of an integer that always fit in an `f32`, with one to spare for the sign.
const F32_DIGITS: u32 = 23;

fn width(e: &Builder<'_, '_>, ty: Type) -> u32 {
    let cx = e.cx();
    cx.ty(cx.element_or_self(ty))
        .bit_width()
        .expect("the elements are numbers")
}

fn bits_of(e: &mut Builder<'_, '_>, value: Value) -> Value {
    let ty = e.ty(value);
    let integer = e.cx().int_type(width(e, ty));
    e.cast(arith::BITCAST, value, e.cx().with_element(ty, integer))
}

/// `arith.truncf`; nothing if LLVM's `fptrunc` will do.
pub(super) fn truncation(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Option<Value>> {
    let view = arith::TruncfOp::new(e.body, op);
    let source = view.in_();
    let ty = e.ty(view.out());
    let element = e.cx().element_or_self(ty);
    // Few processors have an instruction for these.
    let takes_two_steps = width(e, e.ty(source)) > 32
        && (element == Type::BF16 || element == Type::F16 && ty != element);
    match view.roundingmode().unwrap_or(RoundingMode::ToNearestEven) {
        RoundingMode::ToNearestEven => Ok(takes_two_steps.then(|| through_f32(e, source, ty))),
        RoundingMode::ToNearestAway => Err(cannot_lower(
            e.body,
            op,
            "no target rounds ties away from zero",
        )),
        mode => Ok(Some(directed(e, source, ty, mode))),
    }
}

/// The nearest `ty` to `exact`, that widened again, and whether it is farther from zero.
fn nearest(e: &mut Builder<'_, '_>, exact: Value, ty: Type) -> [Value; 3] {
    let nearest = e.cast(arith::TRUNCF, exact, ty);
    let widened = e.cast(arith::EXTF, nearest, e.ty(exact));
    let [rounded, original] = [widened, exact].map(|value| e.unary(math::ABSF, value));
    [
        nearest,
        widened,
        e.compare_floats(FloatPredicate::Ogt, rounded, original),
    ]
}

/// Rounds to the nearest, and steps to a neighbour if that was the wrong way.
fn directed(e: &mut Builder<'_, '_>, exact: Value, ty: Type, mode: RoundingMode) -> Value {
    let [nearest, widened, is_too_large] = nearest(e, exact, ty);
    let is_wrong = match mode {
        RoundingMode::Downward => e.compare_floats(FloatPredicate::Ogt, widened, exact),
        RoundingMode::Upward => e.compare_floats(FloatPredicate::Olt, widened, exact),
        _ => is_too_large,
    };
    let bits = bits_of(e, nearest);
    let smaller = e.sub(bits, 1);
    let larger = e.add(bits, 1);
    let neighbour = e.select(is_too_large, smaller, larger);
    let chosen = e.select(is_wrong, neighbour, bits);
    e.cast(arith::BITCAST, chosen, ty)
}

/// Turns a float that was rounded to the nearest into the one that is rounded to odd.
fn to_odd(
    e: &mut Builder<'_, '_>,
    nearest: Value,
    is_inexact: Value,
    is_too_large: Value,
) -> Value {
    let bits = bits_of(e, nearest);
    let smaller = e.sub(bits, 1);
    let truncated = e.select(is_too_large, smaller, bits);
    let odd = e.binary(arith::ORI, truncated, 1);
    let chosen = e.select(is_inexact, odd, bits);
    e.cast(arith::BITCAST, chosen, e.ty(nearest))
}

/// A wide float as the nearest 16-bit one.
fn through_f32(e: &mut Builder<'_, '_>, exact: Value, ty: Type) -> Value {
    let [single, widened, is_too_large] = nearest(e, exact, e.cx().with_element(ty, Type::F32));
    let is_inexact = e.compare_floats(FloatPredicate::One, widened, exact);
    let odd = to_odd(e, single, is_inexact, is_too_large);
    e.cast(arith::TRUNCF, odd, ty)
}

/// `arith.sitofp` or `arith.uitofp` to `bf16`; nothing if an `f32` holds every such integer.
///
/// ```text
/// lost = a mask of all bits below the 23 highest that count
/// odd  = (x | ((x & lost) + lost)) & ~lost
/// ```
///
/// The sum carries into the lowest bit that stays exactly if a lost bit is set.
pub(super) fn integer_to_bf16(
    e: &mut Builder<'_, '_>,
    kind: OpKind,
    x: Value,
    ty: Type,
) -> Option<Value> {
    let bits = width(e, e.ty(x));
    let excess = bits.checked_sub(F32_DIGITS).filter(|&excess| excess > 1)?;
    let magnitude = if kind == arith::SITOFP {
        let signs = e.binary(arith::SHRSI, x, i64::from(bits - 1));
        e.binary(arith::XORI, x, signs)
    } else {
        x
    };
    let zeros = e.unary(math::CTLZ, magnitude);
    let zeros = e.binary(arith::MINUI, zeros, i64::from(excess));
    let count = e.sub(i64::from(excess), zeros);
    let kept = e.binary(arith::SHLI, -1, count);
    let lost = e.binary(arith::XORI, kept, -1);
    let low = e.and(x, lost);
    let carry = e.add(low, lost);
    let sticky = e.binary(arith::ORI, x, carry);
    let odd = e.and(sticky, kept);
    let single = e.cast(kind, odd, e.cx().with_element(ty, Type::F32));
    Some(e.cast(arith::TRUNCF, single, ty))
}

/// `a * b + c` in `bf16`. The product is exact in an `f64`, and Knuth's two-sum gives the error of
/// the sum.
pub(super) fn bf16_fma(e: &mut Builder<'_, '_>, operands: [Value; 3]) -> Value {
    let ty = e.ty(operands[0]);
    let [single, double] = [Type::F32, Type::F64].map(|element| e.cx().with_element(ty, element));
    let [a, b, c] = operands.map(|operand| {
        let operand = e.cast(arith::EXTF, operand, single);
        e.cast(arith::EXTF, operand, double)
    });
    let product = e.binary(arith::MULF, a, b);
    let sum = e.binary(arith::ADDF, product, c);
    let part_of_c = e.binary(arith::SUBF, sum, product);
    let part_of_product = e.binary(arith::SUBF, sum, part_of_c);
    let rest_of_c = e.binary(arith::SUBF, c, part_of_c);
    let rest_of_product = e.binary(arith::SUBF, product, part_of_product);
    let error = e.binary(arith::ADDF, rest_of_product, rest_of_c);

    // If the sum is not finite, the error is NaN, and the sum stays.
    let zero = e.zero(double);
    let is_inexact = e.compare_floats(FloatPredicate::One, error, zero);
    let [sum_bits, error_bits] = [sum, error].map(|value| bits_of(e, value));
    let signs = e.binary(arith::XORI, sum_bits, error_bits);
    let is_too_large = e.compare(Compare::Slt, signs, 0);
    let odd = to_odd(e, sum, is_inexact, is_too_large);
    through_f32(e, odd, ty)
}
