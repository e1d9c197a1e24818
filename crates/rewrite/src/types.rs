//! Converting types that hold function types.

use inreg_base::recurse;
use inreg_ir::{Context, Type};
use rustc_hash::FxHashMap;

/// Converts a type, given what converts the types inside it.
type Step<'a> = &'a dyn Fn(Type, &mut dyn FnMut(Type) -> Type) -> Type;

/// Applies `step` from the inside out. Aliases can spell a function type that is exponentially larger than its parts, so
/// each is converted once.
pub fn convert_nested(cx: &Context, ty: Type, step: Step<'_>) -> Type {
    convert(cx, ty, step, &mut FxHashMap::default())
}

fn convert(cx: &Context, ty: Type, step: Step<'_>, known: &mut FxHashMap<Type, Type>) -> Type {
    if let Some(&new) = known.get(&ty) {
        return new;
    }
    let new = step(ty, &mut |inner| recurse(|| convert(cx, inner, step, known)));
    known.extend(cx.signature(ty).map(|_| (ty, new)));
    new
}
