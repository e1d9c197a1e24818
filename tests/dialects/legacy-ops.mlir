// RUN: opt %s

func.func @f(%x: i32, %i: index, %tile: vector<[4]x[4]xi32>, %single: vector<i32>) {
  %v = vector.splat %x : vector<[4]xi32>
  %generic = "vector.splat"(%x) : (i32) -> vector<2xi32>
  %lane = vector.extractelement %v[%i : index] : vector<[4]xi32>
  %other = vector.insertelement %x, %v[%x : i32] : vector<[4]xi32>
  %set = vector.insertelement %lane, %single[] : vector<i32>
  %row = arm_sme.move_vector_to_tile_slice %v, %tile, %i : vector<[4]xi32> into vector<[4]x[4]xi32>
  %column = arm_sme.move_tile_slice_to_vector %row[%i] layout<vertical> : vector<[4]xi32> from vector<[4]x[4]xi32>
  return
}
