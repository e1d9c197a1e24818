func.func @f() {
  // ERROR: 'memref.alloc' op needs 1 size(s), one for each '?', but has 0
  %0 = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f() {
  // ERROR: 'memref.alloca' op needs 1 symbol(s) for its layout, but has 0
  %0 = memref.alloca() : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @f() {
  // ERROR: 'memref.alloc' op attribute 'alignment' must be power_of_two, not 3 : i64
  %0 = memref.alloc() {alignment = 3} : memref<f32>
  return
}

// -----

// ERROR: 'memref.alloca' op must be inside a function, or another op that frees its memory
%0 = memref.alloca() : memref<f32>

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.realloc' op needs 1 size(s), one for each '?', but has 0
  %0 = memref.realloc %m : memref<4xf32> to memref<?xf32>
  return
}

// -----

// ERROR: a global needs a memref type of static shape
memref.global @g : memref<?xf32>

// -----

// ERROR: 'memref.global' op cannot fill memref<2xi8> with a tensor<3xi8>
"memref.global"() <{sym_name = "g", type = memref<2xi8>, initial_value = dense<1> : tensor<3xi8>}> : () -> ()

// -----

func.func @f() {
  // ERROR: 'memref.get_global' op refers to @f, which is not a 'memref.global' of this module
  %0 = memref.get_global @f : memref<f32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.load' op needs 1 subscript(s), but has 0
  %0 = memref.load %m : memref<4xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<5xf32>) {
  // ERROR: 'memref.copy' op needs one shape and element type, but has memref<4xf32> and memref<5xf32>
  memref.copy %a, %b : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @f(%m: memref<i32>, %a: i32) {
  // ERROR: 'memref.atomic_rmw' op cannot apply 'addf' to i32
  %0 = memref.atomic_rmw addf %a, %m[] : (i32, memref<i32>) -> i32
  return
}

// -----

func.func @f(%m: memref<i32>) {
  // ERROR: 'memref.generic_atomic_rmw' op may run its region again, so that cannot hold 'memref.store'
  %0 = memref.generic_atomic_rmw %m[] : memref<i32> {
  ^bb0(%x: i32):
    memref.store %x, %m[] : memref<i32>
    memref.atomic_yield %x : i32
  }
  return
}

// -----

func.func @f(%m: memref<f32>) {
  // ERROR: 'memref.prefetch' op attribute 'localityHint' must be zero_to_three, not 4 : i32
  memref.prefetch %m[], read, locality<4>, data : memref<f32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.dma_start' op needs 1 operand(s) of type index for its source
  "memref.dma_start"(%m) : (memref<4xf32>) -> ()
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.cast' op cannot cast memref<4xf32> to memref<4xf32, strided<[2]>>
  %0 = memref.cast %m : memref<4xf32> to memref<4xf32, strided<[2]>>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.memory_space_cast' op cannot cast memref<4xf32> to memref<?xf32, 1>
  %0 = memref.memory_space_cast %m : memref<4xf32> to memref<?xf32, 1>
  return
}

// -----

func.func @f(%m: memref<4xi8>, %i: index) {
  // ERROR: 'memref.view' op needs 1 size(s), one for each '?', but has 0
  %0 = memref.view %m[%i][] : memref<4xi8> to memref<?xi8>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // ERROR: 'memref.subview' op needs the result type memref<1x4xf32, strided<[4, 1], offset: 4>>, or that without some dimensions of size 1
  %0 = memref.subview %m[1, 0] [1, 4] [1, 1] : memref<4x4xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.subview' op reaches position 4 of dimension 0, whose size is 4
  %0 = memref.subview %m[0] [3] [2] : memref<4xf32> to memref<3xf32, strided<[2]>>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.subview' op reaches position 85070591730234615838173535747377725442 of dimension 0, whose size is 4
  %0 = memref.subview %m[0] [9223372036854775807] [9223372036854775807] : memref<4xf32> to memref<9223372036854775807xf32, strided<[9223372036854775807]>>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.subview' op needs 1 operand(s) in 'offsets' to complete 'static_offsets', but has 0
  %0 = "memref.subview"(%m) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 1>, static_strides = array<i64: 1>}> : (memref<4xf32>) -> memref<f32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.reinterpret_cast' op has the offset 0 in its result's type, but is given another
  %0 = memref.reinterpret_cast %m to offset: [1], sizes: [2], strides: [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %s: memref<?xi32>) {
  // ERROR: 'memref.reshape' op has a result of rank 1, so its shape must have the static length 1
  %0 = memref.reshape %m(%s) : (memref<4xf32>, memref<?xi32>) -> memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<2x2xf32>) {
  // ERROR: 'memref.collapse_shape' op needs its groups to list the dimensions below 2, in order
  %0 = memref.collapse_shape %m [[1, 0]] : memref<2x2xf32> into memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<2x2xf32, strided<[3, 1]>>) {
  // ERROR: 'memref.collapse_shape' op cannot join dimension 0 to the next across a gap
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x2xf32, strided<[3, 1]>> into memref<4xf32, strided<[1]>>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'memref.expand_shape' op needs the sizes in group 0 to multiply to that of its dimension
  %0 = memref.expand_shape %m [[0, 1]] output_shape [2, 3] : memref<4xf32> into memref<2x3xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) {
  // ERROR: 'memref.transpose' op needs a permutation of 2 dimension(s)
  %0 = memref.transpose %m (i, j) -> (i, i) : memref<2x3xf32> to memref<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) {
  // ERROR: 'memref.transpose' op needs the result type memref<3x2xf32, strided<[1, 3]>>
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<2x3xf32> to memref<3x2xf32>
  return
}

// -----

func.func @f(%m: memref<2xf32>) {
  // ERROR: 'memref.extract_strided_metadata' op needs the results (memref<f32>, index, index, index), not (memref<f32>, index)
  %0:2 = memref.extract_strided_metadata %m : memref<2xf32> -> memref<f32>, index
  return
}
