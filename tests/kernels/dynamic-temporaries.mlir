// RUN: opt %s --linalg-to-kernels=target=sme
// NO-CHECK: it calls functions without bodies.

// The third buffer takes the place of the first, and nothing is freed until the end. The copy has no
// kernel, which keeps the output short.
func.func @chain(%x: memref<?x2xf128>, %n: index, %m: index) {
  %a = memref.alloc(%n) {alignment = 64} : memref<?x2xf32>
  %b = memref.alloc(%n) {alignment = 64} : memref<?xf32>
  func.call @start(%a) : (memref<?x2xf32>) -> ()
  memref.dealloc %a : memref<?x2xf32>
  %c = memref.alloc(%n) {alignment = 64} : memref<?x3xf64>
  func.call @use(%b, %c) : (memref<?xf32>, memref<?x3xf64>) -> ()
  memref.dealloc %c : memref<?x3xf64>
  // Another size cannot.
  %d = memref.alloc(%m) {alignment = 64} : memref<?x3xf64>
  func.call @use(%b, %d) : (memref<?xf32>, memref<?x3xf64>) -> ()
  memref.dealloc %b : memref<?xf32>
  memref.dealloc %d : memref<?x3xf64>
  linalg.copy ins(%x : memref<?x2xf128>) outs(%x : memref<?x2xf128>)
  return
}

func.func private @use(memref<?xf32>, memref<?x3xf64>)
func.func private @start(memref<?x2xf32>)
