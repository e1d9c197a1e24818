// ERROR: cannot be 'common', which only variables can
llvm.func common @f()

// -----

// ERROR: is 'internal', so it needs a body
llvm.func internal @f()

// -----

// ERROR: an 'llvm.func' cannot take index
llvm.func @f(index)

// -----

// ERROR: an 'llvm.func' has at most one result
llvm.func @f() -> (i8, i8)

// -----

// ERROR: needs @f to be 'llvm.comdat_selector', not 'llvm.func'
llvm.func @f() comdat(@f)

// -----

// ERROR: has 'llvm.noalias' on parameter #0, but that is for pointers
llvm.func @f(i32 {llvm.noalias})

// -----

// ERROR: has 'noundef' on parameter #0, but that does not start with the name of a dialect
llvm.func @f(i32 {noundef})

// -----

// ERROR: has 'llvm.sret' on parameter #0, but that takes a type
llvm.func @f(!llvm.ptr {llvm.sret})

// -----

// ERROR: has 'llvm.nocapture' on result #0, but that is for parameters
llvm.func @f() -> (!llvm.ptr {llvm.nocapture})

// -----

// ERROR: cannot be both 'no_inline' and 'always_inline'
llvm.func @f() attributes {no_inline, always_inline} {
  llvm.return
}

// -----

// ERROR: is 'optimize_none', so it must be 'no_inline' too
llvm.func @f() attributes {optimize_none} {
  llvm.return
}

// -----

// ERROR: takes (i32), but its first block takes ()
llvm.func @f(i32) {
  llvm.return
}

// -----

// ERROR: has exceptions of both i32 and i8
llvm.func @f(%b: i8) attributes {personality = @f} {
  %0 = llvm.landingpad cleanup : i32
  llvm.resume %b : i8
}

// -----

// ERROR: has #llvm.blocktag<id = 1> twice
llvm.func @f() {
  llvm.blocktag <id = 1>
  llvm.blocktag <id = 1>
  llvm.return
}

// -----

// ERROR: takes the address of #llvm.blocktag<id = 1>, which it does not have
llvm.func @f() {
  %0 = llvm.blockaddress <function = @f, tag = <id = 1>> : !llvm.ptr
  llvm.return
}

// -----

// ERROR: cannot have the type !llvm.void
llvm.mlir.global @g() : !llvm.void

// -----

// ERROR: holds a string, so it must be of !llvm.array<2 x i8>
llvm.mlir.global @g("ab") : i16

// -----

// ERROR: is 'common', so its value must be zero
llvm.mlir.global common @g([0, [1]]) : i8

// -----

// ERROR: is 'appending', so it must be an array
llvm.mlir.global appending @g() : i8

// -----

// ERROR: has the alignment 3, which is not a power of two
llvm.mlir.global @g() {alignment = 3} : i8

// -----

// ERROR: is of i8, but its initializer returns i16
llvm.mlir.global @g() : i8 {
  %0 = llvm.mlir.zero : i16
  llvm.return %0 : i16
}

// -----

// ERROR: has both a value and an initializer region
llvm.mlir.global @g(1 : i8) : i8 {
  %0 = llvm.mlir.zero : i8
  llvm.return %0 : i8
}

// -----

// ERROR: needs its initializer to return a value
llvm.mlir.global @g() : i8 {
  llvm.return
}

// -----

// ERROR: cannot have 'llvm.load' in its initializer, which has side effects
llvm.mlir.global @g() : i8 {
  %0 = llvm.mlir.zero : !llvm.ptr
  %1 = llvm.load %0 : !llvm.ptr -> i8
  llvm.return %1 : i8
}

// -----

// ERROR: needs its initializer to return a pointer, not i8
llvm.mlir.alias @a : i8 {
  %0 = llvm.mlir.zero : i8
  llvm.return %0 : i8
}

// -----

// ERROR: cannot be 'common'
llvm.mlir.alias common @a : i8 {
  %0 = llvm.mlir.zero : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}

// -----

llvm.func @g(i32) -> i32
// ERROR: needs its resolver to be defined in this module
llvm.mlir.ifunc @i : !llvm.func<void ()>, !llvm.ptr @g

// -----

llvm.func @g(i32) -> i32
// ERROR: needs 'ctors', 'priorities' and 'data' to be equally long
llvm.mlir.global_ctors ctors = [@g], priorities = [], data = []

// -----

llvm.func @g(i32) -> i32
// ERROR: needs @g to have a body
llvm.mlir.global_dtors dtors = [@g], priorities = [1 : i32], data = [#llvm.zero]

// -----

// ERROR: holds only selectors, not 'llvm.func'
llvm.comdat @c {
  llvm.func @f()
}

// -----

llvm.func @f() {
  // ERROR: must be directly inside a module
  llvm.linker_options ["-lm"]
  llvm.return
}
