//! The ops of index, arith and math that LLVM has no single instruction for.

use inreg_analysis::index_bits;
use inreg_dialects::arith::{self, FloatPredicate};
use inreg_dialects::{cf, index, math, vector};
use inreg_ir::{Builder, Op, OpKind, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, Values};
use smallvec::smallvec;

use super::rounding;
use super::rows::{for_each_lane, shape};
use crate::Lowered;
use crate::library::{Caller, library_call};

/// An op of the index dialect, as one of arith.
pub(super) fn index(e: &mut Builder<'_, '_>, op: Op) -> Value {
    use arith::*;
    #[rustfmt::skip]
    const BINARY: [(OpKind, OpKind); 20] = [
        (index::ADD, ADDI), (index::SUB, SUBI), (index::MUL, MULI), (index::DIVS, DIVSI), (index::DIVU, DIVUI),
        (index::CEILDIVS, CEILDIVSI), (index::CEILDIVU, CEILDIVUI), (index::FLOORDIVS, FLOORDIVSI),
        (index::REMS, REMSI), (index::REMU, REMUI), (index::MAXS, MAXSI), (index::MAXU, MAXUI), (index::MINS, MINSI),
        (index::MINU, MINUI), (index::SHL, SHLI), (index::SHRS, SHRSI), (index::SHRU, SHRUI), (index::AND, ANDI),
        (index::OR, ORI), (index::XOR, XORI),
    ];
    let cx = e.cx();
    let operands = Values::from_slice(e.body.operands(op));
    let ty = e.ty(e.body.result(op));
    match e.body.kind(op) {
        index::CONSTANT => e.index(index::ConstantOp::new(e.body, op).value()),
        index::BOOL_CONSTANT => e.int(ty, index::BoolConstantOp::new(e.body, op).value().into()),
        index::SIZEOF => e.index(index_bits(e.body, op).into()),
        index::CMP => {
            let name = index::CmpOp::new(e.body, op).pred().keyword();
            let predicate = Compare::ALL
                .iter()
                .find(|predicate| predicate.keyword() == name);
            e.compare(
                *predicate.expect("arith has the same predicates"),
                operands[0],
                operands[1],
            )
        }
        kind @ (index::CASTS | index::CASTU) => {
            let signless = |ty| cx.int_width(ty).map_or(ty, |width| cx.int_type(width));
            let source = e.unrealized_cast(operands[0], signless(e.ty(operands[0])));
            let cast = e.cast(
                if kind == index::CASTS {
                    INDEX_CAST
                } else {
                    INDEX_CASTUI
                },
                source,
                signless(ty),
            );
            e.unrealized_cast(cast, ty)
        }
        kind => {
            let &(_, kind) = BINARY
                .iter()
                .find(|pair| pair.0 == kind)
                .expect("every other op is binary");
            e.apply(kind, &operands, ty)
        }
    }
}

/// `cf.assert`, as a condition around one that always fails.
pub(super) fn assertion(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    let view = cf::AssertOp::new(e.body, op);
    let holds = view.arg();
    let message = view.msg();
    if e.body.int_constant_of(holds) == Some(0) {
        return Rewrite::Keep;
    }
    let fails = e.binary(arith::XORI, holds, 1);
    let never = e.int(Type::I1, 0);
    e.if_then(fails, |e| {
        _ = cf::AssertOp::build(e, never, message).build(&[])
    });
    Rewrite::ERASE
}

/// An op of arith or math, on scalars or rows.
pub(super) fn expand(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Rewrite> {
    let cx = e.cx();
    let kind = e.body.kind(op);
    let operands = Values::from_slice(e.body.operands(op));
    let a = operands[0];
    let b = operands[operands.len() - 1];
    let ty = e.ty(e.body.result(op));
    let is_scalable = shape(e, a).scalable != 0;
    let element = cx.element_or_self(ty);
    let is_wide_product = matches!(kind, arith::MULSI_EXTENDED | arith::MULUI_EXTENDED);
    let is_too_wide = is_wide_product && cx.ty(element).bit_width() > Some(32);
    let caller = library_call(kind).map(|(_, caller)| caller);
    let is_library_function = caller == Some(Caller::Lowering);
    if ty != element
        && (is_library_function || is_scalable && (caller == Some(Caller::Llc) || is_too_wide))
    {
        return Ok(for_each_lane(e, op).into());
    }
    let result = match kind {
        _ if is_library_function && matches!(ty, Type::F16 | Type::BF16) => {
            let wide = e.cast(arith::EXTF, a, Type::F32);
            let wide = e.unary(kind, wide);
            e.cast(arith::TRUNCF, wide, ty)
        }
        _ if is_wide_product => {
            return Ok(wide_product(e, kind, a, b).into());
        }
        arith::ADDUI_EXTENDED => {
            let sum = e.add(a, b);
            return Ok(Rewrite::Replace(smallvec![
                sum,
                e.compare(Compare::Ult, sum, a)
            ]));
        }
        arith::CEILDIVUI | arith::CEILDIVSI | arith::FLOORDIVSI => rounded_quotient(e, kind, a, b),
        arith::TRUNCF => return rounding::truncation(e, op).map(Rewrite::from),
        arith::SITOFP | arith::UITOFP if element == Type::BF16 => {
            return Ok(rounding::integer_to_bf16(e, kind, a, ty).into());
        }
        math::FMA | vector::FMA if element == Type::BF16 => {
            rounding::bf16_fma(e, [a, operands[1], b])
        }
        math::RSQRT => {
            let one = e.float(ty, 1.0);
            let root = e.unary(math::SQRT, a);
            e.binary(arith::DIVF, one, root)
        }
        math::CLAMPF => {
            let capped = e.binary(arith::MINIMUMF, a, b);
            e.binary(arith::MAXIMUMF, capped, operands[1])
        }
        math::SINCOS => {
            return Ok(Rewrite::Replace(smallvec![
                e.unary(math::SIN, a),
                e.unary(math::COS, a)
            ]));
        }
        math::FPOWI => float_power(e, a, b),
        math::IPOWI => integer_power(e, a, b),
        math::ISNAN => e.compare_floats(FloatPredicate::Uno, a, a),
        math::ISINF | math::ISFINITE | math::ISNORMAL => classify(e, kind, a),
        _ => return Ok(Rewrite::Keep),
    };
    Ok(result.into())
}

/// The low and the high half of a product.
fn wide_product(e: &mut Builder<'_, '_>, kind: OpKind, a: Value, b: Value) -> Values {
    let is_signed = kind == arith::MULSI_EXTENDED;
    let cx = e.cx();
    let ty = e.ty(a);
    let width = cx
        .ty(cx.element_or_self(ty))
        .bit_width()
        .expect("the operands are integers");
    let extension = match (cx.element_or_self(ty) == Type::INDEX, is_signed) {
        (true, true) => arith::INDEX_CAST,
        (true, false) => arith::INDEX_CASTUI,
        (false, true) => arith::EXTSI,
        (false, false) => arith::EXTUI,
    };
    let [a, b] = [a, b].map(|factor| {
        e.cast(
            extension,
            factor,
            cx.with_element(ty, cx.int_type(2 * width)),
        )
    });
    let product = e.mul(a, b);
    [product, e.binary(arith::SHRUI, product, i64::from(width))]
        .into_iter()
        .map(|half| e.resize(half, ty))
        .collect()
}

/// A quotient that is rounded toward zero, and then corrected if that was the wrong way.
fn rounded_quotient(e: &mut Builder<'_, '_>, kind: OpKind, a: Value, b: Value) -> Value {
    let quotient = e.binary(
        if kind == arith::CEILDIVUI {
            arith::DIVUI
        } else {
            arith::DIVSI
        },
        a,
        b,
    );
    let multiple = e.mul(quotient, b);
    let mut is_off = e.compare(Compare::Ne, multiple, a);
    if kind != arith::CEILDIVUI {
        let signs = e.binary(arith::XORI, a, b);
        let went_wrong_way = e.compare(
            if kind == arith::FLOORDIVSI {
                Compare::Slt
            } else {
                Compare::Sge
            },
            signs,
            0,
        );
        is_off = e.and(is_off, went_wrong_way);
    }
    let corrected = e.add(quotient, if kind == arith::FLOORDIVSI { -1 } else { 1 });
    e.select(is_off, corrected, quotient)
}

/// `math.fpowi`, by `pow` in at least a double.
fn float_power(e: &mut Builder<'_, '_>, base: Value, power: Value) -> Value {
    let cx = e.cx();
    let ty = e.ty(base);
    let width = |ty| cx.ty(cx.element_or_self(ty)).bit_width();
    let wide = if width(ty) < Some(64) {
        cx.with_element(ty, Type::F64)
    } else {
        ty
    };
    let base = e.cast(arith::EXTF, base, wide);
    let exponent = e.cast(arith::SITOFP, power, wide);
    let mut result = e.binary(math::POWF, base, exponent);
    // A double holds every power of 32 bits. A larger one may be rounded to an even number, which
    // hardly changes the magnitude but loses the sign.
    if width(e.ty(power)) > Some(32) {
        let parity = e.and(power, 1);
        let is_odd = e.compare(Compare::Ne, parity, 0);
        let signed = e.binary(math::COPYSIGN, result, base);
        result = e.select(is_odd, signed, result);
    }
    e.cast(arith::TRUNCF, result, ty)
}

/// Squares and multiplies, once for each bit. A negative power is zero unless the base is 1 or -1.
fn integer_power(e: &mut Builder<'_, '_>, base: Value, power: Value) -> Value {
    let cx = e.cx();
    let ty = e.ty(base);
    let one = e.int(ty, 1);
    let width = cx
        .ty(cx.element_or_self(ty))
        .bit_width()
        .expect("the operands are integers");
    let product = e.for_loop(
        (0, i64::from(width), 1),
        &[one, base, power],
        |e, _, carried| {
            let bit = e.and(carried[2], 1);
            let times = e.mul(carried[0], carried[1]);
            let is_set = e.compare(Compare::Ne, bit, 0);
            [
                e.select(is_set, times, carried[0]),
                e.mul(carried[1], carried[1]),
                e.binary(arith::SHRUI, carried[2], 1),
            ]
        },
    )[0];
    let is_negative = e.compare(Compare::Slt, power, 0);
    let magnitude = e.unary(math::ABSI, base);
    let shrinks = e.compare(Compare::Ne, magnitude, 1);
    let vanishes = e.and(is_negative, shrinks);
    e.select(vanishes, 0, product)
}

fn classify(e: &mut Builder<'_, '_>, kind: OpKind, value: Value) -> Value {
    let cx = e.cx();
    let ty = e.ty(value);
    let magnitude = e.unary(math::ABSF, value);
    let infinity = e.float(ty, f64::INFINITY);
    let answer = e.compare_floats(
        if kind == math::ISINF {
            FloatPredicate::Oeq
        } else {
            FloatPredicate::Olt
        },
        magnitude,
        infinity,
    );
    if kind != math::ISNORMAL {
        return answer;
    }
    // The least normal number has the lowest bit of infinity's exponent; x87's format also spells
    // out its leading 1.
    let inreg_ir::TypeKind::Float(format) = cx.ty(cx.element_or_self(ty)) else {
        unreachable!("it is declared a float")
    };
    let exponent = format.encode(f64::INFINITY);
    let least = (1 << exponent.trailing_zeros()) * if format.width() == 80 { 3 } else { 1 };
    let least = e.constant(cx.float_attr(cx.element_or_self(ty), least));
    let least = e.splat(least, ty);
    let is_large_enough = e.compare_floats(FloatPredicate::Oge, magnitude, least);
    e.and(answer, is_large_enough)
}
