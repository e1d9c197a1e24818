//! The llvm dialect.

declarations!("llvm");

pub(crate) fn register(_cx: &mut inreg_ir::Context) {}
