//! Reads and prints MLIR text for inreg.
