// The first row of C gains A times the first row of B.
!matrix = memref<250x250xf64>
func.func @kernel(%a: !matrix {llvm.noalias}, %b: !matrix {llvm.noalias}, %c: !matrix {llvm.noalias}) {
  affine.for %i = 0 to 250 {
    affine.for %k = 0 to 250 {
      %x = affine.load %a[%i, %k] : !matrix
      %y = affine.load %b[0, %k] : !matrix
      %old = affine.load %c[0, %i] : !matrix
      %product = arith.mulf %x, %y : f64
      %new = arith.addf %old, %product : f64
      affine.store %new, %c[0, %i] : !matrix
    }
  }
  return
}
