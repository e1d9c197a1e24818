//! The rules that `llvm.ops` names.
//!
//! A rule may rely on what any op declares, but not on another op's rule, nor on the attributes of
//! a symbol that it looks up. Those of the common ops allocate nothing and take time independent of
//! a struct's size.

mod attributes;
mod constants;
mod control;
mod functions;
mod globals;
mod memory;
mod values;

use inreg_ir::decl::{Hooks, OpVerifier};
use inreg_ir::{Attr, Check, Name, Op, OpKind, Symbol, Type};

use super::LlvmType;

/// A rule that looks at nothing but the op's attributes and types.
macro_rules! by_shape {
    ($rule:expr) => {
        |check, op| {
            let rule: OpVerifier = $rule;
            check.follows_from_shape();
            rule(check, op)
        }
    };
}

pub(super) fn register(hooks: &mut Hooks) {
    let rules: &[(&str, OpVerifier)] = &[
        ("llvm.addressof", constants::addressof),
        ("llvm.alias", globals::alias),
        ("llvm.alloca", by_shape!(memory::alloca)),
        ("llvm.atomicrmw", memory::atomicrmw),
        ("llvm.bitcast", by_shape!(values::bitcast)),
        ("llvm.blockaddress", constants::blockaddress),
        ("llvm.branch_weights", control::branch_weights),
        ("llvm.bundles", control::bundles),
        ("llvm.call", control::call),
        ("llvm.call_intrinsic", control::call_intrinsic),
        ("llvm.cmpxchg", memory::cmpxchg),
        ("llvm.comdat", globals::comdat),
        ("llvm.constant", by_shape!(constants::constant)),
        ("llvm.dereferenceable", memory::dereferenceable),
        ("llvm.dso_local_equivalent", constants::dso_local_equivalent),
        ("llvm.extension", by_shape!(values::extension)),
        ("llvm.extractvalue", by_shape!(values::extractvalue)),
        ("llvm.fence", memory::fence),
        ("llvm.func", functions::func),
        ("llvm.getelementptr", by_shape!(memory::getelementptr)),
        ("llvm.global", globals::global),
        ("llvm.ifunc", globals::ifunc),
        ("llvm.inline_asm", control::inline_asm),
        ("llvm.insertvalue", by_shape!(values::insertvalue)),
        ("llvm.interleave", values::interleave),
        ("llvm.invoke", control::invoke),
        ("llvm.landingpad", control::landingpad),
        ("llvm.load", memory::load),
        ("llvm.module_level", globals::module_level),
        ("llvm.pointer_per_lane", by_shape!(values::pointer_per_lane)),
        ("llvm.return", control::return_),
        ("llvm.same_elements", |check, op| {
            values::same_elements(check, op, check.body.result(op))
        }),
        ("llvm.same_operand_elements", |check, op| {
            values::same_elements(check, op, check.body.operands(op)[0])
        }),
        ("llvm.shufflevector", values::shufflevector),
        ("llvm.sincos", values::sincos),
        ("llvm.store", memory::store),
        ("llvm.structors", globals::structors),
        ("llvm.subvector", values::subvector),
        ("llvm.switch", control::switch),
        ("llvm.zero", by_shape!(constants::zero)),
    ];
    hooks.op_verifiers.extend(rules.iter().copied());
    hooks
        .schema_verifiers
        .insert("llvm.module_flag", attributes::module_flag);
    hooks
        .schema_verifiers
        .insert("llvm.target_features", attributes::target_features);
    hooks
        .dialect_attr_verifiers
        .insert("llvm", attributes::on_op);
}

fn result_type(check: &Check<'_>, op: Op) -> Type {
    check.body.ty(check.body.result(op))
}

/// The type of the one operand of a cast, or of another op that has just one.
fn operand_type(check: &Check<'_>, op: Op) -> Type {
    check.body.ty(check.body.operands(op)[0])
}

fn is_pointer(check: &Check<'_>, ty: Type) -> bool {
    matches!(LlvmType::of(check.cx, ty), LlvmType::Pointer { .. })
}

/// The symbol `@name`, which must be one of `kinds`.
fn resolve_name<'a>(
    check: &Check<'a>,
    op: Op,
    name: Name,
    kinds: &[OpKind],
) -> Result<Symbol<'a>, String> {
    resolve(check, op, check.cx.symbol_attr(name), kinds)
}

/// The symbol that `reference` names, which must be one of `kinds`.
fn resolve<'a>(
    check: &Check<'a>,
    op: Op,
    reference: Attr,
    kinds: &[OpKind],
) -> Result<Symbol<'a>, String> {
    let cx = check.cx;
    match check.symbol(op, reference) {
        Some(symbol) if kinds.contains(&symbol.kind) => Ok(symbol),
        Some(symbol) => {
            let wanted = kinds
                .iter()
                .map(|&kind| cx.op_name(kind))
                .collect::<Vec<_>>()
                .join("' or '");
            Err(format!(
                "needs {} to be '{wanted}', not '{}'",
                cx.show_attr(reference),
                cx.op_name(symbol.kind)
            ))
        }
        None => Err(format!(
            "refers to {}, which is not defined",
            cx.show_attr(reference)
        )),
    }
}
