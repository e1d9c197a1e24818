; RUN: opt --loop-invariant-code-motion %s

; What metadata promises may hold only if the loop makes a trip. A hint moves with its instruction.

define void @f(i64 %address, float %x, i32 %trips, ptr %out) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %trips
  br i1 %more, label %body, label %exit
body:
  %stays = inttoptr i64 %address to ptr, !dereferenceable !0
  %stays_too = inttoptr i64 %address to ptr, !vendor.promise !0
  %moves = fmul float %x, %x, !fpmath !1
  store ptr %stays, ptr %out
  store ptr %stays_too, ptr %out
  store float %moves, ptr %out
  %next = add i32 %i, 1
  br label %head
exit:
  ret void
}

!0 = !{i64 8}
!1 = !{float 2.5}
