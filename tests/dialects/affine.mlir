// This is how mlir-opt 22 prints these.
// ROUNDTRIP

#map = affine_map<(d0)[s0] -> (d0 floordiv 2 + s0)>
#map1 = affine_map<()[s0] -> (s0, 4)>
#map2 = affine_map<(d0) -> (d0, 0)>
#map3 = affine_map<(d0) -> (d0)>
#map4 = affine_map<(d0)[s0] -> (d0 + 8, s0)>
#map5 = affine_map<()[s0] -> (0, s0)>
#map6 = affine_map<()[s0] -> (s0 - 1)>
#set = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>
#set1 = affine_set<(d0) : (d0 == 0)>
module {
  func.func @maps(%arg0: index, %arg1: index) {
    %0 = affine.apply #map(%arg0)[%arg1] {note}
    %1 = affine.min #map1()[%arg1]
    %2 = affine.max #map2(%arg0) {note}
    %3:3 = affine.delinearize_index %arg0 into (%arg1, 4) : index, index, index
    %4 = affine.linearize_index disjoint [%3#0, %3#1] by (2, %arg1) : index
    %5 = affine.linearize_index [%arg0] by () {note} : index
    return
  }
  func.func @loops(%arg0: index, %arg1: f32) {
    affine.for %arg2 = -2 to %arg0 step 3 {
      affine.for %arg3 = #map3(%arg2) to min #map4(%arg2)[%arg0] {
      } {note}
      affine.for %arg3 = max #map5()[%arg0] to #map6()[%arg0] {
        affine.if #set(%arg3)[%arg0] {
        } else {
        } {note}
      }
    }
    %0 = affine.for %arg2 = 0 to 4 iter_args(%arg3 = %arg1) -> (f32) {
      %2 = affine.if #set1(%arg2) -> f32 {
        affine.yield %arg3 : f32
      } else {
        affine.yield %arg1 : f32
      }
      affine.yield %2 : f32
    }
    affine.parallel (%arg2, %arg3) = (0, max(%arg0, 1)) to (min(symbol(%arg0) * 2, symbol(%arg0) + 1, 9), 8) step (1, 2) {
    } {note}
    %1:2 = affine.parallel (%arg2) = (0) to (symbol(%arg0)) reduce ("addf", "assign") -> (f32, index) {
      affine.yield %arg1, %arg2 : f32, index
    }
    affine.parallel () = () to () {
    }
    return
  }
  func.func @accesses(%arg0: memref<?x8xf32>, %arg1: memref<1xi32>, %arg2: memref<f32>, %arg3: index) {
    affine.for %arg4 = 0 to 8 {
      %0 = arith.muli %arg3, %arg3 : index
      %dim = memref.dim %arg0, %arg3 : memref<?x8xf32>
      %1 = affine.load %arg0[-%arg4 + symbol(%0), (%arg4 + 1) mod 8] : memref<?x8xf32>
      affine.store %1, %arg2[] {note} : memref<f32>
      %2 = affine.vector_load %arg0[symbol(%dim) - 1, 0] : memref<?x8xf32>, vector<4xf32>
      affine.vector_store %2, %arg0[%arg4, 4] : memref<?x8xf32>, vector<4xf32>
      affine.prefetch %arg0[%arg4 + 1, 0], read, locality<3>, data : memref<?x8xf32>
      affine.dma_start %arg0[%arg4, 0], %arg0[0, %arg4], %arg1[0], %arg3, %arg3, %arg3 : memref<?x8xf32>, memref<?x8xf32>, memref<1xi32>
      affine.dma_wait %arg1[0], %arg3 : memref<1xi32>
    }
    return
  }
}
