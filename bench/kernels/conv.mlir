// Output += a 3x3 convolution of stride 1; every other size is dynamic.
func.func @kernel(%i: memref<1x?x?x?xf32>, %f: memref<3x3x?x?xf32>, %o: memref<1x?x?x?xf32>) {
  linalg.conv_2d_nhwc_hwcf ins(%i, %f : memref<1x?x?x?xf32>, memref<3x3x?x?xf32>) outs(%o : memref<1x?x?x?xf32>)
  return
}
