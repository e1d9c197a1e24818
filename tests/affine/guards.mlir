// RUN: opt --promote %s
// RUN: run %s
// RUN: check %s --promote

// Whether a loop runs is decided without overflow, however far apart its bounds are.

func.func @any_bounds(%a: memref<1xi32>, %lo: index, %n: index) {
  affine.for %i = %lo to %n {
    %s = affine.load %a[0] : memref<1xi32>
    %t = arith.addi %s, %s : i32
    affine.store %t, %a[0] : memref<1xi32>
  }
  return
}

// The store must not happen when `%n - 1` wraps around.
func.func @from_zero(%a: memref<1xi32>, %x: i32, %n: index) {
  affine.for %i = 0 to %n {
    affine.store %x, %a[0] : memref<1xi32>
  }
  return
}

func.func @several_bounds(%a: memref<1xi32>, %x: i32, %lo: index, %n: index) {
  affine.for %i = max affine_map<()[s0] -> (s0, -9)>()[%lo] to affine_map<()[s0] -> (s0 + 1)>()[%n] {
    affine.store %x, %a[0] : memref<1xi32>
  }
  return
}

// Narrow bounds cannot overflow.
func.func @narrow(%a: memref<1xi32>, %x: i32, %from: i32, %to: i32) {
  %lo = arith.index_cast %from : i32 to index
  %n = arith.index_cast %to : i32 to index
  affine.for %i = %lo to %n {
    affine.store %x, %a[0] : memref<1xi32>
  }
  return
}

// Which bound the loop starts at is decided likewise.
func.func @greatest_start(%a: memref<8xi32>, %p: index, %q: index) {
  affine.for %i = max affine_map<()[s0, s1] -> (s0, s1)>()[%p, %q] to 8 {
    %l = affine.load %a[%i - 1] : memref<8xi32>
    %t = arith.addi %l, %l : i32
    affine.store %t, %a[%i] : memref<8xi32>
  }
  return
}

// The bound wraps around, which an affine expression in its place could not.
func.func @wrapping_start(%a: memref<8xi32>, %p: index) {
  %c1 = arith.constant 1 : index
  %next = arith.addi %p, %c1 : index
  affine.for %i = max affine_map<()[s0] -> (s0, 1)>()[%next] to 8 {
    %l = affine.load %a[%i - 1] : memref<8xi32>
    affine.store %l, %a[%i] : memref<8xi32>
  }
  return
}

func.func @main() {
  %least = arith.constant -9223372036854775808 : index
  %low = arith.constant -9223372036854775805 : index
  %most = arith.constant 9223372036854775807 : index
  %c5 = arith.constant 5 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %a = memref.alloca() : memref<1xi32>
  affine.store %one, %a[0] : memref<1xi32>
  call @any_bounds(%a, %most, %low) : (memref<1xi32>, index, index) -> ()
  call @any_bounds(%a, %least, %low) : (memref<1xi32>, index, index) -> ()
  call @from_zero(%a, %seven, %least) : (memref<1xi32>, i32, index) -> ()
  call @several_bounds(%a, %seven, %most, %least) : (memref<1xi32>, i32, index, index) -> ()
  %eight = affine.load %a[0] : memref<1xi32>
  vector.print %eight : i32

  %b = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {
    %x = arith.index_cast %i : index to i32
    affine.store %x, %b[%i] : memref<8xi32>
  }
  call @greatest_start(%b, %least, %c5) : (memref<8xi32>, index, index) -> ()
  call @greatest_start(%b, %c5, %least) : (memref<8xi32>, index, index) -> ()
  %last = affine.load %b[7] : memref<8xi32>
  vector.print %last : i32
  call @wrapping_start(%b, %most) : (memref<8xi32>, index) -> ()
  %copied = affine.load %b[7] : memref<8xi32>
  vector.print %copied : i32
  return
}
