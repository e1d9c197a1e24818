// Buffers that look local, and must stay.
// RUN: explain %s --sroa
// RUN: explain %s --mem2reg

// `llvm.br` cannot carry an index, so the piece would be left on the stack, once for each trip of a loop around it.
func.func @heap(%c: i1) -> index {
  %c1 = arith.constant 1 : index
  %buffer = memref.alloc() : memref<2xindex>
  llvm.cond_br %c, ^set, ^join
^set:
  memref.store %c1, %buffer[%c1] : memref<2xindex>
  llvm.br ^join
^join:
  %v = memref.load %buffer[%c1] : memref<2xindex>
  memref.dealloc %buffer : memref<2xindex>
  return %v : index
}

// Another thread may write it before the barrier.
func.func @workgroup(%x: f32) -> f32 {
  %shared = memref.alloca() : memref<f32, #gpu.address_space<workgroup>>
  %own = memref.alloca() : memref<f32, #gpu.address_space<private>>
  memref.store %x, %shared[] : memref<f32, #gpu.address_space<workgroup>>
  memref.store %x, %own[] : memref<f32, #gpu.address_space<private>>
  "gpu.barrier"() : () -> ()
  %a = memref.load %shared[] : memref<f32, #gpu.address_space<workgroup>>
  %b = memref.load %own[] : memref<f32, #gpu.address_space<private>>
  %v = arith.addf %a, %b : f32
  return %v : f32
}

llvm.func @mark() -> i1 attributes {passthrough = ["returns_twice"]}
func.func private @jump_back()

// After the second return, the load gives %y.
func.func @twice(%x: i32, %y: i32) -> i32 {
  %stage = memref.alloca() : memref<i32>
  memref.store %x, %stage[] : memref<i32>
  %again = llvm.call @mark() : () -> i1
  %v = memref.load %stage[] : memref<i32>
  memref.store %y, %stage[] : memref<i32>
  func.call @jump_back() : () -> ()
  return %v : i32
}
