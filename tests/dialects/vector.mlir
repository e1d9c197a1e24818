// ROUNDTRIP

#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @f(%arg0: vector<4x4xf32>, %arg1: vector<4xf32>, %arg2: vector<4xi1>, %arg3: vector<4x4xi1>, %arg4: memref<?xf32>, %arg5: index, %arg6: f32, %arg7: vector<[4]xf32>, %arg8: tensor<4xf32>, %arg9: vector<4xi32>, %arg10: vector<f32>) {
    %0 = vector.contract {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %arg0, %arg0, %arg0 {bar, foo} : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
    %1 = vector.outerproduct %arg1, %arg1 : vector<4xf32>, vector<4xf32>
    %2 = vector.outerproduct %arg1, %arg1, %arg0 {foo, kind = #vector.kind<add>} : vector<4xf32>, vector<4xf32>
    %3 = vector.mask %arg2, %arg1 { vector.transfer_read %arg4[%arg5], %arg6 : memref<?xf32>, vector<4xf32> } {foo} : vector<4xi1> -> vector<4xf32>
    vector.mask %arg2 { vector.transfer_write %arg1, %arg4[%arg5] : vector<4xf32>, memref<?xf32> } : vector<4xi1>
    vector.mask %arg2 { vector.yield } : vector<4xi1>
    %4 = vector.mask %arg2 { vector.yield %arg1 : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
    %vscale = vector.vscale
    %5 = vector.step : vector<4xindex>
    %6:4 = vector.to_elements %arg1 : vector<4xf32>
    %res1, %res2 = vector.deinterleave %arg1 : vector<4xf32> -> vector<2xf32>
    %c4 = arith.constant 4 : index
    %c4_vscale = arith.muli %vscale, %c4 : index
    %dest, %accumulated_value = vector.scan <add>, %arg1, %arg10 {inclusive = true, reduction_dim = 0 : i64} : vector<4xf32>, vector<f32>
    %7 = vector.reduction <add>, %arg1, %arg6 fastmath<reassoc> : vector<4xf32> into f32
    %8 = vector.mask %arg3 { vector.multi_reduction <add>, %arg0, %arg1 [0] : vector<4x4xf32> to vector<4xf32> } : vector<4x4xi1> -> vector<4xf32>
    %9 = vector.mask %arg2 { vector.reduction <add>, %arg1 : vector<4xf32> into f32 } : vector<4xi1> -> f32
    %10 = vector.scalable.extract %arg7[0] : vector<4xf32> from vector<[4]xf32>
    %11 = vector.shuffle %arg1, %arg1 [0, -1] : vector<4xf32>, vector<4xf32>
    return
  }
}
