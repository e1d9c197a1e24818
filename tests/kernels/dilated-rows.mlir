// A filter's row makes one widening step, and the next row is two lines further on in the panel.
// RUN: check %s --linalg-to-kernels --svl 128,512

func.func @convolve() -> vector<20xi32> {
  %c0 = arith.constant 0 : index
  %in = memref.alloca() : memref<1x6x7x1xi8>
  %filter = memref.alloca() : memref<2x3x1x1xi8>
  affine.for %y = 0 to 6 {
    affine.for %x = 0 to 7 {
      %at = affine.apply affine_map<(y, x) -> (y * 7 + x)>(%y, %x)
      %value = arith.index_cast %at : index to i8
      affine.store %value, %in[0, %y, %x, 0] : memref<1x6x7x1xi8>
      affine.store %value, %filter[%y mod 2, %x mod 3, 0, 0] : memref<2x3x1x1xi8>
    }
  }
  %flat = memref.alloca() : memref<40xi32>
  %zeros = arith.constant dense<0> : vector<40xi32>
  vector.store %zeros, %flat[%c0] : memref<40xi32>, vector<40xi32>
  %out = memref.reinterpret_cast %flat to offset: [0], sizes: [1, 4, 5, 1], strides: [40, 10, 2, 1]
      : memref<40xi32> to memref<1x4x5x1xi32, strided<[40, 10, 2, 1]>>
  linalg.conv_2d_nhwc_hwcf {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      ins(%in, %filter : memref<1x6x7x1xi8>, memref<2x3x1x1xi8>)
      outs(%out : memref<1x4x5x1xi32, strided<[40, 10, 2, 1]>>)
  %result = vector.load %flat[%c0] : memref<40xi32>, vector<20xi32>
  return %result : vector<20xi32>
}
