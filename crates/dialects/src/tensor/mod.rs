//! The tensor dialect: arrays that are values.

mod rules;
mod upgrade;

use inreg_ir::{Body, Context, DYNAMIC, Type, TypeKind, Value};
use smallvec::SmallVec;

pub(crate) use self::rules::expect_alike;

declarations!("tensor");

pub(crate) fn register(cx: &mut Context) {
    crate::rules::add(cx, rules::RULES);
    upgrade::register(inreg_mlir::Syntax::of(cx));
}

/// Whether a type is a tensor, with or without a rank.
pub fn is_tensor(cx: &Context, ty: Type) -> bool {
    matches!(
        cx.ty(ty),
        TypeKind::Tensor { .. } | TypeKind::UnrankedTensor { .. }
    )
}

/// The shape of a value that is declared to have one.
pub fn shape_of<'cx>(body: &Body<'cx>, value: Value) -> &'cx [i64] {
    body.cx()
        .ty(body.ty(value))
        .shape()
        .expect("the value is declared to have a rank")
}

/// How many of a type's sizes are `?`.
pub(crate) fn dynamic_sizes(cx: &Context, ty: Type) -> usize {
    cx.ty(ty)
        .shape()
        .unwrap_or_default()
        .iter()
        .filter(|&&size| size == DYNAMIC)
        .count()
}

/// Which of a slice's `sizes` make up `reduced`, if that leaves out only sizes of 1.
pub fn kept_dims(sizes: &[i64], reduced: &[i64]) -> Option<SmallVec<[usize; 4]>> {
    let mut kept = SmallVec::new();
    for (dim, size) in sizes.iter().enumerate() {
        if reduced.get(kept.len()) == Some(size) {
            kept.push(dim);
        } else if *size != 1 {
            return None;
        }
    }
    (kept.len() == reduced.len()).then_some(kept)
}
