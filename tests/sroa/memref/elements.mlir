// RUN: opt --sroa %s

func.func @huge(%x: f32, %y: f32) -> (f32, f32) {
  %far = arith.constant 999999 : index
  %a = memref.alloca() : memref<1000000x1000000xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<1000000x1000000xf32>)
  affine.store %y, %a[999999, 1] : memref<1000000x1000000xf32>
  %stored = affine.load %a[symbol(%far), symbol(%far) mod 2] : memref<1000000x1000000xf32>
  %filled = memref.load %a[%far, %far] : memref<1000000x1000000xf32>
  return %stored, %filled : f32, f32
}

func.func @heap(%x: i32, %n: index) -> (i32, index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %a = memref.alloc(%c2) : memref<?xi32>
  memref.store %x, %a[%c0] : memref<?xi32>
  affine.for %i = 0 to %n {
    %old = affine.load %a[0] : memref<?xi32>
    %new = arith.addi %old, %old : i32
    affine.store %new, %a[0] : memref<?xi32>
  }
  %r = memref.load %a[%c0] : memref<?xi32>
  %size = memref.dim %a, %c0 : memref<?xi32>
  memref.dealloc %a : memref<?xi32>
  return %r, %size : i32, index
}
