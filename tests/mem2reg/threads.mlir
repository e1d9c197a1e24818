// RUN: opt --promote %s
// RUN: explain --function kernel %s
// RUN: explain --function foreign %s
omp.private {type = firstprivate} @copy : i32

func.func @openmp(%x: i32, %n: index, %out: memref<i32>) {
  %read = memref.alloca() : memref<i32>
  %written = memref.alloca() : memref<i32>
  %private = memref.alloca() : memref<i32>
  %deferred = memref.alloca() : memref<i32>
  memref.store %x, %read[] : memref<i32>
  memref.store %x, %private[] : memref<i32>
  memref.store %x, %deferred[] : memref<i32>
  omp.parallel private(@copy %private -> %own : memref<i32>) {
    %local = memref.alloca() : memref<i32>
    %a = memref.load %read[] : memref<i32>
    memref.store %a, %local[] : memref<i32>
    omp.wsloop {
      omp.loop_nest (%i) : index = (%n) to (%n) step (%n) {
        %b = memref.load %local[] : memref<i32>
        memref.store %b, %written[] : memref<i32>
        omp.yield
      }
    }
    // Another thread may write between the store and the load.
    memref.store %a, %written[] : memref<i32>
    omp.barrier
    %c = memref.load %written[] : memref<i32>
    memref.store %c, %own[] : memref<i32>
    omp.terminator
  }
  // The task may see either store.
  omp.task {
    %d = memref.load %deferred[] : memref<i32>
    memref.store %d, %out[] : memref<i32>
    omp.terminator
  }
  %zero = arith.constant 0 : i32
  memref.store %zero, %deferred[] : memref<i32>
  omp.taskwait
  return
}

func.func @launches(%x: i32, %n: index, %out: memref<i32>) {
  %waited = memref.alloca() : memref<i32>
  %running = memref.alloca() : memref<i32>
  memref.store %x, %waited[] : memref<i32>
  memref.store %x, %running[] : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %a = memref.load %waited[] : memref<i32>
    memref.store %a, %out[] : memref<i32>
    gpu.terminator
  }
  %token = gpu.launch async blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %b = memref.load %running[] : memref<i32>
    memref.store %b, %out[] : memref<i32>
    gpu.terminator
  }
  gpu.wait [%token]
  return
}

gpu.module @device {
  gpu.func @kernel(%x: i32, %out: memref<i32>) workgroup(%tile : memref<i32, #gpu.address_space<workgroup>>) kernel {
    %own = memref.alloca() : memref<i32>
    memref.store %x, %own[] : memref<i32>
    memref.store %x, %tile[] : memref<i32, #gpu.address_space<workgroup>>
    gpu.barrier
    %a = memref.load %own[] : memref<i32>
    %b = memref.load %tile[] : memref<i32, #gpu.address_space<workgroup>>
    %sum = arith.addi %a, %b : i32
    memref.store %sum, %out[] : memref<i32>
    gpu.return
  }
}

"acme.module"() <{sym_name = "outer"}> ({
  "acme.func"() <{sym_name = "foreign"}> ({
    %slot = memref.alloca() : memref<i32>
    "acme.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
// NO-CHECK: the interpreter runs no threads
