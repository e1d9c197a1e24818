// This is how mlir-opt 22 prints these, trailing blanks included.
// ROUNDTRIP

#map = affine_map<(d0, d1) -> (d1, d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d2, d0)>
#map3 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @f(%arg0: tensor<4x4xf32>, %arg1: memref<4x4xf32>, %arg2: tensor<4xf32>, %arg3: f32, %arg4: memref<4x4xi1>, %arg5: memref<4x4xcomplex<f32>>, %arg6: memref<4x4xi8>, %arg7: memref<4x4xui8>, %arg8: memref<4x4xindex>, %arg9: memref<1x4x4xf32>, %arg10: f64, %arg11: i32, %arg12: memref<4x4xf16>, %arg13: memref<4x4xbf16>, %arg14: i64) {
    %mapped = linalg.map { arith.addf } ins(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) {foo}
    %mapped_0 = linalg.map { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>)
    %mapped_1 = linalg.map outs(%arg0 : tensor<4x4xf32>)
      (%init: f32) {
        linalg.yield %arg3 : f32
      }
    linalg.map ins(%arg1 : memref<4x4xf32>) outs(%arg1 : memref<4x4xf32>) {foo}
      (%in: f32, %init: f32) {
        %0 = arith.addf %in, %init : f32
        linalg.yield %0 : f32
      }
    %reduced = linalg.reduce { arith.subf } ins(%arg0 : tensor<4x4xf32>) outs(%arg2 : tensor<4xf32>) dimensions = [1]  {foo}
    %reduced_2 = linalg.reduce ins(%arg0 : tensor<4x4xf32>) outs(%arg2 : tensor<4xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %0 = arith.subf %in, %init : f32
        linalg.yield %0 : f32
      }
    %transposed = linalg.transpose ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) permutation = [1, 0]  {foo}
    %broadcasted = linalg.broadcast ins(%arg2 : tensor<4xf32>) outs(%arg0 : tensor<4x4xf32>) dimensions = [1] 
    linalg.elementwise kind=#linalg.elementwise_kind<add> ins(%arg1, %arg1 : memref<4x4xf32>, memref<4x4xf32>) outs(%arg1 : memref<4x4xf32>)
    linalg.elementwise kind=#linalg.elementwise_kind<exp> indexing_maps = [#map, #map1] {foo} ins(%arg1 : memref<4x4xf32>) outs(%arg1 : memref<4x4xf32>)
    linalg.matmul ins(%arg4, %arg4 : memref<4x4xi1>, memref<4x4xi1>) outs(%arg4 : memref<4x4xi1>)
    linalg.matmul {cast = #linalg.type_fn<cast_signed>} ins(%arg5, %arg5 : memref<4x4xcomplex<f32>>, memref<4x4xcomplex<f32>>) outs(%arg5 : memref<4x4xcomplex<f32>>)
    linalg.matmul indexing_maps = [#map2, #map3, #map4] {cast = #linalg.type_fn<cast_unsigned>} ins(%arg6, %arg4 : memref<4x4xi8>, memref<4x4xi1>) outs(%arg1 : memref<4x4xf32>)
    linalg.contract indexing_maps = [#map2, #map3, #map4] ins(%arg6, %arg4 : memref<4x4xi8>, memref<4x4xi1>) outs(%arg1 : memref<4x4xf32>)
    linalg.copy {cast = #linalg.type_fn<cast_signed>} ins(%arg12 : memref<4x4xf16>) outs(%arg1 : memref<4x4xf32>)
    linalg.conv_1d_nwc_wcf ins(%arg9, %arg9 : memref<1x4x4xf32>, memref<1x4x4xf32>) outs(%arg9 : memref<1x4x4xf32>)
    linalg.conv_1d_nwc_wcf {dilations = dense<1> : tensor<1xi64>, strides = dense<1> : vector<1xi64>} ins(%arg9, %arg9 : memref<1x4x4xf32>, memref<1x4x4xf32>) outs(%arg9 : memref<1x4x4xf32>)
    linalg.reciprocal ins(%arg1 : memref<4x4xf32>) outs(%arg1 : memref<4x4xf32>)
    return
  }
}

