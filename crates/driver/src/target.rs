//! The triple and the features that a module is compiled for.

use inreg_dialects::llvm::names::{DATA_LAYOUT, TARGET_TRIPLE};
use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_dialects::{arm_sve, builtin};
use inreg_ir::{Attr, Body, Op, Type};
use inreg_rewrite::{error_at, functions, module};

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
        .attr(module, TARGET_TRIPLE)
        .and_then(|triple| body.cx().as_string(triple));
    settle_triple(
        options,
        stated.unwrap_or_default(),
        body.location(module).offset,
    )
}

/// Gives the module its triple before any pass runs, as the data layout follows from that. Fails if
/// the module states a triple or a layout that the target does not have.
pub(crate) fn state_triple(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let module = module(body);
    let triple = cx.name(triple_of(body, options)?.as_str());
    body.set_attr(module, cx.name(TARGET_TRIPLE), Some(triple.attr()));
    let modules = Vec::from_iter(
        body.walk_all()
            .filter(|&op| body.kind(op) == builtin::MODULE),
    );
    modules
        .into_iter()
        .try_for_each(|module| settle_layout(body, module, cx.bytes(triple)))
}

/// llc lays data out as the triple says, whatever the module states. So a module may not contradict
/// that, and what it leaves open is filled in before a pass can assume otherwise.
fn settle_layout(body: &mut Body<'_>, module: Op, triple: &[u8]) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let stated = [DATA_LAYOUT, DataLayout::SPEC_ATTR].map(|name| body.attr(module, name));
    let (Some(stated), Some(own)) = (stated[0].or(stated[1]), llvm::layout_of_triple(triple))
    else {
        return Ok(());
    };
    let own = cx.name(own).attr();
    let scalars = [
        Type::I8,
        Type::I16,
        Type::I32,
        Type::I64,
        cx.int_type(128),
        Type::F16,
        Type::F32,
        Type::F64,
        LlvmType::POINTER.intern(cx),
    ];
    let traits = |stated: &[Attr]| {
        let layout = DataLayout::stated_by(cx, stated);
        (
            layout.is_big_endian(),
            scalars.map(|ty| (layout.alloc_size(ty), layout.abi_align(ty))),
        )
    };
    if traits(&[stated, own]) != traits(&[own]) {
        let message = format!(
            "the module's data layout gives another byte order, size or alignment than '{}' has",
            String::from_utf8_lossy(triple)
        );
        return Err(error_at(body, module, message));
    }
    if traits(&[stated]) != traits(&[own]) {
        body.set_attr(module, cx.name(DATA_LAYOUT), Some(own));
    }
    Ok(())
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

/// LLVM's tools assume the host's triple, and without it the text is the same on any machine.
pub(crate) fn forget_host_triple(body: &mut Body<'_>, options: &CompileOptions) {
    let is_default = options.target == Target::Host && options.triple.is_none();
    if is_default && triple_of(body, options).is_ok_and(|triple| triple == Triple::host()) {
        body.set_attr(module(body), body.cx().name(TARGET_TRIPLE), None);
    }
}

/// Gives each function its features, so that the LLVM IR needs no flags.
pub(crate) fn state_features(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let target = options.target;
    if target == Target::Host {
        forget_host_triple(body, options);
        return Ok(());
    }
    let [least, most] = [1, 16].map(|vscale| cx.int_attr(Type::I32, vscale));
    let any_length = llvm::attrs::VscaleRangeAttr::build(cx, least, most).build();
    for function in functions(body) {
        let mut features = target.features().to_vec();
        features.extend(
            body.walk(function)
                .filter_map(|op| extra_feature(body, op, target)),
        );
        inreg_sme::add_target_features(body, function, &features);
        let range = llvm::FuncOp::new(body, function).vscale_range();
        body.set_attr(
            function,
            cx.name(llvm::FuncOp::VSCALE_RANGE),
            range.or(Some(any_length)),
        );
    }
    Ok(())
}
