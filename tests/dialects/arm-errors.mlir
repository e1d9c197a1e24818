func.func @f() {
  // ERROR: tiles are values, which 'arm_sme.get_tile' makes
  %0 = arm_sme.get_tile_id : i32
  return
}

// -----

func.func @f(%n: i32) {
  // ERROR: tiles are values, which 'arm_sme.get_tile' makes
  %0 = "arm_sme.cast_tile_to_vector"(%n) : (i32) -> vector<[4]x[4]xi32>
  return
}

// -----

func.func @f() {
  // ERROR: must be sme_tile, not vector<[8]x[8]xf32>
  %0 = arm_sme.zero : vector<[8]x[8]xf32>
  return
}

// -----

func.func @f() {
  // ERROR: needs an i32 as its 'tile_id'
  %0 = arm_sme.zero {tile_id = 0} : vector<[4]x[4]xf32>
  return
}

// -----

func.func @f(%t: vector<[4]x[4]xf32>, %m: memref<?x?xi32>, %i: index) {
  // ERROR: needs a memref of f32, not i32
  arm_sme.tile_store %t, %m[%i, %i] : memref<?x?xi32>, vector<[4]x[4]xf32>
  return
}

// -----

func.func @f(%f: memref<?x?xf32>, %i: index) {
  // ERROR: needs 2 subscript(s), but has 1
  %0 = arm_sme.tile_load %f[%i] : memref<?x?xf32>, vector<[4]x[4]xf32>
  return
}

// -----

func.func @f(%f: memref<?x?xf32>, %i: index, %x: f32) {
  // ERROR: needs both a padding and a mask
  %0 = "arm_sme.tile_load"(%f, %i, %i, %x) <{operandSegmentSizes = array<i32: 1, 2, 1, 0>}> : (memref<?x?xf32>, index, index, f32) -> vector<[4]x[4]xf32>
  return
}

// -----

func.func @f(%v: vector<[4]xf32>, %p: vector<[4]xi1>) {
  // ERROR: needs a mask for both operands
  %0 = "arm_sme.outerproduct"(%v, %v, %p) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>}> : (vector<[4]xf32>, vector<[4]xf32>, vector<[4]xi1>) -> vector<[4]x[4]xf32>
  return
}

// -----

func.func @f(%h: vector<[8]xi16>) {
  // ERROR: must be vector<[2]x[2]xi64>, not vector<[4]x[4]xi32>
  %0 = arm_sme.smopa_4way %h, %h : vector<[8]xi16>, vector<[8]xi16> into vector<[4]x[4]xi32>
  return
}

// -----

func.func @f(%v: vector<[4]xf32>, %p: vector<[4]xi1>, %i: index) {
  // ERROR: must be sve_predicate
  %0 = arm_sve.psel %p, %v[%i] : vector<[4]xi1>, vector<[4]xf32>
  return
}
