//! Which ops may run on paths that did not run them.

use inreg_dialects::{llvm, memref};
use inreg_ir::{Body, Op, Traits};

use crate::{Restrictions, effects};

/// Whether `op` only computes its results, for any values that its operands may have, in a function
/// with these `restrictions`. It may then move out of a loop or a branch.
pub fn is_speculatable(body: &Body<'_>, op: Op, restrictions: Restrictions) -> bool {
    if let Some(dim) = memref::DimOp::of(body, op) {
        let rank = body
            .cx()
            .ty(body.ty(dim.source()))
            .shape()
            .map_or(0, <[i64]>::len);
        let index = body.int_constant_of(dim.index());
        return index.is_some_and(|index| (0..rank as i64).contains(&index));
    }
    let has_safe_divisor = || {
        let divisor = body.operands(op).get(1);
        divisor.and_then(|&divisor| body.int_constant_of(divisor)) > Some(0)
    };
    // The promise that a pointer can be read may hold only on the path that makes it.
    let promises =
        llvm::InttoptrOp::of(body, op).is_some_and(|cast| cast.dereferenceable().is_some());
    body.has(op, Traits::SPECULATABLE)
        && effects(body, op).is_empty()
        && (!body.has(op, Traits::DIVIDES) || has_safe_divisor())
        && !promises
        && !restrictions.pins(body, op)
}
