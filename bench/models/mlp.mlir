// A perceptron of 256, 128, 128 and 10 units with bias and ReLU, on a batch of 32.
#map0 = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
func.func @kernel(
    %x: tensor<32x256xf32>,
    %w1: tensor<128x256xf32>,
    %b1: tensor<128xf32>,
    %w2: tensor<128x128xf32>,
    %b2: tensor<128xf32>,
    %w3: tensor<10x128xf32>,
    %b3: tensor<10xf32>) -> tensor<32x10xf32> {
  %zero = arith.constant 0.0 : f32

  // Linear layer 1: the weights are stored as outputs x inputs.
  %e1 = tensor.empty() : tensor<256x128xf32>
  %v2 = linalg.transpose ins(%w1 : tensor<128x256xf32>) outs(%e1 : tensor<256x128xf32>) permutation = [1, 0]
  %e3 = tensor.empty() : tensor<32x128xf32>
  %v4 = linalg.fill ins(%zero : f32) outs(%e3 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %v5 = linalg.matmul ins(%x, %v2 : tensor<32x256xf32>, tensor<256x128xf32>) outs(%v4 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %e6 = tensor.empty() : tensor<32x128xf32>
  %v7 = linalg.generic {indexing_maps = [#map0, #map1, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v5, %b1 : tensor<32x128xf32>, tensor<128xf32>) outs(%e6 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e8 = tensor.empty() : tensor<32x128xf32>
  %v9 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v7 : tensor<32x128xf32>) outs(%e8 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %o: f32):
    %p = arith.cmpf ugt, %a, %zero : f32
    %r = arith.select %p, %a, %zero : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>

  // Linear layer 2: the weights are stored as outputs x inputs.
  %e10 = tensor.empty() : tensor<128x128xf32>
  %v11 = linalg.transpose ins(%w2 : tensor<128x128xf32>) outs(%e10 : tensor<128x128xf32>) permutation = [1, 0]
  %e12 = tensor.empty() : tensor<32x128xf32>
  %v13 = linalg.fill ins(%zero : f32) outs(%e12 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %v14 = linalg.matmul ins(%v9, %v11 : tensor<32x128xf32>, tensor<128x128xf32>) outs(%v13 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %e15 = tensor.empty() : tensor<32x128xf32>
  %v16 = linalg.generic {indexing_maps = [#map0, #map1, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v14, %b2 : tensor<32x128xf32>, tensor<128xf32>) outs(%e15 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e17 = tensor.empty() : tensor<32x128xf32>
  %v18 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v16 : tensor<32x128xf32>) outs(%e17 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %o: f32):
    %p = arith.cmpf ugt, %a, %zero : f32
    %r = arith.select %p, %a, %zero : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>

  // Linear layer 3: the weights are stored as outputs x inputs.
  %e19 = tensor.empty() : tensor<128x10xf32>
  %v20 = linalg.transpose ins(%w3 : tensor<10x128xf32>) outs(%e19 : tensor<128x10xf32>) permutation = [1, 0]
  %e21 = tensor.empty() : tensor<32x10xf32>
  %v22 = linalg.fill ins(%zero : f32) outs(%e21 : tensor<32x10xf32>) -> tensor<32x10xf32>
  %v23 = linalg.matmul ins(%v18, %v20 : tensor<32x128xf32>, tensor<128x10xf32>) outs(%v22 : tensor<32x10xf32>) -> tensor<32x10xf32>
  %e24 = tensor.empty() : tensor<32x10xf32>
  %v25 = linalg.generic {indexing_maps = [#map0, #map1, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v23, %b3 : tensor<32x10xf32>, tensor<10xf32>) outs(%e24 : tensor<32x10xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x10xf32>
  return %v25 : tensor<32x10xf32>
}
