// Accesses of whole vectors in a memref whose last stride is not 1, and through padded views.
memref.global "private" @numbers : memref<8xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7]>
memref.global "private" @matrix : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>

func.func @access(%m: memref<4xi32, strided<[?]>>, %mask: vector<4xi1>) {
  %zero = arith.constant 0 : index
  %nines = arith.constant dense<9> : vector<4xi32>
  %tens = arith.constant dense<[10, 20, 30, 40]> : vector<4xi32>
  %masked = vector.maskedload %m[%zero], %mask, %nines : memref<4xi32, strided<[?]>>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %masked : vector<4xi32>
  %expanded = vector.expandload %m[%zero], %mask, %nines : memref<4xi32, strided<[?]>>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %expanded : vector<4xi32>
  vector.maskedstore %m[%zero], %mask, %nines : memref<4xi32, strided<[?]>>, vector<4xi1>, vector<4xi32>
  vector.compressstore %m[%zero], %mask, %tens : memref<4xi32, strided<[?]>>, vector<4xi1>, vector<4xi32>
  %pair = affine.vector_load %m[2] : memref<4xi32, strided<[?]>>, vector<2xi32>
  vector.print %pair : vector<2xi32>
  affine.vector_store %pair, %m[1] : memref<4xi32, strided<[?]>>, vector<2xi32>
  return
}

func.func @lanes(%row: vector<4xi32>, %rows: vector<2x3xi32>, %at: index) {
  %one = vector.extract %row[2] : vector<1xi32> from vector<4xi32>
  vector.print %one : vector<1xi32>
  %other = vector.extract %rows[%at, 1] : vector<1xi32> from vector<2x3xi32>
  vector.print %other : vector<1xi32>
  return
}

func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %all = memref.get_global @numbers : memref<8xi32>
  %even = memref.subview %all[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  %view = memref.cast %even : memref<4xi32, strided<[2]>> to memref<4xi32, strided<[?]>>
  %mask = arith.constant dense<[false, true, false, true]> : vector<4xi1>
  call @access(%view, %mask) : (memref<4xi32, strided<[?]>>, vector<4xi1>) -> ()
  %after = vector.load %all[%zero] : memref<8xi32>, vector<8xi32>
  vector.print %after : vector<8xi32>

  %matrix = memref.get_global @matrix : memref<2x3xi32>
  %cast = vector.type_cast %matrix : memref<2x3xi32> to memref<vector<2x3xi32>>
  %rows = memref.load %cast[] : memref<vector<2x3xi32>>
  %doubled = arith.addi %rows, %rows : vector<2x3xi32>
  memref.store %doubled, %cast[] : memref<vector<2x3xi32>>
  %corner = memref.load %matrix[%one, %zero] : memref<2x3xi32>
  vector.print %corner : i32
  %row = vector.load %all[%zero] : memref<8xi32>, vector<4xi32>
  call @lanes(%row, %rows, %one) : (vector<4xi32>, vector<2x3xi32>, index) -> ()
  return
}
