// RUN: check --affine-register-tile --function main %s
// RUN: check --affine-loop-interchange --assume-no-alias --function main %s
// A nest whose outer loop is empty ends at once, and uses neither its inner bounds nor its memrefs.

func.func private @copy(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %n: index, %m: index) {
  affine.for %j = 0 to %n {
    affine.for %i = 0 to %m {
      %x = affine.load %a[%i, %j] : memref<?x?xf32>
      affine.store %x, %b[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : index
  %huge = arith.constant 9223372036854775807 : index
  %no_bound = ub.poison : index
  %no_memref = ub.poison : memref<?x?xf32>
  %a = memref.alloc(%zero, %zero) : memref<?x?xf32>
  %b = memref.alloc(%zero, %zero) : memref<?x?xf32>
  call @copy(%a, %b, %zero, %huge) : (memref<?x?xf32>, memref<?x?xf32>, index, index) -> ()
  call @copy(%a, %b, %zero, %no_bound) : (memref<?x?xf32>, memref<?x?xf32>, index, index) -> ()
  call @copy(%a, %no_memref, %zero, %huge) : (memref<?x?xf32>, memref<?x?xf32>, index, index) -> ()
  vector.print %zero : index
  return
}
