// RUN: compile %s --emit llvm-ir
// LLVM drops all debug information if two functions have one subprogram, or if an instruction is in another's.
#file = #llvm.di_file<"a.toy" in "">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#f = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, name = "f", file = #file, line = 1, subprogramFlags = Definition, type = #llvm.di_subroutine_type<>>
#g = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, name = "g", file = #file, line = 5, subprogramFlags = Definition, type = #llvm.di_subroutine_type<>>
#x = #llvm.di_local_variable<scope = #g, name = "x">

llvm.func @copy_of_f() {
  llvm.return loc("a.toy":2:1)
} loc(fused<#f>["a.toy":1:1])

llvm.func @f(%x: i32) {
  llvm.intr.dbg.value #x = %x : i32 loc("a.toy":2:1)
  llvm.call @copy_of_f() : () -> () loc(fused<#g>["a.toy":6:1])
  llvm.return loc("a.toy":3:1)
} loc(fused<#f>["a.toy":1:1])
