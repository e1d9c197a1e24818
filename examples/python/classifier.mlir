// One layer, max(x W^T + b, 0), for any number of rows, in the form that torch-mlir exports.
#same = affine_map<(d0, d1) -> (d0, d1)>
#column = affine_map<(d0, d1) -> (d1)>
module {
  func.func @forward(%arg0: tensor<?x4xf32>) -> tensor<?x2xf32> {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %weights = arith.constant dense<[[0.5, -1.0, 2.0, 0.0], [1.0, 1.0, -0.5, 0.25]]> : tensor<2x4xf32>
    %bias = arith.constant dense<[0.125, -1.0]> : tensor<2xf32>
    %0 = tensor.empty() : tensor<4x2xf32>
    %transposed = linalg.transpose ins(%weights : tensor<2x4xf32>) outs(%0 : tensor<4x2xf32>) permutation = [1, 0]
    %rows = tensor.dim %arg0, %c0 : tensor<?x4xf32>
    %1 = tensor.empty(%rows) : tensor<?x2xf32>
    %2 = linalg.fill ins(%zero : f32) outs(%1 : tensor<?x2xf32>) -> tensor<?x2xf32>
    %3 = linalg.matmul ins(%arg0, %transposed : tensor<?x4xf32>, tensor<4x2xf32>) outs(%2 : tensor<?x2xf32>) -> tensor<?x2xf32>
    %4 = linalg.generic {indexing_maps = [#same, #column, #same], iterator_types = ["parallel", "parallel"]}
        ins(%3, %bias : tensor<?x2xf32>, tensor<2xf32>) outs(%1 : tensor<?x2xf32>) {
    ^bb0(%in: f32, %b: f32, %out: f32):
      %5 = arith.addf %in, %b : f32
      %6 = arith.cmpf ugt, %5, %zero : f32
      %7 = arith.select %6, %5, %zero : f32
      linalg.yield %7 : f32
    } -> tensor<?x2xf32>
    return %4 : tensor<?x2xf32>
  }
}
