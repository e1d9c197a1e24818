// RUN: compile --emit llvm-ir %s
llvm.func @f() attributes {personality = @missing} {
  llvm.return
}
