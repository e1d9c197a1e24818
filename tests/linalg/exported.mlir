// What exporters write: global tensors, and `expand_shape` without its output shape.
// RUN: opt %s --convert-ml-program-globals
// NO-CHECK: the interpreter runs ml_program only after this pass.

ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>
ml_program.global private @weights(dense<[1, 2]> : tensor<2xi32>) : tensor<2xi32>
ml_program.global private mutable @state(dense<0> : tensor<2xi32>) : tensor<2xi32>

func.func @step() -> tensor<2xi32> {
  %weights = ml_program.global_load_const @weights : tensor<2xi32>
  %old = ml_program.global_load @state : tensor<2xi32>
  %new = arith.addi %old, %weights : tensor<2xi32>
  ml_program.global_store @state = %new : tensor<2xi32>
  return %old : tensor<2xi32>
}

func.func @heads(%x: tensor<?x6xf32>) -> tensor<?x4x2x3xf32> {
  %y = tensor.expand_shape %x [[0, 1], [2, 3]] : tensor<?x6xf32> into tensor<?x4x2x3xf32>
  return %y : tensor<?x4x2x3xf32>
}
