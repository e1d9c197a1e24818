; RUN: run %s --svl 128 --entry tiles
; RUN: run %s --svl 128 --entry registers

@numbers = constant [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]

; It fills a row of its caller's ZA.
define void @load(i32 %row) "aarch64_pstate_sm_enabled" "aarch64_inout_za" {
  call void @llvm.aarch64.sme.ld1w.horiz(<vscale x 4 x i1> splat (i1 true), ptr @numbers, i32 2, i32 %row)
  ret void
}

define <vscale x 4 x i32> @tiles() "aarch64_pstate_sm_enabled" "aarch64_new_za" {
  call void @load(i32 1)
  %column = call <vscale x 4 x i32> @llvm.aarch64.sme.read.vert.nxv4i32(<vscale x 4 x i32> poison, <vscale x 4 x i1> splat (i1 true), i32 2, i32 3)
  ret <vscale x 4 x i32> %column
}

define { <vscale x 4 x i32>, <vscale x 4 x i32> } @registers() "aarch64_pstate_sm_enabled" {
  %six = call target("aarch64.svcount") @llvm.aarch64.sve.whilelt.c32(i64 0, i64 6, i32 2)
  %both = call { <vscale x 4 x i32>, <vscale x 4 x i32> } @llvm.aarch64.sve.ld1.pn.x2.nxv4i32(target("aarch64.svcount") %six, ptr @numbers)
  ret { <vscale x 4 x i32>, <vscale x 4 x i32> } %both
}

declare void @llvm.aarch64.sme.ld1w.horiz(<vscale x 4 x i1>, ptr, i32 immarg, i32)
declare <vscale x 4 x i32> @llvm.aarch64.sme.read.vert.nxv4i32(<vscale x 4 x i32>, <vscale x 4 x i1>, i32 immarg, i32)
declare target("aarch64.svcount") @llvm.aarch64.sve.whilelt.c32(i64, i64, i32 immarg)
declare { <vscale x 4 x i32>, <vscale x 4 x i32> } @llvm.aarch64.sve.ld1.pn.x2.nxv4i32(target("aarch64.svcount"), ptr)
