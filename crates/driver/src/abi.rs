//! How other code calls the module's functions.

use std::collections::HashSet;

use inreg_dialects::func;
use inreg_dialects::llvm::{self, LlvmType, names};
use inreg_dialects::memref::MemRef;
use inreg_dialects::vector::vector_type;
use inreg_ir::{Attr, Body, Builder, Context, NamedAttr, Op, Signedness, Type, TypeKind, Value};
use inreg_lower::convention::{
    C_INTERFACE_PREFIX, EMIT_C_INTERFACE, SIGN_EXTEND, ZERO_EXTEND, passing_attrs,
};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::symbols::name_of;
use crate::triple::System;
use crate::{CompileOptions, header, target};
use inreg_api::Diagnostic;

/// Gives each public function the attributes that the options and the system call for.
pub(crate) fn settle_interfaces(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let system = target::triple_of(body, options)?.system();
    let items = body.items();
    let wrapped = items
        .iter()
        .filter_map(|&it| name_of(body, it).strip_prefix(C_INTERFACE_PREFIX.as_bytes()));
    let wrapped = HashSet::<&[u8]>::from_iter(wrapped);
    for function in items {
        if !header::is_exported(body, function) {
            continue;
        }
        // C cannot receive a memref or several results, but can give a place to store them.
        if options.entry.is_none()
            && header::needs_c_interface(body, function)
            && !wrapped.contains(name_of(body, function))
        {
            body.set_attr(function, cx.name(EMIT_C_INTERFACE), Some(Attr::UNIT));
        }
        let (inputs, results) = func::signature(body, function);
        if options.assume_no_alias {
            add_to_each(body, function, func::FuncOp::ARG_ATTRS, inputs, |ty, _| {
                MemRef::of(cx, ty).map(|_| names::NO_ALIAS)
            });
        }
        if system == System::MacOs && results.len() == 1 {
            add_to_each(
                body,
                function,
                func::FuncOp::RES_ATTRS,
                results,
                |ty, own| extension(cx, ty).filter(|_| passing_attrs(cx, own).next().is_none()),
            );
        }
    }
    Ok(())
}

/// On Apple's systems, a caller takes a narrow result to be extended to 32 bits.
fn extension(cx: &Context, ty: Type) -> Option<&'static str> {
    match cx.ty(ty) {
        TypeKind::Integer { width: 1, .. }
        | TypeKind::Integer {
            width: 8 | 16,
            signedness: Signedness::Unsigned,
        } => Some(ZERO_EXTEND),
        TypeKind::Integer { width: 8 | 16, .. } => Some(SIGN_EXTEND),
        _ => None,
    }
}

/// Gives each parameter or result the attribute that `choose` names for its type and its own
/// attributes.
fn add_to_each(
    body: &mut Body<'_>,
    function: Op,
    list: &str,
    types: &[Type],
    choose: impl Fn(Type, Attr) -> Option<&'static str>,
) {
    let cx = body.cx();
    let mut dicts = body
        .attr(function, list)
        .and_then(|it| cx.as_array(it))
        .unwrap_or_default()
        .to_vec();
    dicts.resize(types.len(), Attr::EMPTY_DICT);
    for (dict, &ty) in dicts.iter_mut().zip(types) {
        let mut entries = cx.as_entries(*dict).unwrap_or_default().to_vec();
        if let Some(name) = choose(ty, *dict).filter(|name| cx.find(&entries, name).is_none()) {
            entries.push(NamedAttr {
                name: cx.name(name),
                value: Attr::UNIT,
            });
            *dict = cx.dict_attr(&mut entries);
        }
    }
    if dicts.iter().any(|&dict| dict != Attr::EMPTY_DICT) {
        body.set_attr(function, cx.name(list), Some(cx.array_attr(&dicts)));
    }
}

/// On AArch64, gives each parameter of three floats a fourth lane, at every function and call.
///
/// In a register the two are the same, and llc crashes when it must put the first on the stack.
///
/// ```text
/// llvm.func @f(%v: vector<3xf32>)
///
/// llvm.func @f(%wide: vector<4xf32>) { %v = llvm.shufflevector %wide, %wide [0, 1, 2] ... }
/// ```
pub(crate) fn widen_three_floats(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    if target::triple_of(body, options)?.architecture() != "aarch64" {
        return Ok(());
    }
    let is_affected = |&op: &Op| match llvm::FuncOp::of(body, op) {
        Some(function) => widened(cx, function.function_type()) != function.function_type(),
        None => llvm::CallingLike::of(body, op).is_some_and(|call| {
            body.types(call.callee_operands())
                .any(|ty| widened(cx, ty) != ty)
        }),
    };
    for op in Vec::from_iter(body.walk_all().filter(is_affected)) {
        for name in [llvm::FuncOp::FUNCTION_TYPE, llvm::CallOp::VAR_CALLEE_TYPE] {
            let ty = body
                .type_attr(op, name)
                .map(|ty| cx.type_attr(widened(cx, ty)));
            body.set_attr(op, cx.name(name), ty);
        }
        let e = &mut Builder::before(body, op);
        if let Some(call) = llvm::CallingLike::of(e.body, op) {
            for at in 0..call.callee_operands().len() {
                let argument = e.body.operands(op)[at];
                e.body.operands_mut(op)[at] =
                    with_lanes_of(e, argument, widened(cx, e.ty(argument)));
            }
        } else if let Some(entry) = e.body.entry_of(op, 0) {
            e.point = e.body.start_of(entry);
            let old = Values::from_slice(e.body.args(entry));
            e.body.retain_args(entry, |_| false);
            for parameter in old {
                let ty = e.ty(parameter);
                let wide = e
                    .body
                    .add_arg(entry, widened(cx, ty), e.body.value_location(parameter));
                let narrow = with_lanes_of(e, wide, ty);
                e.body.replace_later(parameter, narrow);
            }
        }
    }
    body.refresh_all();
    Ok(())
}

/// A parameter's type with four floats in place of three, or a function's with such parameters.
fn widened(cx: &Context, ty: Type) -> Type {
    inreg_rewrite::convert_nested(ty, &|ty, inner| match LlvmType::of(cx, ty) {
        LlvmType::Vector {
            count: 3,
            scalable: false,
            element: Type::F32,
        } => vector_type(cx, [(4, false)], Type::F32),
        LlvmType::Array { count, element } => LlvmType::Array {
            count,
            element: inner(element),
        }
        .intern(cx),
        LlvmType::Function {
            result,
            params,
            variadic,
        } => {
            let params = Vec::from_iter(params.iter().map(|&param| inner(param)));
            LlvmType::Function {
                result,
                params: &params,
                variadic,
            }
            .intern(cx)
        }
        _ => ty,
    })
}

/// `value` as a `ty`, which differs from its type only by that fourth lane.
fn with_lanes_of(e: &mut Builder<'_, '_>, value: Value, ty: Type) -> Value {
    match LlvmType::of(e.cx(), ty) {
        _ if e.ty(value) == ty => value,
        LlvmType::Array { count, element } => {
            let rows = (0..count as i64).map(|at| {
                let row = e.member(value, &[at]);
                inreg_base::recurse(|| with_lanes_of(e, row, element))
            });
            let rows = Values::from_iter(rows);
            e.aggregate(ty, &rows)
        }
        LlvmType::Vector { count, .. } => {
            llvm::ShufflevectorOp::build(e, value, value, &[0, 1, 2, 2][..count as usize]).value(ty)
        }
        _ => unreachable!("only vectors and arrays of them are widened"),
    }
}
