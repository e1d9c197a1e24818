// RUN: opt %s --linalg-fuse-elementwise-ops

#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// The matmul reads the weights as they are stored. The bias and the splat become one op, in place.
func.func @layer(%x: tensor<2x4xf32>, %w: tensor<3x4xf32>, %bias: tensor<3xf32>) -> tensor<2x3xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<2x3xf32>
  %room = tensor.empty() : tensor<4x3xf32>
  %turned = linalg.transpose ins(%w : tensor<3x4xf32>) outs(%room : tensor<4x3xf32>) permutation = [1, 0]
  %empty = tensor.empty() : tensor<2x3xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x3xf32>) -> tensor<2x3xf32>
  %sums = linalg.matmul ins(%x, %turned : tensor<2x4xf32>, tensor<4x3xf32>) outs(%start : tensor<2x3xf32>) -> tensor<2x3xf32>
  %spread = linalg.broadcast ins(%bias : tensor<3xf32>) outs(%empty : tensor<2x3xf32>) dimensions = [0]
  %biased = arith.addf %sums, %spread : tensor<2x3xf32>
  %active = arith.maximumf %biased, %zeros : tensor<2x3xf32>
  return %active : tensor<2x3xf32>
}

// The position of the maximum is never computed.
func.func @unused_result(%x: tensor<2x4xi32>, %most: tensor<2xi32>, %at: tensor<2xindex>) -> tensor<2xi32> {
  %both:2 = linalg.generic {indexing_maps = [#each, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x4xi32>) outs(%most, %at : tensor<2xi32>, tensor<2xindex>) {
  ^bb0(%a: i32, %old: i32, %where: index):
    %here = linalg.index 1 : index
    %is_more = arith.cmpi sgt, %a, %old : i32
    %new = arith.maxsi %a, %old : i32
    %position = arith.select %is_more, %here, %where : index
    linalg.yield %new, %position : i32, index
  } -> (tensor<2xi32>, tensor<2xindex>)
  return %both#0 : tensor<2xi32>
}

// What has two users is not computed twice.
func.func @two_users(%x: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %square = arith.muli %x, %x : tensor<?xi32>
  %sum = arith.addi %square, %x : tensor<?xi32>
  return %square, %sum : tensor<?xi32>, tensor<?xi32>
}

func.func @softmax(%x: tensor<?x3xf32>, %into: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x3xf32>) outs(%into : tensor<?x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}
