// RUN: run %s --stats
// The output is what mlir-runner prints, but for the address.

memref.global "private" @table : memref<3x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]>
func.func private @printMemrefI32(memref<*xi32>)

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %minus = arith.constant -1 : i32
  %table = memref.get_global @table : memref<3x4xi32>
  %column = memref.subview %table[0, 2] [3, 1] [1, 1] : memref<3x4xi32> to memref<3xi32, strided<[4], offset: 2>>
  linalg.fill ins(%minus : i32) outs(%column : memref<3xi32, strided<[4], offset: 2>>)
  %any = memref.cast %column : memref<3xi32, strided<[4], offset: 2>> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  %cube = memref.expand_shape %table [[0], [1, 2]] output_shape [3, 2, 2] : memref<3x4xi32> into memref<3x2x2xi32>
  %all = memref.cast %cube : memref<3x2x2xi32> to memref<*xi32>
  call @printMemrefI32(%all) : (memref<*xi32>) -> ()

  %pad = arith.constant 99 : i32
  %edge = vector.transfer_read %table[%c2, %c1], %pad {permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<3x4xi32>, vector<4x2xi32>
  vector.print %edge : vector<4x2xi32>

  %heap = memref.alloc(%c3) : memref<?xi32>
  scf.forall (%i) in (3) {
    %v = memref.load %table[%i, %c3] : memref<3x4xi32>
    memref.store %v, %heap[%i] : memref<?xi32>
  }
  %grown = memref.realloc %heap : memref<?xi32> to memref<8xi32>
  %old = memref.atomic_rmw addi %pad, %grown[%c1] : (i32, memref<8xi32>) -> i32
  vector.print %old : i32
  %sum = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%pad) -> i32 {
    %v = memref.load %grown[%i] : memref<8xi32>
    scf.reduce(%v : i32) {
    ^bb0(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  vector.print %sum : i32
  %total = affine.parallel (%i, %j) = (0, 0) to (2, 3) reduce ("addi") -> i32 {
    %v = affine.load %table[%i, %j] : memref<3x4xi32>
    affine.yield %v : i32
  }
  vector.print %total : i32
  %a, %b = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %pad, %y = %minus) -> (i32, i32) {
    scf.yield %y, %x : i32, i32
  }
  vector.print %a : i32
  memref.dealloc %grown : memref<8xi32>
  return
}
