// This is how mlir-opt 22 prints these.
// ROUNDTRIP

#map = affine_map<(d0, d1) -> (d1, d0)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0) -> ()>
module {
  func.func @vector(%arg0: memref<4x8xf32>, %arg1: tensor<?x?xf32>, %arg2: index, %arg3: f32, %arg4: vector<[4]x2xi1>) {
    %0 = vector.load %arg0[%arg2, %arg2] {nontemporal = true} : memref<4x8xf32>, vector<2x4xf32>
    vector.store %0, %arg0[%arg2, %arg2] : memref<4x8xf32>, vector<2x4xf32>
    %1 = vector.extract %0[%arg2] : vector<4xf32> from vector<2x4xf32>
    %2 = vector.insert %arg3, %0 [1, %arg2] : f32 into vector<2x4xf32>
    %3 = vector.broadcast %1 : vector<4xf32> to vector<3x4xf32>
    %4 = vector.from_elements %arg3, %arg3 : vector<2xf32>
    %5 = vector.transfer_read %arg0[%arg2, %arg2], %arg3 {in_bounds = [true]} : memref<4x8xf32>, vector<4xf32>
    %6 = vector.transfer_read %arg1[%arg2, %arg2], %arg3, %arg4 {permutation_map = #map} : tensor<?x?xf32>, vector<2x[4]xf32>
    vector.transfer_write %5, %arg0[%arg2, %arg2] : vector<4xf32>, memref<4x8xf32>
    %7 = vector.transfer_write %0, %arg1[%arg2, %arg2] {in_bounds = [true, false]} : vector<2x4xf32>, tensor<?x?xf32>
    vector.print %4 : vector<2xf32>
    vector.print %arg3 : f32 punctuation <no_punctuation>
    vector.print punctuation <comma>
    vector.print str "done\0A"
    return
  }
  func.func @linalg(%arg0: memref<4xf32>, %arg1: tensor<4xf32>, %arg2: f32) {
    linalg.fill ins(%arg2 : f32) outs(%arg0 : memref<4xf32>)
    %0 = linalg.fill {note} ins(%arg2 : f32) outs(%arg1 : tensor<4xf32>) -> tensor<4xf32>
    linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel"]} outs(%arg0 : memref<4xf32>) {
    ^bb0(%out: f32):
      linalg.yield %arg2 : f32
    }
    %1:2 = linalg.generic {doc = "d", indexing_maps = [#map2, #map1, #map1], iterator_types = ["reduction"]} ins(%arg2 : f32) outs(%arg1, %0 : tensor<4xf32>, tensor<4xf32>) attrs =  {note} {
    ^bb0(%in: f32, %out: f32, %out_0: f32):
      linalg.yield %in, %out_0 : f32, f32
    } -> (tensor<4xf32>, tensor<4xf32>)
    return
  }
}
