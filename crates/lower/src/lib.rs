//! Lowers everything that the interpreter runs to the llvm dialect, one step at a time.
//!
//! Each step takes a verified body that holds a whole module, and leaves it valid. An op that a step should lower
//! and cannot is an error at that op.

mod affine;
mod combiner;
mod parallel;
mod scf;

pub use self::affine::lower_affine;
pub use self::scf::convert_scf_to_cf;

use inreg_base::Diagnostic;
use inreg_ir::{Body, Op};

/// What a step returns.
pub type Lowered<T = ()> = Result<T, Diagnostic>;

/// The `builtin.module` op of a body that holds a whole module.
fn module(body: &Body<'_>) -> Op {
    body.first_op(body.top()).expect("the body holds a whole module")
}

/// The error for an op that has no lowering in this form.
#[cold]
fn cannot_lower(body: &Body<'_>, op: Op, why: impl std::fmt::Display) -> Diagnostic {
    inreg_rewrite::error_at(body, op, format!("cannot lower '{}': {why}", body.op_name(op)))
}
