// RUN: run %s --entry spin --max-steps 2K
// RUN: run %s --entry descend --max-depth 3
// RUN: run %s --entry hoard --max-memory 1M
// RUN: run %s --entry overflow

func.func @spin() {
  cf.br ^again
^again:
  cf.br ^again
}

func.func @descend() {
  call @descend() : () -> ()
  return
}

func.func @hoard() {
  %m = memref.alloc() : memref<1024x1024xi8>
  return
}

func.func @overflow() {
  %huge = arith.constant 0x4000000000000000 : index
  %m = memref.alloc(%huge, %huge) : memref<?x?xi64>
  return
}
