//! Converting types that hold other types.

use inreg_base::recurse;
use inreg_ir::Type;
use rustc_hash::FxHashMap;

/// Converts a type, given what converts the types inside it.
type Step<'a> = &'a dyn Fn(Type, &mut dyn FnMut(Type) -> Type) -> Type;

/// Applies `step` from the inside out. Aliases can spell a type that is exponentially larger than
/// its parts, so each that has parts is converted once.
pub fn convert_nested(ty: Type, step: Step<'_>) -> Type {
    convert_nested_with(ty, step, &mut FxHashMap::default())
}

/// Likewise, for many types: `known` keeps what the same `step` made of earlier ones.
pub fn convert_nested_with(ty: Type, step: Step<'_>, known: &mut FxHashMap<Type, Type>) -> Type {
    if let Some(&new) = known.get(&ty) {
        return new;
    }
    let mut has_parts = false;
    let new = step(ty, &mut |inner| {
        has_parts = true;
        recurse(|| convert_nested_with(inner, step, known))
    });
    known.extend(has_parts.then_some((ty, new)));
    new
}
