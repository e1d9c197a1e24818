//! The machines that inreg compiles for, and what a module must be like for `llc` to take it.

use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_dialects::{arm_sve, builtin};
use inreg_ir::{Attr, Body, Op, Type};
use inreg_rewrite::error_at;

use crate::CompileOptions;
use inreg_api::Diagnostic;

/// A machine to compile for. All but the host are AArch64 under Linux.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// The machine that inreg runs on. Scalable vectors have a `vscale` of 1.
    #[default]
    Host,
    /// The Scalable Vector Extension.
    Sve,
    /// The Scalable Matrix Extension, without SVE outside streaming mode.
    Sme,
    /// The same, with the instructions of SME2.
    Sme2,
}

impl Target {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        ["host", "sve", "sme", "sme2"][self as usize]
    }

    /// Its target triple, unless it is the host.
    pub fn triple(self) -> Option<&'static str> {
        (self != Self::Host).then_some("aarch64-unknown-linux-gnu")
    }

    /// The features of LLVM that every function may use.
    pub fn features(self) -> &'static [&'static str] {
        match self {
            Self::Host => &[],
            Self::Sve => &["+sve"],
            Self::Sme => &["+sme", "+sme-f64f64", "+sme-i16i64"],
            Self::Sme2 => &["+sme", "+sme2", "+sme-f64f64", "+sme-i16i64"],
        }
    }

    /// Fails if a module with this triple is for another architecture.
    pub(crate) fn admit(self, triple: &[u8], offset: u32) -> Result<(), Diagnostic> {
        let triple = String::from_utf8_lossy(triple);
        let stated = triple
            .split('-')
            .next()
            .map(|name| if name == "arm64" { "aarch64" } else { name });
        let own = if self == Self::Host {
            std::env::consts::ARCH
        } else {
            "aarch64"
        };
        if triple.is_empty()
            || stated == Some(own)
            || (self == Self::Host && !matches!(own, "x86_64" | "aarch64"))
        {
            return Ok(());
        }
        Err(Diagnostic::new(
            offset,
            format!(
                "the module is for '{triple}', and the target '{}' is {own}",
                self.name()
            ),
        ))
    }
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
    let cx = body.cx();
    let module = module(body);
    let triple = body
        .attr(module, "llvm.target_triple")
        .and_then(|triple| cx.as_string(triple));
    options
        .target
        .admit(triple.unwrap_or_default(), body.location(module).offset)?;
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
    body.set_attr(
        module(body),
        cx.name("llvm.target_triple"),
        target.triple().map(|triple| cx.name(triple).attr()),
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
