func.func @f(%a: f32) {
  // ERROR: 'vector.print' op can print nothing else with a string
  vector.print %a : f32 str "x"
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // ERROR: 'vector.broadcast' op cannot stretch vector<2xf32> to vector<4xf32>
  %0 = vector.broadcast %v : vector<2xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%a: f32) {
  // ERROR: 'vector.from_elements' op needs 2 element(s), but has 1
  %0 = vector.from_elements %a : vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<2xf32>) {
  // ERROR: 'vector.extract' op has the index 2 in a dimension of size 2
  %0 = vector.extract %v[2] : f32 from vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<2x2xf32>, %a: f32) {
  // ERROR: 'vector.insert' op needs a part of type vector<2xf32>, not f32
  %0 = vector.insert %a, %v[0] : f32 into vector<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32, strided<[2]>>, %i: index) {
  // ERROR: 'vector.load' op needs the stride 1 in the last dimension of its memref
  %0 = vector.load %m[%i] : memref<4xf32, strided<[2]>>, vector<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index, %a: f32) {
  // ERROR: these types need an affine map as the attribute 'permutation_map'
  %0 = vector.transfer_read %m[%i], %a : memref<4xf32>, vector<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index, %v: vector<2xf32>) {
  // ERROR: 'vector.transfer_write' op needs distinct dimensions as the results of its map; a read may also have 0
  vector.transfer_write %v, %m[%i] {permutation_map = affine_map<(i) -> (0)>} : vector<2xf32>, memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %a: complex<f32>) {
  // ERROR: 'linalg.fill' op cannot fill memref<4xf32> with complex<f32>
  linalg.fill ins(%a : complex<f32>) outs(%m : memref<4xf32>)
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %a: f32) {
  // ERROR: 'linalg.fill' op needs the results (tensor<4xf32>), not ()
  linalg.fill ins(%a : f32) outs(%t : tensor<4xf32>)
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'linalg.generic' op has no operand that gives loop d0 its size
  linalg.generic {indexing_maps = [affine_map<(i) -> (0)>], iterator_types = ["parallel"]} outs(%m : memref<4xf32>) {
  ^bb0(%x: f32): linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'linalg.generic' op attribute 'iterator_types' must be array(#iterator_type), not ["serial"]
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["serial"]} outs(%m : memref<4xf32>) {
  ^bb0(%x: f32): linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'linalg.generic' op needs its region to yield (f32), not ()
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%m : memref<4xf32>) {
  ^bb0(%x: f32): linalg.yield
  }
  return
}

// -----

func.func @f() {
  // ERROR: 'linalg.yield' op must be directly inside a structured linalg op
  linalg.yield
}
