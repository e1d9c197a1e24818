//! Lowers everything that the interpreter runs to the llvm dialect, one step at a time.
//!
//! Each step takes a verified body that holds a whole module, and leaves it valid. An op that a
//! step should lower and cannot is an error at that op. Most ops take two steps: `expand` rewrites
//! them as simpler ops and loops, and `convert` gives each of those its counterpart in LLVM.

#![forbid(unsafe_code)]

mod affine;
mod allocas;
mod bounds;
mod combiner;
mod complex;
pub mod convention;
mod convert;
mod expand;
mod fixed;
mod library;
mod matrices;
mod parallel;
mod ranges;
mod scf;
mod storage;

use inreg_base::Diagnostic;
use inreg_dialects::{arith, arm_sve, cf, func, index, math, memref, ub, vector};
use inreg_ir::{Body, Op, TypeKind};

pub use self::affine::lower_affine;
pub use self::bounds::generate_runtime_checks;
pub use self::combiner::Combiner;
pub use self::complex::{convert_complex, expand_complex};
pub use self::convert::{FAIL, reconcile_unrealized_casts};
pub use self::fixed::fix_vector_length;
pub use self::library::library_name;
pub use self::matrices::expand_matrices;
pub use self::scf::convert_scf_to_cf;
pub use self::storage::legalize_vector_storage;

/// What a step returns.
pub type Lowered<T = ()> = Result<T, Diagnostic>;

bitflags::bitflags! {
    /// The dialects that a step lowers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Dialects: u16 {
        /// `arith`
        const ARITH = 1;
        /// `math`
        const MATH = 1 << 1;
        /// `index`
        const INDEX = 1 << 2;
        /// `ub`
        const UB = 1 << 3;
        /// `cf`
        const CF = 1 << 4;
        /// `func`
        const FUNC = 1 << 5;
        /// `memref`
        const MEMREF = 1 << 6;
        /// `vector`
        const VECTOR = 1 << 7;
        /// `arm_sve`. With it, masks also become SVE's `whilelt`.
        const ARM_SVE = 1 << 8;
    }
}

impl Dialects {
    /// The dialect of an op, if it is one of these.
    fn of(body: &Body<'_>, op: Op) -> Self {
        match body.kind(op) {
            kind if arith::declares(kind) => Self::ARITH,
            kind if math::declares(kind) => Self::MATH,
            kind if index::declares(kind) => Self::INDEX,
            kind if ub::declares(kind) => Self::UB,
            kind if cf::declares(kind) => Self::CF,
            kind if func::declares(kind) => Self::FUNC,
            kind if memref::declares(kind) => Self::MEMREF,
            kind if vector::declares(kind) => Self::VECTOR,
            kind if arm_sve::declares(kind) => Self::ARM_SVE,
            _ => Self::empty(),
        }
    }
}

/// Rewrites the ops of some dialects as loops and ops that LLVM has counterparts of. Vectors that
/// are scalable before their last dimension, such as tiles, are left alone.
pub fn expand(body: &mut Body<'_>, dialects: Dialects) -> Lowered {
    expand::expand(body, dialects)
}

/// Converts the ops of some dialects to the llvm dialect, with casts where they meet other ops.
/// What needs a loop leaves one of scf.
pub fn convert(body: &mut Body<'_>, dialects: Dialects) -> Lowered {
    let first_new = body.op_count();
    expand::expand(body, dialects)?;
    convert::convert(body, dialects, first_new)
}

/// Lowers affine, scf and `dialects` at once. A module that has ops of arm_sve is known to be for
/// SVE, and so gets [`Dialects::ARM_SVE`] unasked.
pub fn convert_to_llvm(body: &mut Body<'_>, mut dialects: Dialects) -> Lowered {
    lower_affine(body)?;
    convert_complex(body)?;
    expand::expand(body, Dialects::all())?;
    convert_scf_to_cf(body)?;
    if body.walk_all().any(|op| arm_sve::declares(body.kind(op))) {
        dialects |= Dialects::ARM_SVE;
    }
    convert::convert(body, dialects, body.op_count())
}

/// Lets every sum and product of a `vector.reduction` take its floats in any order.
pub fn reassociate_reductions(body: &mut Body<'_>) {
    let cx = body.cx();
    let reductions = body
        .walk_all()
        .filter_map(|op| vector::ReductionOp::of(body, op));
    let of_floats = reductions.filter(|it| matches!(cx.ty(body.ty(it.dest())), TypeKind::Float(_)));
    for (op, flags) in Vec::from_iter(of_floats.map(|it| (it.op, it.fastmath()))) {
        let flags = arith::attrs::FastmathAttr::build(cx, flags | arith::FastMath::REASSOC).build();
        body.set_attr(op, cx.name(vector::ReductionOp::FASTMATH), Some(flags));
    }
}
