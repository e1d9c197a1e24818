//! Which ops may run on paths that did not run them.

use inreg_dialects::{llvm, memref};
use inreg_ir::{Body, Op, Traits};

use crate::{Restrictions, effects};

/// The metadata of LLVM IR that holds wherever an instruction is.
const HINTS: [&[u8]; 6] = [
    b"annotation",
    b"dbg",
    b"fpmath",
    b"nosanitize",
    b"prof",
    b"unpredictable",
];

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
    body.has(op, Traits::SPECULATABLE)
        && effects(body, op).is_empty()
        && (!body.has(op, Traits::DIVIDES) || has_safe_divisor())
        && !may_promise(body, op)
        && !restrictions.pins(body, op)
}

/// Whether an op may say something that holds only on its own path, such as that a pointer can be
/// read.
fn may_promise(body: &Body<'_>, op: Op) -> bool {
    let names = body.attrs(op).iter().map(|attr| body.cx().bytes(attr.name));
    let mut metadata = names.filter_map(|name| name.strip_prefix(b"!"));
    metadata.any(|kind| !HINTS.contains(&kind))
        || llvm::InttoptrOp::of(body, op).is_some_and(|cast| cast.dereferenceable().is_some())
}
