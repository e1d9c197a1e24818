//! The predicates and derived types that `llvm.ops` names. Each looks only at the outside of a
//! type.

use inreg_ir::decl::Hooks;
use inreg_ir::{AttrKind, Context, Name, Type, TypeKind};

use super::LlvmType;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.type_predicates.insert("llvm.type", is_llvm_type);
    hooks.type_predicates.insert("llvm.loadable", is_loadable);
    hooks.attr_predicates.insert("llvm.f64", |cx, attr| {
        matches!(cx.attr(attr), AttrKind::Float { ty: Type::F64, .. })
    });
    hooks.type_derivations.insert("llvm.with_flag", |cx, ty| {
        Some(
            LlvmType::Struct {
                name: None,
                packed: false,
                fields: &[ty, Type::I1],
            }
            .intern(cx),
        )
    });
}

pub(super) fn is_llvm_type(cx: &Context, ty: Type) -> bool {
    match LlvmType::of(cx, ty) {
        // The ptr dialect's pointers are translated to LLVM's.
        LlvmType::Foreign(_) => {
            matches!(cx.ty(ty), TypeKind::Opaque { dialect, .. } if cx.bytes(dialect) == b"ptr")
        }
        _ => true,
    }
}

/// Whether values of a target extension type can be in memory, and have a zero.
pub(super) fn is_spirv(cx: &Context, target_name: Name) -> bool {
    cx.bytes(target_name).starts_with(b"spirv.")
}

pub(super) fn is_loadable(cx: &Context, ty: Type) -> bool {
    match LlvmType::of(cx, ty) {
        LlvmType::Void | LlvmType::Function { .. } | LlvmType::OpaqueStruct(_) => false,
        LlvmType::Target { name, .. } => is_spirv(cx, name) || cx.bytes(name) == b"aarch64.svcount",
        // Another dialect may declare its types fit for memory, which we cannot see.
        LlvmType::Foreign(_) => matches!(cx.ty(ty), TypeKind::Opaque { .. }),
        _ => true,
    }
}
