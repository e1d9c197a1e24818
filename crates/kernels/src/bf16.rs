//! Making the outer products of `bf16` count subnormal numbers.
//!
//! `bfmopa` takes them for zero unless FPCR.EBF is set, and not every processor has that bit. So a
//! kernel sets it, and multiplies one subnormal number to see whether that worked:
//!
//! ```text
//! %old = get FPCR;  set FPCR to %old | EBF
//! if the outer product of a subnormal number and 1.0 is not zero { multiply in pairs }
//! else { widen to f32 and multiply }
//! set FPCR to %old
//! ```

use inreg_dialects::arith::{self, FloatPredicate};
use inreg_dialects::arm_sme::{self, Layout};
use inreg_dialects::{llvm, vector};
use inreg_ir::{Builder, Type, Value};
use inreg_rewrite::helpers::*;

use crate::conditions::choose;
use crate::lanes::Length;
use crate::za::{extract_slice, tile_of};

const EBF: i64 = 1 << 13;

/// Runs `in_pairs` with FPCR.EBF set if the processor has that bit, and else `widened`.
pub(crate) fn with_extended_bf16(
    e: &mut Builder<'_, '_>,
    in_pairs: impl FnOnce(&mut Builder<'_, '_>),
    widened: impl FnOnce(&mut Builder<'_, '_>),
) {
    let cx = e.cx();
    let set = |e: &mut Builder<'_, '_>, bits: Value| {
        llvm::CallIntrinsicOp::build(e, cx.name("llvm.aarch64.set.fpcr"))
            .args(&[bits])
            .build(&[]);
    };
    let old = llvm::CallIntrinsicOp::build(e, cx.name("llvm.aarch64.get.fpcr")).value(Type::I64);
    let new = e.binary(arith::ORI, old, EBF);
    set(e, new);
    let counts = counts_subnormals(e);
    choose(e, counts, in_pairs, widened);
    set(e, old);
}

fn counts_subnormals(e: &mut Builder<'_, '_>) -> Value {
    let cx = e.cx();
    let tile = tile_of(e, Type::F32);
    let pairs = Length::scalable(2 * tile.lanes()).ty(cx, Type::BF16);
    let subnormal = e.float(pairs, f64::from(f32::MIN_POSITIVE) / 2.0);
    let one = e.float(pairs, 1.0);
    let sums = arm_sme::Fmopa2wayOp::build(e, subnormal, one).value(tile.ty(cx));
    let first = e.index(0);
    let row = extract_slice(e, sums, first, Layout::Horizontal);
    let sum = vector::ExtractOp::build(e, row, &[0]).value(Type::F32);
    let zero = e.zero(Type::F32);
    arith::CmpfOp::build(e, sum, zero, FloatPredicate::Ogt).value(Type::I1)
}
