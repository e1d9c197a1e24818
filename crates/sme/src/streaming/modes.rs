//! `--arm-sme-legalize-streaming`: makes a module of the llvm dialect fit for a processor with SME
//! and no SVE.
//!
//! There, scalable vectors exist only in streaming mode. A function that has them inside enters
//! that mode itself; one that takes or returns them needs its caller to be in it. Any other
//! function stays as it is, and reads the streaming length where it asks for `vscale`.

use inreg_base::recurse;
use inreg_dialects::arm_sme;
use inreg_dialects::llvm::{self, Linkage, LlvmType};
use inreg_ir::{Body, Builder, Context, Op, Symbols, Type};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, error_at, functions, rewrite};

use super::attrs::only_vscale;
use super::lengths::LengthChangers;
use super::{
    Ignore, Mode, Property, ZaUse, addresses, demand_on_caller, has_za, illegal, is_streaming,
    quirks, shares_za, unwinding,
};
use crate::Lowered;
use crate::types::{callee, is_za_intrinsic, touches};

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
        if ZaUse::New.is_on(body, function) {
            quirks::save_return_address(body, function);
        }
        if has_za(body.cx(), body.attrs(function)) {
            quirks::reserve_link_register(body, function);
            quirks::hide_constant_slices(body, function);
        }
        if is_streaming(body.cx(), body.attrs(function)) {
            if let Some(call) = body
                .walk(function)
                .find(|&op| changers.is_called_by(body, op))
            {
                let message = "this call changes the length of vectors while the function has some; \
                               make it from a function without scalable vectors";
                return Err(error_at(body, call, message));
            }
            illegal::expand(body, function)?;
            if let Some(vscale) = only_vscale(body, function) {
                addresses::choose_bases(body, function, vscale);
                quirks::keep_constants_in_registers(body, function);
            }
            quirks::sink_paired_masks(body, function);
            quirks::isolate_floats_of_calls(body, function);
        } else {
            rewrite(body, function, |e, op| Ok(streaming_vscale(e, op)))?;
            if Mode::Compatible.is_on(body, function) {
                illegal::expand(body, function)?;
                quirks::isolate_floats_of_calls(body, function);
            }
        }
    }
    unwinding::add_cleanups(body);
    Ok(())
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
    let intrinsic = llvm::CallIntrinsicOp::of(body, op).map(|call| body.cx().bytes(call.intrin()));
    let is_sme = |name: &[u8]| {
        name.starts_with(b"llvm.aarch64.sme.") && !name.starts_with(b"llvm.aarch64.sme.cnts")
    };
    intrinsic.is_some_and(is_sme) || is_za_intrinsic(body, op)
}

fn choose_mode(body: &mut Body<'_>, function: Op, symbols: &Symbols) -> Lowered {
    let cx = body.cx();
    let is_sized_by_vectors = |op| {
        let allocated = llvm::AllocaOp::of(body, op).map(|it| it.elem_type());
        let stepped = llvm::GetelementptrOp::of(body, op).map(|it| it.elem_type());
        allocated
            .or(stepped)
            .is_some_and(|ty| holds_scalable(cx, ty))
    };
    let needs_streaming = |&op: &Op| {
        touches(body, op, holds_scalable) || is_sized_by_vectors(op) || uses_za(body, op)
    };
    let view = llvm::FuncOp::new(body, function);
    let is_local = matches!(view.linkage(), Linkage::Private | Linkage::Internal);
    let passes_vectors = holds_scalable(cx, view.function_type());
    let reason = body
        .walk(function)
        .find(needs_streaming)
        .or(passes_vectors.then_some(function));
    if passes_vectors && Mode::LocallyStreaming.is_on(body, function) {
        let message = "a locally streaming function cannot take or return scalable vectors, as \
                       their length changes with the mode; make it 'arm_streaming'";
        return Err(error_at(body, function, message));
    }
    let shares_with = |op| {
        let callee = callee(body, op).and_then(|callee| symbols.lookup(body, op, callee));
        callee.is_some_and(|callee| shares_za(cx, callee.attrs))
    };
    if !has_za(cx, body.attrs(function))
        && body
            .walk(function)
            .any(|op| uses_za(body, op) || shares_with(op))
    {
        ZaUse::New.give_to(body, function);
    }
    let is_compatible = Mode::Compatible.is_on(body, function);
    match reason.filter(|_| !is_streaming(cx, body.attrs(function))) {
        None => {}
        Some(op) if Ignore.is_on(body, function) => {
            let message = format!(
                "this needs streaming mode, which '{}' forbids",
                Ignore::NAME
            );
            return Err(error_at(body, op, message));
        }
        Some(_) if !passes_vectors => Mode::LocallyStreaming.give_to(body, function),
        Some(_) if !is_compatible => Mode::Streaming.give_to(body, function),
        // Only this module calls it, and each call with scalable vectors is in streaming mode.
        Some(_)
            if is_local
                && body
                    .attr(function, llvm::FuncOp::ARM_STREAMING_COMPATIBLE)
                    .is_some() =>
        {
            body.set_attr(
                function,
                cx.name(llvm::FuncOp::ARM_STREAMING_COMPATIBLE),
                None,
            );
            Mode::Streaming.give_to(body, function);
        }
        Some(_) => {
            let message = "a streaming-compatible function cannot take or return scalable vectors, \
                           as this target has none outside streaming mode; make it 'arm_streaming'";
            return Err(error_at(body, function, message));
        }
    }
    if is_compatible && Mode::LocallyStreaming.is_on(body, function) {
        spell_compatible_for_llvm(body, function);
    }
    Ok(())
}

/// In LLVM a function may be called in either mode and have a streaming body. The dialect has only
/// one attribute for the mode, so the other goes in `passthrough`.
fn spell_compatible_for_llvm(body: &mut Body<'_>, function: Op) {
    let cx = body.cx();
    let (own, llvm) = Mode::Compatible.names();
    body.set_attr(function, cx.name(own), None);
    if !Mode::Compatible.is_on(body, function) {
        let passed = llvm::FuncOp::new(body, function)
            .passthrough()
            .unwrap_or_default();
        let passed = cx.array_attr(&[passed, &[cx.name(llvm).attr()]].concat());
        body.set_attr(function, cx.name(llvm::FuncOp::PASSTHROUGH), Some(passed));
    }
}

fn check_call(body: &Body<'_>, op: Op, symbols: &Symbols) -> Lowered {
    if !matches!(body.kind(op), llvm::CALL | llvm::INVOKE) {
        return Ok(());
    }
    let cx = body.cx();
    let name = callee(body, op);
    let callee = name.and_then(|name| symbols.lookup(body, op, name));
    let keeps_mode = callee.is_some_and(|callee| {
        Mode::Streaming.is_in(cx, callee.attrs) || Mode::Compatible.is_in(cx, callee.attrs)
    });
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
    let is_indirect =
        |&op: &Op| matches!(body.kind(op), llvm::CALL | llvm::INVOKE) && callee(body, op).is_none();
    let calls: Vec<Op> = body.walk_all().filter(is_indirect).collect();
    for address in body
        .walk_all()
        .filter(|&op| body.kind(op) == llvm::MLIR_ADDRESSOF && !calls.is_empty())
    {
        let Some(name) = body.attr(address, llvm::MlirAddressofOp::GLOBAL_NAME) else {
            continue;
        };
        let Some(function) = symbols.lookup(body, address, name) else {
            continue;
        };
        if demand_on_caller(cx, function.attrs).is_none() {
            continue;
        }
        let ty = cx.find(function.attrs, llvm::FuncOp::FUNCTION_TYPE);
        let ty = ty
            .and_then(|ty| cx.as_type(ty))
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
    let doubles = arm_sme::IntrCntsdOp::build(e).value(Type::I64);
    let one = e.i64(1);
    let vscale = llvm::LshrOp::build(e, doubles, one).value(Type::I64);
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
