; Bytes that are not ASCII, in each kind of string. llvm-as on x86-64 writes most as negative numbers.
source_filename = "caf\C3\A9.c"

module asm "# \80\FF"

%"struct.caf\C3\A9" = type { i32, i32 }

$"gr\C3\BC\C3\9F" = comdat any

@"gr\C3\BC\C3\9F" = global [3 x i8] c"\80\FF\00", section "\C2\A7", partition "\C2\B6", comdat

declare void @callee(target("\CF\84")) "\C3\A9"="\C3\A8" gc "\C2\B5"

define i32 @"\CE\BB"(ptr %"\CE\B1", i32 %x) {
"\CE\B2":
  %"\CE\B3" = alloca %"struct.caf\C3\A9", align 4
  store i32 %x, ptr %"\CE\B3", align 4
  call void asm sideeffect "# \E2\82\AC", "~{\C3\B8}"()
  call void @callee(target("\CF\84") poison) [ "\CE\B4"(i32 %x) ]
  store atomic i32 0, ptr %"\CE\B1" syncscope("\CF\83") release, align 4, !\CE\BA !0
  %y = load i32, ptr %"\CE\B3", align 4
  ret i32 %y
}

!\CE\BD = !{!0}

!0 = !{!"\F0\9F\A6\80"}
