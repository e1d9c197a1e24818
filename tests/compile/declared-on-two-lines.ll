; RUN: compile %s --emit llvm-ir --entry go
; Neither the layout of a declaration nor a comdat of the old main is in the way.
$main = comdat any

declare
void @printNewline()

define void @main() comdat {
  call void @printNewline()
  ret void
}

define fastcc void @go() {
  call void @main()
  ret void
}
