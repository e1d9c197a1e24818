// A module that states no data layout and no triple must stay right on every target.
// RUN: opt --sroa %s
// RUN: explain %s --sroa

!pair = !llvm.struct<(i32, i64)>
!record = !llvm.struct<(ptr, !pair)>

// Members that are found by type are the same members everywhere.
llvm.func @by_type(%x: i64, %p: !llvm.ptr) -> i64 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %one x !record : (i32) -> !llvm.ptr
  %pair = llvm.getelementptr %s[0, 1] : (!llvm.ptr) -> !llvm.ptr, !record
  %second = llvm.getelementptr %pair[0, 1] : (!llvm.ptr) -> !llvm.ptr, !pair
  llvm.store %p, %s : !llvm.ptr, !llvm.ptr
  llvm.store %x, %second : i64, !llvm.ptr
  %whole = llvm.load %pair : !llvm.ptr -> !pair
  %v = llvm.extractvalue %whole[1] : !pair
  llvm.return %v : i64
}

// Byte 8 is the start of the i64 on some targets, and its middle on others.
llvm.func @by_bytes(%x: i64) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %one x !pair : (i32) -> !llvm.ptr
  %second = llvm.getelementptr %s[0, 1] : (!llvm.ptr) -> !llvm.ptr, !pair
  %eighth = llvm.getelementptr %s[8] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %x, %second : i64, !llvm.ptr
  %v = llvm.load %eighth : !llvm.ptr -> i32
  llvm.return %v : i32
}

// A piece that stayed in memory would need byte offsets.
llvm.func @volatile(%x: i64) -> !pair {
  %one = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %one x !record : (i32) -> !llvm.ptr
  %pair = llvm.getelementptr %s[0, 1] : (!llvm.ptr) -> !llvm.ptr, !record
  %second = llvm.getelementptr %pair[0, 1] : (!llvm.ptr) -> !llvm.ptr, !pair
  llvm.store %x, %second : i64, !llvm.ptr
  %whole = llvm.load volatile %pair : !llvm.ptr -> !pair
  llvm.return %whole : !pair
}

// Lanes are in the order of memory whatever the byte order, so no shift is needed.
llvm.func @half(%x: i64) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %one x !pair : (i32) -> !llvm.ptr
  %second = llvm.getelementptr %s[0, 1] : (!llvm.ptr) -> !llvm.ptr, !pair
  %half = llvm.getelementptr %second[4] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %x, %second : i64, !llvm.ptr
  %v = llvm.load %half : !llvm.ptr -> i32
  llvm.return %v : i32
}

// A triple settles the layout: here the i64 is at byte 4.
module attributes {llvm.target_triple = "i686-unknown-linux-gnu"} {
  llvm.func @with_triple(%x: i64) -> i64 {
    %one = llvm.mlir.constant(1 : i32) : i32
    %s = llvm.alloca %one x !pair : (i32) -> !llvm.ptr
    %second = llvm.getelementptr %s[0, 1] : (!llvm.ptr) -> !llvm.ptr, !pair
    %fourth = llvm.getelementptr %s[4] : (!llvm.ptr) -> !llvm.ptr, i8
    llvm.store %x, %second : i64, !llvm.ptr
    %v = llvm.load %fourth : !llvm.ptr -> i64
    llvm.return %v : i64
  }
}
// NO-CHECK: the interpreter takes one layout for a file
