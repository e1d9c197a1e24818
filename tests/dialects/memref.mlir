// This is how mlir-opt 22 prints these.
// ROUNDTRIP

#map = affine_map<(d0, d1)[s0] -> (d0 * s0 + d1)>
module {
  memref.global @external : memref<2xf32>
  memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 16 : i64}
  memref.global "public" @later : memref<f32> = uninitialized
  func.func @allocation(%arg0: index) {
    %alloc = memref.alloc(%arg0)[%arg0] {alignment = 8 : i64} : memref<?x4xf32, strided<[4, 1], offset: ?>, 1>
    %alloca = memref.alloca() : memref<i32>
    %alloc_0 = memref.alloc() : memref<4xi8>
    %0 = memref.realloc %alloc_0(%arg0) : memref<4xi8> to memref<?xi8>
    memref.dealloc %0 : memref<?xi8>
    %1 = memref.get_global @table : memref<2xi32>
    memref.alloca_scope  {
      %alloca_1 = memref.alloca(%arg0) : memref<?xi32>
    } {note}
    %2 = memref.alloca_scope  -> (index) {
      memref.alloca_scope.return %arg0 : index
    }
    return
  }
  func.func @accesses(%arg0: memref<4x?xf32>, %arg1: memref<i32>, %arg2: index, %arg3: f32) {
    %0 = memref.load %arg0[%arg2, %arg2] {nontemporal = true} : memref<4x?xf32>
    %1 = memref.load %arg1[] : memref<i32>
    memref.store %0, %arg0[%arg2, %arg2] {alignment = 4 : i64} : memref<4x?xf32>
    memref.copy %arg1, %arg1 : memref<i32> to memref<i32>
    %2 = memref.atomic_rmw maximumf %arg3, %arg0[%arg2, %arg2] : (f32, memref<4x?xf32>) -> f32
    %3 = memref.generic_atomic_rmw %arg1[] : memref<i32> {
    ^bb0(%arg4: i32):
      memref.atomic_yield %arg4 : i32
    } {note}
    memref.prefetch %arg0[%arg2, %arg2], write, locality<2>, instr : memref<4x?xf32>
    memref.dma_start %arg0[%arg2, %arg2], %arg0[%arg2, %arg2], %arg2, %arg1[] : memref<4x?xf32>, memref<4x?xf32>, memref<i32>
    memref.dma_start %arg0[%arg2, %arg2], %arg0[%arg2, %arg2], %arg2, %arg1[], %arg2, %arg2 : memref<4x?xf32>, memref<4x?xf32>, memref<i32>
    memref.dma_wait %arg1[], %arg2 : memref<i32>
    return
  }
  func.func @views(%arg0: memref<4x6xf32>, %arg1: memref<96xi8>, %arg2: memref<1xindex>, %arg3: index) {
    %dim = memref.dim %arg0, %arg3 : memref<4x6xf32>
    %0 = memref.rank %arg0 : memref<4x6xf32>
    %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<4x6xf32> -> index
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<4x6xf32> -> memref<f32>, index, index, index, index, index
    %assume_align = memref.assume_alignment %arg0, 16 : memref<4x6xf32>
    %1:2 = memref.distinct_objects %arg0, %arg1 : memref<4x6xf32>, memref<96xi8>
    %cast = memref.cast %arg0 : memref<4x6xf32> to memref<?x6xf32, #map>
    %memspacecast = memref.memory_space_cast %arg0 : memref<4x6xf32> to memref<4x6xf32, 3>
    %view = memref.view %arg1[%arg3][%sizes#1] : memref<96xi8> to memref<?x2xf32>
    %subview = memref.subview %arg0[%arg3, 2] [1, 2] [1, 2] : memref<4x6xf32> to memref<2xf32, strided<[2], offset: ?>>
    %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [1], sizes: [%arg3], strides: [3] : memref<4x6xf32> to memref<?xf32, strided<[3], offset: 1>>
    %reshape = memref.reshape %arg0(%arg2) : (memref<4x6xf32>, memref<1xindex>) -> memref<24xf32>
    %collapse_shape = memref.collapse_shape %arg0 [[0, 1]] : memref<4x6xf32> into memref<24xf32>
    %expand_shape = memref.expand_shape %reinterpret_cast [[0, 1]] output_shape [%arg3, 2] : memref<?xf32, strided<[3], offset: 1>> into memref<?x2xf32, strided<[6, 3], offset: 1>>
    %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) {note} : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
    %base_buffer_0, %offset_1 = memref.extract_strided_metadata %base_buffer : memref<f32> -> memref<f32>, index
    return
  }
}
