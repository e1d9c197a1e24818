// The path that each kind of op takes.
// RUN: explain %s --target sme
// RUN: explain %s --target sve
// RUN: explain %s --target sme2 --function matmul --json
// RUN: explain %s --target host --function matmul

!m = memref<?x?xf32>
!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
#mk = affine_map<(m, n, k) -> (m, k)>
#km = affine_map<(m, n, k) -> (k, m)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>

func.func @matmul(%a: !m, %b: !m, %c: !m, %x: f32) {
  linalg.fill ins(%x : f32) outs(%c : !m)
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  linalg.matmul indexing_maps = [#km, #nk, #mn] ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

func.func @fill_that_is_read(%a: !m, %b: !m, %c: !m, %x: f32, %i: index) -> f32 {
  linalg.fill ins(%x : f32) outs(%c : !m)
  %seen = memref.load %b[%i, %i] : !m
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  return %seen : f32
}

func.func @tensors(%a: tensor<8x5xbf16>, %b: tensor<5x9xbf16>) -> tensor<8x9xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<8x9xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x9xf32>) -> tensor<8x9xf32>
  %c = linalg.matmul ins(%a, %b : tensor<8x5xbf16>, tensor<5x9xbf16>) outs(%zeros : tensor<8x9xf32>) -> tensor<8x9xf32>
  return %c : tensor<8x9xf32>
}

func.func @mixed_signs(%a: memref<?x?xi8>, %b: memref<?x?xi8>, %c: memref<?x?xi32>) {
  linalg.generic {indexing_maps = [#mk, #nk, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : memref<?x?xi8>, memref<?x?xi8>) outs(%c : memref<?x?xi32>) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %u = arith.extui %x : i8 to i32
    %s = arith.extsi %y : i8 to i32
    %product = arith.muli %s, %u : i32
    %next = arith.addi %product, %sum : i32
    linalg.yield %next : i32
  }
  return
}

func.func @no_outer_product(%a: memref<4x?xi32>, %b: memref<?x4xi32>, %c: memref<4x4xi32>) {
  linalg.matmul ins(%a, %b : memref<4x?xi32>, memref<?x4xi32>) outs(%c : memref<4x4xi32>)
  return
}

func.func @comes_packed(%a: memref<2x?x16x4xi8>, %c: memref<2x2x16x16xi32>) {
  linalg.mmt4d ins(%a, %a : memref<2x?x16x4xi8>, memref<2x?x16x4xi8>) outs(%c : memref<2x2x16x16xi32>)
  return
}

func.func @convolutions(%in: memref<1x6x6x6xf32>, %f: memref<4x6x3x3xf32>, %taps: memref<3x3x6xf32>,
                        %out: memref<1x4x4x4xf32>, %deep: memref<1x4x4x6xf32>) {
  linalg.conv_2d_nchw_fchw ins(%in, %f : memref<1x6x6x6xf32>, memref<4x6x3x3xf32>) outs(%out : memref<1x4x4x4xf32>)
  linalg.depthwise_conv_2d_nhwc_hwc ins(%in, %taps : memref<1x6x6x6xf32>, memref<3x3x6xf32>)
      outs(%deep : memref<1x4x4x6xf32>)
  return
}

func.func @copies(%a: !m, %b: !m, %view: !any) {
  linalg.transpose ins(%a : !m) outs(%b : !m) permutation = [1, 0]
  linalg.add ins(%a, %b : !m, !m) outs(%b : !m)
  linalg.copy ins(%a : !m) outs(%view : !any)
  return
}
