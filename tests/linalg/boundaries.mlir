// Which tensor arguments a function may overwrite, and the layouts that they get.
// RUN: opt %s --one-shot-bufferize
// RUN: opt %s --one-shot-bufferize=function-boundary-type-conversion=fully-dynamic-layout-map
// RUN: opt %s --one-shot-bufferize=bufferize-function-boundaries=false
// NO-CHECK: the functions' types change, and the generated programs are judged under both layouts.

func.func @public(%t: tensor<4xi32>, %x: i32, %i: index) -> tensor<4xi32> {
  %r = tensor.insert %x into %t[%i] : tensor<4xi32>
  return %r : tensor<4xi32>
}

func.func @marked(%t: tensor<4xi32> {bufferization.writable = true}, %x: i32, %i: index) -> tensor<4xi32> {
  %r = call @private(%t, %x, %i) : (tensor<4xi32>, i32, index) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

func.func private @private(%t: tensor<4xi32>, %x: i32, %i: index) -> tensor<4xi32> {
  %r = tensor.insert %x into %t[%i] : tensor<4xi32>
  return %r : tensor<4xi32>
}

func.func private @for_c(%t: tensor<4xi32>, %x: i32, %i: index) -> i32 attributes {llvm.emit_c_interface} {
  %r = tensor.insert %x into %t[%i] : tensor<4xi32>
  %y = tensor.extract %r[%i] : tensor<4xi32>
  return %y : i32
}

func.func @by_columns(%t: tensor<2x2xi32> {bufferization.buffer_layout = affine_map<(i, j) -> (i + 2 * j)>}) -> tensor<2x2xi32> {
  return %t : tensor<2x2xi32>
}
