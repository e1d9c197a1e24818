//! `vector.print` of vectors and of wide integers, as prints of what the runtime knows.

use inreg_base::recurse;
use inreg_dialects::arith;
use inreg_dialects::vector::{self, Punctuation};
use inreg_ir::{Builder, Op, Signedness, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Rewrite};

use super::rows::{lane, last_dim, part, shape};

pub(super) fn expand(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    let view = vector::PrintOp::new(e.body, op);
    let after = view.punctuation();
    let Some(source) = view.source() else {
        return Rewrite::Keep;
    };
    match e.cx().ty(e.ty(source)) {
        TypeKind::Vector { .. } => print_vector(e, source),
        TypeKind::Integer {
            width: width @ 65..,
            signedness,
        } => print_digits(e, source, width, signedness),
        _ => return Rewrite::Keep,
    }
    e.print(None, after);
    Rewrite::ERASE
}

fn print_vector(e: &mut Builder<'_, '_>, source: Value) {
    let vector = shape(e, source);
    e.print(None, Punctuation::Open);
    if vector.rank() > 1 {
        for at in 0..vector.shape[0] {
            if at > 0 {
                e.print(None, Punctuation::Comma);
            }
            let inner = part(e, source, &[at]);
            recurse(|| print_vector(e, inner));
        }
    } else {
        let first = lane(e, source, 0);
        let count = e.length(last_dim(vector));
        e.print(Some(first), Punctuation::NoPunctuation);
        e.for_each((1, count, 1), |e, at| {
            e.print(None, Punctuation::Comma);
            let next = lane(e, source, at);
            e.print(Some(next), Punctuation::NoPunctuation);
        });
    }
    e.print(None, Punctuation::Close);
}

fn print_digits(e: &mut Builder<'_, '_>, source: Value, width: u32, signedness: Signedness) {
    let ty = e.cx().int_type(width);
    let most = i64::from(width / 3 + 1);
    let mut magnitude = e.unrealized_cast(source, ty);
    if signedness != Signedness::Unsigned {
        let is_negative = e.compare(Compare::Slt, magnitude, 0);
        let negated = e.sub(0, magnitude);
        e.if_then(is_negative, |e| e.print_text("-"));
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
        e.print(Some(digit), Punctuation::NoPunctuation);
    });
}
