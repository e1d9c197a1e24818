// RUN: compile %s

func.func @weights() -> tensor<3xf32> {
  %short = arith.constant dense_resource<weights> : tensor<3xf32>
  return %short : tensor<3xf32>
}

{-#
  dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } }
#-}
