// RUN: opt --affine-scalrep --affine-carry-cells %s
// Code that is not in the function may see its memory: a caller, another thread, or a tensor's buffer.

func.func private @may_unwind()

// The caller can catch and read %sum, so the store stays in the loop. The load still goes.
func.func @store_is_not_sunk(%sum: memref<i32> {llvm.noalias}, %x: i32) {
  affine.for %i = 0 to 10 {
    %old = affine.load %sum[] : memref<i32>
    %new = arith.addi %old, %x : i32
    affine.store %new, %sum[] : memref<i32>
    func.call @may_unwind() : () -> ()
  }
  return
}

// Both stores stay.
func.func @store_is_not_dead(%a: memref<i32> {llvm.noalias}, %x: i32, %y: i32) {
  affine.store %x, %a[] : memref<i32>
  call @may_unwind() : () -> ()
  affine.store %y, %a[] : memref<i32>
  return
}

// No caller has this buffer until it is returned, so the first store goes.
func.func @own_buffer(%x: i32, %y: i32) -> memref<i32> {
  %a = memref.alloc() : memref<i32>
  affine.store %x, %a[] : memref<i32>
  call @may_unwind() : () -> ()
  affine.store %y, %a[] : memref<i32>
  return %a : memref<i32>
}

// Other threads write workgroup memory, so the load after the barrier stays.
func.func @barrier(%x: f32) -> f32 {
  %shared = memref.alloc() : memref<f32, #gpu.address_space<workgroup>>
  memref.store %x, %shared[] : memref<f32, #gpu.address_space<workgroup>>
  "gpu.barrier"() : () -> ()
  %v = memref.load %shared[] : memref<f32, #gpu.address_space<workgroup>>
  return %v : f32
}

// %same may be %a, so the load stays.
func.func @through_a_tensor(%one: i32, %two: i32) -> i32 {
  %a = memref.alloc() : memref<i32>
  memref.store %one, %a[] : memref<i32>
  %tensor = bufferization.to_tensor %a restrict writable : memref<i32> to tensor<i32>
  %same = bufferization.to_buffer %tensor : tensor<i32> to memref<i32>
  memref.store %two, %same[] : memref<i32>
  %x = memref.load %a[] : memref<i32>
  return %x : i32
}
