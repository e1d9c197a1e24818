// RUN: compile %s --target sme
module attributes {llvm.target_triple = "riscv64-unknown-linux-gnu"} {
}
