// RUN: check --linalg-to-kernels=target=sme --svl 128 --function main %s
func.func @main() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %m = memref.alloc() : memref<9xi32>
  linalg.fill ins(%one : i32) outs(%m : memref<9xi32>)
  %w = memref.reinterpret_cast %m to offset: [0], sizes: [2, 8], strides: [1, 1] : memref<9xi32> to memref<2x8xi32, strided<[1, 1]>>
  %a = memref.subview %w[0, 0] [1, 8] [1, 1] : memref<2x8xi32, strided<[1, 1]>> to memref<8xi32, strided<[1]>>
  %b = memref.subview %w[1, 0] [1, 8] [1, 1] : memref<2x8xi32, strided<[1, 1]>> to memref<8xi32, strided<[1], offset: 1>>
  linalg.add ins(%a, %a : memref<8xi32, strided<[1]>>, memref<8xi32, strided<[1]>>) outs(%b : memref<8xi32, strided<[1], offset: 1>>)
  %v = vector.load %m[%c0] : memref<9xi32>, vector<9xi32>
  vector.print %v : vector<9xi32>
  return
}
