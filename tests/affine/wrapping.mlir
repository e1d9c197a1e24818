// RUN: opt --affine-scalrep --affine-hoist-loads %s
// RUN: check --promote %s

// For n = 2^62 + 1 neither 2n nor 3n is positive, so the store never runs and the load stays.
func.func @product_wraps(%flag: memref<i32>, %n: index, %one: i32) {
  %c0 = arith.constant 0 : index
  %is_positive = arith.cmpi sgt, %n, %c0 : index
  scf.if %is_positive {
    affine.for %i = 2 to 4 {
      %product = arith.muli %i, %n : index
      %fits = arith.cmpi sgt, %product, %c0 : index
      scf.if %fits {
        memref.store %one, %flag[] : memref<i32>
      }
    }
    %x = memref.load %flag[] : memref<i32>
    vector.print %x : i32
  }
  return
}

// The hoisted subscript must not become the affine expression `p * 3 - q * 3`.
func.func @difference(%a: memref<8xi32>, %b: memref<4xi32> {llvm.noalias}, %p: index, %q: index) {
  affine.for %i = 0 to 4 {
    %distance = affine.apply affine_map<()[p, q] -> (p - q)>()[%p, %q]
    %x = affine.load %a[%distance * 3] : memref<8xi32>
    affine.store %x, %b[%i] : memref<4xi32>
  }
  return
}

// Nor may rounding up subtract 1 from the least index.
func.func @ceiling(%a: memref<8xi32>, %b: memref<4xi32> {llvm.noalias}, %p: index) {
  affine.for %i = 0 to 4 {
    %up = affine.apply affine_map<()[p] -> (p ceildiv 3)>()[%p]
    %x = affine.load %a[%up mod 8] : memref<8xi32>
    affine.store %x, %b[%i] : memref<4xi32>
  }
  return
}

memref.global @table : memref<8xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7]>
func.func @extremes() {
  %a = memref.get_global @table : memref<8xi32>
  %b = memref.alloca() : memref<4xi32>
  %p = arith.constant 0x4000000000000002 : index
  %q = arith.constant 0x4000000000000000 : index
  %least = arith.constant -9223372036854775808 : index
  call @difference(%a, %b, %p, %q) : (memref<8xi32>, memref<4xi32>, index, index) -> ()
  %x = affine.load %b[2] : memref<4xi32>
  vector.print %x : i32
  call @ceiling(%a, %b, %least) : (memref<8xi32>, memref<4xi32>, index) -> ()
  %y = affine.load %b[2] : memref<4xi32>
  vector.print %y : i32
  return
}
