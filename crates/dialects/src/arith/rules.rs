//! What arith's declarations cannot say about constants, `select` and casts.

use inreg_ir::decl::OpVerifier;
use inreg_ir::{AttrKind, Check, Context, Op, Signedness, Type, TypeKind, Verdict, ensure};

use super::{ConstantOp, SelectOp};
use crate::rules::{expect_type, shapes_agree};

pub(super) const RULES: &[(&str, OpVerifier)] = &[
    ("arith.constant", constant),
    ("arith.select", select),
    ("arith.same_shape", same_shape),
    ("arith.widens", |check, op| {
        compare_widths(check, op, "a wider type", |from, to| from < to)
    }),
    ("arith.narrows", |check, op| {
        compare_widths(check, op, "a narrower type", |from, to| from > to)
    }),
    ("arith.bitcast", |check, op| {
        compare_widths(check, op, "a type of the same width", |from, to| from == to)
    }),
    ("arith.index_cast", index_cast),
];

fn constant(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let ty = body.ty(body.result(op));
    if let TypeKind::Integer { signedness, .. } = cx.ty(ty) {
        ensure!(
            signedness == Signedness::Signless,
            "needs a signless integer type, not {}",
            cx.show_type(ty)
        );
    }
    match body.attr(op, ConstantOp::VALUE).map(|value| cx.attr(value)) {
        Some(AttrKind::TypedString { .. }) => {
            Err("needs an integer, a float or elements as its value".to_owned())
        }
        Some(value) if matches!(cx.ty(ty), TypeKind::Vector { scalable: 1.., .. }) => {
            let stride = cx.dense_stride(cx.element_or_self(ty));
            let is_splat =
                matches!(value, AttrKind::Dense { data, .. } if Some(data.len()) == stride);
            ensure!(
                is_splat,
                "needs one value for all the elements of a scalable vector"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

fn select(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    match body.ty(SelectOp::new(body, op).condition()) {
        Type::I1 => Ok(()),
        found => expect_type(
            cx,
            "a condition of i1 or",
            cx.with_element(body.ty(body.result(op)), Type::I1),
            found,
        ),
    }
}

/// The types that a cast converts from and to.
fn ends(&Check { body, .. }: &Check<'_>, op: Op) -> (Type, Type) {
    (body.ty(body.operands(op)[0]), body.ty(body.result(op)))
}

/// What the trait `elementwise` leaves open: memrefs, and the dynamic sizes and encodings of
/// tensors.
fn same_shape(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let (from, to) = ends(check, op);
    let agree = match (cx.ty(from), cx.ty(to)) {
        (TypeKind::Tensor { .. }, TypeKind::Tensor { element, .. }) => {
            cx.with_element(from, element) == to
        }
        (TypeKind::MemRef { shape: a, .. }, TypeKind::MemRef { shape: b, .. }) => {
            shapes_agree(a, b)
        }
        (TypeKind::MemRef { .. }, _) | (_, TypeKind::MemRef { .. }) => false,
        _ => true,
    };
    ensure!(
        agree,
        "can change only the element type, not {} to {}",
        cx.show_type(from),
        cx.show_type(to)
    );
    Ok(())
}

fn compare_widths(
    check: &Check<'_>,
    op: Op,
    wanted: &str,
    holds: fn(Option<u32>, Option<u32>) -> bool,
) -> Verdict {
    let cx = check.cx;
    let (from, to) = ends(check, op);
    let width = |ty| cx.ty(cx.element_or_self(ty)).bit_width();
    ensure!(
        holds(width(from), width(to)),
        "must cast {} to {wanted}, not {}",
        cx.show_type(from),
        cx.show_type(to)
    );
    Ok(())
}

fn index_cast(check: &Check<'_>, op: Op) -> Verdict {
    let (from, to) = ends(check, op);
    let is_index = |ty| check.cx.element_or_self(ty) == Type::INDEX;
    ensure!(
        is_index(from) != is_index(to),
        "must cast between index and an integer type"
    );
    Ok(())
}

/// Checks that values of type `ty` can be combined as the [atomic kind](super::atomic_kind) `kind`
/// says.
pub(crate) fn check_atomic_kind(cx: &Context, kind: i64, ty: Type) -> Verdict {
    let name = super::atomic_kind(cx, kind).unwrap_or_default();
    let fits = match cx.ty(ty) {
        _ if name == "assign" => true,
        TypeKind::Float(_) => name.ends_with('f'),
        TypeKind::Integer { .. } => !name.ends_with('f'),
        _ => false,
    };
    ensure!(fits, "cannot apply '{name}' to {}", cx.show_type(ty));
    Ok(())
}
