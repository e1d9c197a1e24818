// RUN: opt --affine-scalrep %s

func.func @through_apply_chains(%a: memref<9x9xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    %next = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
    %same = affine.apply affine_map<(d0) -> (d0 - 1)>(%next)
    affine.store %x, %a[%same, (%i + 4) floordiv 4] : memref<9x9xf32>
    %v = affine.load %a[%i, %i floordiv 4 + 1] : memref<9x9xf32>
    vector.print %v : f32
  }
  return
}

// 3i + 5j = 7 has rational solutions and no integer one, so only the load of element 8 stays.
func.func @exact_over_integers(%a: memref<?xi32>, %n: index, %x: i32, %y: i32) -> (i32, i32) {
  affine.store %x, %a[7] : memref<?xi32>
  affine.store %x, %a[8] : memref<?xi32>
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.store %y, %a[3 * %i + 5 * %j] : memref<?xi32>
    }
  }
  %seven = affine.load %a[7] : memref<?xi32>
  %eight = affine.load %a[8] : memref<?xi32>
  return %seven, %eight : i32, i32
}

// The `else` runs only for i < 4, so element 3 holds %y and element 4 still holds %x.
func.func @else_branch(%a: memref<8xi32>, %x: i32, %y: i32) -> (i32, i32) {
  affine.store %x, %a[3] : memref<8xi32>
  affine.store %x, %a[4] : memref<8xi32>
  affine.for %i = 0 to 8 {
    affine.if affine_set<(d0) : (d0 - 4 >= 0, 20 - d0 >= 0)>(%i) {
    } else {
      affine.store %y, %a[%i] : memref<8xi32>
    }
  }
  %three = affine.load %a[3] : memref<8xi32>
  %four = affine.load %a[4] : memref<8xi32>
  return %three, %four : i32, i32
}

// A tiled nest fills the buffer with a constant of its own, so the buffer goes.
func.func @across_nests(%n: index) {
  %t = memref.alloc(%n) : memref<?xf32>
  affine.for %tile = 0 to %n step 32 {
    affine.for %i = affine_map<(d0) -> (d0)>(%tile) to min affine_map<(d0)[s0] -> (d0 + 32, s0)>(%tile)[%n] {
      %one = arith.constant 1.0 : f32
      affine.store %one, %t[%i] : memref<?xf32>
    }
  }
  affine.for %i = 0 to %n {
    %v = affine.load %t[symbol(%n) - 1 - %i] : memref<?xf32>
    vector.print %v : f32
  }
  memref.dealloc %t : memref<?xf32>
  return
}

// The fill skips the odd elements.
func.func @not_covered(%a: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 step 2 {
    affine.store %x, %a[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 4 {
    %even = affine.load %a[2 * %i] : memref<8xi32>
    %any = affine.load %a[%i] : memref<8xi32>
    vector.print %even : i32
    vector.print %any : i32
  }
  return
}

// Element 4 is outside the vector, and element 3 is its last lane.
func.func @vector_width(%a: memref<8xi32>, %lanes: vector<4xi32>, %x: i32) -> (vector<4xi32>, vector<4xi32>) {
  affine.vector_store %lanes, %a[0] : memref<8xi32>, vector<4xi32>
  affine.store %x, %a[4] : memref<8xi32>
  %whole = affine.vector_load %a[0] : memref<8xi32>, vector<4xi32>
  affine.store %x, %a[3] : memref<8xi32>
  %changed = affine.vector_load %a[0] : memref<8xi32>, vector<4xi32>
  return %whole, %changed : vector<4xi32>, vector<4xi32>
}

func.func @store_of_what_is_there(%a: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %v = affine.load %a[%i] : memref<8xi32>
    affine.store %v, %a[%i] : memref<8xi32>
  }
  return
}

// Only the path through ^left changes element 1.
func.func @blocks(%a: memref<2xi32>, %c: i1, %x: i32, %y: i32) -> (i32, i32) {
  affine.store %x, %a[0] : memref<2xi32>
  affine.store %x, %a[1] : memref<2xi32>
  cf.cond_br %c, ^left, ^right
^left:
  affine.store %y, %a[1] : memref<2xi32>
  cf.br ^join
^right:
  %untouched = affine.load %a[1] : memref<2xi32>
  vector.print %untouched : i32
  cf.br ^join
^join:
  %zero = affine.load %a[0] : memref<2xi32>
  %one = affine.load %a[1] : memref<2xi32>
  return %zero, %one : i32, i32
}

// 3 * i wraps to 1 for one value of i, so the first load stays. The flag rules that out for the second.
func.func @wrapping_arithmetic(%a: memref<?xi32>, %i: index, %x: i32, %y: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %wraps = arith.muli %i, %c3 : index
  %exact = arith.muli %i, %c3 overflow<nsw> : index
  memref.store %x, %a[%c1] : memref<?xi32>
  memref.store %y, %a[%wraps] : memref<?xi32>
  %u = memref.load %a[%c1] : memref<?xi32>
  memref.store %x, %a[%exact] : memref<?xi32>
  %v = memref.load %a[%c1] : memref<?xi32>
  return %u, %v : i32, i32
}

func.func @overflowing_subscript(%a: memref<?xi32>, %n: index, %x: i32, %y: i32) -> i32 {
  affine.store %x, %a[1] : memref<?xi32>
  %big = affine.apply affine_map<()[s0] -> (s0 * 9223372036854775807)>()[%n]
  affine.store %y, %a[symbol(%big) * 4] : memref<?xi32>
  %v = affine.load %a[1] : memref<?xi32>
  return %v : i32
}

// The first load takes whole vectors of the fill, and the second straddles them.
func.func @vectors_across_nests(%a: memref<64xi32>, %lanes: vector<4xi32>) {
  affine.for %i = 0 to 64 step 4 {
    affine.vector_store %lanes, %a[%i] : memref<64xi32>, vector<4xi32>
  }
  affine.for %i = 0 to 15 {
    %aligned = affine.vector_load %a[4 * %i] : memref<64xi32>, vector<4xi32>
    %straddling = affine.vector_load %a[4 * %i + 2] : memref<64xi32>, vector<4xi32>
    vector.print %aligned : vector<4xi32>
    vector.print %straddling : vector<4xi32>
  }
  return
}

func.func @linearized_and_back(%a: memref<64xi32>, %x: i32) {
  affine.for %i = 0 to 64 {
    affine.store %x, %a[%i] : memref<64xi32>
    %parts:3 = affine.delinearize_index %i into (2, 4, 8) : index, index, index
    %same = affine.linearize_index [%parts#0, %parts#1, %parts#2] by (4, 8) : index
    %v = affine.load %a[%same] : memref<64xi32>
    vector.print %v : i32
  }
  return
}
