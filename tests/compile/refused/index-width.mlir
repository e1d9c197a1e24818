// Every size and descriptor would have the wrong width.
// RUN: compile %s --emit llvm-ir
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
  func.func @at(%m: memref<?xindex>, %i: index) -> index {
    %element = memref.load %m[%i] : memref<?xindex>
    return %element : index
  }
}
