func.func @fNUMBER(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %c: memref<32x32xf32>) {
  %scale = arith.constant NUMBER.0 : f32
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 32 {
      affine.store %scale, %c[%i, %j] : memref<32x32xf32>
      affine.for %k = 0 to 32 {
        %x = affine.load %a[%i, %k] : memref<32x32xf32>
        %y = affine.load %b[%k, %j] : memref<32x32xf32>
        %old = affine.load %c[%i, %j] : memref<32x32xf32>
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : memref<32x32xf32>
      }
    }
  }
  return
}
