// RUN: run %s

memref.global constant @table : memref<2xf32> = dense_resource<weights>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %weights = arith.constant dense_resource<weights> : tensor<2xf32>
  %second = tensor.extract %weights[%c1] : tensor<2xf32>
  vector.print %second : f32
  %table = memref.get_global @table : memref<2xf32>
  %first = memref.load %table[%c0] : memref<2xf32>
  vector.print %first : f32
  %too_long = arith.constant dense_resource<weights> : tensor<3xf32>
  return
}

{-#
  dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } }
#-}
