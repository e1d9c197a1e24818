// Winograd's transforms around a product give the convolution, here of small integers and so almost exactly.
// RUN: run %s

func.func @number(%i: index, %j: index, %a: index, %b: index) -> f32 {
  %c7 = arith.constant 7 : index
  %0 = arith.muli %i, %a : index
  %1 = arith.muli %j, %b : index
  %2 = arith.addi %0, %1 : index
  %3 = arith.remui %2, %c7 : index
  %4 = arith.index_cast %3 : index to i32
  %5 = arith.sitofp %4 : i32 to f32
  return %5 : f32
}

func.func @numbers(%rows: index, %columns: index, %a: index, %b: index) -> tensor<1x?x?x1xf32> {
  %t = tensor.generate %rows, %columns {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    %x = func.call @number(%i, %j, %a, %b) : (index, index, index, index) -> f32
    tensor.yield %x : f32
  } : tensor<1x?x?x1xf32>
  return %t : tensor<1x?x?x1xf32>
}

func.func @product(%filter: tensor<?x?x1x1xf32>, %tiles: tensor<?x?x?x?x1x1xf32>) -> tensor<?x?x?x?x1x1xf32> {
  %product = linalg.elementwise kind=#linalg.elementwise_kind<mul> indexing_maps = [
      affine_map<(i, j, p, q, n, f) -> (i, j, n, f)>,
      affine_map<(i, j, p, q, n, f) -> (i, j, p, q, n, f)>,
      affine_map<(i, j, p, q, n, f) -> (i, j, p, q, n, f)>]
    ins(%filter, %tiles : tensor<?x?x1x1xf32>, tensor<?x?x?x?x1x1xf32>) outs(%tiles : tensor<?x?x?x?x1x1xf32>) -> tensor<?x?x?x?x1x1xf32>
  return %product : tensor<?x?x?x?x1x1xf32>
}

func.func private @printMemrefI32(tensor<*xi32>)

// Prints both results, each of which started from 100.
func.func @compare(%input: tensor<1x?x?x1xf32>, %filter: tensor<1x?x?x1xf32>, %start: tensor<1x?x?x1xf32>, %fast: tensor<1x?x?x1xf32>) {
  %plain = linalg.conv_2d_nhwc_fhwc ins(%input, %filter : tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>) outs(%start : tensor<1x?x?x1xf32>) -> tensor<1x?x?x1xf32>
  %both = tensor.concat dim(0) %plain, %fast : (tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>) -> tensor<2x?x?x1xf32>
  %rows = tensor.collapse_shape %both [[0], [1, 2, 3]] : tensor<2x?x?x1xf32> into tensor<2x?xf32>
  %rounded = math.round %rows : tensor<2x?xf32>
  %integers = arith.fptosi %rounded : tensor<2x?xf32> to tensor<2x?xi32>
  %any = tensor.cast %integers : tensor<2x?xi32> to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}

func.func @main() {
  %hundred = arith.constant 100.0 : f32
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index

  %input0 = call @numbers(%c6, %c6, %c2, %c3) : (index, index, index, index) -> tensor<1x?x?x1xf32>
  %filter0 = call @numbers(%c3, %c3, %c5, %c1) : (index, index, index, index) -> tensor<1x?x?x1xf32>
  %start0 = tensor.splat %hundred[%c4, %c4] : tensor<1x?x?x1xf32>
  %small0 = tensor.empty(%c4, %c4) : tensor<?x?x1x1xf32>
  %large0 = tensor.empty(%c4, %c4, %c2, %c2) : tensor<?x?x?x?x1x1xf32>
  %u0 = linalg.winograd_filter_transform fmr(F_2_3) ins(%filter0 : tensor<1x?x?x1xf32>) outs(%small0 : tensor<?x?x1x1xf32>) -> tensor<?x?x1x1xf32>
  %v0 = linalg.winograd_input_transform fmr(F_2_3) ins(%input0 : tensor<1x?x?x1xf32>) outs(%large0 : tensor<?x?x?x?x1x1xf32>) -> tensor<?x?x?x?x1x1xf32>
  %m0 = call @product(%u0, %v0) : (tensor<?x?x1x1xf32>, tensor<?x?x?x?x1x1xf32>) -> tensor<?x?x?x?x1x1xf32>
  %y0 = linalg.winograd_output_transform fmr(F_2_3) ins(%m0 : tensor<?x?x?x?x1x1xf32>) outs(%start0 : tensor<1x?x?x1xf32>) -> tensor<1x?x?x1xf32>
  call @compare(%input0, %filter0, %start0, %y0) : (tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>) -> ()

  %input1 = call @numbers(%c6, %c6, %c2, %c3) : (index, index, index, index) -> tensor<1x?x?x1xf32>
  %filter1 = call @numbers(%c3, %c3, %c5, %c1) : (index, index, index, index) -> tensor<1x?x?x1xf32>
  %start1 = tensor.splat %hundred[%c4, %c4] : tensor<1x?x?x1xf32>
  %small1 = tensor.empty(%c6, %c6) : tensor<?x?x1x1xf32>
  %large1 = tensor.empty(%c6, %c6, %c1, %c1) : tensor<?x?x?x?x1x1xf32>
  %u1 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter1 : tensor<1x?x?x1xf32>) outs(%small1 : tensor<?x?x1x1xf32>) -> tensor<?x?x1x1xf32>
  %v1 = linalg.winograd_input_transform fmr(F_4_3) ins(%input1 : tensor<1x?x?x1xf32>) outs(%large1 : tensor<?x?x?x?x1x1xf32>) -> tensor<?x?x?x?x1x1xf32>
  %m1 = call @product(%u1, %v1) : (tensor<?x?x1x1xf32>, tensor<?x?x?x?x1x1xf32>) -> tensor<?x?x?x?x1x1xf32>
  %y1 = linalg.winograd_output_transform fmr(F_4_3) ins(%m1 : tensor<?x?x?x?x1x1xf32>) outs(%start1 : tensor<1x?x?x1xf32>) -> tensor<1x?x?x1xf32>
  call @compare(%input1, %filter1, %start1, %y1) : (tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>) -> ()

  %input2 = call @numbers(%c8, %c6, %c2, %c3) : (index, index, index, index) -> tensor<1x?x?x1xf32>
  %filter2 = call @numbers(%c5, %c5, %c5, %c1) : (index, index, index, index) -> tensor<1x?x?x1xf32>
  %start2 = tensor.splat %hundred[%c4, %c2] : tensor<1x?x?x1xf32>
  %small2 = tensor.empty(%c6, %c6) : tensor<?x?x1x1xf32>
  %large2 = tensor.empty(%c6, %c6, %c2, %c1) : tensor<?x?x?x?x1x1xf32>
  %u2 = linalg.winograd_filter_transform fmr(F_2_5) ins(%filter2 : tensor<1x?x?x1xf32>) outs(%small2 : tensor<?x?x1x1xf32>) -> tensor<?x?x1x1xf32>
  %v2 = linalg.winograd_input_transform fmr(F_2_5) ins(%input2 : tensor<1x?x?x1xf32>) outs(%large2 : tensor<?x?x?x?x1x1xf32>) -> tensor<?x?x?x?x1x1xf32>
  %m2 = call @product(%u2, %v2) : (tensor<?x?x1x1xf32>, tensor<?x?x?x?x1x1xf32>) -> tensor<?x?x?x?x1x1xf32>
  %y2 = linalg.winograd_output_transform fmr(F_2_5) ins(%m2 : tensor<?x?x?x?x1x1xf32>) outs(%start2 : tensor<1x?x?x1xf32>) -> tensor<1x?x?x1xf32>
  call @compare(%input2, %filter2, %start2, %y2) : (tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>, tensor<1x?x?x1xf32>) -> ()
  return
}
