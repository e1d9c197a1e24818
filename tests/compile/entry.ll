; RUN: compile %s --emit llvm-ir --entry answer
; The runtime takes the place of a declaration, and a new main that of the old one.
@name = constant [6 x i8] c"@main\00"

declare void @printNewline()

define i32 @main() {
  ret i32 42
}

define i32 @answer() {
  call void @printNewline()
  %answer = call i32 @main()
  ret i32 %answer
}
