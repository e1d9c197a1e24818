//! Lowers everything that the interpreter runs to the llvm dialect, one step at a time.
//!
//! Each step takes a verified body that holds a whole module, and leaves it valid. An op that a
//! step should lower and cannot is an error at that op. Most ops take two steps: `expand` rewrites
//! them as simpler ops and loops, and `convert` gives each of those its counterpart in LLVM.

mod affine;
mod allocas;
mod bounds;
mod combiner;
mod convert;
mod expand;
mod fixed;

mod parallel;
mod scf;
mod storage;

use inreg_base::Diagnostic;
use inreg_ir::{Body, Op};

pub use self::affine::lower_affine;
pub use self::bounds::generate_runtime_checks;
pub use self::combiner::Combiner;
pub use self::convert::{Linkage, reconcile_unrealized_casts};
pub use self::fixed::fix_vector_length;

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
        match body.decl(op).map_or("", |decl| decl.dialect()) {
            "arith" => Self::ARITH,
            "math" => Self::MATH,
            "index" => Self::INDEX,
            "ub" => Self::UB,
            "cf" => Self::CF,
            "func" => Self::FUNC,
            "memref" => Self::MEMREF,
            "vector" => Self::VECTOR,
            "arm_sve" => Self::ARM_SVE,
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

/// Lowers affine, scf and all of [`Dialects`]. Masks become `whilelt` only if the target is known
/// to have SVE.
pub fn convert_to_llvm(body: &mut Body<'_>, has_sve: bool) -> Lowered {
    lower_affine(body)?;
    expand::expand(body, Dialects::all())?;
    convert_scf_to_cf(body)?;
    let uses_sve = has_sve
        || body
            .walk_all()
            .any(|op| Dialects::of(body, op) == Dialects::ARM_SVE);
    let dialects = if uses_sve {
        Dialects::all()
    } else {
        Dialects::all() - Dialects::ARM_SVE
    };
    convert::convert(body, dialects, body.op_count())
}

/// The `builtin.module` op of a body that holds a whole module.
fn module(body: &Body<'_>) -> Op {
    body.first_op(body.top())
        .expect("the body holds a whole module")
}

/// The error for an op that has no lowering in this form.
#[cold]
fn cannot_lower(body: &Body<'_>, op: Op, why: impl std::fmt::Display) -> Diagnostic {
    inreg_rewrite::error_at(
        body,
        op,
        format!("cannot lower '{}': {why}", body.op_name(op)),
    )
}
