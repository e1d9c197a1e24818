func.func @f(%m: memref<4x4xf32>) {
  // ERROR: needs 2 input(s) and one output
  linalg.matmul ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %v: memref<4xf32>) {
  // ERROR: needs an operand of rank 2, not memref<4xf32>
  linalg.matmul ins(%v, %m : memref<4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %a: memref<4x3xf32>) {
  // ERROR: runs loop d2 over the sizes 3 and 4
  linalg.matmul ins(%a, %m : memref<4x3xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // ERROR: neither transposes nor broadcasts
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>] ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // ERROR: needs loop d2 to index its output or both its inputs
  linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (m, n)>, affine_map<(m, n, k) -> (m, n)>] ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%v: memref<4xf32>) {
  // ERROR: reaches position 6 in dimension 0 of operand 0
  linalg.conv_1d ins(%v, %v : memref<4xf32>, memref<4xf32>) outs(%v : memref<4xf32>)
  return
}

// -----

func.func @f(%m: memref<?x?x?xf32>) {
  // ERROR: needs 'strides' to be 1 dense number(s)
  linalg.conv_1d_nwc_wcf {strides = dense<1> : tensor<2xi64>} ins(%m, %m : memref<?x?x?xf32>, memref<?x?x?xf32>) outs(%m : memref<?x?x?xf32>)
  return
}

// -----

func.func @f(%v: memref<4xi32>) {
  // ERROR: cannot compute 'exp' of (i32)
  linalg.exp ins(%v : memref<4xi32>) outs(%v : memref<4xi32>)
  return
}

// -----

func.func @f(%a: memref<4xf16>, %b: memref<4xbf16>) {
  // ERROR: cannot convert f16 to bf16
  linalg.copy ins(%a : memref<4xf16>) outs(%b : memref<4xbf16>)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %t: tensor<4x4xf32>) {
  // ERROR: cannot have both tensors and memrefs
  linalg.copy ins(%t : tensor<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // ERROR: needs 'permutation' to list distinct dimensions below 2
  linalg.transpose ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>) permutation = [1, 1]
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // ERROR: 'arith.plus' is not an op that can be applied
  linalg.map { arith.plus } ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %d: tensor<2x3xf32>) {
  // ERROR: needs a padding value
  %0 = linalg.pack %t inner_dims_pos = [0] inner_tiles = [3] into %d : tensor<4xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %d: tensor<1x2xf32>) {
  // ERROR: needs 'source' to be of type tensor<2x2xf32>
  %0 = linalg.unpack %d inner_dims_pos = [0] inner_tiles = [2] into %t : tensor<1x2xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // ERROR: cannot work along dimension 2 of 2
  linalg.softmax dimension(2) ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f() {
  // ERROR: needs 1 size(s), one for each '?', but has 0
  %0 = tensor.empty() : tensor<?xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %i: index) {
  // ERROR: needs 2 subscript(s), but has 1
  %0 = tensor.extract %t[%i] : tensor<4x4xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // ERROR: needs a slice of type tensor<2x1xf32>
  %0 = tensor.extract_slice %t[0, 0] [2, 1] [1, 1] : tensor<4x4xf32> to tensor<1x2xf32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %v: tensor<4xf32>) {
  // ERROR: reaches position 4 of dimension 0
  %0 = tensor.insert_slice %v into %t[1, 0] [4, 1] [1, 1] : tensor<4xf32> into tensor<4x4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // ERROR: needs a result of size 8 in dimension 0
  %0 = tensor.concat dim(0) %v, %v : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // ERROR: to have one shape
  %0 = tensor.cast %v : tensor<4xf32> to tensor<5xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>, %i: tensor<1xindex>) {
  // ERROR: needs 'gather_dims' to list dimensions below 1
  %0 = tensor.gather %v[%i] gather_dims([1]) : (tensor<4xf32>, tensor<1xindex>) -> tensor<f32>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %m: memref<4x4xf32>) {
  // ERROR: needs its memref to be marked 'writable'
  bufferization.materialize_in_destination %t in %m : (tensor<4x4xf32>, memref<4x4xf32>) -> ()
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %c: i1) {
  // ERROR: needs 1 condition(s), one for each memref, but has 2
  bufferization.dealloc (%m : memref<4x4xf32>) if (%c, %c)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  linalg.map outs(%m : memref<4x4xf32>) (%x: f32) {
    // ERROR: names loop d2, but the op around it has 2 loop(s)
    %i = linalg.index 2 : index
    linalg.yield %x : f32
  }
  return
}

// -----

// ERROR: this op does not end
transform.sequence failures(propagate) {
  transform.yield
