// RUN: opt --arm-sve-legalize-vector-storage %s
func.func private @use(memref<vector<[2]xi1>>)
func.func @slots(%mask: vector<[4]xi1>, %lanes: vector<[8]xf32>) -> vector<[4]xi1> {
  %short = memref.alloca() : memref<vector<[4]xi1>>
  %escaping = memref.alloca() : memref<vector<[2]xi1>>
  %long = memref.alloca() : memref<vector<[8]xf32>>
  memref.store %mask, %short[] : memref<vector<[4]xi1>>
  memref.store %lanes, %long[] : memref<vector<[8]xf32>>
  call @use(%escaping) : (memref<vector<[2]xi1>>) -> ()
  %back = memref.load %short[] : memref<vector<[4]xi1>>
  return %back : vector<[4]xi1>
}
