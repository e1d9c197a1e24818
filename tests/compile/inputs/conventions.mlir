// Functions that take bare pointers, three floats on the stack, and unranked memrefs that a loop swaps.
func.func @second(%a: memref<2xi32>, %b: memref<2xi32, strided<[1], offset: 1>>) -> memref<2xi32> attributes {llvm.bareptr} {
  %one = arith.constant 1 : index
  %zero = arith.constant 0 : index
  %sum = memref.alloc() {alignment = 128} : memref<2xi32>
  %x = memref.load %a[%one] : memref<2xi32>
  %y = memref.load %b[%one] : memref<2xi32, strided<[1], offset: 1>>
  memref.store %x, %sum[%zero] : memref<2xi32>
  memref.store %y, %sum[%one] : memref<2xi32>
  return %sum : memref<2xi32>
}

func.func @last(%rows: vector<8x4xf32>, %point: vector<3xf32>, %points: vector<2x3xf32>) -> vector<3xf32> {
  %other = vector.extract %points[1] : vector<3xf32> from vector<2x3xf32>
  %sum = arith.addf %point, %other : vector<3xf32>
  return %sum : vector<3xf32>
}

func.func @flip(%flat: vector<6xf32>) {
  %flipped = llvm.intr.matrix.transpose %flat {rows = 2 : i32, columns = 3 : i32} : vector<6xf32> into vector<6xf32>
  vector.print %flipped : vector<6xf32>
  return
}

func.func @same(%m: memref<*xi32>) -> memref<*xi32> {
  return %m : memref<*xi32>
}

func.func @swap(%first: memref<*xi32>, %second: memref<*xi32>, %turns: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %a, %b, %c = scf.for %i = %zero to %turns step %one iter_args(%x = %first, %y = %second, %z = %first)
      -> (memref<*xi32>, memref<*xi32>, memref<*xi32>) {
    %new = func.call @same(%y) : (memref<*xi32>) -> memref<*xi32>
    %size = memref.dim %x, %zero : memref<*xi32>
    vector.print %size : index
    scf.yield %new, %z, %x : memref<*xi32>, memref<*xi32>, memref<*xi32>
  }
  return
}

memref.global "private" @pair : memref<2xi32> = dense<[1, 2]>
memref.global "private" @triple : memref<3xi32> = dense<[3, 4, 5]>

func.func @main() {
  %zero = arith.constant 0 : index
  %pair = memref.get_global @pair : memref<2xi32>
  %triple = memref.get_global @triple : memref<3xi32>
  %tail = memref.subview %triple[1] [2] [1] : memref<3xi32> to memref<2xi32, strided<[1], offset: 1>>
  %sum = call @second(%pair, %tail) : (memref<2xi32>, memref<2xi32, strided<[1], offset: 1>>) -> memref<2xi32>
  %both = vector.load %sum[%zero] : memref<2xi32>, vector<2xi32>
  vector.print %both : vector<2xi32>
  memref.dealloc %sum : memref<2xi32>

  %rows = arith.constant dense<0.0> : vector<8x4xf32>
  %point = arith.constant dense<[1.0, 2.0, 3.0]> : vector<3xf32>
  %points = arith.constant dense<[[0.0, 0.0, 0.0], [10.0, 20.0, 30.0]]> : vector<2x3xf32>
  %moved = call @last(%rows, %point, %points) : (vector<8x4xf32>, vector<3xf32>, vector<2x3xf32>) -> vector<3xf32>
  vector.print %moved : vector<3xf32>

  %flat = arith.constant dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]> : vector<6xf32>
  call @flip(%flat) : (vector<6xf32>) -> ()

  %first = memref.cast %pair : memref<2xi32> to memref<*xi32>
  %second = memref.cast %triple : memref<3xi32> to memref<*xi32>
  %turns = arith.constant 7 : index
  call @swap(%first, %second, %turns) : (memref<*xi32>, memref<*xi32>, index) -> ()
  return
}
