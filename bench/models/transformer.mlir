// A pre-norm transformer block: 32 tokens, 128 features, 4 heads, 512 hidden units with GELU.
#map0 = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0, 0)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
func.func @kernel(
    %x: tensor<32x128xf32>,
    %gamma1: tensor<128xf32>,
    %beta1: tensor<128xf32>,
    %wq: tensor<128x128xf32>,
    %bq: tensor<128xf32>,
    %wk: tensor<128x128xf32>,
    %bk: tensor<128xf32>,
    %wv: tensor<128x128xf32>,
    %bv: tensor<128xf32>,
    %wo: tensor<128x128xf32>,
    %bo: tensor<128xf32>,
    %gamma2: tensor<128xf32>,
    %beta2: tensor<128xf32>,
    %wup: tensor<512x128xf32>,
    %bup: tensor<512xf32>,
    %wdown: tensor<128x512xf32>,
    %bdown: tensor<128xf32>) -> tensor<32x128xf32> {
  %width = arith.constant 128.0 : f32
  %zero = arith.constant 0.0 : f32
  %epsilon = arith.constant 1.0e-5 : f64
  %scale = arith.constant 0.1767766952966369 : f64
  %none = arith.constant 0 : i64
  %lowest = arith.constant 0xFF800000 : f32
  %root2 = arith.constant 1.41421354 : f32
  %one = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32

  // Layer norm 1.
  %e1 = tensor.empty() : tensor<32x1xf32>
  %v2 = linalg.fill ins(%zero : f32) outs(%e1 : tensor<32x1xf32>) -> tensor<32x1xf32>
  %v3 = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<32x128xf32>) outs(%v2 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e4 = tensor.empty() : tensor<32x1xf32>
  %v5 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v3 : tensor<32x1xf32>) outs(%e4 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.divf %a, %width : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e6 = tensor.empty() : tensor<32x128xf32>
  %v7 = linalg.generic {indexing_maps = [#map1, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v5 : tensor<32x1xf32>) outs(%e6 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<32x128xf32>
  %e8 = tensor.empty() : tensor<32x128xf32>
  %v9 = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%x, %v7 : tensor<32x128xf32>, tensor<32x128xf32>) outs(%e8 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e10 = tensor.empty() : tensor<32x128xf32>
  %v11 = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v9, %v9 : tensor<32x128xf32>, tensor<32x128xf32>) outs(%e10 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e12 = tensor.empty() : tensor<32x1xf32>
  %v13 = linalg.fill ins(%zero : f32) outs(%e12 : tensor<32x1xf32>) -> tensor<32x1xf32>
  %v14 = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%v11 : tensor<32x128xf32>) outs(%v13 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e15 = tensor.empty() : tensor<32x1xf32>
  %v16 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v14 : tensor<32x1xf32>) outs(%e15 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.divf %a, %width : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e17 = tensor.empty() : tensor<32x1xf32>
  %v18 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v16 : tensor<32x1xf32>) outs(%e17 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %t = arith.truncf %epsilon : f64 to f32
    %r = arith.addf %a, %t : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e19 = tensor.empty() : tensor<32x1xf32>
  %v20 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v18 : tensor<32x1xf32>) outs(%e19 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = math.rsqrt %a : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e21 = tensor.empty() : tensor<32x128xf32>
  %v22 = linalg.generic {indexing_maps = [#map1, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v20 : tensor<32x1xf32>) outs(%e21 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<32x128xf32>
  %e23 = tensor.empty() : tensor<32x128xf32>
  %v24 = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v9, %v22 : tensor<32x128xf32>, tensor<32x128xf32>) outs(%e23 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e25 = tensor.empty() : tensor<32x128xf32>
  %v26 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v24, %gamma1 : tensor<32x128xf32>, tensor<128xf32>) outs(%e25 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e27 = tensor.empty() : tensor<32x128xf32>
  %v28 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v26, %beta1 : tensor<32x128xf32>, tensor<128xf32>) outs(%e27 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>

  // Linear layer q: the weights are stored as outputs x inputs.
  %e29 = tensor.empty() : tensor<128x128xf32>
  %v30 = linalg.transpose ins(%wq : tensor<128x128xf32>) outs(%e29 : tensor<128x128xf32>) permutation = [1, 0]
  %e31 = tensor.empty() : tensor<32x128xf32>
  %v32 = linalg.fill ins(%zero : f32) outs(%e31 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %v33 = linalg.matmul ins(%v28, %v30 : tensor<32x128xf32>, tensor<128x128xf32>) outs(%v32 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %e34 = tensor.empty() : tensor<32x128xf32>
  %v35 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v33, %bq : tensor<32x128xf32>, tensor<128xf32>) outs(%e34 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %v36 = tensor.expand_shape %v35 [[0], [1, 2]] output_shape [32, 4, 32] : tensor<32x128xf32> into tensor<32x4x32xf32>
  %e37 = tensor.empty() : tensor<4x32x32xf32>
  %v38 = linalg.transpose ins(%v36 : tensor<32x4x32xf32>) outs(%e37 : tensor<4x32x32xf32>) permutation = [1, 0, 2]

  // Linear layer k: the weights are stored as outputs x inputs.
  %e39 = tensor.empty() : tensor<128x128xf32>
  %v40 = linalg.transpose ins(%wk : tensor<128x128xf32>) outs(%e39 : tensor<128x128xf32>) permutation = [1, 0]
  %e41 = tensor.empty() : tensor<32x128xf32>
  %v42 = linalg.fill ins(%zero : f32) outs(%e41 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %v43 = linalg.matmul ins(%v28, %v40 : tensor<32x128xf32>, tensor<128x128xf32>) outs(%v42 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %e44 = tensor.empty() : tensor<32x128xf32>
  %v45 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v43, %bk : tensor<32x128xf32>, tensor<128xf32>) outs(%e44 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %v46 = tensor.expand_shape %v45 [[0], [1, 2]] output_shape [32, 4, 32] : tensor<32x128xf32> into tensor<32x4x32xf32>
  %e47 = tensor.empty() : tensor<4x32x32xf32>
  %v48 = linalg.transpose ins(%v46 : tensor<32x4x32xf32>) outs(%e47 : tensor<4x32x32xf32>) permutation = [1, 0, 2]

  // Linear layer v: the weights are stored as outputs x inputs.
  %e49 = tensor.empty() : tensor<128x128xf32>
  %v50 = linalg.transpose ins(%wv : tensor<128x128xf32>) outs(%e49 : tensor<128x128xf32>) permutation = [1, 0]
  %e51 = tensor.empty() : tensor<32x128xf32>
  %v52 = linalg.fill ins(%zero : f32) outs(%e51 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %v53 = linalg.matmul ins(%v28, %v50 : tensor<32x128xf32>, tensor<128x128xf32>) outs(%v52 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %e54 = tensor.empty() : tensor<32x128xf32>
  %v55 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v53, %bv : tensor<32x128xf32>, tensor<128xf32>) outs(%e54 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %v56 = tensor.expand_shape %v55 [[0], [1, 2]] output_shape [32, 4, 32] : tensor<32x128xf32> into tensor<32x4x32xf32>
  %e57 = tensor.empty() : tensor<4x32x32xf32>
  %v58 = linalg.transpose ins(%v56 : tensor<32x4x32xf32>) outs(%e57 : tensor<4x32x32xf32>) permutation = [1, 0, 2]

  // Scores.
  %e59 = tensor.empty() : tensor<4x32x32xf32>
  %v60 = linalg.transpose ins(%v48 : tensor<4x32x32xf32>) outs(%e59 : tensor<4x32x32xf32>) permutation = [0, 2, 1]
  %e61 = tensor.empty() : tensor<4x32x32xf32>
  %v62 = linalg.fill ins(%zero : f32) outs(%e61 : tensor<4x32x32xf32>) -> tensor<4x32x32xf32>
  %v63 = linalg.batch_matmul ins(%v38, %v60 : tensor<4x32x32xf32>, tensor<4x32x32xf32>) outs(%v62 : tensor<4x32x32xf32>) -> tensor<4x32x32xf32>
  %e64 = tensor.empty() : tensor<4x32x32xf32>
  %v65 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v63 : tensor<4x32x32xf32>) outs(%e64 : tensor<4x32x32xf32>) {
  ^bb0(%a: f32, %o: f32):
    %t = arith.truncf %scale : f64 to f32
    %r = arith.mulf %a, %t : f32
    linalg.yield %r : f32
  } -> tensor<4x32x32xf32>

  // Softmax. The maximum comes with an index that nothing reads.
  %e66 = tensor.empty() : tensor<4x32xi64>
  %v67 = linalg.fill ins(%none : i64) outs(%e66 : tensor<4x32xi64>) -> tensor<4x32xi64>
  %e68 = tensor.empty() : tensor<4x32xf32>
  %v69 = linalg.fill ins(%lowest : f32) outs(%e68 : tensor<4x32xf32>) -> tensor<4x32xf32>
  %v70:2 = linalg.generic {indexing_maps = [#map3, #map4, #map4], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%v65 : tensor<4x32x32xf32>) outs(%v69, %v67 : tensor<4x32xf32>, tensor<4x32xi64>) {
  ^bb0(%a: f32, %o: f32, %at: i64):
    %i = linalg.index 2 : index
    %here = arith.index_cast %i : index to i64
    %r = arith.maximumf %a, %o : f32
    %p = arith.cmpf ogt, %a, %o : f32
    %where = arith.select %p, %here, %at : i64
    linalg.yield %r, %where : f32, i64
  } -> (tensor<4x32xf32>, tensor<4x32xi64>)
  %v71 = tensor.expand_shape %v70#0 [[0], [1, 2]] output_shape [4, 32, 1] : tensor<4x32xf32> into tensor<4x32x1xf32>
  %e72 = tensor.empty() : tensor<4x32x32xf32>
  %v73 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v65, %v71 : tensor<4x32x32xf32>, tensor<4x32x1xf32>) outs(%e72 : tensor<4x32x32xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<4x32x32xf32>
  %e74 = tensor.empty() : tensor<4x32x32xf32>
  %v75 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v73 : tensor<4x32x32xf32>) outs(%e74 : tensor<4x32x32xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> tensor<4x32x32xf32>
  %e76 = tensor.empty() : tensor<4x32x1xf32>
  %v77 = linalg.fill ins(%zero : f32) outs(%e76 : tensor<4x32x1xf32>) -> tensor<4x32x1xf32>
  %v78 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%v75 : tensor<4x32x32xf32>) outs(%v77 : tensor<4x32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<4x32x1xf32>
  %e79 = tensor.empty() : tensor<4x32x32xf32>
  %v80 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v75, %v78 : tensor<4x32x32xf32>, tensor<4x32x1xf32>) outs(%e79 : tensor<4x32x32xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.divf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<4x32x32xf32>

  // Values.
  %e81 = tensor.empty() : tensor<4x32x32xf32>
  %v82 = linalg.fill ins(%zero : f32) outs(%e81 : tensor<4x32x32xf32>) -> tensor<4x32x32xf32>
  %v83 = linalg.batch_matmul ins(%v80, %v58 : tensor<4x32x32xf32>, tensor<4x32x32xf32>) outs(%v82 : tensor<4x32x32xf32>) -> tensor<4x32x32xf32>
  %e84 = tensor.empty() : tensor<32x4x32xf32>
  %v85 = linalg.transpose ins(%v83 : tensor<4x32x32xf32>) outs(%e84 : tensor<32x4x32xf32>) permutation = [1, 0, 2]
  %v86 = tensor.collapse_shape %v85 [[0], [1, 2]] : tensor<32x4x32xf32> into tensor<32x128xf32>

  // Linear layer o: the weights are stored as outputs x inputs.
  %e87 = tensor.empty() : tensor<128x128xf32>
  %v88 = linalg.transpose ins(%wo : tensor<128x128xf32>) outs(%e87 : tensor<128x128xf32>) permutation = [1, 0]
  %e89 = tensor.empty() : tensor<32x128xf32>
  %v90 = linalg.fill ins(%zero : f32) outs(%e89 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %v91 = linalg.matmul ins(%v86, %v88 : tensor<32x128xf32>, tensor<128x128xf32>) outs(%v90 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %e92 = tensor.empty() : tensor<32x128xf32>
  %v93 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v91, %bo : tensor<32x128xf32>, tensor<128xf32>) outs(%e92 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e94 = tensor.empty() : tensor<32x128xf32>
  %v95 = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%x, %v93 : tensor<32x128xf32>, tensor<32x128xf32>) outs(%e94 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>

  // Layer norm 2.
  %e96 = tensor.empty() : tensor<32x1xf32>
  %v97 = linalg.fill ins(%zero : f32) outs(%e96 : tensor<32x1xf32>) -> tensor<32x1xf32>
  %v98 = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%v95 : tensor<32x128xf32>) outs(%v97 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e99 = tensor.empty() : tensor<32x1xf32>
  %v100 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v98 : tensor<32x1xf32>) outs(%e99 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.divf %a, %width : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e101 = tensor.empty() : tensor<32x128xf32>
  %v102 = linalg.generic {indexing_maps = [#map1, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v100 : tensor<32x1xf32>) outs(%e101 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<32x128xf32>
  %e103 = tensor.empty() : tensor<32x128xf32>
  %v104 = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v95, %v102 : tensor<32x128xf32>, tensor<32x128xf32>) outs(%e103 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e105 = tensor.empty() : tensor<32x128xf32>
  %v106 = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v104, %v104 : tensor<32x128xf32>, tensor<32x128xf32>) outs(%e105 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e107 = tensor.empty() : tensor<32x1xf32>
  %v108 = linalg.fill ins(%zero : f32) outs(%e107 : tensor<32x1xf32>) -> tensor<32x1xf32>
  %v109 = linalg.generic {indexing_maps = [#map0, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%v106 : tensor<32x128xf32>) outs(%v108 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e110 = tensor.empty() : tensor<32x1xf32>
  %v111 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v109 : tensor<32x1xf32>) outs(%e110 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.divf %a, %width : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e112 = tensor.empty() : tensor<32x1xf32>
  %v113 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v111 : tensor<32x1xf32>) outs(%e112 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %t = arith.truncf %epsilon : f64 to f32
    %r = arith.addf %a, %t : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e114 = tensor.empty() : tensor<32x1xf32>
  %v115 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v113 : tensor<32x1xf32>) outs(%e114 : tensor<32x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = math.rsqrt %a : f32
    linalg.yield %r : f32
  } -> tensor<32x1xf32>
  %e116 = tensor.empty() : tensor<32x128xf32>
  %v117 = linalg.generic {indexing_maps = [#map1, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v115 : tensor<32x1xf32>) outs(%e116 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<32x128xf32>
  %e118 = tensor.empty() : tensor<32x128xf32>
  %v119 = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v104, %v117 : tensor<32x128xf32>, tensor<32x128xf32>) outs(%e118 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e120 = tensor.empty() : tensor<32x128xf32>
  %v121 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v119, %gamma2 : tensor<32x128xf32>, tensor<128xf32>) outs(%e120 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e122 = tensor.empty() : tensor<32x128xf32>
  %v123 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v121, %beta2 : tensor<32x128xf32>, tensor<128xf32>) outs(%e122 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>

  // Linear layer up: the weights are stored as outputs x inputs.
  %e124 = tensor.empty() : tensor<128x512xf32>
  %v125 = linalg.transpose ins(%wup : tensor<512x128xf32>) outs(%e124 : tensor<128x512xf32>) permutation = [1, 0]
  %e126 = tensor.empty() : tensor<32x512xf32>
  %v127 = linalg.fill ins(%zero : f32) outs(%e126 : tensor<32x512xf32>) -> tensor<32x512xf32>
  %v128 = linalg.matmul ins(%v123, %v125 : tensor<32x128xf32>, tensor<128x512xf32>) outs(%v127 : tensor<32x512xf32>) -> tensor<32x512xf32>
  %e129 = tensor.empty() : tensor<32x512xf32>
  %v130 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v128, %bup : tensor<32x512xf32>, tensor<512xf32>) outs(%e129 : tensor<32x512xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x512xf32>

  // GELU.
  %e131 = tensor.empty() : tensor<32x512xf32>
  %v132 = linalg.generic {indexing_maps = [#map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v130 : tensor<32x512xf32>) outs(%e131 : tensor<32x512xf32>) {
  ^bb0(%a: f32, %o: f32):
    %s = arith.divf %a, %root2 : f32
    %f = math.erf %s : f32
    %g = arith.addf %f, %one : f32
    %h = arith.mulf %g, %half : f32
    %r = arith.mulf %a, %h : f32
    linalg.yield %r : f32
  } -> tensor<32x512xf32>

  // Linear layer down: the weights are stored as outputs x inputs.
  %e133 = tensor.empty() : tensor<512x128xf32>
  %v134 = linalg.transpose ins(%wdown : tensor<128x512xf32>) outs(%e133 : tensor<512x128xf32>) permutation = [1, 0]
  %e135 = tensor.empty() : tensor<32x128xf32>
  %v136 = linalg.fill ins(%zero : f32) outs(%e135 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %v137 = linalg.matmul ins(%v132, %v134 : tensor<32x512xf32>, tensor<512x128xf32>) outs(%v136 : tensor<32x128xf32>) -> tensor<32x128xf32>
  %e138 = tensor.empty() : tensor<32x128xf32>
  %v139 = linalg.generic {indexing_maps = [#map0, #map2, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v137, %bdown : tensor<32x128xf32>, tensor<128xf32>) outs(%e138 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  %e140 = tensor.empty() : tensor<32x128xf32>
  %v141 = linalg.generic {indexing_maps = [#map0, #map0, #map0], iterator_types = ["parallel", "parallel"]}
      ins(%v95, %v139 : tensor<32x128xf32>, tensor<32x128xf32>) outs(%e140 : tensor<32x128xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<32x128xf32>
  return %v141 : tensor<32x128xf32>
}
