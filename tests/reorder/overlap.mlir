// RUN: check --promote --affine-register-tile --promote %s
// RUN: explain --affine-register-tile --function=matmul %s
// The test at run time, on views of one buffer that are apart, touch, overlap by one element, or overlap themselves.

!view = memref<?x?xi32, strided<[?, ?], offset: ?>>

func.func private @matmul(%a: !view, %b: !view, %c: !view) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %c, %c0 : !view
  %columns = memref.dim %c, %c1 : !view
  %depth = memref.dim %a, %c1 : !view
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      affine.for %k = 0 to %depth {
        %x = affine.load %a[%i, %k] : !view
        %y = affine.load %b[%k, %j] : !view
        %old = affine.load %c[%i, %j] : !view
        %product = arith.muli %x, %y : i32
        %new = arith.subi %product, %old : i32
        affine.store %new, %c[%i, %j] : !view
      }
    }
  }
  return
}

// A and B are both at 400, and have 272 elements.
func.func @with_result_at(%pool: memref<1024xi32>, %choice: index) {
  %c8 = arith.constant 8 : index
  %case = arith.remui %choice, %c8 : index
  %offsets = arith.constant dense<[0, 128, 129, 400, 671, 672, 700, 700]> : vector<8xindex>
  %strides = arith.constant dense<[16, 16, 16, 16, 16, 16, 15, 0]> : vector<8xindex>
  %offset = vector.extract %offsets[%case] : index from vector<8xindex>
  %stride = vector.extract %strides[%case] : index from vector<8xindex>
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c17 = arith.constant 17 : index
  %c400 = arith.constant 400 : index
  %a = memref.reinterpret_cast %pool to offset: [%c400], sizes: [%c17, %c16], strides: [%c16, %c1] : memref<1024xi32> to !view
  %c = memref.reinterpret_cast %pool to offset: [%offset], sizes: [%c17, %c16], strides: [%stride, %c1] : memref<1024xi32> to !view
  call @matmul(%a, %a, %c) : (!view, !view, !view) -> ()
  return
}
