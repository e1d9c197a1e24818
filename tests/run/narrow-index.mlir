// `index` has the width that the module states: it wraps there, and a negative stride keeps its sign.
// OUTPUT: 32
// OUTPUT: 2
// OUTPUT: 20
// OUTPUT: -1

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  memref.global "private" constant @data : memref<3xi32> = dense<[10, 20, 30]>

  func.func @main() {
    %bits = index.sizeof
    vector.print %bits : index

    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %all_ones = arith.constant 4294967295 : index
    %two = arith.addi %c3, %all_ones : index
    vector.print %two : index

    %data = memref.get_global @data : memref<3xi32>
    %reversed = memref.subview %data[%two] [3] [%all_ones] : memref<3xi32> to memref<3xi32, strided<[?], offset: ?>>
    %middle = memref.load %reversed[%c1] : memref<3xi32, strided<[?], offset: ?>>
    vector.print %middle : i32

    %base, %offset, %size, %stride = memref.extract_strided_metadata %reversed
      : memref<3xi32, strided<[?], offset: ?>> -> memref<i32>, index, index, index
    %signed = arith.index_cast %stride : index to i64
    vector.print %signed : i64
    return
  }
}
