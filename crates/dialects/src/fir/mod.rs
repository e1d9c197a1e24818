//! The fir dialect: Flang's IR.

mod branches;
mod loops;
pub(crate) mod paths;
mod syntax;
pub(crate) mod type_syntax;

use inreg_ir::{Context, Schema, Type};
use inreg_mlir::Syntax;

declarations!("fir");

pub(crate) fn register(cx: &mut Context) {
    for rules in [branches::RULES, loops::RULES, syntax::RULES] {
        crate::rules::add(cx, rules);
    }
    let hooks = cx.hooks_mut();
    hooks
        .type_derivations
        .insert("fir.ref", |cx, ty| wrap(cx, types::REF, ty));
    hooks
        .type_derivations
        .insert("fir.heap", |cx, ty| wrap(cx, types::HEAP, ty));
    hooks
        .type_derivations
        .insert("fir.tdesc", |cx, ty| wrap(cx, types::TDESC, ty));
    hooks
        .field_paths
        .insert("fir.coordinate_of", paths::of_coordinate);
    hooks
        .field_paths
        .insert("fir.array_coor", paths::of_array_coordinate);
    let syntax = Syntax::of(cx);
    branches::register(syntax);
    loops::register(syntax);
    syntax::register(syntax);
    type_syntax::register(syntax);
}

/// A type such as `!fir.ref<element>`.
fn wrap(cx: &Context, schema: Schema, element: Type) -> Option<Type> {
    Some(cx.dialect_type(
        schema,
        &[(type_syntax::ELEMENT, cx.type_attr(element))],
        &[],
    ))
}
