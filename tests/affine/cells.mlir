// RUN: opt --affine-hoist-loads --affine-carry-cells %s

func.func @reduction(%c: memref<4xf32> {llvm.noalias}, %a: memref<4x4xf32>, %scale: memref<f32>) {
  affine.for %i = 0 to 4 {
    affine.for %k = 0 to 4 {
      %s = affine.load %c[%i] : memref<4xf32>
      %v = affine.load %a[%i, %k] : memref<4x4xf32>
      %by = affine.load %scale[] : memref<f32>
      %p = arith.mulf %v, %by : f32
      %t = arith.addf %s, %p : f32
      affine.store %t, %c[%i] : memref<4xf32>
    }
  }
  return
}

func.func @may_not_run(%a: memref<?xi32>, %at: index, %m: index, %n: index, %x: i32) -> i32 {
  %r = affine.for %i = max affine_map<()[s0] -> (0, s0)>()[%m] to %n iter_args(%sum = %x) -> i32 {
    %v = affine.load %a[symbol(%at)] : memref<?xi32>
    %w = arith.addi %v, %sum : i32
    affine.store %w, %a[symbol(%at)] : memref<?xi32>
    affine.yield %w : i32
  }
  return %r : i32
}

// The store before the loop moves behind it, so no guard is needed, and the conditional store goes too.
func.func @initialized(%sum: memref<i32> {llvm.noalias}, %a: memref<?xi32>, %n: index, %zero: i32) {
  affine.store %zero, %sum[] : memref<i32>
  affine.for %i = 0 to %n {
    %v = affine.load %a[%i] : memref<?xi32>
    %positive = arith.cmpi sgt, %v, %zero : i32
    scf.if %positive {
      %s = affine.load %sum[] : memref<i32>
      %t = arith.addi %s, %v : i32
      affine.store %t, %sum[] : memref<i32>
    }
  }
  return
}

// The other argument may read the cell, so the store stays in the loop.
func.func @others_may_read(%sum: memref<4xi32>, %a: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %s = affine.load %sum[2] : memref<4xi32>
    %v = affine.load %a[%i] : memref<4xi32>
    %t = arith.addi %s, %v : i32
    affine.store %t, %sum[2] : memref<4xi32>
  }
  return
}

func.func @others_write(%a: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %v = affine.load %a[2] : memref<4xi32>
    %w = arith.addi %v, %v : i32
    affine.store %w, %a[%i] : memref<4xi32>
  }
  return
}

func.func @only_stored(%a: memref<index>) {
  affine.for %i = 0 to 4 {
    affine.store %i, %a[] : memref<index>
  }
  return
}

// Neither load is sure to run, and either subscript may be out of bounds.
func.func @not_speculated(%a: memref<?xi32>, %at: index, %valid: i1) {
  affine.for %i = 0 to 4 {
    scf.if %valid {
      %v = affine.load %a[symbol(%at)] : memref<?xi32>
      vector.print %v : i32
    }
  }
  affine.for %i = 0 to 4 {
    cf.assert %valid, "out of bounds"
    %v = affine.load %a[symbol(%at)] : memref<?xi32>
    vector.print %v : i32
  }
  return
}

func.func @not_through_parallel_loops(%a: memref<i32>, %x: i32) {
  affine.for %t = 0 to 4 {
    affine.parallel (%i) = (0) to (4) {
      affine.store %x, %a[] : memref<i32>
    }
  }
  return
}

// The subscript is computed again outside the loop.
func.func @scf_with_flat_subscripts(%c: memref<?xf32>, %i: index, %j: index, %n: index, %step: index) {
  scf.for %k = %j to %n step %step {
    %row = arith.muli %i, %n : index
    %at = arith.addi %row, %j : index
    %s = memref.load %c[%at] : memref<?xf32>
    %t = arith.addf %s, %s : f32
    memref.store %t, %c[%at] : memref<?xf32>
  }
  return
}

func.func @vector(%c: memref<8xf32>, %x: vector<4xf32>) {
  affine.for %k = 0 to 4 {
    %s = affine.vector_load %c[4] : memref<8xf32>, vector<4xf32>
    %t = arith.addf %s, %x : vector<4xf32>
    affine.vector_store %t, %c[4] : memref<8xf32>, vector<4xf32>
  }
  return
}
