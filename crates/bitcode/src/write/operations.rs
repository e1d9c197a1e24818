//! The parts of an op that its record has whether it is an instruction or a constant expression.

use inreg_dialects::Enum;
use inreg_dialects::llvm::{self, Fastmath, GepIndex, NoWrap, Overflow};
use inreg_ir::{AttrKind, Body, Context, Name, NamedAttr, Op, OpKind, Type, Value};
use inreg_ll::Keys;

use super::find;
use crate::cases::{
    CASTS, FAST_MATH_BITS, FLOAT_OPERATIONS, FLOAT_PREDICATES, Flags, INT_OPERATIONS,
    INT_PREDICATES, OVERFLOW_BITS,
};

/// An attribute that is an integer, or a declared attribute whose only field is one.
#[inline]
pub(super) fn number(cx: &Context, attrs: &[NamedAttr], key: Name) -> Option<i64> {
    match cx.attr(find(attrs, key)?) {
        AttrKind::Int { value, .. } => Some(value),
        AttrKind::Dialect { fields: [only], .. } => cx.as_int(only.value),
        _ => None,
    }
}

/// An attribute that is a case of an enum. One that is absent is the case numbered 0.
#[inline]
pub(super) fn case<E: Enum>(cx: &Context, attrs: &[NamedAttr], key: Name) -> E {
    let case = E::from_number(number(cx, attrs, key).unwrap_or(0));
    case.expect("the verifier checks the cases of enums")
}

/// 1 if the op has a unit attribute, and else 0.
#[inline]
pub(super) fn flag(attrs: &[NamedAttr], key: Name) -> u64 {
    find(attrs, key).is_some().into()
}

/// The opcode of a binary operation.
#[inline]
pub(super) fn binary_opcode(kind: OpKind) -> Option<u64> {
    (INT_OPERATIONS.find(|known| known == kind))
        .or_else(|| FLOAT_OPERATIONS.find(|known| known == kind))
}

#[inline]
pub(super) fn cast_opcode(kind: OpKind) -> Option<u64> {
    CASTS.find(|known| known == kind)
}

pub(super) fn predicate(body: &Body<'_>, op: Op, keys: &Keys) -> u64 {
    let attrs = body.attrs(op);
    match body.kind(op) {
        llvm::ICMP => INT_PREDICATES.encode(case(body.cx(), attrs, keys.predicate)),
        _ => FLOAT_PREDICATES.encode(case(body.cx(), attrs, keys.predicate)),
    }
}

/// The operand for the flags of an op, which is left out if it has none.
#[inline]
pub(super) fn flags(body: &Body<'_>, op: Op, keys: &Keys) -> Option<u64> {
    let cx = body.cx();
    let attrs = body.attrs(op);
    let bits = match Flags::of(body.kind(op), keys)? {
        Flags::Unit(name) => flag(attrs, name),
        Flags::FastMath if body.kind(op) == llvm::SELECT => {
            return fast_math_of_result(cx, attrs, body.ty(body.result(op)), keys);
        }
        Flags::FastMath => fast_math(cx, attrs, keys),
        Flags::Overflow => {
            let flags: Overflow = case(cx, attrs, keys.overflow);
            let set = OVERFLOW_BITS.iter().filter(|flag| flags.contains(flag.1));
            set.map(|flag| flag.0).sum()
        }
    };
    (bits != 0).then_some(bits)
}

fn fast_math(cx: &Context, attrs: &[NamedAttr], keys: &Keys) -> u64 {
    let flags: Fastmath = case(cx, attrs, keys.fast_math);
    let set = FAST_MATH_BITS[1..]
        .iter()
        .filter(|flag| flags.contains(flag.1));
    set.map(|flag| flag.0).sum()
}

/// The flags of a call, a phi or a select, which has none unless it gives floats.
#[inline]
pub(super) fn fast_math_of_result(
    cx: &Context,
    attrs: &[NamedAttr],
    ty: Type,
    keys: &Keys,
) -> Option<u64> {
    find(attrs, keys.fast_math)?;
    Some(fast_math(cx, attrs, keys)).filter(|&bits| bits != 0 && inreg_ll::takes_fast_math(cx, ty))
}

/// The flags of a `getelementptr`. `inbounds` alone is 1, as it was before there were others.
#[inline]
pub(super) fn gep_flags(cx: &Context, attrs: &[NamedAttr], keys: &Keys) -> u64 {
    let mut flags: NoWrap = case(cx, attrs, keys.no_wrap);
    if flags.contains(NoWrap::INBOUNDS_FLAG) {
        flags.remove(NoWrap::NUSW);
    }
    flags.bits().into()
}

/// An operand of a record that the op may hold in an attribute.
#[derive(Clone, Copy)]
pub(super) enum Index {
    Value(Value),
    Integer(Type, i64),
}

/// The base and the indices of a `getelementptr`.
#[inline]
pub(super) fn gep_operands<'b>(
    body: &'b Body<'_>,
    op: Op,
    keys: &Keys,
) -> impl Iterator<Item = Index> + use<'b> {
    let cx = body.cx();
    let attrs = body.attrs(op);
    let wide = number(cx, attrs, keys.wide_indices).unwrap_or(0);
    let indices = find(attrs, keys.indices).and_then(|indices| cx.as_ints(indices));
    let mut operands = body.operands(op).iter().map(|&value| Index::Value(value));
    let base = operands.next();
    let indices = indices.into_iter().flatten().zip(0..);
    base.into_iter()
        .chain(indices.filter_map(move |(index, position)| {
            if index == GepIndex::DYNAMIC.into() {
                return operands.next();
            }
            let is_wide = wide.checked_shr(position).is_some_and(|bits| bits & 1 == 1);
            Some(Index::Integer(
                if is_wide { Type::I64 } else { Type::I32 },
                index,
            ))
        }))
}
