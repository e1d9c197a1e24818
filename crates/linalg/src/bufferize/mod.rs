//! `--one-shot-bufferize`: every tensor becomes a memref, and what is allocated for that is freed.
//!
//! An op that makes a new tensor from an old one, its *destination*, overwrites the old one's
//! memory unless someone may still read that. Otherwise it gets a new buffer, which is freed after
//! its last use or handed on to a new owner.
//!
//! 1. [`decompose`](crate::decompose) leaves few kinds of op, and `branches` keeps each tensor
//!    within one block.
//! 2. `liveness` finds where each tensor is read, and `chains` which results are updates of which
//!    operands.
//! 3. One walk in the order of the text decides and rewrites. `buffers` holds its state and makes
//!    the decisions; `ops`, `regions` and `border` apply them.
//!
//! Functions are taken callees first, so a call knows which arguments are overwritten and which
//! come back as results. `signature` gives them their types, and `constants` makes the globals.

mod border;
mod branches;
mod buffers;
mod chains;
mod constants;
mod functions;
mod liveness;
mod memrefs;
mod ops;
mod regions;
mod signature;

use inreg_base::Diagnostic;
use inreg_ir::{Body, Op};
use inreg_rewrite::error_at;

pub use self::functions::bufferize;
pub(crate) use self::liveness::reads_elements;
pub use self::signature::BoundaryLayout;

#[cold]
pub(crate) fn cannot_bufferize(body: &Body<'_>, op: Op, why: impl std::fmt::Display) -> Diagnostic {
    error_at(
        body,
        op,
        format!("cannot bufferize '{}': {why}", body.op_name(op)),
    )
}
