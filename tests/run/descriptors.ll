; RUN: run %s

; The utilities of mlir-runner, as lowered code calls them.

@numbers = global [3 x i64] [i64 7, i64 -2, i64 4]
@copy = global [3 x i64] zeroinitializer
@ranked = global { ptr, ptr, i64, i64, i64 } { ptr @numbers, ptr @numbers, i64 0, i64 3, i64 1 }
@ranked_copy = global { ptr, ptr, i64, i64, i64 } { ptr @copy, ptr @copy, i64 0, i64 3, i64 1 }
@unranked = global { i64, ptr } { i64 1, ptr @ranked }
@unranked_copy = global { i64, ptr } { i64 1, ptr @ranked_copy }

declare void @memrefCopy(i64, ptr, ptr)
declare void @_mlir_ciface_stdSortI64(i64, ptr)
declare void @printMemrefI64(i64, ptr)
declare void @_mlir_ciface_printMemrefI64(ptr)
declare i64 @_mlir_ciface_verifyMemRefI64(ptr, ptr)
declare void @printBF16(i16)
declare void @printNewline()

define i64 @main() {
  call void @memrefCopy(i64 8, ptr @unranked, ptr @unranked_copy)
  call void @_mlir_ciface_stdSortI64(i64 2, ptr @ranked)
  call void @printMemrefI64(i64 1, ptr @ranked)
  call void @_mlir_ciface_printMemrefI64(ptr @unranked_copy)
  call void @printBF16(i16 16320)
  call void @printNewline()
  %errors = call i64 @_mlir_ciface_verifyMemRefI64(ptr @unranked, ptr @unranked_copy)
  ret i64 %errors
}
