// Memrefs and vectors through calls, results, branches, selections and memory.
memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" @count : memref<index> = dense<40>
memref.global "private" @scratch : memref<2xf64> = uninitialized
func.func private @printMemrefI32(memref<*xi32>)
func.func private @printMemrefF64(memref<*xf64>) attributes {llvm.emit_c_interface}
func.func private @printMemref2dI32(memref<?x?xi32>)

// These have the names of functions that lowered code calls.
func.func private @free(%x: i32) -> i32 {
  return %x : i32
}
func.func private @printf(%x: i32) -> (i32, vector<2x2xi32>) {
  %v = vector.broadcast %x : i32 to vector<2x2xi32>
  return %x, %v : i32, vector<2x2xi32>
}

func.func @forget_rank(%m: memref<?x?xi32>) -> memref<*xi32> attributes {llvm.emit_c_interface} {
  %u = memref.cast %m : memref<?x?xi32> to memref<*xi32>
  return %u : memref<*xi32>
}

func.func @describe(%u: memref<*xi32>, %dim: index) {
  %rank = memref.rank %u : memref<*xi32>
  %size = memref.dim %u, %dim : memref<*xi32>
  vector.print %rank : index
  vector.print %size : index
  return
}

func.func @choose(%flag: i1, %which: index, %a: memref<?x?xi32>, %b: memref<?x?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %holder = memref.alloc() : memref<memref<?x?xi32>>
  %first = arith.select %flag, %a, %b : memref<?x?xi32>
  memref.store %first, %holder[] : memref<memref<?x?xi32>>
  %second = memref.load %holder[] : memref<memref<?x?xi32>>
  memref.dealloc %holder : memref<memref<?x?xi32>>
  cf.cond_br %flag, ^join(%second : memref<?x?xi32>), ^join(%a : memref<?x?xi32>)
^end(%x: i32):
  return %x : i32
^join(%m: memref<?x?xi32>):
  %size = memref.dim %m, %which : memref<?x?xi32>
  vector.print %size : index
  %r = scf.index_switch %which -> i32
  case 1 {
    %e = memref.load %m[%which, %c0] : memref<?x?xi32>
    scf.yield %e : i32
  }
  default {
    %e = arith.constant -1 : i32
    scf.yield %e : i32
  }
  cf.br ^end(%r : i32)
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %true = arith.constant true
  %false = arith.constant false
  %table = memref.get_global @table : memref<2x3xi32>
  %a = memref.cast %table : memref<2x3xi32> to memref<?x?xi32>
  %b = memref.alloc(%c3, %c2) {alignment = 128} : memref<?x?xi32>
  %turned = memref.transpose %b (i, j) -> (j, i) : memref<?x?xi32> to memref<?x?xi32, strided<[1, ?]>>
  %ua = func.call @forget_rank(%a) : (memref<?x?xi32>) -> memref<*xi32>
  %ut = memref.cast %turned : memref<?x?xi32, strided<[1, ?]>> to memref<*xi32>
  memref.copy %ua, %ut : memref<*xi32> to memref<*xi32>
  func.call @printMemref2dI32(%b) : (memref<?x?xi32>) -> ()
  func.call @printMemrefI32(%ut) : (memref<*xi32>) -> ()
  func.call @describe(%ua, %c1) : (memref<*xi32>, index) -> ()

  %x = func.call @choose(%true, %c1, %b, %a) : (i1, index, memref<?x?xi32>, memref<?x?xi32>) -> i32
  %y = func.call @choose(%false, %c0, %a, %b) : (i1, index, memref<?x?xi32>, memref<?x?xi32>) -> i32
  %function = func.constant @free : (i32) -> i32
  %z = func.call_indirect %function(%y) : (i32) -> i32
  %pair:2 = func.call @printf(%x) : (i32) -> (i32, vector<2x2xi32>)
  vector.print %z : i32
  vector.print %pair#1 : vector<2x2xi32>

  %count = memref.get_global @count : memref<index>
  %forty = memref.load %count[] : memref<index>
  vector.print %forty : index
  %scratch = memref.get_global @scratch : memref<2xf64>
  %half = arith.constant 0.5 : f64
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    memref.store %half, %scratch[%i] : memref<2xf64>
  }
  %old = memref.atomic_rmw mulf %half, %scratch[%c1] : (f64, memref<2xf64>) -> f64
  %older = memref.generic_atomic_rmw %scratch[%c0] : memref<2xf64> {
  ^bb0(%now: f64):
    %next = arith.addf %now, %old : f64
    memref.atomic_yield %next : f64
  }
  %us = memref.cast %scratch : memref<2xf64> to memref<*xf64>
  func.call @printMemrefF64(%us) : (memref<*xf64>) -> ()
  memref.dealloc %b : memref<?x?xi32>
  return
}
