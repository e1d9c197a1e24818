//! The instructions and constants of LLVM IR that the llvm dialect lacks.

declarations!("ll");
