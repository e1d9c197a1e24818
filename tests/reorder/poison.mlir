// RUN: opt --affine-register-tile --affine-loop-unroll-jam %s
// RUN: explain --affine-register-tile %s

// A test before a nest must not branch on what the nest uses only under a condition.

func.func @optional_bias(%a: memref<16x16xf32>, %given: memref<16xf32>, %has_bias: i1, %y: memref<16xf32>) {
  %none = ub.poison : memref<16xf32>
  %bias = arith.select %has_bias, %given, %none : memref<16xf32>
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 16 {
      %element = affine.load %a[%i, %j] : memref<16x16xf32>
      %term = scf.if %has_bias -> f32 {
        %loaded = affine.load %bias[%j] : memref<16xf32>
        scf.yield %loaded : f32
      } else {
        scf.yield %element : f32
      }
      %old = affine.load %y[%i] : memref<16xf32>
      %new = arith.addf %old, %term : f32
      affine.store %new, %y[%i] : memref<16xf32>
    }
  }
  return
}

func.func @optional_bound(%a: memref<16x16xi32> {llvm.noalias}, %b: memref<16xi32> {llvm.noalias}, %n: index, %has_bound: i1) {
  %none = ub.poison : index
  %bound = arith.select %has_bound, %n, %none : index
  affine.for %j = 0 to 16 {
    scf.if %has_bound {
      affine.if affine_set<(j)[s] : (s - j >= 0)>(%j)[%bound] {
        affine.for %i = 0 to 16 {
          %old = affine.load %a[%j, %i] : memref<16x16xi32>
          %term = affine.load %b[%i] : memref<16xi32>
          %new = arith.addi %old, %term : i32
          affine.store %new, %a[%j, %i] : memref<16x16xi32>
        }
      }
    }
  }
  return
}
