//! What the ops of each dialect mean to the memory-slot engine.

pub(crate) fn register(_cx: &mut inreg_ir::Context) {}
