//! Rules of globals, aliases and the other ops at a module's top level.

use inreg_ir::{
    Attr, AttrKind, Block, Check, Context, NamedAttr, Op, Traits, Type, Verdict, ensure,
};
use rustc_hash::FxHashSet;

use super::constants::is_string_type;
use super::{is_pointer, resolve, resolve_name};
use crate::llvm::constraints::{is_loadable, is_spirv};
use crate::llvm::{
    COMDAT_SELECTOR, FUNC, FuncOp, Linkage, LlvmType, MLIR_ALIAS, MlirAliasOp, MlirGlobalCtorsOp,
    MlirGlobalDtorsOp, MlirGlobalOp, MlirIfuncOp, StructorsLike, attrs, schema_of,
};

/// The linkage among a symbol's attributes.
pub(super) fn linkage(cx: &Context, symbol: &[NamedAttr]) -> Linkage {
    let linkage = cx.find(symbol, FuncOp::LINKAGE);
    let linkage = linkage.and_then(|attr| attrs::LinkageAttr::of(cx, attr));
    linkage.map_or(Linkage::External, |linkage| linkage.value())
}

pub(super) fn in_comdat(check: &Check<'_>, op: Op) -> Verdict {
    check
        .body
        .attr(op, FuncOp::COMDAT)
        .map_or(Ok(()), |comdat| {
            resolve(check, op, comdat, &[COMDAT_SELECTOR]).map(drop)
        })
}

pub(super) fn module_level(check: &Check<'_>, op: Op) -> Verdict {
    let is_module =
        |parent| check.body.decl(parent).is_none() || check.body.has(parent, Traits::SYMBOL_TABLE);
    ensure!(
        check.body.parent(op).is_none_or(is_module),
        "must be directly inside a module"
    );
    Ok(())
}

fn value_type(cx: &Context, ty: Type) -> Verdict {
    let is_fit = match LlvmType::of(cx, ty) {
        LlvmType::Void | LlvmType::Token | LlvmType::Metadata | LlvmType::Label => false,
        LlvmType::Foreign(_) => is_loadable(cx, ty),
        _ => true,
    };
    ensure!(is_fit, "cannot have the type {}", cx.show_type(ty));
    Ok(())
}

/// The type of the value that an initializer computes, which it must do without side effects.
fn initializer(check: &Check<'_>, block: Block) -> Result<Type, String> {
    let body = check.body;
    if let Some(op) = body.ops(block).find(|&op| {
        body.decl(op)
            .is_some_and(|decl| !decl.traits.contains(Traits::PURE))
    }) {
        return Err(format!(
            "cannot have '{}' in its initializer, which has side effects",
            body.op_name(op)
        ));
    }
    let value = body
        .last_op(block)
        .and_then(|last| body.operands(last).first());
    value
        .map(|&value| body.ty(value))
        .ok_or_else(|| "needs its initializer to return a value".into())
}

fn is_zero(cx: &Context, value: Attr) -> bool {
    let mut pending = vec![value];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        match cx.attr(value) {
            AttrKind::Int { value: 0, .. } | AttrKind::Float { bits: [0, 0], .. } => {}
            AttrKind::WideInt { words, .. } if words.iter().all(|&word| word == 0) => {}
            AttrKind::Dense { data, .. } if data.iter().all(|&byte| byte == 0) => {}
            AttrKind::Dialect {
                schema: attrs::ZERO,
                ..
            } => {}
            AttrKind::Array(items) => {
                pending.extend(items.iter().filter(|&&item| seen.insert(item)))
            }
            AttrKind::Sparse { values, .. } => pending.push(values),
            _ => return false,
        }
    }
    true
}

pub(super) fn global(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let body = check.body;
    let global = MlirGlobalOp::new(body, op);
    let ty = global.global_type();
    let value = global.value();
    value_type(cx, ty)?;
    in_comdat(check, op)?;
    if let Some(text) = value.and_then(|value| cx.as_string(value)) {
        ensure!(
            is_string_type(cx, ty, text),
            "holds a string, so it must be of !llvm.array<{} x i8>",
            text.len()
        );
    }
    if let LlvmType::Target { name, .. } = LlvmType::of(cx, ty) {
        ensure!(
            is_spirv(cx, name),
            "cannot have the type {}",
            cx.show_type(ty)
        );
        ensure!(
            value.is_none(),
            "is of a target's type, so only a region can initialize it"
        );
    }
    match global.linkage() {
        Linkage::Common => {
            ensure!(
                value.is_none_or(|value| is_zero(cx, value)),
                "is 'common', so its value must be zero"
            );
        }
        Linkage::Appending => {
            ensure!(
                matches!(LlvmType::of(cx, ty), LlvmType::Array { .. }),
                "is 'appending', so it must be an array"
            );
        }
        _ => {}
    }
    let alignment = global.alignment().unwrap_or(1);
    ensure!(
        alignment.count_ones() == 1,
        "has the alignment {alignment}, which is not a power of two"
    );
    let Some(block) = body.entry_of(op, 0) else {
        return Ok(());
    };
    ensure!(
        value.is_none(),
        "has both a value and an initializer region"
    );
    let found = initializer(check, block)?;
    ensure!(
        found == ty,
        "is of {}, but its initializer returns {}",
        cx.show_type(ty),
        cx.show_type(found)
    );
    Ok(())
}

/// An alias or an ifunc is always a definition, and is never merged by the linker.
fn indirect_linkage(check: &Check<'_>, op: Op) -> Verdict {
    let linkage = linkage(check.cx, check.body.attrs(op));
    ensure!(
        !matches!(
            linkage,
            Linkage::Appending | Linkage::Common | Linkage::ExternWeak
        ),
        "cannot be '{}'",
        linkage.keyword()
    );
    Ok(())
}

pub(super) fn alias(check: &Check<'_>, op: Op) -> Verdict {
    value_type(check.cx, MlirAliasOp::new(check.body, op).alias_type())?;
    indirect_linkage(check, op)?;
    let found = initializer(
        check,
        check
            .body
            .entry_of(op, 0)
            .expect("it is declared with one block"),
    )?;
    ensure!(
        is_pointer(check, found),
        "needs its initializer to return a pointer, not {}",
        check.cx.show_type(found)
    );
    Ok(())
}

pub(super) fn ifunc(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let ifunc = MlirIfuncOp::new(check.body, op);
    indirect_linkage(check, op)?;
    ensure!(
        ifunc.linkage() != Linkage::AvailableExternally,
        "cannot be 'available_externally'"
    );
    let space = LlvmType::of(cx, ifunc.resolver_type()).address_space();
    let is_fit = space.map(i64::from) == Some(ifunc.address_space());
    ensure!(
        is_fit,
        "needs its resolver's type to be a pointer into its own address space"
    );
    let resolver = resolve_name(check, op, ifunc.resolver(), &[FUNC, MLIR_ALIAS])?;
    let is_defined =
        resolver.has_body && linkage(cx, resolver.attrs) != Linkage::AvailableExternally;
    ensure!(
        is_defined,
        "needs its resolver to be defined in this module"
    );
    let signature = cx
        .find(resolver.attrs, FuncOp::FUNCTION_TYPE)
        .and_then(|ty| cx.as_type(ty));
    if let Some(LlvmType::Function { result, .. }) = signature.map(|ty| LlvmType::of(cx, ty)) {
        ensure!(
            is_pointer(check, result),
            "needs its resolver to return a pointer"
        );
    }
    Ok(())
}

pub(super) fn structors(check: &Check<'_>, op: Op) -> Verdict {
    let cx = check.cx;
    let (name, functions) = match MlirGlobalCtorsOp::of(check.body, op) {
        Some(list) => (MlirGlobalCtorsOp::CTORS, list.ctors()),
        None => (
            MlirGlobalDtorsOp::DTORS,
            MlirGlobalDtorsOp::new(check.body, op).dtors(),
        ),
    };
    let structors = StructorsLike::new(check.body, op);
    let (priorities, data) = (structors.priorities(), structors.data());
    let is_even = functions.len() == priorities.len() && functions.len() == data.len();
    ensure!(
        is_even,
        "needs '{name}', 'priorities' and 'data' to be equally long"
    );
    for (&function, &datum) in functions.iter().zip(data) {
        ensure!(
            resolve(check, op, function, &[FUNC])?.has_body,
            "needs {} to have a body",
            cx.show_attr(function)
        );
        let is_fit = matches!(cx.attr(datum), AttrKind::Symbol { nested: [], .. })
            || schema_of(cx, datum) == Some(attrs::ZERO);
        ensure!(
            is_fit,
            "needs a symbol or #llvm.zero in 'data', not {}",
            cx.show_attr(datum)
        );
    }
    Ok(())
}

pub(super) fn comdat(check: &Check<'_>, op: Op) -> Verdict {
    let body = check.body;
    for inner in body
        .entry_of(op, 0)
        .into_iter()
        .flat_map(|block| body.ops(block))
    {
        ensure!(
            body.kind(inner) == COMDAT_SELECTOR,
            "holds only selectors, not '{}'",
            body.op_name(inner)
        );
    }
    Ok(())
}
