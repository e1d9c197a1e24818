// tests/peers/dialect-files checks that mlir-opt reads these as inreg does.
// ROUNDTRIP

module {
  omp.private {type = private} @own : i32
  omp.critical.declare @lock hint(uncontended, speculative)
  omp.declare_reduction @add : i32 init {
  ^bb0(%arg0: i32):
    omp.yield(%arg0 : i32)
  } combiner {
  ^bb0(%arg0: i32, %arg1: i32):
    omp.yield(%arg0 : i32)
  }
  llvm.func @copy(!llvm.ptr, !llvm.ptr)
  func.func @constructs(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i32, %arg3: i64, %arg4: i1) {
    omp.parallel allocate(%arg3 : i64 -> %arg0 : !llvm.ptr) if(%arg4) num_threads(%arg2 : i32) proc_bind(close) private(@own %arg0 -> %arg5 : !llvm.ptr) private_barrier reduction(mod: task, @add %arg1 -> %arg6 : !llvm.ptr) {
      omp.wsloop linear(%arg0 = %arg2 : !llvm.ptr) nowait order(reproducible:concurrent) schedule(dynamic = %arg2 : i32, monotonic, simd) {
        omp.loop_nest (%arg7, %arg8) : i32 = (%arg2, %arg2) to (%arg2, %arg2) inclusive step (%arg2, %arg2) collapse(2) tiles(2, 4) {
          omp.yield
        }
      } {linear_var_types = [i32]}
      omp.wsloop schedule(static, none, simd) {
        omp.loop_nest (%arg7) : i32 = (%arg2) to (%arg2) step (%arg2) {
          omp.yield
        }
      }
      omp.simd aligned(%arg0 : !llvm.ptr -> 32 : i64) simdlen(4) {
        omp.loop_nest (%arg7) : i32 = (%arg2) to (%arg2) step (%arg2) {
          omp.yield
        }
      }
      omp.single copyprivate(%arg0 -> @copy : !llvm.ptr) {
        omp.terminator
      }
      omp.critical(@lock) {
        omp.terminator
      }
      omp.cancel cancellation_construct_type(parallel) if(%arg4)
      omp.terminator
    }
    omp.taskgroup task_reduction(byref @add %arg0 -> %arg5 : !llvm.ptr) {
      omp.task depend(taskdependin -> %arg0 : !llvm.ptr, taskdependout -> %arg1 : !llvm.ptr) untied in_reduction(@add %arg5 -> %arg6 : !llvm.ptr) {
        omp.terminator
      }
      omp.terminator
    }
    omp.taskloop grainsize(strict, %arg2 : i32) {
      omp.loop_nest (%arg5) : i32 = (%arg2) to (%arg2) step (%arg2) {
        omp.yield
      }
    }
    omp.teams num_teams(%arg2 : i32 to %arg2 : i32) {
      omp.terminator
    }
    omp.atomic.read %arg0 = %arg1 hint(contended) memory_order(acquire) : !llvm.ptr, !llvm.ptr, i32
    omp.atomic.update %arg0 : !llvm.ptr {
    ^bb0(%arg5: i32):
      omp.yield(%arg2 : i32)
    }
    %0 = omp.map.bounds lower_bound(%arg3 : i64) upper_bound(%arg3 : i64)
    %1 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(storage) capture(ByCopy) -> !llvm.ptr
    %2 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(none) capture(ByCopy) -> !llvm.ptr
    %3 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(always, implicit, ompx_hold, close, present, from, delete, return_param, storage, private, literal, attach, attach_always, attach_none, attach_auto, ref_ptr, ref_ptee, ref_ptr_ptee, is_device_ptr) capture(This) -> !llvm.ptr
    %4 = omp.map.info var_ptr(%arg0 : !llvm.ptr, i32) map_clauses(always, tofrom) capture(ByRef) members(%1, %1 : [0, 1], [2] : !llvm.ptr, !llvm.ptr) bounds(%0) -> !llvm.ptr {name = "p"}
    omp.target_data map_entries(%4 : !llvm.ptr) use_device_ptr(%1 -> %arg5 : !llvm.ptr) {
      omp.terminator
    }
    omp.target map_entries(%4 -> %arg5 : !llvm.ptr) private(@own %arg0 -> %arg6 [map_idx=0], @own %arg1 -> %arg7 : !llvm.ptr, !llvm.ptr) {
      omp.terminator
    }
    omp.target private(@own %arg0 -> %arg5 : !llvm.ptr) {
      omp.terminator
    }
    return
  }
}
