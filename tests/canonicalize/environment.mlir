// What the function and the module say limits folding.
// RUN: opt --canonicalize --cse --loop-invariant-code-motion --split-input-file %s

// The call may change the rounding mode, or read the exception flags.
llvm.func @change_mode()
llvm.func @strict(%x: f32) -> f32 attributes {passthrough = ["strictfp"]} {
  %one = llvm.mlir.constant(1.0 : f32) : f32
  %three = llvm.mlir.constant(3.0 : f32) : f32
  %third = llvm.fdiv %one, %three : f32
  %unused = llvm.fdiv %x, %third : f32
  llvm.call @change_mode() : () -> ()
  %again = llvm.fdiv %x, %third : f32
  llvm.return %again : f32
}

// -----

// With 16 bits, the two are equal.
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16 : i64>} {
  func.func @narrow() -> i1 {
    %zero = arith.constant 0 : index
    %wrapped = arith.constant 65536 : index
    %same = arith.cmpi eq, %zero, %wrapped : index
    return %same : i1
  }
}
