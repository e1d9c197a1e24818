llvm.func @f(%a: i32) {
  // ERROR: needs wider integers in the same shape, but casts i32 to i32
  %0 = llvm.sext %a : i32 to i32
  llvm.return
}

// -----

llvm.func @f(%v: vector<4xi32>) {
  // ERROR: needs wider integers in the same shape, but casts vector<4xi32> to vector<[4]xi64>
  %0 = llvm.zext %v : vector<4xi32> to vector<[4]xi64>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: cannot cast between a pointer and anything else
  %0 = llvm.bitcast %p : !llvm.ptr to i64
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: cannot change the address space; 'llvm.addrspacecast' does
  %0 = llvm.bitcast %p : !llvm.ptr to !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func @f(%ps: vector<2x!llvm.ptr>) {
  // ERROR: cannot cast between a pointer and a vector of them
  %0 = llvm.bitcast %ps : vector<2x!llvm.ptr> to !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%s: !llvm.struct<(i8, f32)>) {
  // ERROR: this position is not in !llvm.struct<(i8, f32)>
  %0 = llvm.extractvalue %s[2] : !llvm.struct<(i8, f32)>
  llvm.return
}

// -----

llvm.func @f(%s: !llvm.struct<(i8, f32)>) {
  // ERROR: has a position that is not in !llvm.struct<(i8, f32)>
  %0 = "llvm.extractvalue"(%s) <{position = array<i64: -1>}> : (!llvm.struct<(i8, f32)>) -> i8
  llvm.return
}

// -----

llvm.func @f(%a: i32, %s: !llvm.struct<(i8, f32)>) {
  // ERROR: has a value of i32 for a member of i8
  %0 = "llvm.insertvalue"(%s, %a) <{position = array<i64: 0>}> : (!llvm.struct<(i8, f32)>, i32) -> !llvm.struct<(i8, f32)>
  llvm.return
}

// -----

llvm.func @f(%w: vector<[4]xi32>) {
  // ERROR: can only broadcast lane 0 of a scalable vector
  %0 = llvm.shufflevector %w, %w [0, 1] : vector<[4]xi32>
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // ERROR: a shuffle needs vectors of one dimension, and a mask that is not empty
  %0 = llvm.shufflevector %a, %a [0] : i32
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // ERROR: cannot put !llvm.target<"t"> in memory
  %0 = llvm.alloca %a x !llvm.target<"t"> : (i32) -> !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %a: i32) {
  // ERROR: needs a literal as index #1, into a struct
  %0 = llvm.getelementptr %p[0, %a] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8)>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: selects field -1 of a struct with 1 field(s)
  %0 = llvm.getelementptr %p[0, -1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8)>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: cannot step into i8 with index #1
  %0 = llvm.getelementptr %p[0, 0] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: cannot have 'inbounds_flag' alone; write 'inbounds'
  %0 = llvm.getelementptr inbounds_flag %p[0] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: has 0 index operand(s), but 'rawConstantIndices' has room for 1
  %0 = "llvm.getelementptr"(%p) <{elem_type = i8, rawConstantIndices = array<i32: -2147483648>}> : (!llvm.ptr) -> !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: result 'res' must be loadable, not !llvm.struct<"t", opaque>
  %0 = llvm.load %p : !llvm.ptr -> !llvm.struct<"t", opaque>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: has a 'syncscope', but is not atomic
  %0 = llvm.load %p {syncscope = "a"} : !llvm.ptr -> i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: cannot have the ordering 'release'
  %0 = llvm.load %p atomic release {alignment = 1} : !llvm.ptr -> i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: is atomic, so it needs an 'alignment'
  %0 = llvm.load %p atomic acquire : !llvm.ptr -> i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: is 'dereferenceable', so its result must be a pointer
  %0 = llvm.load %p dereferenceable<bytes = 1> : !llvm.ptr -> i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %c: i1) {
  // ERROR: cannot access i1 atomically: it is no scalar of 2^n bytes
  llvm.store %c, %p atomic release {alignment = 1} : i1, !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %a: i32) {
  // ERROR: cannot have the ordering 'acquire'
  llvm.store %a, %p atomic acquire {alignment = 4} : i32, !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %a: i32) {
  // ERROR: needs floats for 'fadd', not i32
  %0 = llvm.atomicrmw fadd %p, %a monotonic : !llvm.ptr, i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %x: f32) {
  // ERROR: cannot apply 'add' to f32
  %0 = llvm.atomicrmw add %p, %x monotonic : !llvm.ptr, f32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %a: i32) {
  // ERROR: needs 'monotonic' or stronger, not 'unordered'
  %0 = llvm.atomicrmw add %p, %a unordered : !llvm.ptr, i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %a: i32) {
  // ERROR: writes nothing when it fails, so cannot be 'release'
  %0 = llvm.cmpxchg %p, %a, %a seq_cst release : !llvm.ptr, i32
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: orders nothing when it is 'monotonic'
  llvm.fence monotonic
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: cannot make f32 from 1 : i32
  %0 = llvm.mlir.constant(1 : i32) : f32
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: cannot make f32 from 1.000000e+00 : f64
  %0 = llvm.mlir.constant(1.0 : f64) : f32
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: cannot make !llvm.array<3 x i8> from "ab"
  %0 = llvm.mlir.constant("ab") : !llvm.array<3 x i8>
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: cannot make !llvm.struct<(i8, f32)> from [1 : i8, 2 : i8]
  %0 = llvm.mlir.constant([1 : i8, 2 : i8]) : !llvm.struct<(i8, f32)>
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: cannot make !llvm.array<1 x struct<(i8)>> from [[1 : i8, 2 : i8]]
  %0 = llvm.mlir.constant([[1 : i8, 2 : i8]]) : !llvm.array<1 x struct<(i8)>>
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: cannot make vector<4xi8> from the elements of vector<3xi8>
  %0 = llvm.mlir.constant(dense<1> : vector<3xi8>) : vector<4xi8>
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: needs the same value in every lane of a scalable vector
  %0 = llvm.mlir.constant(dense<[1, 2]> : vector<2xi8>) : vector<[2]xi8>
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: cannot make !llvm.target<"t">, which has no zero
  %0 = llvm.mlir.zero : !llvm.target<"t">
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: refers to @nothing, which is not defined
  %0 = llvm.mlir.addressof @nothing : !llvm.ptr
  llvm.return
}

// -----

llvm.mlir.global @g() : i8
llvm.func @f() {
  // ERROR: must give a pointer into address space 0, where @g is
  %0 = llvm.mlir.addressof @g : !llvm.ptr<1>
  llvm.return
}

// -----

llvm.func extern_weak @g()
llvm.func @f() {
  // ERROR: cannot refer to an 'extern_weak' function
  %0 = llvm.dso_local_equivalent @g : !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%c: i1) {
  // ERROR: has 1 branch weight(s) for 2 successor(s)
  llvm.cond_br %c weights([1]), ^next, ^next
^next:
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // ERROR: needs one value for each of its 1 case(s)
  "llvm.switch"(%a)[^next, ^next] <{case_operand_segments = array<i32: 0>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^next:
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // ERROR: needs 'case_values' to be dense and of i32
  "llvm.switch"(%a)[^next, ^next] <{case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<1xi8>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^next:
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // ERROR: has i32 where the function returns !llvm.void
  llvm.return %a : i32
}

// -----

llvm.func @g(i32) -> i32
llvm.func @f(%b: i8) {
  // ERROR: passes (i8) to !llvm.func<i32 (i32)>
  %0 = llvm.call @g(%b) : (i8) -> i32
  llvm.return
}

// -----

llvm.func @g(i32) -> i32
llvm.func @f(%a: i32) {
  // ERROR: has no value where the function returns i32
  llvm.call @g(%a) : (i32) -> ()
  llvm.return
}

// -----

llvm.mlir.global @g() : i8
llvm.func @f() {
  // ERROR: needs @g to be 'llvm.func' or 'llvm.mlir.ifunc' or 'llvm.mlir.alias', not 'llvm.mlir.global'
  llvm.call @g() : () -> ()
  llvm.return
}

// -----

llvm.func @g(...)
llvm.func @f() {
  // ERROR: calls a variadic function, so it needs 'vararg(!llvm.func<void (...)>)'
  llvm.call @g() : () -> ()
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // ERROR: needs a 'callee', or a pointer as its first operand
  llvm.call %a() : i32, () -> ()
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: needs 'var_callee_type' to be variadic
  llvm.call %p() vararg(!llvm.func<void ()>) : !llvm.ptr, () -> ()
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: a call without a result is written '-> ()'
  %0 = llvm.call %p() : !llvm.ptr, () -> !llvm.void
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %a: i32) {
  // ERROR: this bundle needs a type for each value
  llvm.call %p() ["t"(%a, %a : i32)] : !llvm.ptr, () -> ()
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %a: i32) {
  // ERROR: needs 'op_bundle_sizes' to add up to its 1 bundle operand(s)
  "llvm.call"(%p, %a) <{op_bundle_sizes = array<i32: 2, -1>, op_bundle_tags = ["a", "b"], operandSegmentSizes = array<i32: 1, 1>}> : (!llvm.ptr, i32) -> ()
  llvm.return
}

// -----

llvm.func @f(%c: i1) {
  // ERROR: needs one string in 'op_bundle_tags' for each bundle
  "llvm.intr.assume"(%c) <{op_bundle_sizes = array<i32: 0>}> : (i1) -> ()
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: needs the name of an intrinsic, which starts with 'llvm.'
  llvm.call_intrinsic "abs"() : () -> ()
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: cannot be 'musttail'
  llvm.inline_asm tail_call_kind = <musttail> "", "" : () -> ()
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // ERROR: unwinds to a block that does not start with 'llvm.landingpad'
  llvm.invoke %p() to ^next unwind ^next : !llvm.ptr, () -> ()
^next:
  llvm.return
}

// -----

llvm.func @f() {
  // ERROR: is in a function that has no 'personality'
  %0 = llvm.landingpad cleanup : i32
  llvm.return
}

// -----

llvm.func @f() attributes {personality = @f} {
  // ERROR: needs a clause or 'cleanup'
  %0 = llvm.landingpad : i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) attributes {personality = @f} {
  // ERROR: needs clause #0 to be null or the address of a global
  %0 = llvm.landingpad (catch %p : !llvm.ptr) : i32
  llvm.return
}

// -----

llvm.func @f(%x: f32) {
  // ERROR: must give a struct of two f32
  %0 = llvm.intr.sincos(%x) : (f32) -> f32
  llvm.return
}

// -----

llvm.func @f(%v: vector<4xi32>) {
  // ERROR: mixes i8 with vector<4xi32>
  %0 = "llvm.intr.vector.reduce.add"(%v) : (vector<4xi32>) -> i8
  llvm.return
}

// -----

llvm.func @f(%v: vector<4xi32>) {
  // ERROR: cannot have a scalable part of a fixed-length vector
  %0 = llvm.intr.vector.extract %v[0] : vector<[4]xi32> from vector<4xi32>
  llvm.return
}

// -----

llvm.func @f(%w: vector<[4]xi32>) {
  // ERROR: takes vectors of at most 131072 bits, not vector<8192xi32>
  %0 = llvm.intr.vector.extract %w[0] : vector<8192xi32> from vector<[4]xi32>
  llvm.return
}

// -----

llvm.func @f(%v: vector<4xi32>) {
  // ERROR: must give a vector twice as long as vector<4xi32>, not vector<4xi32>
  %0 = "llvm.intr.vector.interleave2"(%v, %v) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  llvm.return
}

// -----

llvm.func @f(%v: vector<4xi32>, %ps: vector<2x!llvm.ptr>, %m: vector<4xi1>) {
  // ERROR: needs one pointer for each lane of its data
  llvm.intr.masked.scatter %v, %ps, %m {alignment = 4 : i32} : vector<4xi32>, vector<4xi1> into vector<2x!llvm.ptr>
  llvm.return
}
