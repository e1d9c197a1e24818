//! Fusion on tensors, the step from tensors to memrefs, and the one from linalg ops to loops.
//!
//! Each pass takes a verified body that holds a whole module, and leaves it valid. An op that a
//! pass should change and cannot is an error at that op.

#![forbid(unsafe_code)]

mod bufferize;
mod decompose;
mod emit;
mod fuse;
mod generalize;
mod globals;
mod loops;
mod resources;

use inreg_base::Diagnostic;
use inreg_dialects::transform;
use inreg_ir::Body;
use inreg_rewrite::module;

pub use self::bufferize::{BoundaryLayout, bufferize};
pub use self::fuse::fuse_elementwise_ops;
pub use self::generalize::generalize_named_ops;
pub use self::globals::convert_globals;
pub use self::loops::convert_linalg_to_loops;
pub use self::resources::inline_resources;

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// Removes the transform schedules of a module, and returns a note about the first.
pub fn erase_schedules(body: &mut Body<'_>) -> Option<Diagnostic> {
    let note = transform::note_on_schedule(body);
    transform::schedules(body)
        .into_iter()
        .for_each(|op| body.remove(op));
    body.set_attr(
        module(body),
        body.cx().name("transform.with_named_sequence"),
        None,
    );
    note
}
