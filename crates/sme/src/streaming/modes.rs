//! `--arm-sme-legalize-streaming`: makes a module of the llvm dialect fit for a processor with SME
//! and no SVE.
//!
//! There, scalable vectors exist only in streaming mode. A function that has them inside enters
//! that mode itself; one that takes or returns them needs its caller to be in it. Any other
//! function stays as it is, and reads the streaming length where it asks for `vscale`.

use inreg_base::recurse;
use inreg_dialects::arm_sme;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Body, Builder, Context, Op, Symbols, Type};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, error_at, functions, rewrite};

use super::lengths::LengthChangers;
use super::{
    COMPATIBLE, IGNORE, LOCALLY_STREAMING, NEW_ZA, STREAMING, has_any, illegal, mark, quirks,
    shares_za,
};
use crate::Lowered;
use crate::emit::llvm_int;
use crate::types::touches;

/// Sets each function's mode, checks that no scalable value crosses a change of mode, and expands
/// illegal ops.
pub fn legalize_streaming(body: &mut Body<'_>) -> Lowered {
    let all: Vec<Op> = functions(body)
        .into_iter()
        .filter(|&op| body.kind(op) == llvm::FUNC)
        .collect();
    let symbols = Symbols::of(body)?;
    for &function in &all {
        choose_mode(body, function, &symbols)?;
    }
    let symbols = Symbols::of(body)?;
    let changers = LengthChangers::of(body);
    check_pointers(body, &symbols)?;
    for &function in &all {
        body.walk(function)
            .try_for_each(|op| check_call(body, op, &symbols))?;
        let owns_za = has_any(body.cx(), body.attrs(function), &[NEW_ZA]);
        if owns_za {
            quirks::save_return_address(body, function);
        }
        if owns_za || shares_za(body.cx(), body.attrs(function)) {
            quirks::reserve_link_register(body, function);
        }
        if is_streaming(body, function) {
            if let Some(call) = body
                .walk(function)
                .find(|&op| changers.is_called_by(body, op))
            {
                let message = "this call changes the length of vectors while the function has some; \
                               make it from a function without scalable vectors";
                return Err(error_at(body, call, message));
            }
            illegal::expand(body, function)?;
            quirks::isolate_floats_of_calls(body, function);
        } else {
            rewrite(body, function, |e, op| Ok(streaming_vscale(e, op)))?;
        }
    }
    Ok(())
}

fn is_streaming(body: &Body<'_>, function: Op) -> bool {
    has_any(
        body.cx(),
        body.attrs(function),
        &[STREAMING, LOCALLY_STREAMING],
    )
}

/// Whether a type is a scalable vector, or has one among its members or parameters.
fn holds_scalable(cx: &Context, ty: Type) -> bool {
    let any = |types: &[Type]| recurse(|| types.iter().any(|&ty| holds_scalable(cx, ty)));
    match LlvmType::of(cx, ty) {
        LlvmType::Vector { scalable, .. } => scalable,
        LlvmType::Array { element, .. } => any(&[element]),
        LlvmType::Struct { fields, .. } => any(fields),
        LlvmType::Function { result, params, .. } => any(&[result]) || any(params),
        LlvmType::Target { name, .. } => cx.bytes(name) == b"aarch64.svcount",
        _ => false,
    }
}

fn uses_za(body: &Body<'_>, op: Op) -> bool {
    let intrinsic = body
        .attr(op, "intrin")
        .and_then(|name| body.cx().as_string(name));
    let is_sme = |name: &[u8]| {
        name.starts_with(b"llvm.aarch64.sme.") && !name.starts_with(b"llvm.aarch64.sme.cnts")
    };
    intrinsic.is_some_and(is_sme)
        || (body.op_name(op).starts_with("arm_sme.intr.") && body.kind(op) != arm_sme::INTR_CNTSD)
}

fn choose_mode(body: &mut Body<'_>, function: Op, symbols: &Symbols) -> Lowered {
    let cx = body.cx();
    let attrs = body.attrs(function).to_vec();
    let has = |name| has_any(cx, &attrs, &[name]);
    let is_sized_by_vectors = |op| {
        body.type_attr(op, "elem_type")
            .is_some_and(|ty| holds_scalable(cx, ty))
    };
    let needs_streaming = |&op: &Op| {
        touches(body, op, holds_scalable) || is_sized_by_vectors(op) || uses_za(body, op)
    };
    let passes_vectors = body
        .type_attr(function, "function_type")
        .is_some_and(|ty| holds_scalable(cx, ty));
    let reason = body
        .walk(function)
        .find(needs_streaming)
        .or(passes_vectors.then_some(function));
    if passes_vectors && has(LOCALLY_STREAMING) {
        let message = "a locally streaming function cannot take or return scalable vectors, as their length changes \
                       with the mode; make it 'arm_streaming'";
        return Err(error_at(body, function, message));
    }
    let shares_with = |op| {
        body.attr(op, "callee")
            .and_then(|callee| symbols.lookup(body, op, callee))
            .is_some_and(|callee| shares_za(cx, callee.attrs))
    };
    if !shares_za(cx, &attrs)
        && body
            .walk(function)
            .any(|op| uses_za(body, op) || shares_with(op))
    {
        mark(body, function, NEW_ZA);
    }
    match reason.filter(|_| !is_streaming(body, function)) {
        Some(op) if has(IGNORE) => Err(error_at(
            body,
            op,
            format!("this needs streaming mode, which '{IGNORE}' forbids"),
        )),
        Some(_) => {
            body.set_attr(function, cx.name(COMPATIBLE), None);
            mark(
                body,
                function,
                if passes_vectors {
                    STREAMING
                } else {
                    LOCALLY_STREAMING
                },
            );
            Ok(())
        }
        None => Ok(()),
    }
}

fn check_call(body: &Body<'_>, op: Op, symbols: &Symbols) -> Lowered {
    if !matches!(body.kind(op), llvm::CALL | llvm::INVOKE) {
        return Ok(());
    }
    let cx = body.cx();
    let name = body.attr(op, "callee");
    let callee = name.and_then(|name| symbols.lookup(body, op, name));
    let keeps_mode =
        callee.is_some_and(|callee| has_any(cx, callee.attrs, &[STREAMING, COMPATIBLE]));
    let shown = || {
        name.map_or(
            "a function that is called through a pointer".into(),
            |name| cx.show_attr(name),
        )
    };
    if !keeps_mode && touches(body, op, holds_scalable) {
        let message = format!(
            "a scalable vector would cross a change of mode, as {} is not 'arm_streaming'",
            shown()
        );
        return Err(error_at(body, op, message));
    }
    Ok(())
}

/// A pointer's type does not say what its function expects of the mode and of ZA, so a call through
/// one is ordinary.
fn check_pointers(body: &Body<'_>, symbols: &Symbols) -> Lowered {
    let cx = body.cx();
    let is_indirect = |&op: &Op| {
        matches!(body.kind(op), llvm::CALL | llvm::INVOKE) && body.attr(op, "callee").is_none()
    };
    let calls: Vec<Op> = body.walk_all().filter(is_indirect).collect();
    for address in body
        .walk_all()
        .filter(|&op| body.kind(op) == llvm::MLIR_ADDRESSOF && !calls.is_empty())
    {
        let Some(name) = body.attr(address, "global_name") else {
            continue;
        };
        let Some(function) = symbols.lookup(body, address, name) else {
            continue;
        };
        if !has_any(cx, function.attrs, &[STREAMING]) && !shares_za(cx, function.attrs) {
            continue;
        }
        let ty = function
            .attrs
            .iter()
            .find(|attr| cx.bytes(attr.name) == b"function_type");
        let ty = ty
            .and_then(|ty| cx.as_type(ty.value))
            .map(|ty| LlvmType::of(cx, ty));
        let Some(LlvmType::Function { params, .. }) = ty else {
            continue;
        };
        let may_reach = |&&call: &&Op| {
            body.types(&body.operands(call)[1..])
                .eq(params.iter().copied())
        };
        if let Some(&call) = calls.iter().find(may_reach) {
            let message = format!(
                "this pointer may be {}, which needs its caller's streaming mode or ZA; a call through a pointer \
                 gives neither",
                cx.show_attr(name)
            );
            return Err(error_at(body, call, message));
        }
    }
    Ok(())
}

/// `rdsvl` is legal in either mode.
fn streaming_vscale(e: &mut Builder<'_, '_>, op: Op) -> Rewrite {
    if e.body.kind(op) != llvm::INTR_VSCALE {
        return Rewrite::Keep;
    }
    let operands = [
        e.value(arm_sme::INTR_CNTSD, &[], Type::I64, &[]),
        llvm_int(e, Type::I64, 1),
    ];
    let vscale = e.value(llvm::LSHR, &operands, Type::I64, &[]);
    let ty = e.ty(e.body.result(op));
    e.cast(
        if e.cx().int_width(ty) < Some(64) {
            llvm::TRUNC
        } else {
            llvm::ZEXT
        },
        vscale,
        ty,
    )
    .into()
}
