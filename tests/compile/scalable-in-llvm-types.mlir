// RUN: opt --fix-vector-length %s
llvm.func @f(%x: vector<[4]xi32>, %s: !llvm.struct<(vector<[4]xi32>)>) -> vector<[4]xi32> {
  %t = llvm.insertvalue %x, %s[0] : !llvm.struct<(vector<[4]xi32>)>
  llvm.return %x : vector<[4]xi32>
}

// NO-CHECK: lowering changes the type of its only function.
