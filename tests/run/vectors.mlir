// RUN: run %s

// The vector ops on vectors of a fixed size. The output is that of mlir-runner.

func.func @rearrange(%m: vector<2x3xi32>, %v: vector<4xi32>) {
  %turned = vector.transpose %m, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  vector.print %turned : vector<3x2xi32>
  %flat = vector.shape_cast %turned : vector<3x2xi32> to vector<6xi32>
  vector.print %flat : vector<6xi32>
  %column = vector.extract_strided_slice %m {offsets = [0, 1], sizes = [2, 1], strides = [1, 1]} : vector<2x3xi32> to vector<2x1xi32>
  %wide = vector.broadcast %column : vector<2x1xi32> to vector<2x2x4xi32>
  %put = vector.insert_strided_slice %m, %wide {offsets = [1, 0, 1], strides = [1, 1]} : vector<2x3xi32> into vector<2x2x4xi32>
  vector.print %put : vector<2x2x4xi32>
  %picked = vector.shuffle %v, %flat [9, 0, 4, 3] : vector<4xi32>, vector<6xi32>
  %mixed = vector.interleave %v, %picked : vector<4xi32> -> vector<8xi32>
  vector.print %mixed : vector<8xi32>
  %even, %odd = vector.deinterleave %flat : vector<6xi32> -> vector<3xi32>
  vector.print %odd : vector<3xi32>
  %halves = vector.bitcast %v : vector<4xi32> to vector<8xi16>
  vector.print %halves : vector<8xi16>
  %lanes:3 = vector.to_elements %even : vector<3xi32>
  vector.print %lanes#2 : i32
  return
}

func.func @reduce(%m: vector<2x3xi32>, %v: vector<4xi32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %ten = arith.constant 10 : i32
  %pair = arith.constant dense<[100, 200]> : vector<2xi32>
  %sum = vector.reduction <add>, %v, %ten : vector<4xi32> into i32
  vector.print %sum : i32
  %two = vector.create_mask %c2 : vector<4xi1>
  %most = vector.mask %two { vector.reduction <maxsi>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32
  vector.print %most : i32
  %rows = vector.multi_reduction <mul>, %m, %pair [1] : vector<2x3xi32> to vector<2xi32>
  vector.print %rows : vector<2xi32>
  %outer = vector.outerproduct %pair, %v : vector<2xi32>, vector<4xi32>
  %corner = vector.create_mask %c1, %c2 : vector<2x4xi1>
  %more = vector.mask %corner { vector.outerproduct %pair, %v, %outer : vector<2xi32>, vector<4xi32> } : vector<2x4xi1> -> vector<2x4xi32>
  vector.print %more : vector<2x4xi32>
  %scaled = vector.outerproduct %v, %ten, %v {kind = #vector.kind<minsi>} : vector<4xi32>, i32
  vector.print %scaled : vector<4xi32>
  %ones = arith.constant dense<1> : vector<3x4xi32>
  %product = vector.contract {
    indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } %m, %outer, %ones : vector<2x3xi32>, vector<2x4xi32> into vector<3x4xi32>
  vector.print %product : vector<3x4xi32>
  return
}

func.func @access(%v: vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %all = arith.constant dense<[10, 11, 12, 13, 14, 15, 16, 17]> : vector<8xi32>
  %mask = arith.constant dense<[true, false, true, true]> : vector<4xi1>
  %places = arith.constant dense<[5, 99, -1, 2]> : vector<4xi32>
  %m = memref.alloca() : memref<8xi32>
  vector.store %all, %m[%c0] : memref<8xi32>, vector<8xi32>
  %a = vector.maskedload %m[%c1], %mask, %v : memref<8xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %a : vector<4xi32>
  %b = vector.expandload %m[%c1], %mask, %v : memref<8xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %b : vector<4xi32>
  %c = vector.gather %m[%c1][%places], %mask, %v : memref<8xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %c : vector<4xi32>
  %padding = arith.constant -9 : i32
  %d = vector.transfer_read %m[%c6], %padding, %mask : memref<8xi32>, vector<4xi32>
  vector.print %d : vector<4xi32>
  vector.scatter %m[%c1][%places], %mask, %v : memref<8xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32>
  vector.compressstore %m[%c1], %mask, %a : memref<8xi32>, vector<4xi1>, vector<4xi32>
  %first = vector.constant_mask [1] : vector<4xi1>
  vector.maskedstore %m[%c6], %first, %d : memref<8xi32>, vector<4xi1>, vector<4xi32>
  %whole = vector.type_cast %m : memref<8xi32> to memref<vector<8xi32>>
  %e = memref.load %whole[] {alignment = 4} : memref<vector<8xi32>>
  vector.print %e : vector<8xi32>
  return
}

func.func @main() {
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %v = arith.constant dense<[-1, -2, 3, 4]> : vector<4xi32>
  call @rearrange(%m, %v) : (vector<2x3xi32>, vector<4xi32>) -> ()
  call @reduce(%m, %v) : (vector<2x3xi32>, vector<4xi32>) -> ()
  call @access(%v) : (vector<4xi32>) -> ()
  return
}
