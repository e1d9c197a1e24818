// RUN: opt --affine-scalrep %s
// RUN: opt --affine-scalrep --assume-no-alias %s
// Each function returns first a load that goes, then one that stays.

memref.global @g : memref<4xi32>
memref.global @h : memref<4xi32>
func.func private @unknown()
func.func private @keep(memref<4xi32>)

// With --assume-no-alias both go.
func.func @arguments(%a: memref<4xi32> {llvm.noalias}, %b: memref<4xi32>, %c: memref<4xi32>, %x: i32, %y: i32) -> (i32, i32) {
  affine.store %x, %a[0] : memref<4xi32>
  affine.store %x, %b[0] : memref<4xi32>
  affine.store %y, %c[1] : memref<4xi32>
  %u = affine.load %a[0] : memref<4xi32>
  %v = affine.load %b[0] : memref<4xi32>
  return %u, %v : i32, i32
}

// A stride of `?` may be zero. With --assume-no-alias both go.
func.func @strides(%a: memref<4xi32, strided<[2]>> {llvm.noalias}, %b: memref<4xi32, strided<[?]>>, %x: i32, %y: i32) -> (i32, i32) {
  affine.store %x, %a[0] : memref<4xi32, strided<[2]>>
  affine.store %y, %a[1] : memref<4xi32, strided<[2]>>
  affine.store %x, %b[0] : memref<4xi32, strided<[?]>>
  affine.store %y, %b[1] : memref<4xi32, strided<[?]>>
  %u = affine.load %a[0] : memref<4xi32, strided<[2]>>
  %v = affine.load %b[0] : memref<4xi32, strided<[?]>>
  return %u, %v : i32, i32
}

// The results are distinct from each other, and not from the operands.
func.func @distinct_objects(%a0: memref<4xi32>, %b0: memref<4xi32>, %x: i32, %y: i32) -> (i32, i32) {
  %a, %b = memref.distinct_objects %a0, %b0 : memref<4xi32>, memref<4xi32>
  affine.store %x, %a[0] : memref<4xi32>
  affine.store %y, %b[0] : memref<4xi32>
  %u = affine.load %a[0] : memref<4xi32>
  affine.store %y, %a0[0] : memref<4xi32>
  %v = affine.load %a[0] : memref<4xi32>
  return %u, %v : i32, i32
}

func.func @globals(%x: i32, %y: i32) -> (i32, i32) {
  %g = memref.get_global @g : memref<4xi32>
  %again = memref.get_global @g : memref<4xi32>
  %h = memref.get_global @h : memref<4xi32>
  affine.store %x, %g[0] : memref<4xi32>
  affine.store %y, %h[0] : memref<4xi32>
  %u = affine.load %again[0] : memref<4xi32>
  call @unknown() : () -> ()
  %v = affine.load %g[0] : memref<4xi32>
  return %u, %v : i32, i32
}

func.func @escape(%x: i32) -> (i32, i32) {
  %t = memref.alloc() : memref<4xi32>
  affine.store %x, %t[0] : memref<4xi32>
  call @unknown() : () -> ()
  %u = affine.load %t[0] : memref<4xi32>
  call @keep(%t) : (memref<4xi32>) -> ()
  affine.store %x, %t[0] : memref<4xi32>
  call @unknown() : () -> ()
  %v = affine.load %t[0] : memref<4xi32>
  return %u, %v : i32, i32
}

func.func @select(%c: i1, %x: i32, %y: i32) -> (i32, i32) {
  %p = memref.alloca() : memref<4xi32>
  %q = memref.alloca() : memref<4xi32>
  %r = memref.alloca() : memref<4xi32>
  %either = arith.select %c, %q, %r : memref<4xi32>
  affine.store %x, %p[0] : memref<4xi32>
  affine.store %x, %q[0] : memref<4xi32>
  affine.store %y, %either[0] : memref<4xi32>
  %u = affine.load %p[0] : memref<4xi32>
  %v = affine.load %q[0] : memref<4xi32>
  return %u, %v : i32, i32
}

// A column is followed into its source. Elements [0, 1] and [1, 0] of the second view are one.
func.func @views(%m: memref<2x3xi32>, %x: i32, %y: i32) -> (i32, i32) {
  %column = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[3], offset: 1>>
  %folded = memref.reinterpret_cast %m to offset: [0], sizes: [2, 2], strides: [1, 1] : memref<2x3xi32> to memref<2x2xi32, strided<[1, 1]>>
  affine.store %x, %m[1, 1] : memref<2x3xi32>
  affine.store %y, %column[0] : memref<2xi32, strided<[3], offset: 1>>
  %u = affine.load %column[1] : memref<2xi32, strided<[3], offset: 1>>
  affine.store %x, %folded[0, 1] : memref<2x2xi32, strided<[1, 1]>>
  affine.store %y, %folded[1, 0] : memref<2x2xi32, strided<[1, 1]>>
  %v = affine.load %folded[0, 1] : memref<2x2xi32, strided<[1, 1]>>
  return %u, %v : i32, i32
}

// The region may run at any time, even during the later call.
func.func @unknown_region(%x: i32, %y: i32) -> i32 {
  %t = memref.alloca() : memref<4xi32>
  "other.later"() ({
    affine.store %y, %t[0] : memref<4xi32>
    %u = affine.load %t[0] : memref<4xi32>
    "other.done"(%u) : (i32) -> ()
  }) : () -> ()
  affine.store %x, %t[0] : memref<4xi32>
  call @unknown() : () -> ()
  %v = affine.load %t[0] : memref<4xi32>
  return %v : i32
}
