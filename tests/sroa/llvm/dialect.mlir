// RUN: opt --sroa %s

#file = #llvm.di_file<"a.c" in "/">
#pair = #llvm.di_composite_type<tag = DW_TAG_structure_type, name = "pair", sizeInBits = 64>
#alias = #llvm.di_derived_type<tag = DW_TAG_typedef, name = "pair_t", baseType = #pair>
#variable = #llvm.di_local_variable<scope = #file, name = "p", type = #alias>

llvm.func @fragments(%x: i32, %y: f32) -> f32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %one x !llvm.struct<(i32, f32)> : (i32) -> !llvm.ptr
  llvm.intr.dbg.declare #variable = %s : !llvm.ptr
  %second = llvm.getelementptr %s[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, f32)>
  llvm.store %x, %s : i32, !llvm.ptr
  llvm.store %y, %second : f32, !llvm.ptr
  %a = llvm.load %s : !llvm.ptr -> f32
  %b = llvm.load %second : !llvm.ptr -> f32
  %v = llvm.fadd %a, %b : f32
  llvm.return %v : f32
}

// A store to one lane must not become a store to all where another thread may store too.
func.func @parallel(%x: vector<2xi32>, %y: i32, %n: index) -> vector<2xi32> {
  %one = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %one x !llvm.struct<(vector<2xi32>, i32, i32)> : (i32) -> !llvm.ptr
  %last = llvm.getelementptr %s[8] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %x, %s : vector<2xi32>, !llvm.ptr
  llvm.store %y, %last : i32, !llvm.ptr
  scf.forall (%i) in (%n) {
    %v = llvm.load %last : !llvm.ptr -> i32
    llvm.store %v, %s : i32, !llvm.ptr
  }
  %r = llvm.load %s : !llvm.ptr -> vector<2xi32>
  return %r : vector<2xi32>
}
