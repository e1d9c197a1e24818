// The memory of a `to_buffer` is freed if the program only accesses it, and is the program's if that keeps it.
// RUN: opt --one-shot-bufferize %s

func.func @accessed(%x: f32, %mask: vector<4xi1>, %v: vector<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %t = tensor.splat %x : tensor<4xf32>
  %m = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
  affine.store %x, %m[1] : memref<4xf32>
  vector.maskedstore %m[%c0], %mask, %v : memref<4xf32>, vector<4xi1>, vector<4xf32>
  %old = memref.atomic_rmw addf %x, %m[%c0] : (f32, memref<4xf32>) -> f32
  %back = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
  %y = tensor.extract %back[%c0] : tensor<4xf32>
  return %y : f32
}

func.func @stored(%x: f32, %cell: memref<memref<4xf32>>) {
  %t = tensor.splat %x : tensor<4xf32>
  %m = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
  affine.store %m, %cell[] : memref<memref<4xf32>>
  return
}

func.func @freed(%x: f32) {
  %t = tensor.splat %x : tensor<4xf32>
  %m = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
  memref.dealloc %m : memref<4xf32>
  return
}
