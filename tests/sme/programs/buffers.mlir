// Vectors that LLVM has no registers for: in a memref, through calls and loops, and of 128-bit elements.
// RUN: check %s --convert-arm-sme-to-llvm --function main --svl 128,512
!tile = vector<[4]x[4]xi32>
!tall = vector<[4]x3xi32>
!quads = vector<[1]x[1]xi128>

func.func private @pick(%tiles: memref<3x!tile>, %i: index) -> !tile {
  %tile = memref.load %tiles[%i] : memref<3x!tile>
  return %tile : !tile
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %lanes = vector.step : vector<[4]xindex>
  %v = arith.index_cast %lanes : vector<[4]xindex> to vector<[4]xi32>
  %rows = vector.broadcast %v : vector<[4]xi32> to !tile
  %tiles = memref.alloca() : memref<3x!tile>
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %rows) -> !tile {
    memref.store %t, %tiles[%i] : memref<3x!tile>
    %next = vector.outerproduct %v, %v, %t : vector<[4]xi32>, vector<[4]xi32>
    scf.yield %next : !tile
  }
  %picked = call @pick(%tiles, %c2) : (memref<3x!tile>, index) -> !tile
  %column_sums = vector.multi_reduction <add>, %picked, %v [0] : !tile to vector<[4]xi32>
  vector.print %column_sums : vector<[4]xi32>
  %sums, %totals = vector.scan <add>, %last, %v {inclusive = false, reduction_dim = 1} : !tile, vector<[4]xi32>
  vector.print %sums : !tile
  vector.print %totals : vector<[4]xi32>

  %wide = vector.broadcast %v : vector<[4]xi32> to vector<3x[4]xi32>
  %tall = vector.transpose %wide, [1, 0] : vector<3x[4]xi32> to !tall
  %pair:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %tall, %y = %tall) -> (!tall, !tall) {
    %sum = arith.addi %x, %y : !tall
    scf.yield %y, %sum : !tall, !tall
  }
  vector.print %pair#1 : !tall
  %flat = vector.shape_cast %pair#0 : !tall to vector<[12]xi32>
  vector.print %flat : vector<[12]xi32>

  %quad = vector.bitcast %v : vector<[4]xi32> to vector<[1]xi128>
  %square = vector.outerproduct %quad, %quad : vector<[1]xi128>, vector<[1]xi128>
  %column = arm_sme.extract_tile_slice %square[%c0] layout<vertical> : vector<[1]xi128> from !quads
  %changed = arm_sme.insert_tile_slice %quad, %square[%c0] layout<vertical> : vector<[1]xi128> into !quads
  %flipped = vector.transpose %changed, [1, 0] : !quads to !quads
  %row = vector.extract %flipped[0] : vector<[1]xi128> from !quads
  %both = arith.xori %row, %column : vector<[1]xi128>
  %words = vector.bitcast %both : vector<[1]xi128> to vector<[4]xi32>
  vector.print %words : vector<[4]xi32>
  return
}
