//! Integers of up to 128 bits, in the arith, index and llvm dialects.
//!
//! An `index` has 32 or 64 bits, as the target decides. A constant is folded only if it is right
//! for both.

use std::cmp::Ordering;

use inreg_dialects::{Enum, arith, index, llvm};
use inreg_ir::{Body, Op, OpKind, Traits, Type, Value};

use super::numbers::{constant, lane_type, lanewise, mask, signed, small_int, uniform, width};
use super::{Folded, same};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    ToZero,
    Up,
    Down,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div(Sign, Rounding),
    Rem(Sign),
    And,
    Or,
    Xor,
    Shl,
    Shr(Sign),
    Min(Sign),
    Max(Sign),
}

use Operator::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
use Sign::{Signed, Unsigned};

fn operator(kind: OpKind) -> Option<Operator> {
    Some(match kind {
        arith::ADDI | index::ADD | llvm::ADD => Add,
        arith::SUBI | index::SUB | llvm::SUB => Sub,
        arith::MULI | index::MUL | llvm::MUL => Mul,
        arith::DIVSI | index::DIVS | llvm::SDIV => Div(Signed, Rounding::ToZero),
        arith::DIVUI | index::DIVU | llvm::UDIV => Div(Unsigned, Rounding::ToZero),
        arith::CEILDIVSI | index::CEILDIVS => Div(Signed, Rounding::Up),
        arith::CEILDIVUI | index::CEILDIVU => Div(Unsigned, Rounding::Up),
        arith::FLOORDIVSI | index::FLOORDIVS => Div(Signed, Rounding::Down),
        arith::REMSI | index::REMS | llvm::SREM => Rem(Signed),
        arith::REMUI | index::REMU | llvm::UREM => Rem(Unsigned),
        arith::ANDI | index::AND | llvm::AND => And,
        arith::ORI | index::OR | llvm::OR => Or,
        arith::XORI | index::XOR | llvm::XOR => Xor,
        arith::SHLI | index::SHL | llvm::SHL => Shl,
        arith::SHRSI | index::SHRS | llvm::ASHR => Shr(Signed),
        arith::SHRUI | index::SHRU | llvm::LSHR => Shr(Unsigned),
        arith::MINSI | index::MINS | llvm::INTR_SMIN => Min(Signed),
        arith::MINUI | index::MINU | llvm::INTR_UMIN => Min(Unsigned),
        arith::MAXSI | index::MAXS | llvm::INTR_SMAX => Max(Signed),
        arith::MAXUI | index::MAXU | llvm::INTR_UMAX => Max(Unsigned),
        _ => return None,
    })
}

/// What an op promises of its operands. Its result is poison if that does not hold.
#[derive(Clone, Copy)]
struct Promises {
    no_signed_wrap: bool,
    no_unsigned_wrap: bool,
    exact: bool,
    disjoint: bool,
}

impl Promises {
    fn of(body: &Body<'_>, op: Op) -> Self {
        let [no_signed_wrap, no_unsigned_wrap] = if llvm::declares(body.kind(op)) {
            let flags = llvm::WrappingLike::of(body, op)
                .map(llvm::WrappingLike::overflow_flags)
                .or_else(|| llvm::TruncOp::of(body, op).map(llvm::TruncOp::overflow_flags));
            [llvm::Overflow::NSW, llvm::Overflow::NUW]
                .map(|flag| flags.unwrap_or_default().contains(flag))
        } else {
            let flags = arith::WrappingLike::of(body, op)
                .map(arith::WrappingLike::overflow_flags)
                .or_else(|| arith::TrunciOp::of(body, op).map(arith::TrunciOp::overflow_flags));
            [arith::Overflow::NSW, arith::Overflow::NUW]
                .map(|flag| flags.unwrap_or_default().contains(flag))
        };
        Self {
            no_signed_wrap,
            no_unsigned_wrap,
            exact: llvm::ExactLike::of(body, op).is_some_and(llvm::ExactLike::is_exact)
                || arith::ExactLike::of(body, op).is_some_and(arith::ExactLike::is_exact),
            disjoint: llvm::OrOp::of(body, op).is_some_and(llvm::OrOp::is_disjoint),
        }
    }

    /// Whether `result` is the true one, in each reading that is promised. `None` is too large for
    /// 128 bits.
    fn allow(
        self,
        result: u128,
        width: u32,
        as_signed: Option<i128>,
        as_unsigned: Option<u128>,
    ) -> bool {
        (!self.no_signed_wrap || as_signed == Some(signed(result, width)))
            && (!self.no_unsigned_wrap || as_unsigned == Some(result & mask(width)))
    }
}

fn order(sign: Sign, a: u128, b: u128, width: u32) -> Ordering {
    if sign == Signed {
        signed(a, width).cmp(&signed(b, width))
    } else {
        a.cmp(&b)
    }
}

/// The result, unless it is poison or undefined. Bits above the width are arbitrary.
fn evaluate(operator: Operator, promises: Promises, a: u128, b: u128, width: u32) -> Option<u128> {
    let x = signed(a, width);
    let y = signed(b, width);
    let wrapping = |result, as_signed, as_unsigned| {
        promises
            .allow(result, width, as_signed, as_unsigned)
            .then_some(result)
    };
    let shift = || u32::try_from(b).ok().filter(|&shift| shift < width);
    match operator {
        Add => wrapping(a.wrapping_add(b), x.checked_add(y), a.checked_add(b)),
        Sub => wrapping(a.wrapping_sub(b), x.checked_sub(y), a.checked_sub(b)),
        Mul => wrapping(a.wrapping_mul(b), x.checked_mul(y), a.checked_mul(b)),
        Shl => {
            let by = shift()?;
            wrapping(
                a << by,
                Some(x << by).filter(|up| up >> by == x),
                Some(a << by).filter(|up| up >> by == a),
            )
        }
        Shr(sign) => {
            let by = shift().filter(|&by| !promises.exact || a.trailing_zeros() >= by)?;
            Some(if sign == Signed {
                (x >> by) as u128
            } else {
                a >> by
            })
        }
        Div(..) | Rem(_) if b == 0 => None,
        Div(Signed, _) | Rem(Signed) if y == -1 && a == 1 << (width - 1) => None,
        Rem(Signed) => Some((x % y) as u128),
        Rem(Unsigned) => Some(a % b),
        Div(Signed, _) if x % y == 0 => Some((x / y) as u128),
        Div(Unsigned, _) if a.is_multiple_of(b) => Some(a / b),
        Div(..) if promises.exact => None,
        Div(Unsigned, rounding) => Some(a / b + u128::from(rounding == Rounding::Up)),
        Div(Signed, Rounding::Up) if (x < 0) == (y < 0) => Some((x / y + 1) as u128),
        Div(Signed, Rounding::Down) if (x < 0) != (y < 0) => Some((x / y - 1) as u128),
        Div(Signed, _) => Some((x / y) as u128),
        And => Some(a & b),
        Or => (!promises.disjoint || a & b == 0).then_some(a | b),
        Xor => Some(a ^ b),
        Min(sign) => Some(if order(sign, a, b, width).is_le() {
            a
        } else {
            b
        }),
        Max(sign) => Some(if order(sign, a, b, width).is_ge() {
            a
        } else {
            b
        }),
    }
}

/// Folds constant operands by `rule`, which is given them and the widths of the operands and of the
/// result.
fn on_every_target(
    body: &Body<'_>,
    op: Op,
    rule: impl Fn(u128, u128, u32, u32) -> Option<u128>,
) -> Option<Folded> {
    let types = [body.operands(op)[0], body.result(op)].map(|value| lane_type(body, value));
    let widths = [width(body.cx(), types[0])?, width(body.cx(), types[1])?];
    let narrow = [0, 1].map(|at| {
        if types[at] == Type::INDEX {
            32
        } else {
            widths[at]
        }
    });
    let at = |[from, to]: [u32; 2], a, b| {
        rule(a & mask(from), b & mask(from), from, to).map(|bits| bits & mask(to))
    };
    lanewise(body, op, |a, b| {
        at(widths, a, b).filter(|wide| at(narrow, a, b) == Some(wide & mask(narrow[1])))
    })
}

pub(super) fn binary(body: &Body<'_>, op: Op) -> Option<Folded> {
    let (operator, &[lhs, rhs]) = (operator(body.kind(op))?, body.operands(op)) else {
        return None;
    };
    let left = uniform(body, lhs);
    let right = uniform(body, rhs);
    let constants = || {
        on_every_target(body, op, |a, b, width, _| {
            evaluate(operator, Promises::of(body, op), a, b, width)
        })
    };
    let commutes = body.has(op, Traits::COMMUTATIVE);
    constants()
        .or_else(|| with_constant(body, op, operator, lhs, right?))
        .or_else(|| with_constant(body, op, operator, rhs, left.filter(|_| commutes)?))
        .or_else(|| with_variables(body, op, operator, lhs, rhs))
}

/// `variable operator bits`
fn with_constant(
    body: &Body<'_>,
    op: Op,
    operator: Operator,
    variable: Value,
    bits: u128,
) -> Option<Folded> {
    let ones = mask(width(body.cx(), lane_type(body, variable))?);
    match (operator, bits) {
        (Add | Sub | Or | Xor | Shl | Shr(_) | Max(Unsigned), 0) | (Mul | Div(..), 1) => {
            Some(Folded::Value(variable))
        }
        (And | Min(Unsigned), _) if bits == ones => Some(Folded::Value(variable)),
        (Mul | And | Min(Unsigned), 0) | (Rem(_), 1) => constant(body, op, &[0]),
        (Or | Max(Unsigned), _) if bits == ones => constant(body, op, &[ones]),
        _ => None,
    }
}

fn with_variables(
    body: &Body<'_>,
    op: Op,
    outer: Operator,
    lhs: Value,
    rhs: Value,
) -> Option<Folded> {
    let operands_of = |value, wanted| {
        let op = body
            .defining_op(value)
            .filter(|&op| operator(body.kind(op)) == Some(wanted))?;
        Some((body.operands(op)[0], body.operands(op)[1]))
    };
    // What is left of `a operator b` once `known` is taken out again.
    let other = |(a, b), known| {
        if same(body, b, known) {
            Some(a)
        } else {
            same(body, a, known).then_some(b)
        }
    };
    let minuend = |(a, b), known| same(body, b, known).then_some(a);
    let value = match outer {
        Sub | Xor if lhs == rhs => return constant(body, op, &[0]),
        And | Or | Min(_) | Max(_) => (lhs == rhs).then_some(lhs),
        Sub => other(operands_of(lhs, Add)?, rhs),
        Xor => other(operands_of(lhs, Xor)?, rhs),
        Add => minuend(operands_of(lhs, Sub)?, rhs),
        _ => None,
    };
    value.map(Folded::Value)
}

pub(super) fn comparison(body: &Body<'_>, op: Op) -> Option<Folded> {
    use arith::IntPredicate as P;
    let &[lhs, rhs] = body.operands(op) else {
        return None;
    };
    // The three dialects number their predicates alike.
    let predicate = match body.kind(op) {
        arith::CMPI => arith::CmpiOp::new(body, op).predicate(),
        index::CMP => P::from_number(index::CmpOp::new(body, op).pred().number())?,
        _ => P::from_number(llvm::IcmpOp::new(body, op).predicate().number())?,
    };
    let sign = if matches!(predicate, P::Ult | P::Ule | P::Ugt | P::Uge) {
        Unsigned
    } else {
        Signed
    };
    let holds = match predicate {
        P::Eq => Ordering::is_eq,
        P::Ne => Ordering::is_ne,
        P::Slt | P::Ult => Ordering::is_lt,
        P::Sle | P::Ule => Ordering::is_le,
        P::Sgt | P::Ugt => Ordering::is_gt,
        P::Sge | P::Uge => Ordering::is_ge,
    };
    if lhs == rhs {
        return constant(body, op, &[holds(Ordering::Equal).into()]);
    }
    on_every_target(body, op, |a, b, width, _| {
        Some(holds(order(sign, a, b, width)).into())
    })
    .or_else(|| {
        // C tests a flag by widening it first. Only a flag has the type of the result.
        let widening = body
            .defining_op(lhs)
            .filter(|&op| is_extension(body.kind(op)));
        let flag = widening.map_or(lhs, |widening| body.operands(widening)[0]);
        (predicate == P::Ne && uniform(body, rhs) == Some(0)).then_some(Folded::Value(flag))
    })
}

/// Whether a cast promises that its operand is not negative.
pub(super) fn is_non_negative(body: &Body<'_>, cast: Op) -> bool {
    llvm::NonNegativeLike::of(body, cast).is_some_and(llvm::NonNegativeLike::non_neg)
}

fn is_extension(kind: OpKind) -> bool {
    matches!(kind, arith::EXTSI | arith::EXTUI | llvm::SEXT | llvm::ZEXT)
}

fn is_index_cast(kind: OpKind) -> bool {
    matches!(
        kind,
        arith::INDEX_CAST | arith::INDEX_CASTUI | index::CASTS | index::CASTU
    )
}

pub(super) fn cast(body: &Body<'_>, op: Op) -> Option<Folded> {
    let kind = body.kind(op);
    let sign = match kind {
        arith::EXTSI | arith::INDEX_CAST | index::CASTS | llvm::SEXT => Signed,
        arith::EXTUI
        | arith::INDEX_CASTUI
        | index::CASTU
        | llvm::ZEXT
        | arith::TRUNCI
        | llvm::TRUNC => Unsigned,
        _ => return None,
    };
    let rule = |bits, _, from, to| {
        let result = if sign == Signed {
            signed(bits, from) as u128
        } else {
            bits
        };
        let is_poison =
            !Promises::of(body, op).allow(result, to, Some(signed(bits, from)), Some(bits))
                || (signed(bits, from) < 0 && is_non_negative(body, op));
        (!is_poison).then_some(result)
    };
    on_every_target(body, op, rule).or_else(|| {
        // There and back, through a type that loses nothing.
        let wide = body.operands(op)[0];
        let inner = body
            .defining_op(wide)
            .filter(|&inner| is_extension(body.kind(inner)) || is_index_cast(body.kind(inner)))?;
        let bits = |value, index_bits| match lane_type(body, value) {
            Type::INDEX => Some(index_bits),
            ty => body.cx().int_width(ty),
        };
        let source = body.operands(inner)[0];
        (bits(source, 64)? <= bits(wide, 32)?).then_some(Folded::Value(source))
    })
}

/// Whether an `scf.for` is known never to run its body.
pub(crate) fn scf_loop_is_empty(body: &Body<'_>, op: Op) -> bool {
    let counted = inreg_dialects::scf::ForOp::new(body, op);
    let lower = counted.lower_bound();
    let upper = counted.upper_bound();
    let is_unsigned = counted.unsigned_cmp();
    let is_past = |(lower, upper): (i64, i64)| {
        if is_unsigned {
            lower as u64 >= upper as u64
        } else {
            lower >= upper
        }
    };
    lower == upper
        || small_int(body, lower)
            .zip(small_int(body, upper))
            .is_some_and(is_past)
}
