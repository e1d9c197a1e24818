func.func @f(%v: vector<4xf32>) {
  // ERROR: cannot combine values of type f32 by 'xor'
  %0 = vector.reduction <xor>, %v : vector<4xf32> into f32
  return
}

// -----

func.func @f(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // ERROR: has no dimension 2 to reduce
  %0 = vector.multi_reduction <add>, %m, %v [2] : vector<2x4xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // ERROR: needs a result of type vector<2xf32>, not vector<4xf32>
  %0 = vector.multi_reduction <add>, %m, %v [1] : vector<2x4xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // ERROR: has no dimension -1 to scan along
  %0:2 = vector.scan <add>, %m, %v {inclusive = true, reduction_dim = -1} : vector<2x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %s: vector<[4]xf32>) {
  // ERROR: needs a scalable second operand
  %0 = vector.outerproduct %s, %v : vector<[4]xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // ERROR: expected a vector of one dimension
  %0 = vector.outerproduct %m, %v : vector<2x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %m: vector<2x4xf32>, %s: vector<[4]xf32>) {
  // ERROR: has operands that disagree on the size of loop 1
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %m, %s, %v : vector<2x4xf32>, vector<[4]xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // ERROR: needs distinct dimensions as the results of map #1
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k + 1)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %m, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // ERROR: cannot keep a dimension that it contracts
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (k)>], iterator_types = ["parallel", "reduction"]} %m, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %m: vector<2x4xf32>) {
  // ERROR: expected 'iterator_types'
  %0 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "window"]} %m, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // ERROR: cannot fit 2 element(s) at the offset 3
  %0 = vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %s: vector<[4]xf32>) {
  // ERROR: must take a scalable dimension whole
  %0 = vector.insert_strided_slice %v, %s {offsets = [0], strides = [1]} : vector<4xf32> into vector<[4]xf32>
  return
}

// -----

func.func @f(%s: vector<[4]xf32>) {
  // ERROR: needs a position that is a multiple of 4
  %0 = vector.scalable.extract %s[2] : vector<4xf32> from vector<[4]xf32>
  return
}

// -----

func.func @f(%s: vector<[4]xf32>) {
  // ERROR: cannot change how many dimensions are scalable
  %0 = vector.shape_cast %s : vector<[4]xf32> to vector<2x2xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // ERROR: cannot turn rows of 128 bits into 64
  %0 = vector.bitcast %v : vector<4xf32> to vector<4xf16>
  return
}

// -----

func.func @f(%m: vector<2x4xf32>) {
  // ERROR: needs a permutation of 2 dimension(s)
  %0 = vector.transpose %m, [1, 1] : vector<2x4xf32> to vector<4x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // ERROR: has the index 8, but only 8 part(s)
  %0 = vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // ERROR: an op cannot have more than 1048576 results
  vector.to_elements %v : vector<4000000000xf32>
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: needs 2 operand(s), but has 1
  %0 = vector.create_mask %i : vector<2x4xi1>
  return
}

// -----

func.func @f() {
  // ERROR: must set all of a scalable dimension
  %0 = vector.constant_mask [2] : vector<[4]xi1>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %p: vector<4xi1>) {
  // ERROR: cannot mask 'arith.negf'
  %0 = vector.mask %p { arith.negf %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}

// -----

func.func @f(%p: vector<4xi1>, %k: vector<2xi32>) {
  // ERROR: needs a mask of type vector<2xi1>, not vector<4xi1>
  %0 = vector.mask %p { vector.reduction <add>, %k : vector<2xi32> into i32 } : vector<4xi1> -> i32
  return
}

// -----

func.func @f(%v: vector<4xf32>, %x: f32, %p: vector<4xi1>) {
  // ERROR: cannot pass a value through 'vector.reduction'
  %0 = vector.mask %p, %x { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return
}

// -----

func.func @f(%v: vector<4xf32>, %i: index, %p: vector<4xi1>, %b: memref<8xf32>, %k: vector<2xi32>) {
  // ERROR: needs an index for each lane
  %0 = vector.gather %b[%i][%k], %p, %v : memref<8xf32>, vector<2xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%b: memref<8xf32>) {
  // ERROR: can only move dimensions between a memref and its elements
  %0 = vector.type_cast %b : memref<8xf32> to memref<vector<4xf32>>
  return
}
