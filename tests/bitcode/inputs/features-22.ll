; Every kind of type, constant, global, attribute and instruction that LLVM 22 has.
source_filename = "features.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-p1:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "first line"
module asm "second \22line\22"

%pair = type { i32, ptr }
%"packed name" = type <{ i8, %pair }>
%0 = type { [2 x %pair], <4 x float> }
%opaque = type opaque

$any = comdat any
$largest = comdat largest

@0 = private unnamed_addr constant [3 x i8] c"ab\00"
@bytes = constant [4 x i8] c"a\00\FFb", section "data", partition "part", code_model "large", align 16
@any = linkonce_odr dso_local global i32 -1, comdat, !type !0, !type !1
@words = weak hidden global [3 x i16] [i16 1, i16 -2, i16 3], comdat($largest), no_sanitize_address
@same = internal global [3 x i64] [i64 7, i64 7, i64 7], sanitize_address_dyninit
@floats = global { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, float 0x7FF4000000000000, double -0.0, x86_fp80 0xK4001A000000000000005, fp128 0xL00000000000000014000000000000000, ppc_fp128 0xM3FF00000000000003C90000000000000 }
@doubles = global [2 x double] [double 1.5, double -0.0]
@wide = global { i1, i65, i128, i256, i64 } { i1 true, i65 -1, i128 18446744073709551616, i256 -170141183460469231731687303715884105729, i64 -9223372036854775808 }
@vectors = global { <2 x i32>, <2 x i1>, <2 x ptr>, <3 x half>, <4 x i8> } { <2 x i32> <i32 1, i32 undef>, <2 x i1> <i1 true, i1 false>, <2 x ptr> <ptr @any, ptr null>, <3 x half> splat (half 1.0), <4 x i8> <i8 1, i8 2, i8 3, i8 0> }
@nested = global %0 { [2 x %pair] [%pair zeroinitializer, %pair { i32 1, ptr @nested }], <4 x float> poison }
@empty = global { {}, [0 x i8], %"packed name" } undef
@external = external dllimport addrspace(1) externally_initialized global %opaque
@optional = extern_weak global i8
@common = common local_unnamed_addr global i32 0 #0
@local = thread_local(initialexec) global i32 0
@general = protected thread_local global i32 0
@llvm.used = appending global [1 x ptr] [ptr @same], section "llvm.metadata"
@expressions = global { i64, i64, ptr, ptr, ptr, ptr, ptr, i64, ptr, ptr } {
  i64 sub nuw (i64 ptrtoint (ptr @any to i64), i64 ptrtoint (ptr @same to i64)),
  i64 xor (i64 ptrtoaddr (ptr @any to i64), i64 5),
  ptr getelementptr (i8, ptr @bytes, i64 -1),
  ptr getelementptr inbounds (%0, ptr @nested, i64 0, i32 0, i64 1),
  ptr getelementptr nuw (i8, ptr @bytes, i64 5000000000),
  ptr getelementptr inbounds inrange(-8, 16) ([3 x i64], ptr @same, i64 0, i64 1),
  ptr addrspacecast (ptr addrspace(1) @external to ptr),
  i64 ptrtoint (ptr dso_local_equivalent @declared to i64),
  ptr no_cfi @declared,
  ptr ptrauth (ptr @any, i32 2, i64 1234) }
@targets = constant [2 x ptr] [ptr blockaddress(@jumps, %first), ptr blockaddress(@jumps, %3)]

@alias = weak_odr hidden unnamed_addr alias i8, getelementptr (i8, ptr @bytes, i64 1), partition "part"
@indirect = weak ifunc void (), ptr @resolver

declare !callback !2 void @declared(ptr, ptr)
declare i32 @personality(...)
declare noundef nonnull align 8 dereferenceable(16) ptr @allocate(i64 allocalign, i64) allockind("alloc,zeroed,aligned") allocsize(0, 1) memory(inaccessiblemem: readwrite, errnomem: write) "alloc-family"="mine" "flag"
declare x86_vectorcallcc nofpclass(nan ninf) float @attributes(ptr captures(none) initializes((0, 4), (8, 16)) dead_on_unwind writable, ptr byval(%0) captures(address, ret: provenance), i8 signext range(i8 -3, 5), i128 range(i128 -1, 18446744073709551617)) uwtable(sync) vscale_range(1, 16) alignstack(32) memory(read, argmem: readwrite)
declare cc 99 target("spirv.Image", float, 1, 0) @target(<vscale x 2 x i64>) addrspace(2) uwtable
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)
declare i64 @llvm.read_register.i64(metadata)

define ptr @resolver() section "text" align 64 gc "statepoint-example" prefix i32 1 prologue { i8, ptr } { i8 2, ptr @any } {
  ret ptr @declared
}

define fastcc i32 @operations(i32 %a, float %f, <2 x i32> %v, %pair %p, ptr %q, <vscale x 4 x i32> %s) {
  %add = add nuw nsw i32 %a, 1
  %shl = shl nsw i32 %add, %a
  %div = sdiv exact i32 %shl, -2
  %or = or disjoint i32 %div, 64
  %rem = urem i32 %or, %a
  %neg = fneg nnan float %f
  %mul = fmul fast float %neg, 2.5, !fpmath !3
  %frem = frem reassoc afn float %mul, %f
  %ext = fpext ninf float %frem to double
  %narrow = trunc nuw i32 %rem to i8
  %zext = zext nneg i8 %narrow to i64
  %less = icmp samesign ult i32 %a, %rem
  %uno = fcmp nsz uno float %f, %mul
  %lanes = icmp sge <2 x i32> %v, zeroinitializer
  %pick = select arcp i1 %less, float %f, float 1.0
  %frozen = freeze <2 x i1> %lanes
  %lane = extractelement <2 x i32> %v, i64 %zext
  %put = insertelement <2 x i32> %v, i32 %lane, i8 1
  %mixed = shufflevector <2 x i32> %v, <2 x i32> %put, <3 x i32> <i32 3, i32 poison, i32 0>
  %all = shufflevector <vscale x 4 x i32> %s, <vscale x 4 x i32> poison, <vscale x 4 x i32> zeroinitializer
  %more = add <vscale x 4 x i32> %all, splat (i32 3)
  %member = extractvalue %pair %p, 1
  %changed = insertvalue %pair %p, i32 %lane, 0
  %field = getelementptr inbounds nuw %0, ptr %q, i32 %a, i32 0, i64 1, i32 1
  %many = getelementptr nusw i32, ptr %member, <2 x i32> %v
  %far = getelementptr i8, ptr %q, i16 -7
  ret i32 %lane
}

define void @memory(ptr %p, i64 %n, ...) {
  %dynamic = alloca i8, i64 %n, align 4294967296
  %error = alloca swifterror ptr
  %elsewhere = alloca i32, align 4, addrspace(1)
  %1 = load volatile i32, ptr %p, align 2, !range !4, !custom.kind !0
  %2 = load atomic i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic volatile i32 %2, ptr %p syncscope("agent") seq_cst, align 8
  store i32 %1, ptr addrspace(1) %elsewhere, align 1, !nontemporal !{i32 1}
  fence syncscope("workgroup") acq_rel
  %3 = atomicrmw volatile umin ptr %p, i32 %1 monotonic, align 4
  %4 = atomicrmw fmaximum ptr %p, float 1.0 release, align 4
  %5 = cmpxchg weak ptr %p, i32 %3, i32 0 syncscope("agent") acq_rel monotonic, align 16
  %6 = va_arg ptr %p, double
  musttail call void (ptr, i64, ...) @memory(ptr %p, i64 %n, ...)
  ret void
}

define double @calls(ptr %f, double %x) strictfp {
  tail call void @declared(ptr noundef %f, ptr null) strictfp [ "deopt"(i32 1, ptr %f), "mine"() ]
  %1 = notail call nnan coldcc double (i32, ...) %f(i32 inreg 1, double %x) strictfp
  %2 = call i32 @declared(i8 1) strictfp
  %3 = call i32 asm sideeffect inteldialect "mov $0, $1", "=r,r"(i32 %2) strictfp, !srcloc !0
  %4 = call double @llvm.experimental.constrained.fadd.f64(double %1, double %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %5 = call i64 @llvm.read_register.i64(metadata !5) strictfp
  ret double %4
}

define i32 @jumps(i128 %key, i1 %c, ptr %p) {
entry:
  %slot = alloca i32, align 4
  store i32 0, ptr %slot, align 4
  %choice = select i1 %c, ptr %slot, ptr %p
  store i32 1, ptr %choice, align 4
  switch i128 %key, label %late [ i128 -1, label %first
                                  i128 18446744073709551616, label %first ], !prof !6

first:
  %0 = phi nsz float [ 1.0, %entry ], [ %2, %3 ], [ 1.0, %entry ], [ 0.0, %late ]
  %flag = phi i1 [ %c, %late ], [ true, %entry ], [ true, %entry ], [ false, %3 ], !custom.kind !1
  %1 = select i1 %c, ptr blockaddress(@jumps, %3), ptr blockaddress(@jumps, %"odd name")
  %2 = fadd float %0, 1.0
  indirectbr ptr %1, [ label %3, label %"odd name" ]

3:
  br i1 %c, label %first, label %"odd name", !llvm.loop !7

"odd name":
  %4 = load i32, ptr %slot, align 4
  ret i32 %4

early:
  %use = add i32 %definition, %definition
  ret i32 %use

late:
  %definition = callbr i32 asm "", "=r,!i"() to label %early [ label %first ]
}

define void @unwinds() personality ptr @personality {
  %1 = invoke i32 (...) @personality(i32 1) to label %2 unwind label %3

2:
  unreachable

3:
  %4 = landingpad { ptr, i32 } cleanup catch ptr @any filter [1 x ptr] [ptr @same]
  resume { ptr, i32 } %4
}

define void @funclets() personality ptr getelementptr (i8, ptr @personality, i64 1) {
  invoke void @unwinds() to label %done unwind label %dispatch

dispatch:
  %switch = catchswitch within none [ label %handler ] unwind label %cleanup

handler:
  %catch = catchpad within %switch [ ptr null, i32 64 ]
  call void @unwinds() [ "funclet"(token %catch) ]
  catchret from %catch to label %done

cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller

done:
  ret void
}

; Splitting this needs a type and attributes that the file lacks.
define i8 @needs(ptr %from, ptr %to) {
  %slot = alloca [27 x i8], align 32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 32 %slot, ptr align 32 %from, i64 27, i1 false)
  %middle = getelementptr i8, ptr %slot, i64 3
  %byte = load i8, ptr %middle, align 1
  call void @llvm.memcpy.p0.p0.i64(ptr align 32 %to, ptr align 32 %slot, i64 27, i1 false)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i8 %byte
}

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

attributes #0 = { "bss-section"="zeros" }

!0 = !{i64 0, !"type"}
!1 = !{i64 8, ptr @any}
!2 = !{!{i64 0, i64 1, i1 false}}
!3 = !{float 2.5}
!4 = !{i32 0, i32 10}
!5 = !{!"rsp"}
!6 = !{!"branch_weights", i32 1, i32 2, i32 3}
!7 = distinct !{!7}
