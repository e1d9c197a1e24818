// A network with two layers, in the form in which torch-mlir exports one. Its weights make it compute
// exclusive or. The batch size is dynamic.
#each = affine_map<(d0, d1) -> (d0, d1)>
#column = affine_map<(d0, d1) -> (d1)>
module attributes {torch.debug_module_name = "Xor"} {
  ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>
  func.func @forward(%x: tensor<?x2xf32>) -> tensor<?x1xf32> {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %w1 = arith.constant dense_resource<fc1.weight> : tensor<3x2xf32>
    %b1 = arith.constant dense_resource<fc1.bias> : tensor<3xf32>
    %w2 = arith.constant dense_resource<fc2.weight> : tensor<1x3xf32>
    %batch = tensor.dim %x, %c0 : tensor<?x2xf32>

    %0 = tensor.empty() : tensor<2x3xf32>
    %1 = linalg.transpose ins(%w1 : tensor<3x2xf32>) outs(%0 : tensor<2x3xf32>) permutation = [1, 0]
    %2 = tensor.empty(%batch) : tensor<?x3xf32>
    %3 = linalg.fill ins(%zero : f32) outs(%2 : tensor<?x3xf32>) -> tensor<?x3xf32>
    %4 = linalg.matmul ins(%x, %1 : tensor<?x2xf32>, tensor<2x3xf32>) outs(%3 : tensor<?x3xf32>) -> tensor<?x3xf32>
    %5 = linalg.generic {indexing_maps = [#each, #column, #each], iterator_types = ["parallel", "parallel"]}
        ins(%4, %b1 : tensor<?x3xf32>, tensor<3xf32>) outs(%2 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %bias: f32, %out: f32):
      %sum = arith.addf %in, %bias : f32
      linalg.yield %sum : f32
    } -> tensor<?x3xf32>
    %6 = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
        ins(%5 : tensor<?x3xf32>) outs(%2 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %is_positive = arith.cmpf ugt, %in, %zero : f32
      %relu = arith.select %is_positive, %in, %zero : f32
      linalg.yield %relu : f32
    } -> tensor<?x3xf32>

    %7 = tensor.empty() : tensor<3x1xf32>
    %8 = linalg.transpose ins(%w2 : tensor<1x3xf32>) outs(%7 : tensor<3x1xf32>) permutation = [1, 0]
    %9 = tensor.empty(%batch) : tensor<?x1xf32>
    %10 = linalg.fill ins(%zero : f32) outs(%9 : tensor<?x1xf32>) -> tensor<?x1xf32>
    %11 = linalg.matmul ins(%6, %8 : tensor<?x3xf32>, tensor<3x1xf32>) outs(%10 : tensor<?x1xf32>) -> tensor<?x1xf32>
    return %11 : tensor<?x1xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      fc1.weight: "0x040000000000803F00000000000000000000803F0000803F0000803F",
      fc1.bias: "0x040000000000000000000000000080BF",
      fc2.weight: "0x040000000000803F0000803F000000C0"
    }
  }
#-}
