//! The last check of a lowered module, so that what llc would stop at gets a located error.

use inreg_api::Diagnostic;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::{arm_sme, arm_sve, builtin};
use inreg_ir::{Body, Op, Type};
use inreg_rewrite::{cannot_lower, error_at};

use crate::{CompileOptions, Target};

/// Fails at the first op that no stage has lowered, or that llc has no instructions for.
pub(crate) fn check_lowered(
    body: &mut Body<'_>,
    options: &CompileOptions,
) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let target = options.target;
    // Conversion has left only the intrinsics of arm_sve.
    let is_lowered = |&op: &Op| {
        let kind = body.kind(op);
        llvm::declares(kind)
            || arm_sve::declares(kind)
            || inreg_sme::is_intrinsic(body, op)
            || kind == builtin::MODULE
    };
    // A cast is left only beside another op that is, unless the input had it.
    let left = body
        .walk_all()
        .filter(|op| !is_lowered(op))
        .min_by_key(|&op| body.kind(op) == builtin::UNREALIZED_CONVERSION_CAST);
    if let Some(op) = left {
        let why = match body.decl(op) {
            Some(_) => "inreg has no lowering for it",
            None => "its dialect is unknown",
        };
        return Err(cannot_lower(body, op, why));
    }
    for op in body.walk_all() {
        if !target.has_sme() && arm_sme::declares(body.kind(op)) {
            return Err(cannot_lower(body, op, "it needs `--target sme`"));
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
    ) || matches!(
        body.kind(op),
        INTR_MASKED_LOAD | INTR_MASKED_STORE | INTR_MASKED_GATHER | INTR_MASKED_SCATTER
    ) || matches!(
        body.kind(op),
        INTR_MASKED_EXPANDLOAD
            | INTR_MASKED_COMPRESSSTORE
            | INTR_VECTOR_INTERLEAVE2
            | INTR_VECTOR_DEINTERLEAVE2
    );
    let makes_narrow_predicate =
        (count, element) == (1, Type::I1) && matches!(body.kind(op), TRUNC | ICMP | FCMP);
    is_lane && (is_whole || !needs_whole) && !makes_narrow_predicate
}
