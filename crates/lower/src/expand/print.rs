//! `vector.print` of vectors and of wide integers, as prints of what the runtime knows.

use inreg_base::recurse;
use inreg_dialects::{arith, vector};
use inreg_ir::{Builder, NamedAttr, Op, Signedness, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Punctuation, Rewrite};

use super::rows::{lane, last_dim, length, part, shape};

fn print(e: &mut Builder<'_, '_>, value: Option<Value>, punctuation: Punctuation) {
    e.emit(
        vector::PRINT,
        value.as_slice(),
        &[],
        &[("punctuation", punctuation.attr(e.cx()))],
    );
}

pub(super) fn expand(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    match e
        .body
        .operands(op)
        .first()
        .map(|&source| (source, e.cx().ty(e.ty(source))))
    {
        Some((source, TypeKind::Vector { .. })) => print_vector(e, source),
        Some((
            source,
            TypeKind::Integer {
                width: width @ 65..,
                signedness,
            },
        )) => print_digits(e, source, width, signedness),
        _ => return Rewrite::Keep,
    }
    let ending = e.emit(vector::PRINT, &[], &[], &[]);
    let attrs = e.body.attrs(op).to_vec();
    attrs
        .into_iter()
        .for_each(|NamedAttr { name, value }| e.body.set_attr(ending, name, Some(value)));
    // In the text, a bare `vector.print` would take the next op's result for its operand.
    if e.body
        .attr(ending, "punctuation")
        .or(e.body.attr(ending, "stringLiteral"))
        .is_none()
    {
        e.body.set_attr(
            ending,
            e.cx().name("stringLiteral"),
            Some(e.cx().name("\n").attr()),
        );
    }
    Rewrite::ERASE
}

fn print_vector(e: &mut Builder<'_, '_>, source: Value) {
    let vector = shape(e, source);
    print(e, None, Punctuation::Open);
    if vector.rank() > 1 {
        for at in 0..vector.shape[0] {
            (at > 0).then(|| print(e, None, Punctuation::Comma));
            let inner = part(e, source, &[at]);
            recurse(|| print_vector(e, inner));
        }
    } else {
        let first = lane(e, source, 0);
        let count = length(e, last_dim(vector));
        print(e, Some(first), Punctuation::None);
        e.for_each((1, count, 1), |e, at| {
            print(e, None, Punctuation::Comma);
            let next = lane(e, source, at);
            print(e, Some(next), Punctuation::None);
        });
    }
    print(e, None, Punctuation::Close);
}

fn print_digits(e: &mut Builder<'_, '_>, source: Value, width: u32, signedness: Signedness) {
    let ty = e.cx().int_type(width);
    let most = i64::from(width / 3 + 1);
    let mut magnitude = e.unrealized_cast(source, ty);
    if signedness != Signedness::Unsigned {
        let is_negative = e.compare(Compare::Slt, magnitude, 0);
        let negated = e.sub(0, magnitude);
        e.if_then(is_negative, |e| {
            _ = e.emit(
                vector::PRINT,
                &[],
                &[],
                &[("stringLiteral", e.cx().name("-").attr())],
            )
        });
        magnitude = e.select(is_negative, negated, magnitude);
    }
    let start = e.function_start();
    let buffer = e.memref_type(&[most], Type::I8);
    let digits = e.at(start).alloca(buffer, &[]);
    let zero = e.index(0);
    let highest = e.for_loop((0, most, 1), &[magnitude, zero], |e, place, carried| {
        let digit = e.binary(arith::REMUI, carried[0], 10);
        let is_used = e.compare(Compare::Ne, carried[0], 0);
        let digit = e.resize(digit, Type::I8);
        e.store(digit, digits, &[place]);
        [
            e.binary(arith::DIVUI, carried[0], 10),
            e.select(is_used, place, carried[1]),
        ]
    })[1];
    let count = e.add(highest, 1);
    e.for_each((0, count, 1), |e, at| {
        let place = e.sub(highest, at);
        let digit = e.load(digits, &[place]);
        print(e, Some(digit), Punctuation::None);
    });
}
