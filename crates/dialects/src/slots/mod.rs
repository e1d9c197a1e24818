//! What the ops of each dialect mean to the memory-slot engine.

mod llvm;
mod memref;
mod regions;

pub(crate) fn register(cx: &mut inreg_ir::Context) {
    llvm::register(cx);
    memref::register(cx);
    regions::register(cx);
}
