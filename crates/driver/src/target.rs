//! The machines that inreg compiles for, and what a module must be like for `llc` to take it.

use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_dialects::{arm_sve, builtin};
use inreg_ir::{Attr, Body, Op, Type};
use inreg_rewrite::error_at;

use crate::triple::{System, Triple};
use crate::{CompileOptions, Target};
use inreg_api::Diagnostic;

/// The triple that a module is compiled for: that of the options, or else the one that the module
/// states, or else the target's own. An error is at `offset`.
fn settle_triple(
    options: &CompileOptions,
    stated: &[u8],
    offset: u32,
) -> Result<Triple, Diagnostic> {
    let target = options.target;
    let stated = (!stated.is_empty()).then(|| Triple::new(String::from_utf8_lossy(stated)));
    let default = target.triple().map_or_else(Triple::host, Triple::new);
    let refuse = |message| Err(Diagnostic::new(offset, message));
    let (triple, subject) = match (&options.triple, stated) {
        (Some(given), Some(stated)) if !given.agrees_with(&stated) => {
            return refuse(format!(
                "the module is for '{stated}', and cannot be compiled for '{given}'"
            ));
        }
        (Some(given), _) => (given.clone(), "the triple asks for"),
        (None, Some(stated)) => (stated, "the module is for"),
        (None, None) => return Ok(default),
    };
    // With a triple of its own choosing, a user may ask the host's lowering for another machine.
    let is_plain_cross = target == Target::Host
        && options.triple.is_some()
        && matches!(triple.architecture(), "x86_64" | "aarch64");
    let is_unknown_host = !matches!(default.architecture(), "x86_64" | "aarch64");
    if triple.architecture() != default.architecture() && !is_plain_cross && !is_unknown_host {
        return refuse(format!(
            "{subject} '{triple}', and the target '{}' is {}",
            target.name(),
            default.architecture()
        ));
    }
    if target.has_sme() && triple.system() == System::Other {
        return refuse(format!(
            "{subject} '{triple}', and SME code is for Linux, Android or macOS"
        ));
    }
    if target == Target::Sve && triple.system() == System::MacOs {
        return refuse(format!(
            "{subject} '{triple}', and macOS has SVE only in streaming mode\nUse `--target sme2`."
        ));
    }
    Ok(triple)
}

/// The same for a whole module.
pub(crate) fn triple_of(body: &Body<'_>, options: &CompileOptions) -> Result<Triple, Diagnostic> {
    let module = module(body);
    let stated = body
        .attr(module, "llvm.target_triple")
        .and_then(|triple| body.cx().as_string(triple));
    settle_triple(
        options,
        stated.unwrap_or_default(),
        body.location(module).offset,
    )
}

fn module(body: &Body<'_>) -> Op {
    body.first_op(body.top())
        .expect("the body holds a whole module")
}

/// Fails if the module states a triple or a data layout that the target does not have.
pub(crate) fn check_module(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let module = module(body);
    triple_of(body, options)?;
    match body.items().first().map(|&item| DataLayout::of(body, item)) {
        Some(layout) if layout.is_big_endian() || layout.pointer_bits(0) != 64 => Err(error_at(
            body,
            module,
            "the module's data layout is not little-endian with 64-bit pointers",
        )),
        _ => Ok(()),
    }
}

/// Fails at the first op that no stage has lowered, or that llc has no instructions for.
pub(crate) fn check_lowered(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let target = options.target;
    let is_lowered = |&op: &Op| {
        let name = body.op_name(op);
        body.decl(op).is_some()
            && (name.starts_with("llvm.")
                || name.starts_with("arm_") && name.contains(".intr.")
                || body.kind(op) == builtin::MODULE)
    };
    // A cast is left only beside another op that is, unless the input had it.
    let left = body
        .walk_all()
        .filter(|op| !is_lowered(op))
        .min_by_key(|&op| body.kind(op) == builtin::UNREALIZED_CONVERSION_CAST);
    if let Some(op) = left {
        let why = match body.decl(op).map(|decl| decl.dialect()) {
            Some("arm_sme") if target == Target::Sve => "it needs `--target sme`",
            Some(_) => "inreg has no lowering for it",
            None => "its dialect is unknown",
        };
        return Err(error_at(
            body,
            op,
            format!("cannot lower '{}': {why}", body.op_name(op)),
        ));
    }
    for op in body.walk_all() {
        if target == Target::Sve && body.op_name(op).starts_with("arm_sme.") {
            return Err(error_at(
                body,
                op,
                format!("'{}' needs `--target sme`", body.op_name(op)),
            ));
        }
        if target != Target::Sme2
            && matches!(body.kind(op), arm_sve::INTR_ZIP_X2 | arm_sve::INTR_ZIP_X4)
        {
            return Err(error_at(
                body,
                op,
                "a zip of several registers needs `--target sme2`\n`vector.interleave` works on any target.",
            ));
        }
        let is_missing = |&ty: &Type| match LlvmType::of(cx, ty) {
            LlvmType::Vector {
                count,
                scalable: true,
                element,
            } => !has_scalable(body, op, count, element),
            _ => false,
        };
        if let Some(ty) = body
            .types(body.results(op))
            .chain(body.types(body.operands(op)))
            .find(is_missing)
        {
            let help = "Any op takes scalable vectors of 2, 4, 8... lanes of i1, i8 to i64, f16, bf16, f32 or f64.";
            return Err(error_at(
                body,
                op,
                format!("SVE cannot do this on {}\n{help}", cx.show_type(ty)),
            ));
        }
    }
    Ok(())
}

/// Whether llc can select `op` on a scalable vector. It fills up a register for only the simplest
/// ops.
fn has_scalable(body: &Body<'_>, op: Op, count: u64, element: Type) -> bool {
    use llvm::*;
    let is_lane = matches!(
        body.cx().ty(element).bit_width(),
        None | Some(1 | 8 | 16 | 32 | 64)
    );
    let is_whole = count.is_power_of_two() && count > 1;
    let needs_whole = matches!(
        body.kind(op),
        SDIV | UDIV | SREM | UREM | SITOFP | UITOFP | FPTOSI | FPTOUI
    ) || [".masked.", "interleave"]
        .iter()
        .any(|word| body.op_name(op).contains(word));
    let makes_narrow_predicate =
        (count, element) == (1, Type::I1) && matches!(body.kind(op), TRUNC | ICMP | FCMP);
    is_lane && (is_whole || !needs_whole) && !makes_narrow_predicate
}

/// The feature that an op needs beyond those of its target.
fn extra_feature(body: &Body<'_>, op: Op, target: Target) -> Option<&'static str> {
    let has_lanes_of = |ty| {
        body.types(body.operands(op))
            .chain(body.types(body.results(op)))
            .any(|own| own != ty && body.cx().element_or_self(own) == ty)
    };
    match body.kind(op) {
        arm_sve::INTR_SMMLA | arm_sve::INTR_UMMLA | arm_sve::INTR_USMMLA => Some("+i8mm"),
        arm_sve::INTR_PSEL if target == Target::Sve => Some("+sve2p1"),
        _ if target == Target::Sve && has_lanes_of(Type::BF16) => Some("+bf16"),
        _ => None,
    }
}

/// Gives the module its triple and each function its features, so that the LLVM IR needs no flags.
pub(crate) fn state(body: &mut Body<'_>, options: &CompileOptions) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let target = options.target;
    let triple = triple_of(body, options)?;
    body.set_attr(
        module(body),
        cx.name("llvm.target_triple"),
        Some(cx.name(triple.as_str()).attr()),
    );
    let range = [("minRange", 1), ("maxRange", 16)]
        .map(|(name, vscale)| (name, cx.int_attr(Type::I32, vscale)));
    let range = cx.dialect_attr(llvm::attrs::VSCALE_RANGE, &range);
    for function in inreg_rewrite::functions(body) {
        let own = body
            .attr(function, "target_features")
            .and_then(|own| cx.as_array(cx.field(own, "features")?));
        let mut features: Vec<Attr> = own.unwrap_or_default().to_vec();
        for feature in target.features().iter().copied().chain(
            body.walk(function)
                .filter_map(|op| extra_feature(body, op, target)),
        ) {
            features.extend(
                Some(cx.name(feature).attr()).filter(|feature| !features.contains(feature)),
            );
        }
        let features = cx.dialect_attr(
            llvm::attrs::TARGET_FEATURES,
            &[("features", cx.array_attr(&features))],
        );
        body.set_attr(function, cx.name("target_features"), Some(features));
        body.set_attr(
            function,
            cx.name("vscale_range"),
            body.attr(function, "vscale_range").or(Some(range)),
        );
    }
    Ok(())
}
