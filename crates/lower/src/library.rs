//! The ops on floats that become calls of the C library.

use inreg_dialects::{arith, math};
use inreg_ir::OpKind;

/// Who turns an op into a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    /// The lowering does, as LLVM has no intrinsic for the op.
    Lowering,
    /// llc does, which it can do for each lane of a fixed vector only.
    Llc,
    /// llc does on a processor that has no instruction for the op.
    LlcAtWorst,
}

/// The name of the function for `double` that an op of this kind may call.
pub fn library_name(kind: OpKind) -> Option<&'static str> {
    library_call(kind).map(|(name, _)| name)
}

pub(crate) fn library_call(kind: OpKind) -> Option<(&'static str, Caller)> {
    use Caller::{Llc, LlcAtWorst, Lowering};
    Some(match kind {
        math::ACOSH => ("acosh", Lowering),
        math::ASINH => ("asinh", Lowering),
        math::ATANH => ("atanh", Lowering),
        math::CBRT => ("cbrt", Lowering),
        math::ERF => ("erf", Lowering),
        math::ERFC => ("erfc", Lowering),
        math::EXPM1 => ("expm1", Lowering),
        math::LOG1P => ("log1p", Lowering),
        math::ACOS => ("acos", Llc),
        math::ASIN => ("asin", Llc),
        math::ATAN => ("atan", Llc),
        math::ATAN2 => ("atan2", Llc),
        math::COS => ("cos", Llc),
        math::COSH => ("cosh", Llc),
        math::EXP => ("exp", Llc),
        math::EXP2 => ("exp2", Llc),
        math::LOG => ("log", Llc),
        math::LOG10 => ("log10", Llc),
        math::LOG2 => ("log2", Llc),
        math::SIN => ("sin", Llc),
        math::SINH => ("sinh", Llc),
        math::TAN => ("tan", Llc),
        math::TANH => ("tanh", Llc),
        math::POWF => ("pow", Llc),
        arith::REMF => ("fmod", Llc),
        math::CEIL => ("ceil", LlcAtWorst),
        math::FLOOR => ("floor", LlcAtWorst),
        math::FMA => ("fma", LlcAtWorst),
        math::ROUND => ("round", LlcAtWorst),
        math::ROUNDEVEN => ("roundeven", LlcAtWorst),
        math::TRUNC => ("trunc", LlcAtWorst),
        math::SINCOS => ("sincos", LlcAtWorst),
        _ => return None,
    })
}
