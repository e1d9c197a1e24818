//! The instructions and constants of LLVM IR that the llvm dialect lacks.

declarations!("ll");

/// The attribute of a module that was read from LLVM IR.
pub const MARK: &str = "ll.module";
