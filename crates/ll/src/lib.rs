//! Reads and prints LLVM IR text for inreg.
