// inreg opt --dialect examples/dialects/atomic_memref.ops --mem2reg examples/dialects/atomic.mlir
func.func @larger(%a: i32, %b: i32) -> i32 {
  %best = memref.alloca() : memref<i32>
  atomic_memref.metadata %best : memref<i32>
  memref.store %a, %best[] : memref<i32>
  %less = arith.cmpi slt, %a, %b : i32
  scf.if %less {
    atomic_memref.astore %b, %best : memref<i32>
  }
  %result = atomic_memref.aload %best : memref<i32>
  return %result : i32
}
