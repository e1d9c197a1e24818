// Each command takes bytecode, and shows a place in it as the op's location and a byte offset.
// RUN: opt inputs/upstream.mlirbc
// RUN: opt inputs/foreign.mlirbc
// RUN: explain inputs/foreign.mlirbc
// RUN: run inputs/divide.mlirbc
// RUN: compile inputs/upstream.mlirbc --emit llvm-ir
