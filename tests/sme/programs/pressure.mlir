// Three tiles live through a loop that needs two more, and swaps them. One of the three waits in memory.
// RUN: explain --target sme %s
// RUN: check %s --convert-arm-sme-to-llvm --svl 128,256
!tile = vector<[4]x[4]xf32>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %lanes = vector.step : vector<[4]xindex>
  %ints = arith.index_cast %lanes : vector<[4]xindex> to vector<[4]xi32>
  %v = arith.sitofp %ints : vector<[4]xi32> to vector<[4]xf32>
  %zero = arith.constant dense<0.0> : !tile
  %a = vector.outerproduct %v, %v : vector<[4]xf32>, vector<[4]xf32>
  %b = vector.outerproduct %v, %v, %a : vector<[4]xf32>, vector<[4]xf32>
  %c = vector.outerproduct %v, %v, %b : vector<[4]xf32>, vector<[4]xf32>
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %zero, %y = %zero) -> (!tile, !tile) {
    %next = vector.outerproduct %v, %v, %x : vector<[4]xf32>, vector<[4]xf32>
    scf.yield %y, %next : !tile, !tile
  }
  vector.print %r#0 : !tile
  vector.print %r#1 : !tile
  vector.print %a : !tile
  vector.print %b : !tile
  vector.print %c : !tile
  return
}
