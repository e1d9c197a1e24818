// Scaled dot-product attention: 4 heads, 64 tokens, 32 features for each head.
#map0 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
func.func @kernel(
    %q: tensor<4x64x32xf32>,
    %k: tensor<4x64x32xf32>,
    %v: tensor<4x64x32xf32>) -> tensor<4x64x32xf32> {
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.1767766952966369 : f64
  %none = arith.constant 0 : i64
  %lowest = arith.constant 0xFF800000 : f32

  // Scores.
  %e1 = tensor.empty() : tensor<4x32x64xf32>
  %v2 = linalg.transpose ins(%k : tensor<4x64x32xf32>) outs(%e1 : tensor<4x32x64xf32>) permutation = [0, 2, 1]
  %e3 = tensor.empty() : tensor<4x64x64xf32>
  %v4 = linalg.fill ins(%zero : f32) outs(%e3 : tensor<4x64x64xf32>) -> tensor<4x64x64xf32>
  %v5 = linalg.batch_matmul ins(%q, %v2 : tensor<4x64x32xf32>, tensor<4x32x64xf32>) outs(%v4 : tensor<4x64x64xf32>) -> tensor<4x64x64xf32>
  %e6 = tensor.empty() : tensor<4x64x64xf32>
  %v7 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v5 : tensor<4x64x64xf32>) outs(%e6 : tensor<4x64x64xf32>) {
  ^bb0(%a: f32, %o: f32):
    %t = arith.truncf %scale : f64 to f32
    %r = arith.mulf %a, %t : f32
    linalg.yield %r : f32
  } -> tensor<4x64x64xf32>

  // Softmax. The maximum comes with an index that nothing reads.
  %e8 = tensor.empty() : tensor<4x64xi64>
  %v9 = linalg.fill ins(%none : i64) outs(%e8 : tensor<4x64xi64>) -> tensor<4x64xi64>
  %e10 = tensor.empty() : tensor<4x64xf32>
  %v11 = linalg.fill ins(%lowest : f32) outs(%e10 : tensor<4x64xf32>) -> tensor<4x64xf32>
  %v12:2 = linalg.generic {indexing_maps = [#map0, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%v7 : tensor<4x64x64xf32>) outs(%v11, %v9 : tensor<4x64xf32>, tensor<4x64xi64>) {
  ^bb0(%a: f32, %o: f32, %at: i64):
    %i = linalg.index 2 : index
    %here = arith.index_cast %i : index to i64
    %r = arith.maximumf %a, %o : f32
    %p = arith.cmpf ogt, %a, %o : f32
    %where = arith.select %p, %here, %at : i64
    linalg.yield %r, %where : f32, i64
  } -> (tensor<4x64xf32>, tensor<4x64xi64>)
  %v13 = tensor.expand_shape %v12#0 [[0], [1, 2]] output_shape [4, 64, 1] : tensor<4x64xf32> into tensor<4x64x1xf32>
  %e14 = tensor.empty() : tensor<4x64x64xf32>
  %v15 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v7, %v13 : tensor<4x64x64xf32>, tensor<4x64x1xf32>) outs(%e14 : tensor<4x64x64xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<4x64x64xf32>
  %e16 = tensor.empty() : tensor<4x64x64xf32>
  %v17 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v15 : tensor<4x64x64xf32>) outs(%e16 : tensor<4x64x64xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> tensor<4x64x64xf32>
  %e18 = tensor.empty() : tensor<4x64x1xf32>
  %v19 = linalg.fill ins(%zero : f32) outs(%e18 : tensor<4x64x1xf32>) -> tensor<4x64x1xf32>
  %v20 = linalg.generic {indexing_maps = [#map0, #map2], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%v17 : tensor<4x64x64xf32>) outs(%v19 : tensor<4x64x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<4x64x1xf32>
  %e21 = tensor.empty() : tensor<4x64x64xf32>
  %v22 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v17, %v20 : tensor<4x64x64xf32>, tensor<4x64x1xf32>) outs(%e21 : tensor<4x64x64xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.divf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<4x64x64xf32>

  // Values.
  %e23 = tensor.empty() : tensor<4x64x32xf32>
  %v24 = linalg.fill ins(%zero : f32) outs(%e23 : tensor<4x64x32xf32>) -> tensor<4x64x32xf32>
  %v25 = linalg.batch_matmul ins(%v22, %v : tensor<4x64x64xf32>, tensor<4x64x32xf32>) outs(%v24 : tensor<4x64x32xf32>) -> tensor<4x64x32xf32>
  return %v25 : tensor<4x64x32xf32>
}
