//! The rules that `llvm.ops` names.
//!
//! A rule may rely on what any op declares, but not on another op's rule, nor on the attributes of a symbol
//! that it looks up. Those of the common ops allocate nothing and take time independent of a struct's size.

mod attributes;
mod constants;
mod control;
mod functions;
mod globals;
mod memory;
mod values;

use inreg_ir::decl::{Hooks, OpVerifier};
use inreg_ir::{Attr, Check, Op, OpKind, Symbol, Type};

use super::LlvmType;

pub(super) fn register(hooks: &mut Hooks) {
    let rules: &[(&str, OpVerifier)] = &[
        ("llvm_addressof", constants::addressof),
        ("llvm_alias", globals::alias),
        ("llvm_alloca", memory::alloca),
        ("llvm_atomicrmw", memory::atomicrmw),
        ("llvm_bitcast", values::bitcast),
        ("llvm_blockaddress", constants::blockaddress),
        ("llvm_branch_weights", control::branch_weights),
        ("llvm_bundles", control::bundles),
        ("llvm_call", control::call),
        ("llvm_call_intrinsic", control::call_intrinsic),
        ("llvm_cmpxchg", memory::cmpxchg),
        ("llvm_comdat", globals::comdat),
        ("llvm_constant", constants::constant),
        ("llvm_dereferenceable", memory::dereferenceable),
        ("llvm_dso_local_equivalent", constants::dso_local_equivalent),
        ("llvm_extension", values::extension),
        ("llvm_extractvalue", |check, op| values::member(check, op, check.body.result(op))),
        ("llvm_fence", memory::fence),
        ("llvm_func", functions::func),
        ("llvm_getelementptr", memory::getelementptr),
        ("llvm_global", globals::global),
        ("llvm_ifunc", globals::ifunc),
        ("llvm_inline_asm", control::inline_asm),
        ("llvm_insertvalue", |check, op| values::member(check, op, check.body.operands(op)[1])),
        ("llvm_interleave", values::interleave),
        ("llvm_invoke", control::invoke),
        ("llvm_landingpad", control::landingpad),
        ("llvm_load", memory::load),
        ("llvm_module_level", globals::module_level),
        ("llvm_pointer_per_lane", values::pointer_per_lane),
        ("llvm_return", control::return_),
        ("llvm_same_elements", |check, op| values::same_elements(check, op, check.body.result(op))),
        ("llvm_same_operand_elements", |check, op| values::same_elements(check, op, check.body.operands(op)[0])),
        ("llvm_shufflevector", values::shufflevector),
        ("llvm_sincos", values::sincos),
        ("llvm_store", memory::store),
        ("llvm_structors", globals::structors),
        ("llvm_subvector", values::subvector),
        ("llvm_switch", control::switch),
        ("llvm_zero", constants::zero),
    ];
    hooks.op_verifiers.extend(rules.iter().copied());
    hooks.schema_verifiers.insert("llvm_module_flag", attributes::module_flag);
    hooks.schema_verifiers.insert("llvm_target_features", attributes::target_features);
    hooks.dialect_attr_verifiers.insert("llvm", attributes::on_op);
}

/// An attribute that the op's declaration requires.
fn required(check: &Check<'_>, op: Op, name: &str) -> Attr {
    check.body.attr(op, name).expect("the declaration requires it")
}

/// A type attribute that the op's declaration requires.
fn required_type(check: &Check<'_>, op: Op, name: &str) -> Type {
    check.body.type_attr(op, name).expect("the declaration requires it")
}

fn result_type(check: &Check<'_>, op: Op) -> Type {
    check.body.ty(check.body.result(op))
}

fn operand_type(check: &Check<'_>, op: Op, index: usize) -> Type {
    check.body.ty(check.body.operands(op)[index])
}

fn is_pointer(check: &Check<'_>, ty: Type) -> bool {
    matches!(LlvmType::of(check.cx, ty), LlvmType::Pointer { .. })
}

/// The symbol that `reference` names, which must be one of `kinds`.
fn resolve<'a>(check: &Check<'a>, op: Op, reference: Attr, kinds: &[OpKind]) -> Result<Symbol<'a>, String> {
    let cx = check.cx;
    match check.symbol(op, reference) {
        Some(symbol) if kinds.contains(&symbol.kind) => Ok(symbol),
        Some(symbol) => {
            let wanted = kinds.iter().map(|&kind| cx.op_name(kind)).collect::<Vec<_>>().join("' or '");
            Err(format!("needs {} to be '{wanted}', not '{}'", cx.show_attr(reference), cx.op_name(symbol.kind)))
        }
        None => Err(format!("refers to {}, which is not defined", cx.show_attr(reference))),
    }
}
