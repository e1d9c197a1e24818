// tests/peers/dialect-files checks that mlir-opt reads these as inreg does.
// ROUNDTRIP

module attributes {gpu.container_module} {
  gpu.module @device [#nvvm.target] {
    gpu.func @kernel(%arg0: f32, %arg1: memref<64xf32> {llvm.noalias}) workgroup(%arg2 : memref<8xf32, #gpu.address_space<workgroup>> {llvm.align = 16 : i64}) private(%arg3 : memref<f32, 5>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c1_i32 = arith.constant 1 : i32
      %thread_id_x = gpu.thread_id  x upper_bound 64
      %block_dim_y = gpu.block_dim  y
      %0 = gpu.lane_id
      %shuffleResult, %valid = gpu.shuffle  xor %arg0, %c1_i32, %c1_i32 : f32
      %1 = gpu.all_reduce add %shuffleResult uniform {
      } : (f32) -> f32
      %2 = gpu.all_reduce  %1 {
      ^bb0(%arg4: f32, %arg5: f32):
        gpu.yield %arg4 : f32
      } : (f32) -> f32
      %3 = gpu.subgroup_reduce mul %2 cluster(size = 4, stride = 2) : (f32) -> f32
      %4 = gpu.subgroup_mma_constant_matrix %3 : !gpu.mma_matrix<16x16xf32, "COp">
      %5 = gpu.warp_execute_on_lane_0(%0)[32] args(%3 : f32) -> (f32) {
      ^bb0(%arg4: f32):
        gpu.yield %arg4 : f32
      }
      gpu.barrier
      gpu.printf "%f\0A", %5 : f32
      gpu.return
    }
  }
  gpu.binary @code <#gpu.select_object<0 : i64>> [#gpu.object<#nvvm.target, "">]
  func.func @host(%arg0: index, %arg1: i64, %arg2: f32, %arg3: i32) {
    %0 = gpu.wait async
    %memref, %asyncToken = gpu.alloc async [%0] () : memref<64xf32>
    %1 = gpu.memset async [%asyncToken] %memref, %arg2 : memref<64xf32>, f32
    %2 = gpu.launch_func async [%1] @device::@kernel clusters in (%arg1, %arg1, %arg1) blocks in (%arg1, %arg1, %arg1) threads in (%arg1, %arg1, %arg1) : i64 dynamic_shared_memory_size %arg3 args(%arg2 : f32, %memref : memref<64xf32>)
    gpu.launch_func  @device::@kernel blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0)  args(%arg2 : f32, %memref : memref<64xf32>)
    %3 = gpu.launch async [%2] clusters(%arg16, %arg17, %arg18) in (%arg19 = %arg0, %arg20 = %arg0, %arg21 = %arg0) blocks(%arg4, %arg5, %arg6) in (%arg10 = %arg0, %arg11 = %arg0, %arg12 = %arg0) threads(%arg7, %arg8, %arg9) in (%arg13 = %arg0, %arg14 = %arg0, %arg15 = %arg0) dynamic_shared_memory_size %arg3 module(@a) function(@b) workgroup(%arg22 : memref<4xf32, 3>) private(%arg23 : memref<f32, 5>) {
      memref.store %arg2, %memref[%arg7] : memref<64xf32>
      memref.store %arg2, %arg22[%arg17] : memref<4xf32, 3>
      gpu.terminator
    }
    gpu.wait [%3]
    gpu.dealloc  %memref : memref<64xf32>
    return
  }
}
