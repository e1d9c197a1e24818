; Every instruction but those of exceptions, printed from the parsed form.
; RUN: opt --reprint %s

%pair = type { i32, [2 x float] }

declare preserve_allcc noundef i32 @callee(ptr byval(%pair) align 8, i8 signext, ...) #0
declare i64 @llvm.read_register.i64(metadata)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.inline.p0.i32(ptr, i8, i32, i1)
declare ptr @llvm.invariant.start.p0(i64, ptr)
declare void @llvm.invariant.end.p0(ptr, i64, ptr)
declare void @llvm.assume(i1)

define i32 @arithmetic(i32 %a, <2 x i8> %v, float %x) {
  %add = add nsw nuw i32 %a, -1
  %sub = sub <2 x i8> %v, splat (i8 3)
  %mul = mul nuw i32 %a, u0xFF
  %shl = shl i32 %a, 3
  %udiv = udiv exact i32 %a, 2
  %sdiv = sdiv i32 %a, 2
  %lshr = lshr exact i32 %a, 2
  %ashr = ashr i32 %a, 2
  %urem = urem i32 %a, 2
  %srem = srem i32 %a, 2
  %and = and i32 %a, 2
  %or = or disjoint i32 %a, 2
  %xor = xor i32 %a, 2
  %fneg = fneg nnan float %x
  %fadd = fadd fast float %x, 1.5
  %fsub = fsub nsz arcp float %x, 0x3FB99999A0000000
  %fmul = fmul contract afn reassoc ninf float %x, -0.0
  %fdiv = fdiv float %x, 0x7FF4000000000000
  %frem = frem float %x, 1.0e+10
  %icmp = icmp samesign ult <2 x i8> %v, zeroinitializer
  %fcmp = fcmp nnan true float %x, undef
  %select = select nnan i1 %fcmp, float %x, float poison
  %freeze = freeze i32 %a
  ret i32 %add
}

define void @casts(i32 %a, double %x, ptr %p) {
  %trunc = trunc nuw i32 %a to i1
  %zext = zext nneg i32 %a to i256
  %sext = sext i32 %a to i64
  %fptrunc = fptrunc fast double %x to half
  %fpext = fpext double %x to x86_fp80
  %fptoui = fptoui double %x to i8
  %fptosi = fptosi double %x to i8
  %uitofp = uitofp nneg i32 %a to bfloat
  %sitofp = sitofp i32 %a to ppc_fp128
  %ptrtoint = ptrtoint ptr %p to i32
  %ptrtoaddr = ptrtoaddr ptr %p to i64
  %inttoptr = inttoptr i32 %a to ptr addrspace(3)
  %bitcast = bitcast double %x to <4 x i16>
  %addrspacecast = addrspacecast ptr %p to ptr addrspace(1)
  ret void
}

define void @aggregates(%pair %s, <2 x i8> %v, <vscale x 2 x i8> %w, ptr %p, <2 x ptr> %ps, i64 %i) {
  %extractvalue = extractvalue %pair %s, 1, 0, !note !0
  %insertvalue = insertvalue %pair %s, float 2.0, 1, 1
  %extractelement = extractelement <2 x i8> %v, i64 %i
  %insertelement = insertelement <2 x i8> %v, i8 7, i1 true
  %shuffle = shufflevector <2 x i8> %v, <2 x i8> poison, <3 x i32> <i32 3, i32 poison, i32 0>
  %broadcast = shufflevector <vscale x 2 x i8> %w, <vscale x 2 x i8> poison, <vscale x 4 x i32> zeroinitializer
  %field = getelementptr inbounds nuw %pair, ptr %p, i64 -1, i32 1, i64 %i
  %far = getelementptr nusw i8, ptr %p, i64 9000000000
  %same = getelementptr i8, ptr %p
  %lanes = getelementptr %pair, <2 x ptr> %ps, i8 1, <2 x i32> <i32 1, i32 1>
  ret void
}

define void @memory(ptr %p, i64 %n) {
  %one = alloca i32
  %many = alloca inalloca i8, i64 %n, align 16, addrspace(5)
  %error = alloca swifterror ptr, align 8
  %load = load volatile i32, ptr %p, align 1, !range !1, !noundef !{}
  %atomic = load atomic i32, ptr %p syncscope("agent") acquire, align 4
  store atomic volatile float 1.0, ptr %p release, align 4
  %cmpxchg = cmpxchg weak volatile ptr %p, i32 0, i32 1 syncscope("singlethread") acq_rel monotonic, align 8
  %atomicrmw = atomicrmw volatile fmaximum ptr %p, float 1.0 seq_cst
  fence syncscope("singlethread") seq_cst
  %va_arg = va_arg ptr %p, i32
  ret void
}

define void @calls(ptr %p, ptr addrspace(1) %far) {
  %direct = notail call preserve_allcc noundef i32 (ptr, i8, ...) @callee(ptr byval(%pair) align 8 %p, i8 signext 1, double 2.0) #0 cold
  %indirect = tail call nnan cc 77 addrspace(1) float %far(ptr captures(none) %p) [ "deopt"(i32 1, ptr %p), "empty"() ]
  %asm = call i32 asm sideeffect alignstack inteldialect "nop\0A", "=r,r"(ptr %p)
  %register = call i64 @llvm.read_register.i64(metadata !{!"sp"})
  call void getelementptr (i8, ptr @calls, i64 4)()
  call void null()
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %p, i64 8, i1 true)
  call void @llvm.memset.inline.p0.i32(ptr %p, i8 0, i32 8, i1 false)
  %invariant = call ptr @llvm.invariant.start.p0(i64 -1, ptr %p)
  call void @llvm.invariant.end.p0(ptr %invariant, i64 -1, ptr %p)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  ret void
}

define void @forward(ptr %p, ...) {
  musttail call void (ptr, ...) @forward(ptr %p, ...)
  ret void
}

define float @control(i1, i128 %"the key", ptr) {
  br i1 %0, label %cold, label %"a b", !prof !2
cold:
  switch i128 %"the key", label %"a b" [ i128 -1, label %7
                                         i128 5, label %"a b" ]
"a b":
  %x = phi nnan float [ 1.0, %cold ], [ 0.0, %2 ], [ 1.0, %cold ], !note !0
  callbr void asm "", "!i"() to label %7 [label %9]
7:
  indirectbr ptr %1, [label %9, label %7]
9:
  ret float 0.0
  unreachable
}

attributes #0 = { nounwind memory(read, argmem: readwrite) alignstack=16 "key"="value" "bare" }

!0 = !{}
!1 = !{i32 0, i32 5}
!2 = !{!"branch_weights", i32 1, i32 99}
