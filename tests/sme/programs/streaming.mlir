// What streaming mode forbids, and what llc gets wrong there.
// RUN: run %s --svl 256

func.func @clobber(%m: memref<64x64xf32>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %twos = arith.constant dense<2.0> : vector<[4]x[4]xf32>
  vector.store %twos, %m[%c0, %c0] : memref<64x64xf32>, vector<[4]x[4]xf32>
  return
}

func.func @lanes(%m: memref<64x64xf32>, %d: f64, %fixed: vector<4xf32>, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %steps = vector.step : vector<[4]xindex>
  %ints = arith.index_cast %steps : vector<[4]xindex> to vector<[4]xi32>
  %v = arith.sitofp %ints : vector<[4]xi32> to vector<[4]xf32>
  %mask = vector.create_mask %n : vector<[4]xi1>
  %tile = vector.outerproduct %v, %v : vector<[4]xf32>, vector<[4]xf32>
  // A leaf that must save its caller's ZA.
  call @clobber(%m) : (memref<64x64xf32>) -> ()
  %even = arith.addi %steps, %steps : vector<[4]xindex>
  vector.scatter %m[%c0, %c0] [%even], %mask, %v : memref<64x64xf32>, vector<[4]xindex>, vector<[4]xi1>, vector<[4]xf32>
  %gathered = vector.gather %m[%c0, %c0] [%steps], %mask, %v : memref<64x64xf32>, vector<[4]xindex>, vector<[4]xi1>, vector<[4]xf32> into vector<[4]xf32>
  vector.print %gathered : vector<[4]xf32>
  %threes = arith.constant dense<3.0> : vector<[4]xf32>
  %rest = arith.remf %v, %threes : vector<[4]xf32>
  %sum = vector.reduction <add>, %rest : vector<[4]xf32> into f32
  vector.print %sum : f32
  // The lanes after the last active one must be zeroed.
  %loaded = arm_sme.load_tile_slice %m[%c0, %c0], %mask, %tile, %n layout<vertical> : memref<64x64xf32>, vector<[4]xi1>, vector<[4]x[4]xf32>
  vector.print %loaded : vector<[4]x[4]xf32>
  // A float that is a lane of a spilled vector goes to a call.
  vector.print str "total\n"
  %total = vector.reduction <add>, %fixed : vector<4xf32> into f32
  %totals = vector.broadcast %total : f32 to vector<4xf32>
  vector.print %totals : vector<4xf32>
  %short = arith.truncf %d : f64 to bf16
  vector.print %short : bf16
  %shorts = arith.truncf %fixed : vector<4xf32> to vector<4xbf16>
  vector.print %shorts : vector<4xbf16>
  return
}

func.func @main() {
  %m = memref.alloc() : memref<64x64xf32>
  %d = arith.constant 1.00390625001 : f64
  %fixed = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : vector<4xf32>
  %c3 = arith.constant 3 : index
  call @lanes(%m, %d, %fixed, %c3) : (memref<64x64xf32>, f64, vector<4xf32>, index) -> ()
  return
}
