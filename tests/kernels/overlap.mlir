// Views of one buffer get a kernel only when they are apart. Otherwise the op runs in its loops' order.
// RUN: run %s
// RUN: check %s --linalg-to-kernels
// RUN: explain %s --target sme

!part = memref<6xi32, strided<[1], offset: ?>>

func.func @copy_within(%to: index) -> vector<12xi32> {
  %c0 = arith.constant 0 : index
  %all = memref.alloca() : memref<12xi32>
  %start = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]> : vector<12xi32>
  vector.store %start, %all[%c0] : memref<12xi32>, vector<12xi32>
  %a = memref.subview %all[%c0] [6] [1] : memref<12xi32> to !part
  %b = memref.subview %all[%to] [6] [1] : memref<12xi32> to !part
  linalg.add ins(%a, %a : !part, !part) outs(%b : !part)
  %end = vector.load %all[%c0] : memref<12xi32>, vector<12xi32>
  return %end : vector<12xi32>
}

func.func @main() {
  affine.for %to = 0 to 7 {
    %end = func.call @copy_within(%to) : (index) -> vector<12xi32>
    vector.print %end : vector<12xi32>
  }
  return
}
