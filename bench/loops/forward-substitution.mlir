// Solves A X = C in place, for a lower triangular A.
!matrix = memref<250x250xf64>
func.func @kernel(%a: !matrix {llvm.noalias}, %b: !matrix {llvm.noalias}, %c: !matrix {llvm.noalias}) {
  affine.for %i = 0 to 250 {
    affine.for %j = 0 to 250 {
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %x = affine.load %a[%i, %k] : !matrix
        %y = affine.load %c[%k, %j] : !matrix
        %old = affine.load %c[%i, %j] : !matrix
        %product = arith.mulf %x, %y : f64
        %new = arith.subf %old, %product : f64
        affine.store %new, %c[%i, %j] : !matrix
      }
      %rest = affine.load %c[%i, %j] : !matrix
      %pivot = affine.load %a[%i, %i] : !matrix
      %solved = arith.divf %rest, %pivot : f64
      affine.store %solved, %c[%i, %j] : !matrix
    }
  }
  return
}
