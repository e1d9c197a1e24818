// RUN: opt --promote --mlir-pass-statistics %s
// RUN: explain %s
// RUN: opt --promote=assume-no-alias %s

func.func private @keep(memref<2xindex>)

// Each step makes the next possible: a slot holds an index, which folds, and picks the flag that hides an escape.
func.func @chain(%x: index) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %at = memref.alloca() : memref<index>
  %flags = memref.alloca() : memref<4xindex>
  %pair = memref.alloca() : memref<2xindex>
  memref.store %one, %at[] : memref<index>
  %i = memref.load %at[] : memref<index>
  %twice = arith.addi %i, %i : index
  memref.store %zero, %flags[%twice] : memref<4xindex>
  %flag = affine.load %flags[2] : memref<4xindex>
  %escapes = arith.cmpi ne, %flag, %zero : index
  scf.if %escapes {
    func.call @keep(%pair) : (memref<2xindex>) -> ()
  }
  memref.store %x, %pair[%flag] : memref<2xindex>
  %r = memref.load %pair[%zero] : memref<2xindex>
  return %r : index
}

func.func @options_reach_the_passes(%a: memref<f32>, %b: memref<f32>, %x: f32, %y: f32) -> f32 {
  affine.store %x, %a[] : memref<f32>
  affine.store %y, %b[] : memref<f32>
  %r = affine.load %a[] : memref<f32>
  return %r : f32
}
