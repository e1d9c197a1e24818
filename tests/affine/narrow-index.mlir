// RUN: opt --affine-scalrep %s
// The module's `index` has 32 bits, so its arithmetic wraps there.
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
  // i + 4294967295 is i - 1, so the second store overwrites the first and the result is %two.
  func.func @constant_is_cut(%a: memref<8xi32>, %i: index, %one: i32, %two: i32) -> i32 {
    %c1 = arith.constant 1 : index
    %all_ones = arith.constant 4294967295 : index
    %below = arith.subi %i, %c1 : index
    %also_below = arith.addi %i, %all_ones : index
    memref.store %one, %a[%below] : memref<8xi32>
    memref.store %two, %a[%also_below] : memref<8xi32>
    %x = memref.load %a[%below] : memref<8xi32>
    return %x : i32
  }

  // 65536 * 65536 is 0, so the loop overwrites element 0 and the load stays.
  func.func @product_wraps(%a: memref<8xi32>, %one: i32, %two: i32) -> i32 {
    %c0 = arith.constant 0 : index
    %large = arith.constant 65536 : index
    memref.store %one, %a[%c0] : memref<8xi32>
    affine.for %i = 65536 to 65537 {
      %at = arith.muli %i, %large : index
      memref.store %two, %a[%at] : memref<8xi32>
    }
    %x = memref.load %a[%c0] : memref<8xi32>
    return %x : i32
  }

  // The cast drops the 2^32, so the result is not %one.
  func.func @cast_truncates(%a: memref<8xi32>, %one: i32, %two: i32) -> i32 {
    %c0 = arith.constant 0 : index
    %wide = arith.constant 4294967296 : i64
    memref.store %one, %a[%c0] : memref<8xi32>
    affine.for %i = 0 to 1 {
      %at = arith.index_cast %wide : i64 to index
      memref.store %two, %a[%at] : memref<8xi32>
    }
    %x = memref.load %a[%c0] : memref<8xi32>
    return %x : i32
  }
}
// NO-CHECK: the interpreter counts in 64 bits, where these subscripts are out of bounds
