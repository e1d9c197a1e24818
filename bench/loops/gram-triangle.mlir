// The lower triangle of C gains that of the transpose of A times A.
!matrix = memref<250x250xf64>
func.func @kernel(%a: !matrix {llvm.noalias}, %b: !matrix {llvm.noalias}, %c: !matrix {llvm.noalias}) {
  affine.for %i = 0 to 250 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      affine.for %k = 0 to 250 {
        %x = affine.load %a[%k, %i] : !matrix
        %y = affine.load %a[%k, %j] : !matrix
        %old = affine.load %c[%i, %j] : !matrix
        %product = arith.mulf %x, %y : f64
        %new = arith.addf %old, %product : f64
        affine.store %new, %c[%i, %j] : !matrix
      }
    }
  }
  return
}
