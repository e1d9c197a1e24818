func.func @fNUMBER(%x: tensor<8x32xf32>, %w: tensor<32x16xf32>) -> tensor<8x16xf32> {
  %bias = arith.constant NUMBER.0 : f32
  %empty = tensor.empty() : tensor<8x16xf32>
  %start = linalg.fill ins(%bias : f32) outs(%empty : tensor<8x16xf32>) -> tensor<8x16xf32>
  %sums = linalg.matmul ins(%x, %w : tensor<8x32xf32>, tensor<32x16xf32>) outs(%start : tensor<8x16xf32>) -> tensor<8x16xf32>
  %result = linalg.add ins(%sums, %sums : tensor<8x16xf32>, tensor<8x16xf32>) outs(%empty : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %result : tensor<8x16xf32>
}
