// RUN: run %s --entry out_of_bounds
// RUN: run %s --entry use_after_free
// RUN: run %s --entry branch_on_poison
// RUN: run %s --entry unwritten_number
// RUN: run %s --entry unwritten_memref
// RUN: run %s --entry divide
// RUN: run %s --entry unknown_op
// RUN: run %s --entry read
// RUN: run %s

func.func @read(%m: memref<?xi32>, %i: index) -> i32 {
  %v = memref.load %m[%i] : memref<?xi32>
  return %v : i32
}

func.func @out_of_bounds() -> i32 {
  %c4 = arith.constant 4 : index
  %m = memref.alloca(%c4) : memref<?xi32>
  %v = call @read(%m, %c4) : (memref<?xi32>, index) -> i32
  return %v : i32
}

func.func @use_after_free() -> i32 {
  %m = memref.alloc() : memref<i32>
  memref.dealloc %m : memref<i32>
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}

func.func @branch_on_poison() {
  %most = arith.constant 127 : i8
  %sum = arith.addi %most, %most overflow<nsw> : i8
  %is_same = arith.cmpi eq, %sum, %most : i8
  scf.if %is_same {
  }
  return
}

// The bits that a mask clears are known, and a branch on the others goes on with a warning.
func.func @unwritten_number() -> (i32, i32) {
  %m = memref.alloca() : memref<i32>
  %v = memref.load %m[] : memref<i32>
  %mask = arith.constant 0xFF00 : i32
  %some = arith.andi %v, %mask : i32
  %is_small = arith.cmpi ule, %some, %mask : i32
  cf.assert %is_small, "known whatever the bits are"
  %is_same = arith.cmpi eq, %v, %mask : i32
  scf.if %is_same {
  }
  return %v, %some : i32, i32
}

func.func @unwritten_memref() -> i32 {
  %box = memref.alloca() : memref<memref<i32>>
  %m = memref.load %box[] : memref<memref<i32>>
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}

func.func @divide() -> i32 {
  %zero = arith.constant 0 : i32
  %q = arith.divui %zero, %zero : i32
  return %q : i32
}

// Only the one that is reached is an error.
func.func @unknown_op() {
  %no = arith.constant false
  scf.if %no {
    "other.skipped"() : () -> ()
  }
  "other.reached"() : () -> ()
  return
}
