//! The complex dialect.

mod expansion;
mod formulas;

use inreg_ir::{AttrKind, Check, Context, Op, Type, TypeKind, Verdict, ensure};

pub use self::expansion::{Expansion, Step};
use crate::rules;

declarations!("complex");

pub(crate) fn register(cx: &mut Context) {
    rules::add(
        cx,
        &[("complex.constant", constant), ("complex.bitcast", bitcast)],
    );
}

/// The type of each of the two parts, if `ty` is complex.
pub fn part_type(cx: &Context, ty: Type) -> Option<Type> {
    match cx.ty(ty) {
        TypeKind::Complex(part) => Some(part),
        _ => None,
    }
}

fn constant(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let constant = ConstantOp::new(body, op);
    let part = part_type(cx, body.ty(constant.complex()));
    let is_part = |&attr| matches!(cx.attr(attr), AttrKind::Int { ty, .. } | AttrKind::WideInt { ty, .. } | AttrKind::Float { ty, .. } if Some(ty) == part);
    ensure!(
        constant.value().len() == 2 && constant.value().iter().all(is_part),
        "needs two numbers, each with the type of a part of its result"
    );
    Ok(())
}

fn bitcast(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let cast = BitcastOp::new(body, op);
    let from = body.ty(cast.operand());
    let to = body.ty(cast.result());
    let width = |ty| match cx.ty(ty) {
        TypeKind::Complex(part) => cx.ty(part).bit_width().map(|width| 2 * width),
        TypeKind::Index => None,
        kind => kind.bit_width(),
    };
    ensure!(
        from == to
            || (part_type(cx, from).is_some() != part_type(cx, to).is_some()
                && width(from) == width(to)),
        "casts between a complex number and an integer or a float of the same width"
    );
    Ok(())
}
