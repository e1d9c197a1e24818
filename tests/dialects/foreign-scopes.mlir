// An op of an unknown dialect may be an affine scope, free its allocas, or be pure.
// ROUNDTRIP

module {
  "ext.kernel"() ({
  ^bb0(%arg0: index):
    %alloca = memref.alloca() : memref<8xf32>
    scf.for %arg1 = %arg0 to %arg0 step %arg0 {
      "ext.launch"() ({
        affine.for %arg2 = 0 to %arg1 {
          %0 = "ext.thread_id"() : () -> index
          %1 = affine.load %alloca[symbol(%arg0) + symbol(%0)] : memref<8xf32>
        }
      }) : () -> ()
    }
  }) : () -> ()
}
