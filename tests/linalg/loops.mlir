// RUN: opt --convert-linalg-to-loops %s

func.func @convolution(%in: memref<1x?x2xi8>, %filter: memref<3x2xi8>, %out: memref<1x?x2xi32>) {
  linalg.depthwise_conv_1d_nwc_wc {strides = dense<2> : tensor<1xi64>}
    ins(%in, %filter : memref<1x?x2xi8>, memref<3x2xi8>) outs(%out : memref<1x?x2xi32>)
  return
}

func.func @counters(%out: memref<?xindex>, %scalar: memref<f32>, %x: f32) {
  linalg.map outs(%out : memref<?xindex>) (%old: index) {
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  linalg.fill ins(%x : f32) outs(%scalar : memref<f32>)
  return
}

// Tensors wait for bufferization.
func.func @tensors(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %r = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
