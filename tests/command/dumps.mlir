// RUN: opt --mem2reg --canonicalize --mlir-print-ir-after-all --disable-output %s
// RUN: opt --mem2reg --canonicalize --mlir-print-ir-before=canonicalize --disable-output %s
// RUN: opt --mlir-print-local-scope %s
func.func @f(%i: index) -> index {
  %s = memref.alloca() : memref<index>
  %unused = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
  memref.store %i, %s[] : memref<index>
  %v = memref.load %s[] : memref<index>
  return %v : index
}
