// RUN: opt --split-input-file --one-shot-bufferize %s

func.func @unknown_op(%t: tensor<4xf32>) {
  "other.op"(%t) : (tensor<4xf32>) -> ()
  return
}

// -----

func.func private @external() -> tensor<4xf32>

// -----

func.func @encoded(%t: tensor<4xf32, "sparse">, %i: index) -> f32 {
  %x = tensor.extract %t[%i] : tensor<4xf32, "sparse">
  return %x : f32
}

// -----

func.func @layout(%t: tensor<4xf32>) -> memref<4xf32, strided<[2]>> {
  %m = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32, strided<[2]>>
  return %m : memref<4xf32, strided<[2]>>
}

// -----

func.func @unknown_region() {
  "other.op"() ({
  ^bb0(%t: tensor<4xf32>):
    "other.end"() : () -> ()
  }) : () -> ()
  return
}
