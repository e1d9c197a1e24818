func.func @fNUMBER(%data: memref<64xi32>, %n: index, %limit: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seed = arith.constant NUMBER : i32
  %sum = memref.alloca() : memref<i32>
  %pair = memref.alloca() : memref<2xi32>
  memref.store %seed, %sum[] : memref<i32>
  memref.store %seed, %pair[%c0] : memref<2xi32>
  memref.store %limit, %pair[%c1] : memref<2xi32>
  %low = memref.load %pair[%c0] : memref<2xi32>
  %high = memref.load %pair[%c1] : memref<2xi32>
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %data[%i] : memref<64xi32>
    %width = arith.subi %high, %low : i32
    %again = arith.subi %high, %low : i32
    %is_small = arith.cmpi slt, %x, %width : i32
    scf.if %is_small {
      %old = memref.load %sum[] : memref<i32>
      %scaled = arith.muli %x, %again : i32
      %new = arith.addi %old, %scaled : i32
      memref.store %new, %sum[] : memref<i32>
    }
  }
  %result = memref.load %sum[] : memref<i32>
  return %result : i32
}
