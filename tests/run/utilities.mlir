// RUN: run %s

memref.global "private" @ints : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>
memref.global "private" @other_ints : memref<2x2xi32> = dense<[[1, 0], [3, 5]]>
memref.global "private" @row : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global "private" @floats : memref<4xf32> = dense<[1.0, -1000.0, 3.0, 0x7F800000]>
memref.global "private" @near_floats : memref<4xf32> = dense<[1.0000001, -1000.0001, 3.0001, 0x7F800000]>

func.func private @verifyMemRefI32(memref<*xi32>, memref<*xi32>) -> i64 attributes {llvm.emit_c_interface}
func.func private @verifyMemRefF32(memref<*xf32>, memref<*xf32>) -> i64 attributes {llvm.emit_c_interface}

func.func @main() {
  %0 = memref.get_global @ints : memref<2x2xi32>
  %1 = memref.get_global @other_ints : memref<2x2xi32>
  %2 = memref.get_global @row : memref<4xi32>
  %3 = memref.get_global @floats : memref<4xf32>
  %4 = memref.get_global @near_floats : memref<4xf32>
  %ints = memref.cast %0 : memref<2x2xi32> to memref<*xi32>
  %other_ints = memref.cast %1 : memref<2x2xi32> to memref<*xi32>
  %row = memref.cast %2 : memref<4xi32> to memref<*xi32>
  %floats = memref.cast %3 : memref<4xf32> to memref<*xf32>
  %near_floats = memref.cast %4 : memref<4xf32> to memref<*xf32>
  %none = call @verifyMemRefI32(%ints, %ints) : (memref<*xi32>, memref<*xi32>) -> i64
  %two = call @verifyMemRefI32(%ints, %other_ints) : (memref<*xi32>, memref<*xi32>) -> i64
  %unlike = call @verifyMemRefI32(%ints, %row) : (memref<*xi32>, memref<*xi32>) -> i64
  // The third is too far, and an infinity is never right.
  %last_two = call @verifyMemRefF32(%floats, %near_floats) : (memref<*xf32>, memref<*xf32>) -> i64
  vector.print %none : i64
  vector.print %two : i64
  vector.print %unlike : i64
  vector.print %last_two : i64
  return
}
