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

// -----

func.func @memory_space() -> tensor<4xf32> {
  %t = bufferization.alloc_tensor() {memory_space = 3} : tensor<4xf32>
  return %t : tensor<4xf32>
}

// -----

func.func @unmarked_destination(%t: tensor<4xf32>, %into: tensor<4xf32>) -> tensor<4xf32> {
  %r = bufferization.materialize_in_destination %t in %into : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

func.func private @no_strides(tensor<4xf32> {bufferization.buffer_layout = affine_map<(i) -> (i floordiv 2)>})

// -----

func.func private @by_columns(tensor<2x2xf32> {bufferization.buffer_layout = affine_map<(i, j) -> (i + 2 * j)>})

func.func @passes_rows(%t: tensor<2x2xf32>) {
  call @by_columns(%t) : (tensor<2x2xf32>) -> ()
  return
}
