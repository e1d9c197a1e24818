// Three stages of convolution, ReLU and pooling on one 3x32x32 image in NCHW, then a linear layer.
#map0 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d1)>
func.func @kernel(
    %x: tensor<1x3x32x32xf32>,
    %w1: tensor<16x3x3x3xf32>,
    %b1: tensor<16xf32>,
    %w2: tensor<32x16x3x3xf32>,
    %b2: tensor<32xf32>,
    %w3: tensor<64x32x3x3xf32>,
    %b3: tensor<64xf32>,
    %w4: tensor<10x1024xf32>,
    %b4: tensor<10xf32>) -> tensor<1x10xf32> {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32

  // Convolution 1: 3x3, padded by 1, then ReLU and a 2x2 maximum.
  %v1 = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %zero : f32
  } : tensor<1x3x32x32xf32> to tensor<1x3x34x34xf32>
  %e2 = tensor.empty() : tensor<1x16x32x32xf32>
  %v3 = linalg.broadcast ins(%b1 : tensor<16xf32>) outs(%e2 : tensor<1x16x32x32xf32>) dimensions = [0, 2, 3]
  %v4 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>}
      ins(%v1, %w1 : tensor<1x3x34x34xf32>, tensor<16x3x3x3xf32>) outs(%v3 : tensor<1x16x32x32xf32>) -> tensor<1x16x32x32xf32>
  %e5 = tensor.empty() : tensor<1x16x32x32xf32>
  %v6 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%v4 : tensor<1x16x32x32xf32>) outs(%e5 : tensor<1x16x32x32xf32>) {
  ^bb0(%a: f32, %o: f32):
    %p = arith.cmpf ugt, %a, %zero : f32
    %r = arith.select %p, %a, %zero : f32
    linalg.yield %r : f32
  } -> tensor<1x16x32x32xf32>
  %e7 = tensor.empty() : tensor<2x2xf32>
  %e8 = tensor.empty() : tensor<1x16x16x16xf32>
  %v9 = linalg.fill ins(%lowest : f32) outs(%e8 : tensor<1x16x16x16xf32>) -> tensor<1x16x16x16xf32>
  %v10 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
      ins(%v6, %e7 : tensor<1x16x32x32xf32>, tensor<2x2xf32>) outs(%v9 : tensor<1x16x16x16xf32>) -> tensor<1x16x16x16xf32>

  // Convolution 2: 3x3, padded by 1, then ReLU and a 2x2 maximum.
  %v11 = tensor.pad %v10 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %zero : f32
  } : tensor<1x16x16x16xf32> to tensor<1x16x18x18xf32>
  %e12 = tensor.empty() : tensor<1x32x16x16xf32>
  %v13 = linalg.broadcast ins(%b2 : tensor<32xf32>) outs(%e12 : tensor<1x32x16x16xf32>) dimensions = [0, 2, 3]
  %v14 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>}
      ins(%v11, %w2 : tensor<1x16x18x18xf32>, tensor<32x16x3x3xf32>) outs(%v13 : tensor<1x32x16x16xf32>) -> tensor<1x32x16x16xf32>
  %e15 = tensor.empty() : tensor<1x32x16x16xf32>
  %v16 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%v14 : tensor<1x32x16x16xf32>) outs(%e15 : tensor<1x32x16x16xf32>) {
  ^bb0(%a: f32, %o: f32):
    %p = arith.cmpf ugt, %a, %zero : f32
    %r = arith.select %p, %a, %zero : f32
    linalg.yield %r : f32
  } -> tensor<1x32x16x16xf32>
  %e17 = tensor.empty() : tensor<2x2xf32>
  %e18 = tensor.empty() : tensor<1x32x8x8xf32>
  %v19 = linalg.fill ins(%lowest : f32) outs(%e18 : tensor<1x32x8x8xf32>) -> tensor<1x32x8x8xf32>
  %v20 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
      ins(%v16, %e17 : tensor<1x32x16x16xf32>, tensor<2x2xf32>) outs(%v19 : tensor<1x32x8x8xf32>) -> tensor<1x32x8x8xf32>

  // Convolution 3: 3x3, padded by 1, then ReLU and a 2x2 maximum.
  %v21 = tensor.pad %v20 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %zero : f32
  } : tensor<1x32x8x8xf32> to tensor<1x32x10x10xf32>
  %e22 = tensor.empty() : tensor<1x64x8x8xf32>
  %v23 = linalg.broadcast ins(%b3 : tensor<64xf32>) outs(%e22 : tensor<1x64x8x8xf32>) dimensions = [0, 2, 3]
  %v24 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>}
      ins(%v21, %w3 : tensor<1x32x10x10xf32>, tensor<64x32x3x3xf32>) outs(%v23 : tensor<1x64x8x8xf32>) -> tensor<1x64x8x8xf32>
  %e25 = tensor.empty() : tensor<1x64x8x8xf32>
  %v26 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%v24 : tensor<1x64x8x8xf32>) outs(%e25 : tensor<1x64x8x8xf32>) {
  ^bb0(%a: f32, %o: f32):
    %p = arith.cmpf ugt, %a, %zero : f32
    %r = arith.select %p, %a, %zero : f32
    linalg.yield %r : f32
  } -> tensor<1x64x8x8xf32>
  %e27 = tensor.empty() : tensor<2x2xf32>
  %e28 = tensor.empty() : tensor<1x64x4x4xf32>
  %v29 = linalg.fill ins(%lowest : f32) outs(%e28 : tensor<1x64x4x4xf32>) -> tensor<1x64x4x4xf32>
  %v30 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
      ins(%v26, %e27 : tensor<1x64x8x8xf32>, tensor<2x2xf32>) outs(%v29 : tensor<1x64x4x4xf32>) -> tensor<1x64x4x4xf32>
  %v31 = tensor.collapse_shape %v30 [[0], [1, 2, 3]] : tensor<1x64x4x4xf32> into tensor<1x1024xf32>

  // Linear layer 4: the weights are stored as outputs x inputs.
  %e32 = tensor.empty() : tensor<1024x10xf32>
  %v33 = linalg.transpose ins(%w4 : tensor<10x1024xf32>) outs(%e32 : tensor<1024x10xf32>) permutation = [1, 0]
  %e34 = tensor.empty() : tensor<1x10xf32>
  %v35 = linalg.fill ins(%zero : f32) outs(%e34 : tensor<1x10xf32>) -> tensor<1x10xf32>
  %v36 = linalg.matmul ins(%v31, %v33 : tensor<1x1024xf32>, tensor<1024x10xf32>) outs(%v35 : tensor<1x10xf32>) -> tensor<1x10xf32>
  %e37 = tensor.empty() : tensor<1x10xf32>
  %v38 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel"]}
      ins(%v36, %b4 : tensor<1x10xf32>, tensor<10xf32>) outs(%e37 : tensor<1x10xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<1x10xf32>
  return %v38 : tensor<1x10xf32>
}
