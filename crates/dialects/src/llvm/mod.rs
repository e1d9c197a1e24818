//! The llvm dialect, and the dlti dialect that states its data layout.
//!
//! [`LlvmType`], [`Gep`] and [`DataLayout`] are how passes read it. The rest is what `llvm.ops`
//! names: its irregular syntax and its rules.

mod constraints;
pub mod dlti;
mod gep;
mod layout;
mod llvm_type;
pub mod names;
mod rules;
mod syntax;

use inreg_ir::{Attr, AttrKind, Context, Schema};

pub use self::gep::{Gep, GepIndex, GepStep};
pub use self::layout::{DataLayout, layout_of_triple};
pub(crate) use self::llvm_type::intern_pointer;
pub use self::llvm_type::{LlvmType, member_type};

declarations!("llvm");

pub(crate) fn register(cx: &mut Context) {
    cx.extension_mut::<layout::Layouts>();
    constraints::register(cx.hooks_mut());
    rules::register(cx.hooks_mut());
    dlti::rules::register(cx.hooks_mut());
    syntax::register(cx);
}

/// Which declared attribute this is.
fn schema_of(cx: &Context, attr: Attr) -> Option<Schema> {
    match cx.attr(attr) {
        AttrKind::Dialect { schema, .. } => Some(schema),
        _ => None,
    }
}

/// The case in an attribute that wraps an enum, such as `internal` in `#llvm.linkage<internal>`.
pub fn case_name(cx: &Context, wrapper: Attr) -> Option<&str> {
    let AttrKind::Dialect {
        schema,
        fields: [case],
    } = cx.attr(wrapper)
    else {
        return None;
    };
    cx.schema(schema).attrs[0]
        .constraint
        .rule
        .as_enum()?
        .name(cx.as_int(case.value)?)
}
