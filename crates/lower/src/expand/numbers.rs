//! The ops of index, arith and math that LLVM has no single instruction for.

use inreg_dialects::{arith, cf, index, math};
use inreg_ir::{Builder, Op, OpKind, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite, Values};
use smallvec::smallvec;

use super::rows::{for_each_lane, shape};
use crate::{Lowered, cannot_lower};

/// The predicates of `arith.cmpf` that expansions use.
#[derive(Clone, Copy)]
enum Order {
    Equal = 1,
    Greater = 2,
    AtLeast = 3,
    Less = 4,
    Unordered = 14,
}

fn compare(e: &mut Builder<'_, '_>, order: Order, a: Value, b: Value) -> Value {
    let cx = e.cx();
    let ty = e.ty(a);
    e.value(
        arith::CMPF,
        &[a, b],
        cx.with_element(ty, Type::I1),
        &[("predicate", cx.int_attr(Type::I64, order as i64))],
    )
}

fn unary(e: &mut Builder<'_, '_>, kind: OpKind, value: Value) -> Value {
    e.value(kind, &[value], e.ty(value), &[])
}

/// Whether an op of math is only a function of the C library, of the same name.
pub(crate) fn is_library_function(kind: OpKind) -> bool {
    use math::*;
    matches!(
        kind,
        ACOSH | ASINH | ATANH | CBRT | ERF | ERFC | EXPM1 | LOG1P
    )
}

/// Whether llc calls the C library for an op, which it can do for each lane of a fixed vector only.
fn ends_in_a_call(kind: OpKind) -> bool {
    use math::*;
    matches!(
        kind,
        SIN | COS | TAN | ASIN | ACOS | ATAN | ATAN2 | SINH | COSH | TANH | arith::REMF
    ) || matches!(kind, EXP | EXP2 | LOG | LOG2 | LOG10 | POWF)
}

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
        index::CONSTANT | index::BOOL_CONSTANT => {
            e.constant(e.body.attr(op, "value").expect("it is declared"))
        }
        index::SIZEOF => e.index(64),
        index::CMP => {
            let predicate = e
                .body
                .attr(op, "pred")
                .and_then(|pred| cx.as_int(cx.field(pred, "value")?))
                .unwrap_or(0);
            e.value(
                CMPI,
                &operands,
                ty,
                &[("predicate", cx.int_attr(Type::I64, predicate))],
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
            e.value(kind, &operands, ty, &[])
        }
    }
}

/// `cf.assert`, as a condition around one that always fails.
pub(super) fn assertion(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    let holds = e.body.operands(op)[0];
    let message = e.body.attr(op, "msg").expect("it is declared");
    if e.body.int_constant_of(holds) == Some(0) {
        return Rewrite::Keep;
    }
    let fails = e.binary(arith::XORI, holds, 1);
    let never = e.int(Type::I1, 0);
    e.if_then(fails, |e| {
        _ = e.emit(cf::ASSERT, &[never], &[], &[("msg", message)])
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
    let needs_sve2 =
        kind == arith::TRUNCF && (shape(e, a).element, element) == (Type::F64, Type::BF16);
    if ty != element
        && (is_library_function(kind)
            || is_scalable && (ends_in_a_call(kind) || is_too_wide || needs_sve2))
    {
        return Ok(for_each_lane(e, op).into());
    }
    let result = match kind {
        _ if is_library_function(kind) && matches!(ty, Type::F16 | Type::BF16) => {
            let wide = e.cast(arith::EXTF, a, Type::F32);
            let wide = unary(e, kind, wide);
            e.cast(arith::TRUNCF, wide, ty)
        }
        _ if is_wide_product => {
            return Ok(wide_product(e, a, b, kind == arith::MULSI_EXTENDED).into());
        }
        arith::ADDUI_EXTENDED => {
            let sum = e.add(a, b);
            return Ok(Rewrite::Replace(smallvec![
                sum,
                e.compare(Compare::Ult, sum, a)
            ]));
        }
        arith::CEILDIVUI | arith::CEILDIVSI | arith::FLOORDIVSI => rounded_quotient(e, kind, a, b),
        arith::TRUNCF => match e.body.int_attr(op, "roundingmode") {
            None | Some(0) => return Ok(Rewrite::Keep),
            Some(mode @ 1..=3) => directed_truncation(e, a, ty, mode),
            Some(_) => {
                return Err(cannot_lower(
                    e.body,
                    op,
                    "no target rounds ties away from zero",
                ));
            }
        },
        math::RSQRT => {
            let one = e.float(ty, 1.0);
            let root = unary(e, math::SQRT, a);
            e.binary(arith::DIVF, one, root)
        }
        math::CLAMPF => {
            let capped = e.binary(arith::MINIMUMF, a, b);
            e.binary(arith::MAXIMUMF, capped, operands[1])
        }
        math::SINCOS => {
            return Ok(Rewrite::Replace(smallvec![
                unary(e, math::SIN, a),
                unary(e, math::COS, a)
            ]));
        }
        math::FPOWI => {
            // Only a double holds every 32-bit power, whose parity decides the sign.
            let wide = if cx.ty(element).bit_width() < Some(64) {
                cx.with_element(ty, Type::F64)
            } else {
                ty
            };
            let base = e.cast(arith::EXTF, a, wide);
            let power = e.cast(arith::SITOFP, b, wide);
            let result = e.binary(math::POWF, base, power);
            e.cast(arith::TRUNCF, result, ty)
        }
        math::IPOWI => integer_power(e, a, b),
        math::ISNAN => compare(e, Order::Unordered, a, a),
        math::ISINF | math::ISFINITE | math::ISNORMAL => classify(e, kind, a),
        _ => return Ok(Rewrite::Keep),
    };
    Ok(result.into())
}

fn wide_product(e: &mut Builder<'_, '_>, a: Value, b: Value, is_signed: bool) -> Values {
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

/// Rounds to the nearest, and steps to a neighbour if that was the wrong way. `mode` is downward,
/// upward or to zero.
fn directed_truncation(e: &mut Builder<'_, '_>, exact: Value, ty: Type, mode: i64) -> Value {
    let cx = e.cx();
    let nearest = e.cast(arith::TRUNCF, exact, ty);
    let back = e.cast(arith::EXTF, nearest, e.ty(exact));
    let magnitudes = [back, exact].map(|value| unary(e, math::ABSF, value));
    let is_too_large = compare(e, Order::Greater, magnitudes[0], magnitudes[1]);
    let is_wrong = match mode {
        1 => compare(e, Order::Greater, back, exact),
        2 => compare(e, Order::Less, back, exact),
        _ => is_too_large,
    };
    let width = cx
        .ty(cx.element_or_self(ty))
        .bit_width()
        .expect("the result is a float");
    let bits = e.cast(
        arith::BITCAST,
        nearest,
        cx.with_element(ty, cx.int_type(width)),
    );
    let smaller = e.sub(bits, 1);
    let larger = e.add(bits, 1);
    let neighbour = e.select(is_too_large, smaller, larger);
    let chosen = e.select(is_wrong, neighbour, bits);
    e.cast(arith::BITCAST, chosen, ty)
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
    let magnitude = unary(e, math::ABSI, base);
    let shrinks = e.compare(Compare::Ne, magnitude, 1);
    let vanishes = e.and(is_negative, shrinks);
    e.select(vanishes, 0, product)
}

fn classify(e: &mut Builder<'_, '_>, kind: OpKind, value: Value) -> Value {
    let cx = e.cx();
    let ty = e.ty(value);
    let magnitude = unary(e, math::ABSF, value);
    let infinity = e.float(ty, f64::INFINITY);
    let answer = compare(
        e,
        if kind == math::ISINF {
            Order::Equal
        } else {
            Order::Less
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
    let least = super::rows::splat(e, least, ty);
    let is_large_enough = compare(e, Order::AtLeast, magnitude, least);
    e.and(answer, is_large_enough)
}
