// Scalable vectors that LLVM has no type for, or too few registers.
!tile = vector<[4]x[4]xi32>
!nine = vector<9x[4]xi32>
!masks = vector<5x[4]xi1>

func.func @square(%tile: !tile) -> !tile {
  %squared = arith.muli %tile, %tile : !tile
  return %squared : !tile
}

func.func @choose(%mask: !masks, %rows: !nine) -> (!nine, !masks) {
  return %rows, %mask : !nine, !masks
}

// The two descriptors take more registers than results have.
func.func @beside(%row: vector<[4]xi32>, %m: memref<?x?xi32>) -> (memref<?x?xi32>, vector<[4]xi32>, memref<?x?xi32>) {
  return %m, %row, %m : memref<?x?xi32>, vector<[4]xi32>, memref<?x?xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c64 = arith.constant 64 : index
  %pad = arith.constant -1 : i32
  %m = memref.alloc(%c64, %c64) : memref<?x?xi32>
  %lanes = vector.step : vector<[4]xindex>
  %row = arith.index_cast %lanes : vector<[4]xindex> to vector<[4]xi32>

  %zero = arith.constant dense<0> : vector<i32>
  %sums, %total = vector.scan <add>, %row, %zero {inclusive = true, reduction_dim = 0} : vector<[4]xi32>, vector<i32>
  vector.print %sums : vector<[4]xi32>

  %product = vector.outerproduct %row, %sums : vector<[4]xi32>, vector<[4]xi32>
  %squared = func.call @square(%product) : (!tile) -> !tile
  %turned = vector.transpose %squared, [1, 0] : !tile to !tile
  vector.transfer_write %turned, %m[%c0, %c0] : !tile, memref<?x?xi32>
  %tall = vector.transfer_read %m[%c0, %c1], %pad : memref<?x?xi32>, vector<[4]x2xi32>
  %wide = vector.transpose %tall, [1, 0] : vector<[4]x2xi32> to vector<2x[4]xi32>
  vector.print %wide : vector<2x[4]xi32>

  %mask = vector.create_mask %c3, %c1 : !masks
  %rows = vector.broadcast %sums : vector<[4]xi32> to !nine
  %chosen:2 = func.call @choose(%mask, %rows) : (!masks, !nine) -> (!nine, !masks)
  %last = vector.extract %chosen#0[8] : vector<[4]xi32> from !nine
  vector.print %chosen#1 : !masks
  %all:3 = func.call @beside(%last, %m) : (vector<[4]xi32>, memref<?x?xi32>) -> (memref<?x?xi32>, vector<[4]xi32>, memref<?x?xi32>)
  vector.print %all#1 : vector<[4]xi32>

  %narrow = vector.create_mask %c0 : vector<[1]xi1>
  %true = arith.constant true
  %set = vector.insert %true, %narrow[0] : i1 into vector<[1]xi1>
  vector.print %set : vector<[1]xi1>
  memref.dealloc %all#2 : memref<?x?xi32>
  return
}
