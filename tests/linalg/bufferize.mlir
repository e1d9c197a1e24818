// RUN: opt --one-shot-bufferize %s

// The fill and the product share one buffer, which the caller frees. The one between the products is freed here.
func.func @chain(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x4xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  %ab = linalg.matmul ins(%a, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
  %abb = linalg.matmul ins(%ab, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
  %half = arith.constant dense<0.5> : tensor<4x4xf32>
  %scaled = arith.mulf %abb, %half : tensor<4x4xf32>
  return %scaled : tensor<4x4xf32>
}

// Tiles are updated where they are, and the loops carry nothing.
func.func private @tiled(%a: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %rows = scf.forall (%i) = (0) to (8) step (4) shared_outs(%shared = %c) -> tensor<8x8xf32> {
    %band = tensor.extract_slice %shared[%i, 0] [4, 8] [1, 1] : tensor<8x8xf32> to tensor<4x8xf32>
    %done = scf.for %j = %c0 to %c8 step %c4 iter_args(%so_far = %band) -> tensor<4x8xf32> {
      %in = tensor.extract_slice %a[%i, %j] [4, 4] [1, 1] : tensor<8x8xf32> to tensor<4x4xf32>
      %out = tensor.extract_slice %so_far[0, %j] [4, 4] [1, 1] : tensor<4x8xf32> to tensor<4x4xf32>
      %sum = linalg.add ins(%in, %out : tensor<4x4xf32>, tensor<4x4xf32>) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
      %next = tensor.insert_slice %sum into %so_far[%c0, %j] [4, 4] [1, 1] : tensor<4x4xf32> into tensor<4x8xf32>
      scf.yield %next : tensor<4x8xf32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %done into %shared[%i, 0] [4, 8] [1, 1] : tensor<4x8xf32> into tensor<8x8xf32>
    }
  }
  return %rows : tensor<8x8xf32>
}

// The callee overwrites its second argument, so only the call after which that is still needed gets a copy.
func.func @calls(%a: tensor<8x8xf32>, %c: tensor<8x8xf32> {bufferization.writable = true}) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %first = call @tiled(%a, %c) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %second = call @tiled(%first, %c) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %first, %second : tensor<8x8xf32>, tensor<8x8xf32>
}

// A transposition cannot work in place, and a constant or a protected argument cannot be written.
func.func @copies(%t: tensor<2x2xi32>, %kept: tensor<2xi32> {bufferization.writable = false}, %x: i32, %i: index)
    -> (tensor<2x2xi32>, tensor<2xi32>, tensor<2xi32>) {
  %turned = linalg.transpose ins(%t : tensor<2x2xi32>) outs(%t : tensor<2x2xi32>) permutation = [1, 0]
  %table = arith.constant dense<[1, 2]> : tensor<2xi32>
  %a = tensor.insert %x into %table[%i] : tensor<2xi32>
  %b = tensor.insert %x into %kept[%i] : tensor<2xi32>
  return %turned, %a, %b : tensor<2x2xi32>, tensor<2xi32>, tensor<2xi32>
}

// Only one branch runs, so both may overwrite.
func.func @choice(%t: tensor<4xi32> {bufferization.writable = true}, %x: i32, %i: index, %condition: i1) -> tensor<4xi32> {
  %r = scf.if %condition -> tensor<4xi32> {
    %filled = linalg.fill ins(%x : i32) outs(%t : tensor<4xi32>) -> tensor<4xi32>
    scf.yield %filled : tensor<4xi32>
  } else {
    %changed = tensor.insert %x into %t[%i] : tensor<4xi32>
    scf.yield %changed : tensor<4xi32>
  }
  return %r : tensor<4xi32>
}

// Two buffers change places without a copy.
func.func @swap(%n: index, %x: f32) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = tensor.splat %x : tensor<4xf32>
  %spare = tensor.empty() : tensor<4xf32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %start, %free = %spare) -> (tensor<4xf32>, tensor<4xf32>) {
    %new = linalg.exp ins(%old : tensor<4xf32>) outs(%free : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %new, %old : tensor<4xf32>, tensor<4xf32>
  }
  return %r#0 : tensor<4xf32>
}

// Each edge frees what it does not pass on.
func.func @branches(%x: f32, %condition: i1) -> tensor<4xf32> {
  %a = tensor.splat %x : tensor<4xf32>
  %b = math.sqrt %a : tensor<4xf32>
  cf.cond_br %condition, ^first, ^second
^first:
  return %a : tensor<4xf32>
^second:
  return %b : tensor<4xf32>
}

// The product is computed in the program's own memory.
func.func @memrefs(%a: memref<4x4xf32>, %c: memref<4x4xf32>) {
  %in = bufferization.to_tensor %a restrict : memref<4x4xf32> to tensor<4x4xf32>
  %out = bufferization.to_tensor %c restrict writable : memref<4x4xf32> to tensor<4x4xf32>
  %r = linalg.matmul ins(%in, %in : tensor<4x4xf32>, tensor<4x4xf32>) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
  bufferization.materialize_in_destination %r in writable %c : (tensor<4x4xf32>, memref<4x4xf32>) -> ()
  return
}

// The memref changes while the tensor is in use.
func.func @snapshot(%m: memref<4xf32>, %x: f32, %i: index) -> f32 {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  memref.store %x, %m[%i] : memref<4xf32>
  %old = tensor.extract %t[%i] : tensor<4xf32>
  return %old : f32
}

func.func private @reads(tensor<?xf32> {bufferization.access = "read"})
func.func private @unknown(tensor<?xf32>)

func.func @external(%t: tensor<?xf32>) {
  call @reads(%t) : (tensor<?xf32>) -> ()
  call @unknown(%t) : (tensor<?xf32>) -> ()
  call @reads(%t) : (tensor<?xf32>) -> ()
  return
}

// The text has a use before its definition, and a block that nothing reaches.
func.func @block_order(%i: index) -> i32 {
  cf.br ^define
^use:
  %x = tensor.extract %table[%i] : tensor<2xi32>
  return %x : i32
^unreached:
  %y = tensor.extract %table[%i] : tensor<2xi32>
  return %y : i32
^define:
  %table = arith.constant dense<[1, 2]> : tensor<2xi32>
  cf.br ^use
}

// NO-CHECK: check tries overlapping arguments, which `restrict` rules out.
