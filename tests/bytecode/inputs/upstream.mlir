// Properties that are no attributes, and ops of MLIR that inreg does not declare. `make` turns this into bytecode.
func.func @f(%x: tensor<2x3xf32>, %i: index, %n: i32, %p: !llvm.ptr) {
  %0 = "tosa.transpose"(%x) <{perms = array<i32: 1, 0>}> : (tensor<2x3xf32>) -> tensor<3x2xf32>
  "x.op"() <{a = 1 : i8}> {b} : () -> ()
  %1 = affine.linearize_index disjoint [%i, %i] by (2, 3) : index
  %2 = affine.linearize_index [%i, %i] by (2, 3) : index
  %3 = llvm.add %n, %n overflow<nsw> : i32
  %4 = llvm.getelementptr inbounds %p[%n] : (!llvm.ptr, i32) -> !llvm.ptr, i8
  return
}
