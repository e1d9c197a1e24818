// RUN: run %s
// RUN: run %s --entry passed_on

// `vector.type_cast` keeps each lane's indices, also where memory pads rows or packs lanes.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %numbers = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %bits = arith.constant dense<[[true, true, false, false], [true, false, false, true]]> : vector<2x4xi1>

  // The rows of a vector.
  %whole = memref.alloca() : memref<2xvector<2x3xi32>>
  memref.store %numbers, %whole[%c1] : memref<2xvector<2x3xi32>>
  %rows = vector.type_cast %whole : memref<2xvector<2x3xi32>> to memref<2x2xvector<3xi32>>
  %row = memref.load %rows[%c1, %c1] : memref<2x2xvector<3xi32>>
  vector.print %row : vector<3xi32>

  %mask = memref.alloca() : memref<vector<2x4xi1>>
  memref.store %bits, %mask[] : memref<vector<2x4xi1>>
  %masks = vector.type_cast %mask : memref<vector<2x4xi1>> to memref<2xvector<4xi1>>
  %second = memref.load %masks[%c1] : memref<2xvector<4xi1>>
  vector.print %second : vector<4xi1>

  // Scalars as a vector, and as rows.
  %scalars = memref.alloca() : memref<2x3xi32>
  %as_one = vector.type_cast %scalars : memref<2x3xi32> to memref<vector<2x3xi32>>
  memref.store %numbers, %as_one[] : memref<vector<2x3xi32>>
  %four = memref.load %scalars[%c1, %c0] : memref<2x3xi32>
  vector.print %four : i32
  %again = vector.transfer_read %as_one[], %numbers : memref<vector<2x3xi32>>, vector<2x3xi32>
  vector.print %again : vector<2x3xi32>
  %as_rows = vector.type_cast %scalars : memref<2x3xi32> to memref<2xvector<3xi32>>
  %last = affine.load %as_rows[1] : memref<2xvector<3xi32>>
  vector.print %last : vector<3xi32>

  %flags = memref.alloca() : memref<4xi1>
  %as_mask = vector.type_cast %flags : memref<4xi1> to memref<vector<4xi1>>
  memref.store %second, %as_mask[] : memref<vector<4xi1>>
  %flag = affine.load %flags[3] : memref<4xi1>
  vector.print %flag : i1

  // One row has no gap after it.
  %short = memref.alloca() : memref<1x3xi32>
  %as_short = vector.type_cast %short : memref<1x3xi32> to memref<vector<1x3xi32>>
  %only = vector.broadcast %row : vector<3xi32> to vector<1x3xi32>
  memref.store %only, %as_short[] : memref<vector<1x3xi32>>
  %six = affine.load %short[0, 2] : memref<1x3xi32>
  vector.print %six : i32
  return
}

func.func private @use(%rows: memref<2xvector<3xi32>>) {
  return
}

func.func @passed_on() {
  %scalars = memref.alloca() : memref<2x3xi32>
  %rows = vector.type_cast %scalars : memref<2x3xi32> to memref<2xvector<3xi32>>
  call @use(%rows) : (memref<2xvector<3xi32>>) -> ()
  return
}
