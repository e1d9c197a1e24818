// RUN: run %s
// RUN: explain %s --target sme2
// NO-CHECK: tests/peers/kernels compares the compiled program with the interpreter, on every target.

// The weights are converted inside the matmul's kernel.
func.func @quantized(%x: tensor<2x3xf32>, %w: tensor<3x5xi4>) -> tensor<2x5xf32> {
  %zero = arith.constant 0.0 : f32
  %wide = arith.sitofp %w : tensor<3x5xi4> to tensor<3x5xf32>
  %start = tensor.splat %zero : tensor<2x5xf32>
  %y = linalg.matmul ins(%x, %wide : tensor<2x3xf32>, tensor<3x5xf32>) outs(%start : tensor<2x5xf32>) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}

func.func @unsigned(%w: tensor<3x5xi4>) -> tensor<3x5xi8> {
  %wide = arith.extui %w : tensor<3x5xi4> to tensor<3x5xi8>
  return %wide : tensor<3x5xi8>
}

// The mask has two users, so it is in memory.
func.func @masked(%x: tensor<2x5xf32>) -> (tensor<2x5xf32>, tensor<2x5xi1>) {
  %zeros = arith.constant dense<0.0> : tensor<2x5xf32>
  %mask = arith.cmpf ogt, %x, %zeros : tensor<2x5xf32>
  %y = arith.select %mask, %x, %zeros : tensor<2x5xi1>, tensor<2x5xf32>
  return %y, %mask : tensor<2x5xf32>, tensor<2x5xi1>
}

// The maximum goes along the row, the sum stays in order, and their difference is one element.
func.func @one_row(%x: tensor<1x35xf32>) -> tensor<1xf32> {
  %zero = arith.constant 0.0 : f32
  %start = tensor.splat %zero : tensor<1xf32>
  %most = linalg.reduce { arith.maximumf } ins(%x : tensor<1x35xf32>) outs(%start : tensor<1xf32>) dimensions = [1]
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<1x35xf32>) outs(%start : tensor<1xf32>) dimensions = [1]
  %y = arith.subf %sum, %most : tensor<1xf32>
  return %y : tensor<1xf32>
}

// The first two taps of each row are loaded together. The last must not read past the image.
func.func @pooled(%x: tensor<1x1x5x7xf32>) -> tensor<1x1x2x3xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %start = tensor.splat %lowest : tensor<1x1x2x3xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %y = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>}
      ins(%x, %window : tensor<1x1x5x7xf32>, tensor<3x3xf32>) outs(%start : tensor<1x1x2x3xf32>) -> tensor<1x1x2x3xf32>
  return %y : tensor<1x1x2x3xf32>
}

func.func @packed(%x: tensor<3x5xi8>) -> (tensor<2x2x2x4xi8>, tensor<3x5xi8>) {
  %padding = arith.constant -1 : i8
  %tiles = tensor.empty() : tensor<2x2x2x4xi8>
  %y = linalg.pack %x padding_value(%padding : i8) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4]
      into %tiles : tensor<3x5xi8> -> tensor<2x2x2x4xi8>
  %plain = tensor.empty() : tensor<3x5xi8>
  %z = linalg.unpack %y outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 4]
      into %plain : tensor<2x2x2x4xi8> -> tensor<3x5xi8>
  return %y, %z : tensor<2x2x2x4xi8>, tensor<3x5xi8>
}

// Whole rows are copied, and each number is tested once.
func.func @embedded(%table: tensor<2x5xf32>, %ids: tensor<3xi64>) -> tensor<3x5xf32> {
  %rows = arith.constant 2 : index
  %blank = tensor.empty() : tensor<3x5xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<3xi64>) outs(%blank : tensor<3x5xf32>) {
  ^bb0(%id: i64, %old: f32):
    %row = arith.index_cast %id : i64 to index
    %column = linalg.index 1 : index
    %is_inside = arith.cmpi ult, %row, %rows : index
    cf.assert %is_inside, "no such row"
    %element = tensor.extract %table[%row, %column] : tensor<2x5xf32>
    linalg.yield %element : f32
  } -> tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %none = arith.constant 0.0 : f32
  %false = arith.constant false
  %nothing = arith.constant 0 : i8
  %x = arith.constant dense<[[1.0, 2.0, 3.0], [-1.0, 0.0, 2.0]]> : tensor<2x3xf32>
  %w = arith.constant dense<[[-8, 7, 0, 1, -1], [2, -3, 4, -5, 6], [1, 1, -2, 0, 3]]> : tensor<3x5xi4>
  %sums = func.call @quantized(%x, %w) : (tensor<2x3xf32>, tensor<3x5xi4>) -> tensor<2x5xf32>
  %masked:2 = func.call @masked(%sums) : (tensor<2x5xf32>) -> (tensor<2x5xf32>, tensor<2x5xi1>)
  %kept = vector.transfer_read %masked#0[%c0, %c0], %none : tensor<2x5xf32>, vector<2x5xf32>
  vector.print %kept : vector<2x5xf32>
  %mask = vector.transfer_read %masked#1[%c0, %c0], %false : tensor<2x5xi1>, vector<2x5xi1>
  vector.print %mask : vector<2x5xi1>
  %ids = arith.constant dense<[1, 0, 1]> : tensor<3xi64>
  %embedded = func.call @embedded(%sums, %ids) : (tensor<2x5xf32>, tensor<3xi64>) -> tensor<3x5xf32>
  %found = vector.transfer_read %embedded[%c0, %c0], %none : tensor<3x5xf32>, vector<3x5xf32>
  vector.print %found : vector<3x5xf32>

  %bytes = func.call @unsigned(%w) : (tensor<3x5xi4>) -> tensor<3x5xi8>
  %packed:2 = func.call @packed(%bytes) : (tensor<3x5xi8>) -> (tensor<2x2x2x4xi8>, tensor<3x5xi8>)
  %tiles = vector.transfer_read %packed#0[%c0, %c0, %c0, %c0], %nothing : tensor<2x2x2x4xi8>, vector<2x2x2x4xi8>
  vector.print %tiles : vector<2x2x2x4xi8>
  %plain = vector.transfer_read %packed#1[%c0, %c0], %nothing : tensor<3x5xi8>, vector<3x5xi8>
  vector.print %plain : vector<3x5xi8>

  %image = arith.constant dense<[[[
      [-2.0, 9.0, 8.0, -5.0, 2.0, 6.0, 9.0],
      [-7.0, -9.0, 6.0, -1.0, 8.0, -2.0, -3.0],
      [6.0, 8.0, 8.0, 6.0, 3.0, -5.0, -2.0],
      [-5.0, 7.0, 3.0, -9.0, -7.0, -4.0, 9.0],
      [-8.0, 0.0, -9.0, -1.0, 6.0, 3.0, 4.0]]]]> : tensor<1x1x5x7xf32>
  %pooled = func.call @pooled(%image) : (tensor<1x1x5x7xf32>) -> tensor<1x1x2x3xf32>
  %maxima = vector.transfer_read %pooled[%c0, %c0, %c0, %c0], %none : tensor<1x1x2x3xf32>, vector<2x3xf32>
  vector.print %maxima : vector<2x3xf32>
  %row = tensor.collapse_shape %image [[0], [1, 2, 3]] : tensor<1x1x5x7xf32> into tensor<1x35xf32>
  %single = func.call @one_row(%row) : (tensor<1x35xf32>) -> tensor<1xf32>
  %difference = tensor.extract %single[%c0] : tensor<1xf32>
  vector.print %difference : f32
  return
}
