// RUN: run %s --svl 128 --entry apart
// RUN: run %s --svl 128 --entry overlapping
// RUN: run %s --svl 128 --entry uncopied
// RUN: run %s --svl 128 --entry intrinsics

// za1.s is made of za1.d and za5.d, so za2.d is apart from it.
func.func @apart() -> vector<[4]xi32> {
  %c1 = arith.constant 1 : index
  %v = arith.constant dense<7> : vector<[4]xi32>
  %empty = arm_sme.get_tile {tile_id = 1 : i32} : vector<[4]x[4]xi32>
  %words = arm_sme.insert_tile_slice %v, %empty[%c1] {tile_id = 1 : i32} : vector<[4]xi32> into vector<[4]x[4]xi32>
  %doubles = arm_sme.zero {tile_id = 2 : i32} : vector<[2]x[2]xi64>
  %row = arm_sme.extract_tile_slice %words[%c1] {tile_id = 1 : i32} : vector<[4]xi32> from vector<[4]x[4]xi32>
  return %row : vector<[4]xi32>
}

func.func @overlapping() -> vector<[4]xi32> {
  %c1 = arith.constant 1 : index
  %v = arith.constant dense<7> : vector<[4]xi32>
  %empty = arm_sme.get_tile {tile_id = 1 : i32} : vector<[4]x[4]xi32>
  %words = arm_sme.insert_tile_slice %v, %empty[%c1] {tile_id = 1 : i32} : vector<[4]xi32> into vector<[4]x[4]xi32>
  %doubles = arm_sme.zero {tile_id = 5 : i32} : vector<[2]x[2]xi64>
  %row = arm_sme.extract_tile_slice %words[%c1] {tile_id = 1 : i32} : vector<[4]xi32> from vector<[4]x[4]xi32>
  return %row : vector<[4]xi32>
}

// An edge moves nothing.
func.func @uncopied() -> vector<[4]xi32> {
  %c1 = arith.constant 1 : index
  %zero = arm_sme.zero {tile_id = 0 : i32} : vector<[4]x[4]xi32>
  cf.br ^next(%zero : vector<[4]x[4]xi32>)
^next(%tile: vector<[4]x[4]xi32>):
  %row = arm_sme.extract_tile_slice %tile[%c1] {tile_id = 3 : i32} : vector<[4]xi32> from vector<[4]x[4]xi32>
  return %row : vector<[4]xi32>
}

func.func @clear_own() attributes {arm_new_za} {
  "arm_sme.intr.zero"() <{tile_mask = 255 : i32}> : () -> ()
  return
}

func.func @clear_shared() attributes {arm_inout_za} {
  "arm_sme.intr.zero"() <{tile_mask = 32 : i32}> : () -> ()
  return
}

// Rows 1 and 3 of za1.s are za5.d. The index of a slice wraps around.
func.func @intrinsics() -> vector<[4]xf32> attributes {arm_new_za} {
  %c6 = arith.constant 6 : i32
  %all = arith.constant dense<true> : vector<[4]xi1>
  %steps = vector.step : vector<[4]xindex>
  %numbers = arith.index_cast %steps : vector<[4]xindex> to vector<[4]xi32>
  %v = arith.sitofp %numbers : vector<[4]xi32> to vector<[4]xf32>
  "arm_sme.intr.mopa"(%all, %all, %v, %v) <{tile_id = 1 : i32}> : (vector<[4]xi1>, vector<[4]xi1>, vector<[4]xf32>, vector<[4]xf32>) -> ()
  call @clear_own() : () -> ()
  call @clear_shared() : () -> ()
  %column = "arm_sme.intr.read.vert"(%v, %all, %c6) <{tile_id = 1 : i32}> : (vector<[4]xf32>, vector<[4]xi1>, i32) -> vector<[4]xf32>
  return %column : vector<[4]xf32>
}
