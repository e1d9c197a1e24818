func.func @f(%i: index) {
  // ERROR: 'affine.apply' op needs 1 result in its map, but has 2
  %0 = affine.apply affine_map<(i) -> (i, i)>(%i)
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: expected 0 dimension(s) in parentheses and 1 symbol(s) in brackets
  %0 = affine.apply affine_map<()[n] -> (n)>(%i)
  return
}

// -----

func.func @f() {
  affine.for %i = 0 to 4 {
    // ERROR: 'affine.apply' op cannot take a dimension as symbol s0
    %0 = affine.apply affine_map<()[n] -> (n)>()[%i]
  }
  return
}

// -----

func.func @f() {
  // ERROR: 'affine.min' op needs at least one result in its map
  %0 = affine.min affine_map<() -> ()>()
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: 'affine.delinearize_index' op needs a size in its basis for each of its 1 indices, or for all but the first
  %0 = affine.delinearize_index %i into (2, 3) : index
  return
}

// -----

func.func @f(%i: index) {
  // ERROR: 'affine.delinearize_index' op needs a positive basis
  %0:2 = affine.delinearize_index %i into (0) : index, index
  return
}

// -----

func.func @f() {
  // ERROR: a bound with several results starts with 'max'
  affine.for %i = affine_map<() -> (0, 1)>() to 4 {}
  return
}

// -----

func.func @f() {
  // ERROR: 'affine.for' op attribute 'step' must be index & at_least(1), not 0 : index
  affine.for %i = 0 to 4 step 0 {}
  return
}

// -----

func.func @f() {
  affine.for %i = 0 to 4 {
    // ERROR: 'affine.for' op needs an index that no loop changes as symbol s0
    affine.for %j = 0 to %i {}
  }
  return
}

// -----

func.func @f(%n: index) {
  // ERROR: expected 1 dimension(s) in parentheses and 0 symbol(s) in brackets
  affine.if affine_set<(i) : (i >= 0)>()[%n] {}
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  affine.for %i = 0 to 2 {
    %0 = arith.muli %i, %i : index
    // ERROR: 'affine.load' op needs an affine function of induction variables and symbols as dimension d0
    %1 = affine.load %m[%0] : memref<4xf32>
  }
  return
}

// -----

func.func @f(%m: memref<4xindex>) {
  affine.for %i = 0 to 2 {
    %0 = affine.load %m[0] : memref<4xindex>
    // ERROR: 'affine.load' op needs an index that no loop changes as symbol s0
    %1 = affine.load %m[symbol(%0)] : memref<4xindex>
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>, %n: index) {
  scf.for %i = %n to %n step %n {
    // ERROR: 'affine.load' op needs an affine function of induction variables and symbols as dimension d0
    %0 = affine.load %m[%i] : memref<4xf32>
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  affine.for %i = 0 to 2 {
    %0 = affine.apply affine_map<(i) -> (i)>(%0)
    // ERROR: 'affine.load' op needs an affine function of induction variables and symbols as dimension d0
    %1 = affine.load %m[%0] : memref<4xf32>
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'affine.load' op needs 1 subscript(s), but has 2
  %0 = affine.load %m[0, 0] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'affine.vector_load' op needs a vector of f32, not f64
  %0 = affine.vector_load %m[0] : memref<4xf32>, vector<2xf64>
  return
}

// -----

func.func @f() {
  // ERROR: 'affine.parallel' op needs lower bounds for 2 loop(s)
  affine.parallel (%i, %j) = (0) to (4, 4) {}
  return
}

// -----

func.func @f() {
  // ERROR: 'affine.parallel' op needs at least one lower bound for each loop
  affine.parallel (%i) = (max()) to (4) {}
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'affine.parallel' op cannot apply 'addf' to i32
  %0 = affine.parallel (%i) = (0) to (4) reduce ("addf") -> i32 {
    affine.yield %a : i32
  }
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'affine.parallel' op needs a type such as si32 to reduce by 'maxs', not i32
  %0 = affine.parallel (%i) = (0) to (4) reduce ("maxs") -> i32 {
    affine.yield %a : i32
  }
  return
}

// -----

func.func @f(%a: si8) {
  // ERROR: 'affine.parallel' op needs a type such as ui32 to reduce by 'minu', not si8
  %0 = affine.parallel (%i) = (0) to (4) reduce ("minu") -> si8 {
    affine.yield %a : si8
  }
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'affine.parallel' op cannot reduce by 'xori'
  %0 = affine.parallel (%i) = (0) to (4) reduce ("xori") -> i32 {
    affine.yield %a : i32
  }
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'affine.parallel' op needs 1 reduction(s), one for each result, but has 0
  %0 = affine.parallel (%i) = (0) to (4) -> i32 {
    affine.yield %a : i32
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // ERROR: 'affine.dma_wait' op has too few operands for 'tag_map'
  "affine.dma_wait"(%m) {tag_map = affine_map<(i) -> (i)>} : (memref<4xf32>) -> ()
  return
}
