// RUN: opt --cse --canonicalize %s

// A masked op is neither its unmasked twin nor one under another mask.
func.func @masked(%v: vector<4xi32>, %a: vector<4xi1>, %b: vector<4xi1>) -> (i32, i32, i32) {
  %all = vector.reduction <add>, %v : vector<4xi32> into i32
  %some = vector.mask %a { vector.reduction <add>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32
  %others = vector.mask %b { vector.reduction <add>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32
  %unused = vector.mask %b { vector.reduction <mul>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32
  return %all, %some, %others : i32, i32, i32
}

// A masked write stays, and separates the loads around it.
func.func @write(%m: memref<4xi32>, %v: vector<4xi32>, %mask: vector<4xi1>, %i: index) -> (i32, i32) {
  %before = memref.load %m[%i] : memref<4xi32>
  vector.mask %mask { vector.transfer_write %v, %m[%i] : vector<4xi32>, memref<4xi32> } : vector<4xi1>
  %after = memref.load %m[%i] : memref<4xi32>
  return %before, %after : i32, i32
}

// Tiles are shared until they have a place in ZA.
func.func @tiles(%m: memref<?x?xi32>, %i: index) {
  %a = arm_sme.zero : vector<[4]x[4]xi32>
  %b = arm_sme.zero : vector<[4]x[4]xi32>
  %c = arm_sme.zero {tile_id = 0 : i32} : vector<[4]x[4]xi32>
  %d = arm_sme.zero {tile_id = 0 : i32} : vector<[4]x[4]xi32>
  "test.use"(%a, %b, %c, %d) : (vector<[4]x[4]xi32>, vector<[4]x[4]xi32>, vector<[4]x[4]xi32>, vector<[4]x[4]xi32>) -> ()
  return
}
