//! When an access through a choice needs a branch, and where none may be added.

use inreg_analysis::Restrictions;
use inreg_dialects::{llvm, memref};
use inreg_ir::{Body, Name, Op};

/// Whether an access becomes one for each of its addresses that runs whatever the choice was.
pub(super) fn is_speculated(body: &Body<'_>, access: Op, restrictions: Restrictions) -> bool {
    body.kind(access) == llvm::LOAD && !restrictions.contains(Restrictions::SANITIZED)
}

/// The intrinsics that must stay in the entry block, or in the header of their loop.
const FIXED_INTRINSICS: [&[u8]; 5] = [
    b"llvm.localescape",
    b"llvm.gcroot",
    b"llvm.stackprotector",
    b"llvm.experimental.convergence.entry",
    b"llvm.experimental.convergence.loop",
];

/// Whether a later op must stay in the block of `op`, so that the block cannot be split there.
pub(super) fn precedes_fixed_op(body: &Body<'_>, op: Op) -> bool {
    let cx = body.cx();
    let block = body.block_of(op);
    let is_entry = block.and_then(|block| body.entry(body.region_of(block)?)) == block;
    let is_fixed =
        |name: Option<Name>| name.is_some_and(|name| FIXED_INTRINSICS.contains(&cx.bytes(name)));
    std::iter::successors(body.next_op(op), |&later| body.next_op(later)).any(|later| {
        match body.kind(later) {
            // Anywhere else, it would have no fixed place in the frame.
            llvm::ALLOCA | memref::ALLOCA => is_entry,
            // It gives the address of the block that it is in.
            llvm::BLOCKTAG => true,
            llvm::CALL => is_fixed(llvm::CallOp::new(body, later).callee()),
            llvm::CALL_INTRINSIC => {
                is_fixed(Some(llvm::CallIntrinsicOp::new(body, later).intrin()))
            }
            // It may allocate on the stack too.
            _ => is_entry && body.decl(later).is_none(),
        }
    })
}
