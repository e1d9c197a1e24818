// Lanes that LLVM would pack, masks in memory, and allocations whose scope is a loop.
func.func @keep(%slot: memref<vector<[4]xi1>>, %mask: vector<[4]xi1>) {
  memref.store %mask, %slot[] : memref<vector<[4]xi1>>
  return
}

func.func @fill(%m: memref<?xi1>, %count: index) {
  %c0 = arith.constant 0 : index
  %mask = vector.create_mask %count : vector<8xi1>
  vector.store %mask, %m[%c0] : memref<?xi1>, vector<8xi1>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %slot = memref.alloca() : memref<vector<[4]xi1>>
  %mask = vector.create_mask %c3 : vector<[4]xi1>
  func.call @keep(%slot, %mask) : (memref<vector<[4]xi1>>, vector<[4]xi1>) -> ()
  %back = memref.load %slot[] : memref<vector<[4]xi1>>
  vector.print %back : vector<[4]xi1>

  scf.for %i = %c0 to %c3 step %c1 {
    %size = arith.addi %c8, %i : index
    %flags = memref.alloca(%size) : memref<?xi1>
    func.call @fill(%flags, %i) : (memref<?xi1>, index) -> ()
    %second = memref.load %flags[%c1] : memref<?xi1>
    vector.print %second : i1
    memref.alloca_scope {
      %fixed = memref.alloca() : memref<8xi1>
      %any = memref.cast %fixed : memref<8xi1> to memref<?xi1>
      func.call @fill(%any, %i) : (memref<?xi1>, index) -> ()
      %some = vector.load %fixed[%c0] : memref<8xi1>, vector<3xi1>
      vector.print %some : vector<3xi1>
    }
  }

  // The counter would wrap around on its way past the bound.
  %from = arith.constant 100 : i8
  %below = arith.constant 127 : i8
  %step = arith.constant 20 : i8
  scf.for %i = %from to %below step %step : i8 {
    vector.print %i : i8
  }
  return
}
