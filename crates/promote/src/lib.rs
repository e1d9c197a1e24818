//! What the ops of each dialect mean to the memory-slot engine.

#![forbid(unsafe_code)]

mod declared;
mod llvm;
mod memref;
mod regions;

/// Gives the built-in ops their slot interfaces.
pub fn register(cx: &mut inreg_ir::Context) {
    declared::register(cx);
    llvm::register(cx);
    memref::register(cx);
    regions::register(cx);
    inreg_slots::Interfaces::add_repair(
        cx,
        inreg_ir::Type::INDEX,
        inreg_simplify::restore_affine_symbols,
    );
}
