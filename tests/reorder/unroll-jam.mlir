// RUN: opt --affine-loop-unroll-jam=unroll-jam-factor=2 %s
// RUN: check --affine-loop-unroll-jam=unroll-jam-factor=3 %s

// The copies share the inner loop and each carries its own sum. The fifth trip is left over.
func.func @reduction(%a: memref<5x4xf32> {llvm.noalias}, %out: memref<5xf32> {llvm.noalias}, %zero: f32) {
  affine.for %i = 0 to 5 {
    %sum = affine.for %k = 0 to 4 iter_args(%s = %zero) -> f32 {
      %x = affine.load %a[%i, %k] : memref<5x4xf32>
      %t = arith.addf %s, %x : f32
      affine.yield %t : f32
    }
    affine.store %sum, %out[%i] : memref<5xf32>
  }
  return
}

// The second copy's tail reads what the first has just stored.
func.func @triangular_solve(%x: memref<6xi32>) {
  affine.for %i = 0 to 6 {
    affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
      %earlier = affine.load %x[%k] : memref<6xi32>
      %old = affine.load %x[%i] : memref<6xi32>
      %new = arith.subi %earlier, %old : i32
      affine.store %new, %x[%i] : memref<6xi32>
    }
  }
  return
}

// Each tile tests whether it is whole. The `scf` loops become affine.
func.func @symbolic(%a: memref<?x4xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?x4xi32>
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %c4 step %c1 {
      memref.store %x, %a[%i, %j] : memref<?x4xi32>
    }
  }
  return
}

// The bounds may be so large that a tile's end overflows, so the original runs if they are.
func.func @any_bounds(%a: memref<8xi32>, %from: index, %to: index, %x: i32) {
  affine.for %i = %from to %to {
    affine.store %x, %a[%i mod 8] : memref<8xi32>
  }
  return
}

// The first trip runs alone, and the tiles need no test.
func.func @guarded(%a: memref<5x4xi32>, %x: i32) {
  affine.for %i = 0 to 5 {
    affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {
      affine.for %j = 0 to 4 {
        affine.store %x, %a[%i, %j] : memref<5x4xi32>
      }
    }
  }
  return
}

memref.global @buffer : memref<8xi32> = dense<0>
func.func @at_the_limit() {
  %a = memref.get_global @buffer : memref<8xi32>
  %from = arith.constant 9223372036854775802 : index
  %to = arith.constant 9223372036854775807 : index
  %x = arith.constant 7 : i32
  call @any_bounds(%a, %from, %to, %x) : (memref<8xi32>, index, index, i32) -> ()
  return
}
