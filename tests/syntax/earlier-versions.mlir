// RUN: opt %s
// Spellings of MLIR 19 to 21.

llvm.func @start() attributes {memory_effects = #llvm.memory_effects<other = read, argMem = none, inaccessibleMem = write>} {
  llvm.return
}
llvm.mlir.global_ctors {ctors = [@start], priorities = [0 : i32]}

llvm.func @lanes(%p: !llvm.ptr, %a: !llvm.vec<4 x ptr>, %b: !llvm.struct<(vec<? x 2 x i32>)>) {
  llvm.intr.lifetime.start 16, %p : !llvm.ptr
  %steps = llvm.intr.experimental.stepvector : vector<4xi32>
  llvm.intr.lifetime.end -1, %p : !llvm.ptr
  llvm.return
}

func.func @flat(%a: vector<6xf32>) {
  %t = vector.flat_transpose %a {rows = 2 : i32, columns = 3 : i32} : vector<6xf32> -> vector<6xf32>
  %p = vector.matrix_multiply %a, %t {lhs_rows = 2 : i32, lhs_columns = 3 : i32, rhs_columns = 2 : i32}
    : (vector<6xf32>, vector<6xf32>) -> vector<4xf32>
  return
}

func.func @products(%a: memref<5x3xf32>, %b: memref<5x7xf32>, %c: memref<3x7xf32>, %zero: i32,
                    %d: memref<2x3x5xf32>, %e: memref<2x7x5xf32>, %f: memref<2x3x7xf32>) {
  linalg.fill ins(%zero : i32) outs(%c : memref<3x7xf32>)
  linalg.matmul_transpose_a ins(%a, %b : memref<5x3xf32>, memref<5x7xf32>) outs(%c : memref<3x7xf32>)
  linalg.batch_matmul_transpose_b ins(%d, %e : memref<2x3x5xf32>, memref<2x7x5xf32>) outs(%f : memref<2x3x7xf32>)
  linalg.map ins(%c : memref<3x7xf32>) outs(%c : memref<3x7xf32>) (%x: f32) {
    %y = arith.mulf %x, %x : f32
    linalg.yield %y : f32
  }
  return
}

func.func @tensors(%m: memref<8xf32>, %tiles: tensor<2x4xf32>) {
  %t = bufferization.to_tensor %m restrict : memref<8xf32>
  %packed = tensor.pack %t inner_dims_pos = [0] inner_tiles = [4] into %tiles : tensor<8xf32> -> tensor<2x4xf32>
  %short = bufferization.to_memref %packed : memref<2x4xf32>
  %long = bufferization.to_memref %packed : tensor<2x4xf32> to memref<2x4xf32>
  return
}

func.func @generic_forms(%p: !llvm.ptr, %i: i32, %m: memref<?xf32>, %at: index, %pad: f32) {
  "llvm.intr.lifetime.start"(%p) <{size = 4 : i64}> : (!llvm.ptr) -> ()
  %sum = "llvm.add"(%i, %i) <{overflowFlags = #llvm.overflow<nsw>}> : (i32, i32) -> i32
  %next = "llvm.getelementptr"(%p) <{elem_type = i8, inbounds, rawConstantIndices = array<i32: 1>}> : (!llvm.ptr) -> !llvm.ptr
  "llvm.call"() <{callee = @start}> : () -> ()
  %v = "vector.transfer_read"(%m, %at, %pad) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = affine_map<(d0) -> (d0)>}>
    : (memref<?xf32>, index, f32) -> vector<4xf32>
  %w = "vector.shuffle"(%v, %v) <{mask = [0, 5]}> : (vector<4xf32>, vector<4xf32>) -> vector<2xf32>
  return
}
"llvm.mlir.global_dtors"() <{dtors = [@start], priorities = [1 : i32]}> : () -> ()
