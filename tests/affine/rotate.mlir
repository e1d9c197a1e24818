// RUN: opt --affine-rotate %s
// RUN: opt --affine-rotate --register-budget=1 %s

func.func @stencil(%a: memref<?xf32>, %out: memref<?xf32> {llvm.noalias}, %n: index) {
  affine.for %i = 1 to %n {
    %l = affine.load %a[%i - 1] : memref<?xf32>
    %r = affine.load %a[%i + 1] : memref<?xf32>
    %d = arith.subf %r, %l : f32
    affine.store %d, %out[%i] : memref<?xf32>
  }
  return
}

func.func @recurrence_backwards(%a: memref<10xi32>) {
  affine.for %i = 0 to 8 {
    %u = affine.load %a[9 - %i] : memref<10xi32>
    %v = affine.load %a[8 - %i] : memref<10xi32>
    %w = arith.addi %u, %v : i32
    affine.store %w, %a[7 - %i] : memref<10xi32>
  }
  return
}

// Element -1 does not exist, so nothing is loaded before the loop.
func.func @boundary(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      %previous = affine.load %a[%i - 1] : memref<?xi32>
      vector.print %previous : i32
    }
    %v = affine.load %a[%i] : memref<?xi32>
    vector.print %v : i32
  }
  return
}

func.func @two_lower_bounds(%a: memref<64xi32>, %m: index) {
  affine.for %i = max affine_map<()[s0] -> (1, s0)>()[%m] to 64 {
    %v = affine.load %a[%i - 1] : memref<64xi32>
    %w = arith.addi %v, %v : i32
    affine.store %w, %a[%i] : memref<64xi32>
  }
  return
}

func.func @scf_with_a_step(%a: memref<?xi32>, %n: index) {
  %c2 = arith.constant 2 : index
  scf.for %i = %c2 to %n step %c2 {
    %before = arith.subi %i, %c2 : index
    %v = memref.load %a[%before] : memref<?xi32>
    %w = arith.addi %v, %v : i32
    memref.store %w, %a[%i] : memref<?xi32>
  }
  return
}

func.func @vectors(%a: memref<64xi32>) {
  affine.for %i = 4 to 64 step 4 {
    %v = affine.vector_load %a[%i - 4] : memref<64xi32>, vector<4xi32>
    %w = arith.addi %v, %v : vector<4xi32>
    affine.vector_store %w, %a[%i] : memref<64xi32>, vector<4xi32>
  }
  return
}

// In one trip the store hits the element that is on its way.
func.func @overwritten_on_the_way(%a: memref<9xi32>) {
  affine.for %i = 0 to 8 {
    %u = affine.load %a[%i] : memref<9xi32>
    %v = affine.load %a[%i + 1] : memref<9xi32>
    %w = arith.addi %u, %v : i32
    affine.store %w, %a[4] : memref<9xi32>
  }
  return
}
