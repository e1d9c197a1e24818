; Everything outside function bodies, printed from the parsed form.
; RUN: opt --reprint %s

source_filename = "a \22b\22.c"
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm ".globl \09x"

%0 = type <{ i8, %later }>
%later = type {}
%"two words" = type opaque
%abbreviation = type [2 x i16]

$group = comdat largest
$own = comdat any

@0 = private unnamed_addr constant [4 x i8] c"a\\\0A\00", align 1
@"0" = external dso_local hidden thread_local(initialexec) addrspace(2) externally_initialized global %"two words"
@own = linkonce_odr global %0 <{ i8 255, %later {} }>, section "s", partition "p", comdat, no_sanitize_address, !type !1 #0
@wide = global { i1, i65, i200, i200 } { i1 -1, i65 -2, i200 -1, i200 12 }
@floats = global { half, bfloat, x86_fp80, fp128, ppc_fp128, double } { half 1.5, bfloat 0xR3F80,
  x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000,
  ppc_fp128 0xM3FF00000000000000000000000000001, double 0.1 }
@lanes = global <2 x ptr> <ptr @own, ptr null>, code_model "large"
@table = global %abbreviation [i16 1, i16 undef]
@difference = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr dso_local_equivalent @f to i64), i64 ptrtoint (ptr no_cfi @f to i64)) to i32)
@inside = global ptr getelementptr inbounds inrange(-2, 2) (%abbreviation, ptr @table, i32 0, i64 1)
@signed = global ptr ptrauth (ptr @f, i32 1, i64 7)
@label = global ptr blockaddress(@f, %end)
@handle = external global target("spirv.Image", float, 1, 0)

@alias = weak protected alias i16, getelementptr (i8, ptr @table, i64 2)
@far = alias i8, addrspacecast (ptr @table to ptr addrspace(1))
@chosen = ifunc void (), ptr @resolver

declare !type !1 extern_weak range(i8 0, 2) i8 @declared(i32 %named, ptr nocapture dereferenceable(8)) allocsize(0)

define internal ptr @resolver() prefix { i8 } { i8 1 } prologue i8 144 { ret ptr @f }

/* A comment with a } in it. */
define weak_odr dllexport x86_vectorcallcc void @f() local_unnamed_addr addrspace(0) noinline #0 section "t" comdat($group) align 32 gc "shadow-stack" personality ptr @resolver !type !1
{
  br label %end
end:
  ret void
}

attributes #0 = { "key"="}" }

!named = !{!0, !1}
!0 = distinct !{!0, null, !"text", ptr @f, !{}, !DIExpression(DW_OP_constu, 4)}
!1 = !{i64 0, !"type"}
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed, flags: DIFlagBigEndian | DIFlagArtificial)
!8 = !DITemplateValueParameter(type: !7, value: i32 -7)
!9 = !GenericDINode(tag: 3, header: "h", operands: {!7, null})
