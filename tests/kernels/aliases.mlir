// However two memrefs come to overlap, the op's result is that of its loops.
// RUN: run %s
// RUN: check %s --linalg-to-kernels
// RUN: explain %s --target sme

!all = memref<4x6xi32>
!part = memref<3x2xi32, strided<[6, 1], offset: ?>>

memref.global "private" @cells : !all = uninitialized
memref.global "private" constant @ones : memref<3x2xi32> = dense<1>

func.func @add(%a: !part, %b: !part) {
  linalg.add ins(%a, %b : !part, !part) outs(%b : !part)
  return
}

func.func @forward(%a: !part, %b: !part) {
  call @add(%a, %b) : (!part, !part) -> ()
  return
}

func.func @chosen(%a: !part, %b: !part, %first: i1) {
  %c = arith.select %first, %a, %b : !part
  linalg.add ins(%c, %c : !part, !part) outs(%b : !part)
  return
}

func.func @from_global(%b: !part) {
  %cells = memref.get_global @cells : !all
  %c1 = arith.constant 1 : index
  %a = memref.subview %cells[0, %c1] [3, 2] [1, 1] : !all to !part
  linalg.add ins(%a, %a : !part, !part) outs(%b : !part)
  return
}

// Nothing needs a test here.
func.func @apart(%a: memref<3x2xi32>) -> memref<3x2xi32> {
  %b = memref.alloc() : memref<3x2xi32>
  %ones = memref.get_global @ones : memref<3x2xi32>
  linalg.add ins(%a, %ones : memref<3x2xi32>, memref<3x2xi32>) outs(%b : memref<3x2xi32>)
  return %b : memref<3x2xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %cells = memref.get_global @cells : !all
  %flat = memref.collapse_shape %cells [[0, 1]] : !all into memref<24xi32>
  affine.for %row = 0 to 2 {
    affine.for %column = 0 to 5 {
      %start = vector.step : vector<24xindex>
      %numbers = arith.index_cast %start : vector<24xindex> to vector<24xi32>
      vector.store %numbers, %flat[%c0] : memref<24xi32>, vector<24xi32>
      %a = memref.subview %cells[0, %c1] [3, 2] [1, 1] : !all to !part
      %b = memref.subview %cells[%row, %column] [3, 2] [1, 1] : !all to !part
      func.call @forward(%a, %b) : (!part, !part) -> ()
      func.call @chosen(%a, %b, %true) : (!part, !part, i1) -> ()
      func.call @from_global(%b) : (!part) -> ()
      %end = vector.load %flat[%c0] : memref<24xi32>, vector<24xi32>
      vector.print %end : vector<24xi32>
    }
  }
  return
}
