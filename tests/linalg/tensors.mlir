// What each op on tensors gives. CI checks that bufferized, this prints the same.
// RUN: run %s

func.func private @printMemrefI32(tensor<*xi32>)
func.func private @printMemrefF32(tensor<*xf32>)

func.func @show(%t: tensor<?x?xi32>) {
  %u = tensor.cast %t : tensor<?x?xi32> to tensor<*xi32>
  call @printMemrefI32(%u) : (tensor<*xi32>) -> ()
  return
}

// Element (i, j) is 10 * i + j.
func.func @ramp(%rows: index, %columns: index) -> tensor<?x?xi32> {
  %c10 = arith.constant 10 : index
  %t = tensor.generate %rows, %columns {
  ^bb0(%i: index, %j: index):
    %tens = arith.muli %i, %c10 : index
    %sum = arith.addi %tens, %j : index
    %n = arith.index_cast %sum : index to i32
    tensor.yield %n : i32
  } : tensor<?x?xi32>
  return %t : tensor<?x?xi32>
}

func.func @slices(%t: tensor<?x?xi32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %part = tensor.extract_slice %t[%c1, 0] [%c2, %c2] [1, 2] : tensor<?x?xi32> to tensor<?x?xi32>
  call @show(%part) : (tensor<?x?xi32>) -> ()
  %row = tensor.extract_slice %t[2, 0] [1, 3] [1, 1] : tensor<?x?xi32> to tensor<3xi32>
  %turned = tensor.insert_slice %row into %t[0, 1] [3, 1] [1, 1] : tensor<3xi32> into tensor<?x?xi32>
  call @show(%turned) : (tensor<?x?xi32>) -> ()
  %joined = tensor.concat dim(1) %t, %turned : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  call @show(%joined) : (tensor<?x?xi32>) -> ()
  return
}

func.func @padding(%t: tensor<?x?xi32>) {
  %c1 = arith.constant 1 : index
  %uniform = tensor.pad %t low[%c1, 0] high[0, 2] {
  ^bb0(%i: index, %j: index):
    %minus = arith.constant -1 : i32
    tensor.yield %minus : i32
  } : tensor<?x?xi32> to tensor<?x?xi32>
  call @show(%uniform) : (tensor<?x?xi32>) -> ()
  %counted = tensor.pad %t low[0, 1] high[1, 0] {
  ^bb0(%i: index, %j: index):
    %n = arith.index_cast %j : index to i32
    tensor.yield %n : i32
  } : tensor<?x?xi32> to tensor<?x?xi32>
  call @show(%counted) : (tensor<?x?xi32>) -> ()
  return
}

func.func @shapes(%t: tensor<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %size = tensor.dim %flat, %c0 : tensor<?xi32>
  vector.print %size : index
  %wide = tensor.expand_shape %flat [[0, 1]] output_shape [2, %c6] : tensor<?xi32> into tensor<2x?xi32>
  %shown = tensor.cast %wide : tensor<2x?xi32> to tensor<?x?xi32>
  call @show(%shown) : (tensor<?x?xi32>) -> ()
  %sizes = tensor.from_elements %c6, %c2 : tensor<2xindex>
  %tall = tensor.reshape %t(%sizes) : (tensor<?x?xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  call @show(%tall) : (tensor<?x?xi32>) -> ()
  %any = tensor.cast %t : tensor<?x?xi32> to tensor<*xi32>
  %rank = tensor.rank %any : tensor<*xi32>
  vector.print %rank : index
  return
}

func.func @tiles(%t: tensor<?x?xi32>) {
  %minus = arith.constant -1 : i32
  %fixed = tensor.cast %t : tensor<?x?xi32> to tensor<3x4xi32>
  %room = tensor.empty() : tensor<2x2x3x2xi32>
  %packed = linalg.pack %fixed padding_value(%minus : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
    inner_tiles = [3, 2] into %room : tensor<3x4xi32> -> tensor<2x2x3x2xi32>
  %any = tensor.cast %packed : tensor<2x2x3x2xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  %back = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %t
    : tensor<2x2x3x2xi32> -> tensor<?x?xi32>
  call @show(%back) : (tensor<?x?xi32>) -> ()
  return
}

func.func @pieces(%t: tensor<?x?xi32>) {
  %columns = arith.constant dense<[[3], [0]]> : tensor<2x1xi32>
  %gathered = tensor.gather %t[%columns] gather_dims([1]) : (tensor<?x?xi32>, tensor<2x1xi32>) -> tensor<2x?xi32>
  %any = tensor.cast %gathered : tensor<2x?xi32> to tensor<?x?xi32>
  call @show(%any) : (tensor<?x?xi32>) -> ()
  %places = arith.constant dense<[[2, 1], [0, 3]]> : tensor<2x2xindex>
  %values = arith.constant dense<[[[-5]], [[-6]]]> : tensor<2x1x1xi32>
  %scattered = tensor.scatter %values into %t[%places] scatter_dims([0, 1]) unique
    : (tensor<2x1x1xi32>, tensor<?x?xi32>, tensor<2x2xindex>) -> tensor<?x?xi32>
  call @show(%scattered) : (tensor<?x?xi32>) -> ()
  return
}

func.func @elementwise(%t: tensor<?x?xi32>) {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %twelve = arith.constant 12 : i32
  %limit = tensor.splat %twelve[%c3, %c4] : tensor<?x?xi32>
  %is_small = arith.cmpi slt, %t, %limit : tensor<?x?xi32>
  %square = arith.muli %t, %t : tensor<?x?xi32>
  %chosen = arith.select %is_small, %square, %limit : tensor<?x?xi1>, tensor<?x?xi32>
  call @show(%chosen) : (tensor<?x?xi32>) -> ()

  %floats = arith.sitofp %t : tensor<?x?xi32> to tensor<?x?xf32>
  %roots = math.sqrt %floats : tensor<?x?xf32>
  %shares = linalg.softmax dimension(1) ins(%roots : tensor<?x?xf32>) outs(%roots : tensor<?x?xf32>) -> tensor<?x?xf32>
  %any = tensor.cast %shares : tensor<?x?xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  %bits = tensor.bitcast %floats : tensor<?x?xf32> to tensor<?x?xi32>
  call @show(%bits) : (tensor<?x?xi32>) -> ()
  return
}

func.func @structured(%t: tensor<?x?xi32>) {
  %filter = arith.constant dense<[[1, -1], [2, 3]]> : tensor<2x2xi32>
  %start = arith.constant dense<100> : tensor<2x3xi32>
  %convolved = linalg.conv_2d ins(%t, %filter : tensor<?x?xi32>, tensor<2x2xi32>) outs(%start : tensor<2x3xi32>) -> tensor<2x3xi32>
  %first = arith.constant dense<[1000, 2000]> : tensor<2xi32>
  %reduced = linalg.reduce { arith.subi } ins(%convolved : tensor<2x3xi32>) outs(%first : tensor<2xi32>) dimensions = [1]
  %spread = linalg.broadcast ins(%reduced : tensor<2xi32>) outs(%start : tensor<2x3xi32>) dimensions = [1]
  %mapped = linalg.map { arith.addi } ins(%spread, %convolved : tensor<2x3xi32>, tensor<2x3xi32>) outs(%start : tensor<2x3xi32>)
  %any = tensor.cast %mapped : tensor<2x3xi32> to tensor<?x?xi32>
  call @show(%any) : (tensor<?x?xi32>) -> ()

  %least = arith.constant -1.0 : f64
  %most = arith.constant 3.0 : f64
  %seed = arith.constant 42 : i32
  %room = tensor.empty() : tensor<2x3xf32>
  %random = linalg.fill_rng_2d ins(%least, %most, %seed : f64, f64, i32) outs(%room : tensor<2x3xf32>) -> tensor<2x3xf32>
  %shown = tensor.cast %random : tensor<2x3xf32> to tensor<*xf32>
  call @printMemrefF32(%shown) : (tensor<*xf32>) -> ()
  return
}

// A tensor that grows in each turn.
func.func @growth(%t: tensor<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %grown = scf.for %i = %c0 to %c2 step %c1 iter_args(%so_far = %t) -> tensor<?x?xi32> {
    %more = tensor.concat dim(1) %so_far, %t : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
    scf.yield %more : tensor<?x?xi32>
  }
  call @show(%grown) : (tensor<?x?xi32>) -> ()
  return
}

// The last part is empty, and so starts at the very end.
func.func @empty_part() {
  %pair = arith.constant dense<[1, 2]> : tensor<2xi32>
  %nothing = tensor.empty() : tensor<0xi32>
  %row = tensor.concat dim(0) %pair, %nothing : (tensor<2xi32>, tensor<0xi32>) -> tensor<2xi32>
  %any = tensor.cast %row : tensor<2xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

func.func @ownership() {
  %true = arith.constant true
  %false = arith.constant false
  %a = memref.alloc() : memref<2xi32>
  %b = bufferization.clone %a : memref<2xi32> to memref<2xi32>
  %flags:2 = bufferization.dealloc (%a, %b, %a : memref<2xi32>, memref<2xi32>, memref<2xi32>) if (%true, %true, %true)
    retain (%b, %b : memref<2xi32>, memref<2xi32>)
  vector.print %flags#0 : i1
  %flag = bufferization.dealloc (%b : memref<2xi32>) if (%false) retain (%b : memref<2xi32>)
  vector.print %flag : i1
  bufferization.dealloc (%b : memref<2xi32>) if (%flags#1)
  return
}

func.func @main() {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %t = call @ramp(%c3, %c4) : (index, index) -> tensor<?x?xi32>
  call @slices(%t) : (tensor<?x?xi32>) -> ()
  call @padding(%t) : (tensor<?x?xi32>) -> ()
  call @shapes(%t) : (tensor<?x?xi32>) -> ()
  call @tiles(%t) : (tensor<?x?xi32>) -> ()
  call @pieces(%t) : (tensor<?x?xi32>) -> ()
  call @elementwise(%t) : (tensor<?x?xi32>) -> ()
  call @structured(%t) : (tensor<?x?xi32>) -> ()
  call @growth(%t) : (tensor<?x?xi32>) -> ()
  call @empty_part() : () -> ()
  call @ownership() : () -> ()
  return
}
