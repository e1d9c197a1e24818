// Accesses of another type or a smaller size.
// RUN: opt --mem2reg --split-input-file %s

module attributes {llvm.data_layout = "e-i64:64"} {
  llvm.func @same_size(%p: !llvm.ptr) -> (!llvm.struct<(f64, ptr<1>)>) {
    %one = llvm.mlir.constant(1 : i32) : i32
    %s = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
    llvm.store %p, %s : !llvm.ptr, !llvm.ptr
    %f = llvm.load %s : !llvm.ptr -> f64
    %q = llvm.load %s : !llvm.ptr -> !llvm.ptr<1>
    %0 = llvm.mlir.poison : !llvm.struct<(f64, ptr<1>)>
    %1 = llvm.insertvalue %f, %0[0] : !llvm.struct<(f64, ptr<1>)>
    %2 = llvm.insertvalue %q, %1[1] : !llvm.struct<(f64, ptr<1>)>
    llvm.return %2 : !llvm.struct<(f64, ptr<1>)>
  }

  llvm.func @pointer_from_a_float(%d: f64) -> !llvm.ptr {
    %one = llvm.mlir.constant(1 : i32) : i32
    %s = llvm.alloca %one x f64 : (i32) -> !llvm.ptr
    llvm.store %d, %s : f64, !llvm.ptr
    %p = llvm.load %s : !llvm.ptr -> !llvm.ptr
    llvm.return %p : !llvm.ptr
  }

  // Poison in the wide value must not spoil the byte that overwrites it, nor one lane the next.
  llvm.func @parts(%wide: i32, %byte: i8, %lanes: vector<2xi16>) -> i16 {
    %one = llvm.mlir.constant(1 : i32) : i32
    %s = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    %t = llvm.alloca %one x vector<2xi16> : (i32) -> !llvm.ptr
    llvm.store %wide, %s : i32, !llvm.ptr
    llvm.store %byte, %s : i8, !llvm.ptr
    llvm.store %lanes, %t : vector<2xi16>, !llvm.ptr
    %a = llvm.load %s : !llvm.ptr -> i16
    %b = llvm.load %t : !llvm.ptr -> i16
    %sum = llvm.add %a, %b : i16
    llvm.return %sum : i16
  }

  // The conversion goes with the merge that nobody needs.
  llvm.func @dead_conversion(%c: i1, %a: i32) {
    %one = llvm.mlir.constant(1 : i32) : i32
    %s = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    llvm.cond_br %c, ^set, ^join
  ^set:
    llvm.store %a, %s : i32, !llvm.ptr
    llvm.br ^join
  ^join:
    %unused = llvm.load %s : !llvm.ptr -> f32
    llvm.return
  }
}

// -----

module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">} {
  llvm.func @big_endian(%flag: i1) -> i16 {
    %one = llvm.mlir.constant(1 : i32) : i32
    %wide = llvm.mlir.constant(0x11223344 : i32) : i32
    %s = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    llvm.store %wide, %s : i32, !llvm.ptr
    llvm.store %flag, %s : i1, !llvm.ptr
    %v = llvm.load %s : !llvm.ptr -> i16
    llvm.return %v : i16
  }
}
