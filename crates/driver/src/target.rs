//! The triple, the processor and the features that a module is compiled for.

use inreg_dialects::llvm::names::{DATA_LAYOUT, TARGET_TRIPLE};
use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_dialects::{arm_sme, arm_sve, builtin, linalg, vector};
use inreg_ir::{Attr, Body, Op, Type, TypeKind};
use inreg_rewrite::{error_at, functions, module};

use crate::cpu::{InstructionSet, best_native_target};
use crate::triple::{System, Triple};
use crate::{CompileOptions, Cpu, Target};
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
    let mut default = target.triple().map_or_else(Triple::host, Triple::new);
    let refuse = |message| Err(Diagnostic::new(offset, message));
    if let Some(cpu) = options.cpu {
        let architecture = cpu.instructions.architecture();
        if !cpu.instructions.has(target) {
            return refuse(format!(
                "the processor '{cpu}' lacks the instructions of the target '{}'",
                target.name()
            ));
        }
        if let Some(triple) = options.triple.as_ref().or(stated.as_ref())
            && triple.architecture() != architecture
        {
            return refuse(format!(
                "the processor '{cpu}' is {architecture}, and cannot run code for '{triple}'"
            ));
        }
        if default.architecture() != architecture {
            default = Triple::new(format!("{architecture}-unknown-linux-gnu"));
        }
    }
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

/// The instruction set that the options ask for, unless that is this machine's own.
pub(crate) fn stated_instructions(
    body: &Body<'_>,
    options: &CompileOptions,
) -> Result<Option<InstructionSet>, Diagnostic> {
    let triple = triple_of(body, options)?;
    let baseline = (!triple.is_host()).then(|| InstructionSet::baseline(triple.architecture()));
    Ok(options.cpu.map(|cpu| cpu.instructions).or(baseline))
}

/// The options, with SVE or SME in place of the host if the processor has it, the module has linalg
/// ops to gain from it, and no op could tell: the host promises a `vscale` of 1.
pub(crate) fn with_best_target(
    body: &Body<'_>,
    options: &CompileOptions,
) -> Result<CompileOptions, Diagnostic> {
    let mut best = options.clone();
    if options.target != Target::Host || !body.walk_all().any(|op| linalg::declares(body.kind(op)))
    {
        return Ok(best);
    }
    let stated = stated_instructions(body, options)?;
    best.target = stated.map_or_else(best_native_target, InstructionSet::best_target);
    // The target must not bring a triple of its own.
    best.triple = Some(triple_of(body, options)?);
    let is_better = best.target != Target::Host
        && triple_of(body, &best).is_ok()
        && !body.walk_all().any(|op| depends_on_vscale(body, op));
    Ok(if is_better { best } else { options.clone() })
}

fn depends_on_vscale(body: &Body<'_>, op: Op) -> bool {
    let cx = body.cx();
    let kind = body.kind(op);
    let blocks = body.regions(op).iter().flat_map(|&it| body.blocks(it));
    let values = blocks
        .flat_map(|block| body.args(block))
        .chain(body.results(op));
    let mut types = values.map(|&value| body.ty(value));
    let holds_scalable = |ty| {
        let mut nested = std::iter::successors(Some(ty), |&ty| cx.ty(ty).element());
        nested.any(|ty| matches!(cx.ty(ty), TypeKind::Vector { scalable: 1.., .. }))
    };
    matches!(kind, vector::VSCALE | llvm::INTR_VSCALE)
        || arm_sme::declares(kind)
        || arm_sve::declares(kind)
        || types.any(holds_scalable)
}

/// What a processor must have to run the code, for a user.
pub(crate) fn needs(body: &Body<'_>, options: &CompileOptions) -> Result<&'static str, Diagnostic> {
    Ok(
        match (options.target, stated_instructions(body, options)?) {
            (Target::Sve, _) => "AArch64, with SVE",
            (Target::Sme, _) => "AArch64, with SME",
            (Target::Sme2, _) => "AArch64, with SME2",
            (_, Some(instructions)) => instructions.describe(),
            (_, None) => {
                "all the instructions of the processor that compiles it; `--cpu` names another"
            }
        },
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

/// Gives each function that states no processor of its own the one that the options name.
fn state_cpu(body: &mut Body<'_>, cpu: Cpu) {
    let cx = body.cx();
    let attrs = [
        (llvm::FuncOp::TARGET_CPU, cpu.instructions.level()),
        (llvm::FuncOp::TUNE_CPU, cpu.tuning()),
    ];
    for function in functions(body) {
        for (key, name) in attrs {
            let own = body.attr(function, key);
            body.set_attr(
                function,
                cx.name(key),
                own.or(name.map(|it| cx.name(it).attr())),
            );
        }
    }
}

/// Gives each function its features, so that the LLVM IR needs no flags.
pub(crate) fn state_features(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let target = options.target;
    if let Some(cpu) = options.cpu {
        state_cpu(body, cpu);
    }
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
