// RUN: opt --mem2reg %s

#file = #llvm.di_file<"a.c" in "">
#scope = #llvm.di_subprogram<scope = #file, name = "f">
#variable = #llvm.di_local_variable<scope = #scope, name = "n">
#pointer = #llvm.di_local_variable<scope = #scope, name = "p">

llvm.func @may_throw() -> i32
llvm.func @personality(...) -> i32

llvm.func @markers_and_aliases(%a: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.intr.lifetime.start %s : !llvm.ptr
  %same = llvm.getelementptr %s[0] : (!llvm.ptr) -> !llvm.ptr, i8
  %far = llvm.addrspacecast %same : !llvm.ptr to !llvm.ptr<1>
  llvm.store %a, %far : i32, !llvm.ptr<1>
  %token = llvm.intr.invariant.start 4, %s : !llvm.ptr
  %v = llvm.load %s atomic seq_cst {alignment = 4} : !llvm.ptr -> i32
  llvm.intr.invariant.end %token, 4, %s : !llvm.ptr
  llvm.intr.lifetime.end %s : !llvm.ptr
  llvm.return %v : i32
}

// The new load and store claim no more alignment than the copies did.
llvm.func @copies(%from: !llvm.ptr, %to: !llvm.ptr) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %size = llvm.mlir.constant(16 : i64) : i64
  %s = llvm.alloca %one x vector<4xf32> : (i32) -> !llvm.ptr
  %t = llvm.alloca %one x vector<4xf32> : (i32) -> !llvm.ptr
  "llvm.intr.memcpy"(%s, %from, %size) <{arg_attrs = [{}, {llvm.align = 4}, {}], isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  "llvm.intr.memmove"(%s, %s, %size) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %v = llvm.load %s : !llvm.ptr -> vector<4xf32>
  llvm.store %v, %t : vector<4xf32>, !llvm.ptr
  "llvm.intr.memmove"(%to, %t, %size) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
}

llvm.func @fills(%out: !llvm.ptr) -> f32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %zero = llvm.mlir.constant(0 : i8) : i8
  %byte = llvm.mlir.constant(0x41 : i8) : i8
  %s = llvm.alloca %one x f32 : (i32) -> !llvm.ptr
  %t = llvm.alloca %one x !llvm.struct<(i8, ptr)> : (i32) -> !llvm.ptr
  "llvm.intr.memset.inline"(%s, %byte) <{isVolatile = false, len = 4}> : (!llvm.ptr, i8) -> ()
  "llvm.intr.memset.inline"(%t, %zero) <{isVolatile = false, len = 16}> : (!llvm.ptr, i8) -> ()
  %pair = llvm.load %t : !llvm.ptr -> !llvm.struct<(i8, ptr)>
  llvm.store %pair, %out : !llvm.struct<(i8, ptr)>, !llvm.ptr
  %v = llvm.load %s : !llvm.ptr -> f32
  llvm.return %v : f32
}

// The merged value is shown after the landing pad, which must stay first.
llvm.func @debug_values_across_invoke(%a: i32) -> i32 attributes {personality = @personality} {
  %one = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.intr.dbg.declare #variable = %s : !llvm.ptr
  llvm.intr.dbg.value #pointer = %s : !llvm.ptr
  llvm.store %a, %s : i32, !llvm.ptr
  %first = llvm.invoke @may_throw() to ^next unwind ^caught : () -> i32
^next:
  llvm.store %first, %s : i32, !llvm.ptr
  %second = llvm.invoke @may_throw() to ^done unwind ^caught : () -> i32
^done:
  llvm.return %second : i32
^caught:
  %exception = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
  %v = llvm.load %s : !llvm.ptr -> i32
  llvm.return %v : i32
}

// `true` as a byte is 1, not all ones.
llvm.func @constant_of_another_width() -> i16 {
  %one = llvm.mlir.constant(true) : i8
  %s = llvm.alloca %one x i16 : (i8) -> !llvm.ptr
  "llvm.intr.memset.inline"(%s, %one) <{isVolatile = false, len = 2}> : (!llvm.ptr, i8) -> ()
  %v = llvm.load %s : !llvm.ptr -> i16
  llvm.return %v : i16
}
