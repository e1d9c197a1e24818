; RUN: run %s
; Made from inputs/library.c by clang -Os. The output is that of the native program.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
%struct.node = type { ptr, ptr }
%struct.__jmp_buf_tag = type { [8 x i64], i32, %struct.__sigset_t }
%struct.__sigset_t = type { [16 x i64] }
%struct.__va_list_tag = type { i32, i32, ptr, ptr }
@.str = private unnamed_addr constant [12 x i8] c"before main\00", align 1
@.str.1 = private unnamed_addr constant [53 x i8] c"[%5d|%-5d|%05d|%+.3d|%#x|%#o|%hhu|%lld|%c|%.3s|%*s]\0A\00", align 1
@.str.2 = private unnamed_addr constant [7 x i8] c"abcdef\00", align 1
@.str.3 = private unnamed_addr constant [2 x i8] c"z\00", align 1
@.str.4 = private unnamed_addr constant [39 x i8] c"[%f|%.0f|%8.2e|%g|%g|%#g|%G|%.10g|%f]\0A\00", align 1
@.str.5 = private unnamed_addr constant [23 x i8] c"%s and %.1f, cut short\00", align 1
@.str.6 = private unnamed_addr constant [5 x i8] c"text\00", align 1
@.str.7 = private unnamed_addr constant [16 x i8] c"%d %d %d %d %d\0A\00", align 1
@ring = internal global [2 x %struct.node] [%struct.node { ptr @.str.13, ptr getelementptr (i8, ptr @ring, i64 16) }, %struct.node { ptr @.str.14, ptr @ring }], align 16
@.str.8 = private unnamed_addr constant [14 x i8] c" -0x1f 2.5e1x\00", align 1
@.str.9 = private unnamed_addr constant [26 x i8] c"%ld %g %s %zu %.6f %.3Lf\0A\00", align 1
@back = internal global [1 x %struct.__jmp_buf_tag] zeroinitializer, align 16
@stderr = external local_unnamed_addr global ptr, align 8
@.str.10 = private unnamed_addr constant [16 x i8] c"jumped with %d\0A\00", align 1
@.str.11 = private unnamed_addr constant [8 x i8] c"at exit\00", align 1
@.str.12 = private unnamed_addr constant [12 x i8] c"%d [%s] %d\0A\00", align 1
@.str.13 = private unnamed_addr constant [6 x i8] c"first\00", align 1
@.str.14 = private unnamed_addr constant [7 x i8] c"second\00", align 1
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @greet, ptr null }]
define internal void @greet() #0 {
  %1 = tail call i32 @puts(ptr noundef nonnull @.str) #10
  ret void
}
declare i32 @puts(ptr noundef) local_unnamed_addr #1
define dso_local noundef i32 @main(i32 noundef %0, ptr noundef readnone captures(none) %1) local_unnamed_addr #2 {
  %3 = alloca [32 x i8], align 16
  %4 = alloca ptr, align 8
  %5 = call i32 @atexit(ptr noundef nonnull @farewell) #10
  %6 = call i32 (ptr, ...) @printf(ptr noundef nonnull @.str.1, i32 noundef 42, i32 noundef 42, i32 noundef -42, i32 noundef 7, i32 noundef 255, i32 noundef 8, i32 noundef 257, i64 noundef -1099511627776, i32 noundef 120, ptr noundef nonnull @.str.2, i32 noundef -4, ptr noundef nonnull @.str.3) #10
  %7 = call i32 (ptr, ...) @printf(ptr noundef nonnull @.str.4, double noundef 1.500000e+00, double noundef 2.500000e+00, double noundef 0x40C81CD6C8B43958, double noundef 1.000000e+05, double noundef 1.000000e+06, double noundef 2.000000e+00, double noundef 1.000000e-05, double noundef 1.000000e-01, double noundef 0xFFF0000000000000) #10
  call void (ptr, ...) @report(ptr nonnull poison, i32 noundef %0, ptr noundef nonnull @.str.6, double noundef 2.250000e+00) #11
  %8 = call noalias ptr @calloc(i64 noundef 3, i64 noundef 4) #10
  %9 = call ptr @realloc(ptr noundef %8, i64 noundef 20) #10
  br label %44
10:                                               ; preds = %44
  call void @qsort(ptr noundef nonnull %9, i64 noundef 5, i64 noundef 4, ptr noundef nonnull @compare) #10
  %11 = load i32, ptr %9, align 4, !tbaa !0
  %12 = getelementptr inbounds nuw i8, ptr %9, i64 4
  %13 = load i32, ptr %12, align 4, !tbaa !0
  %14 = getelementptr inbounds nuw i8, ptr %9, i64 8
  %15 = load i32, ptr %14, align 4, !tbaa !0
  %16 = getelementptr inbounds nuw i8, ptr %9, i64 12
  %17 = load i32, ptr %16, align 4, !tbaa !0
  %18 = getelementptr inbounds nuw i8, ptr %9, i64 16
  %19 = load i32, ptr %18, align 4, !tbaa !0
  %20 = call i32 (ptr, ...) @printf(ptr noundef nonnull @.str.7, i32 noundef %11, i32 noundef %13, i32 noundef %15, i32 noundef %17, i32 noundef %19) #10
  call void @free(ptr noundef nonnull %9) #10
  call void @llvm.lifetime.start.p0(ptr nonnull %3) #12
  call void @llvm.lifetime.start.p0(ptr nonnull %4) #12
  %21 = sext i32 %0 to i64
  %22 = getelementptr inbounds %struct.node, ptr @ring, i64 %21
  %23 = getelementptr inbounds nuw i8, ptr %22, i64 8
  %24 = load ptr, ptr %23, align 8, !tbaa !4
  %25 = load ptr, ptr %24, align 8, !tbaa !9
  %26 = call ptr @strcpy(ptr noundef nonnull %3, ptr noundef %25) #10
  %27 = call ptr @strcat(ptr noundef %26, ptr noundef nonnull @.str.8) #10
  %28 = call ptr @strchr(ptr noundef nonnull %3, i32 noundef 32) #13
  %29 = call i64 @strtol(ptr noundef %28, ptr noundef nonnull %4, i32 noundef 0) #10
  %30 = load ptr, ptr %4, align 8, !tbaa !10
  %31 = call double @strtod(ptr noundef %30, ptr noundef nonnull %4) #10
  %32 = load ptr, ptr %4, align 8, !tbaa !10
  %33 = call i64 @strlen(ptr noundef nonnull %3) #13
  %34 = call double @pow(double noundef %31, double noundef 2.500000e-01) #10
  %35 = fptrunc double %31 to float
  %36 = call float @sinf(float noundef %35) #10
  %37 = fpext float %36 to double
  %38 = fadd double %34, %37
  %39 = fpext double %31 to x86_fp80
  %40 = fmul x86_fp80 %39, 0xK3FFC8000000000000000
  %41 = call i32 (ptr, ...) @printf(ptr noundef nonnull @.str.9, i64 noundef %29, double noundef %31, ptr noundef %32, i64 noundef %33, double noundef %38, x86_fp80 noundef %40) #10
  %42 = call i32 @_setjmp(ptr noundef nonnull @back) #10
  %43 = icmp eq i32 %42, 0
  br i1 %43, label %51, label %52
44:                                               ; preds = %44, %2
  %45 = phi i64 [ 1, %2 ], [ %49, %44 ]
  %46 = call i32 @rand() #10
  %47 = srem i32 %46, 1000
  %48 = getelementptr inbounds nuw i32, ptr %9, i64 %45
  store i32 %47, ptr %48, align 4, !tbaa !0
  %49 = add nuw nsw i64 %45, 1
  %50 = icmp eq i64 %49, 5
  br i1 %50, label %10, label %44, !llvm.loop !11
51:                                               ; preds = %10
  call void @longjmp(ptr noundef nonnull @back, i32 noundef 3) #14
  unreachable
52:                                               ; preds = %10
  %53 = load ptr, ptr @stderr, align 8, !tbaa !13
  %54 = call i32 (ptr, ptr, ...) @fprintf(ptr noundef %53, ptr noundef nonnull @.str.10, i32 noundef %42) #10
  call void @exit(i32 noundef 0) #14
  unreachable
}
declare i32 @atexit(ptr noundef) local_unnamed_addr #3
define internal void @farewell() #0 {
  %1 = tail call i32 @puts(ptr noundef nonnull @.str.11) #10
  ret void
}
declare i32 @printf(ptr noundef, ...) local_unnamed_addr #1
define internal void @report(ptr readnone captures(none) %0, ...) unnamed_addr #0 {
  %2 = alloca [16 x i8], align 16
  %3 = alloca [1 x %struct.__va_list_tag], align 16
  call void @llvm.lifetime.start.p0(ptr nonnull %2) #12
  call void @llvm.lifetime.start.p0(ptr nonnull %3) #12
  call void @llvm.va_start.p0(ptr nonnull %3)
  %4 = load i32, ptr %3, align 16
  %5 = icmp ult i32 %4, 41
  br i1 %5, label %6, label %12
6:                                                ; preds = %1
  %7 = getelementptr inbounds nuw i8, ptr %3, i64 16
  %8 = load ptr, ptr %7, align 16
  %9 = zext nneg i32 %4 to i64
  %10 = getelementptr i8, ptr %8, i64 %9
  %11 = add nuw nsw i32 %4, 8
  store i32 %11, ptr %3, align 16
  br label %16
12:                                               ; preds = %1
  %13 = getelementptr inbounds nuw i8, ptr %3, i64 8
  %14 = load ptr, ptr %13, align 8
  %15 = getelementptr i8, ptr %14, i64 8
  store ptr %15, ptr %13, align 8
  br label %16
16:                                               ; preds = %12, %6
  %17 = phi ptr [ %10, %6 ], [ %14, %12 ]
  %18 = load i32, ptr %17, align 4, !tbaa !0
  %19 = call i32 @vsnprintf(ptr noundef nonnull %2, i64 noundef 16, ptr noundef nonnull @.str.5, ptr noundef nonnull %3) #10
  call void @llvm.va_end.p0(ptr nonnull %3)
  %20 = call i32 (ptr, ...) @printf(ptr noundef nonnull @.str.12, i32 noundef %18, ptr noundef nonnull %2, i32 noundef %19) #10
  call void @llvm.lifetime.end.p0(ptr nonnull %3) #12
  call void @llvm.lifetime.end.p0(ptr nonnull %2) #12
  ret void
}
declare void @llvm.lifetime.start.p0(ptr captures(none)) #4
declare noalias ptr @calloc(i64 noundef, i64 noundef) local_unnamed_addr #3
declare ptr @realloc(ptr noundef, i64 noundef) local_unnamed_addr #3
declare i32 @rand() local_unnamed_addr #3
declare void @llvm.lifetime.end.p0(ptr captures(none)) #4
declare void @qsort(ptr noundef, i64 noundef, i64 noundef, ptr noundef) local_unnamed_addr #1
define internal i32 @compare(ptr noundef readonly captures(none) %0, ptr noundef readonly captures(none) %1) #5 {
  %3 = load i32, ptr %0, align 4, !tbaa !0
  %4 = load i32, ptr %1, align 4, !tbaa !0
  %5 = sub nsw i32 %3, %4
  ret i32 %5
}
declare void @free(ptr noundef) local_unnamed_addr #3
declare ptr @strcat(ptr noundef, ptr noundef) local_unnamed_addr #3
declare ptr @strcpy(ptr noundef, ptr noundef) local_unnamed_addr #3
declare i64 @strtol(ptr noundef, ptr noundef, i32 noundef) local_unnamed_addr #3
declare ptr @strchr(ptr noundef, i32 noundef) local_unnamed_addr #6
declare double @strtod(ptr noundef, ptr noundef) local_unnamed_addr #3
declare i64 @strlen(ptr noundef) local_unnamed_addr #6
declare double @pow(double noundef, double noundef) local_unnamed_addr #3
declare float @sinf(float noundef) local_unnamed_addr #3
declare i32 @_setjmp(ptr noundef) local_unnamed_addr #7
declare void @longjmp(ptr noundef, i32 noundef) local_unnamed_addr #8
declare i32 @fprintf(ptr noundef, ptr noundef, ...) local_unnamed_addr #1
declare void @exit(i32 noundef) local_unnamed_addr #8
declare void @llvm.va_start.p0(ptr) #9
declare i32 @vsnprintf(ptr noundef, i64 noundef, ptr noundef, ptr noundef) local_unnamed_addr #3
declare void @llvm.va_end.p0(ptr) #9
attributes #0 = { nounwind optsize uwtable "min-legal-vector-width"="0" "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { optsize "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { noreturn nounwind optsize uwtable "min-legal-vector-width"="0" "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nounwind optsize "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { mustprogress nofree norecurse nosync nounwind optsize willreturn memory(argmem: read) uwtable "min-legal-vector-width"="0" "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { mustprogress nofree nounwind optsize willreturn memory(read) "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { nounwind optsize returns_twice "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { noreturn nounwind optsize "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #9 = { nocallback nofree nosync nounwind willreturn }
attributes #10 = { nobuiltin nounwind optsize "no-builtins" }
attributes #11 = { nobuiltin optsize "no-builtins" }
attributes #12 = { nounwind }
attributes #13 = { nobuiltin nounwind optsize willreturn memory(read) "no-builtins" }
attributes #14 = { nobuiltin noreturn nounwind optsize "no-builtins" }
!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"omnipotent char", !3, i64 0}
!3 = !{!"Simple C/C++ TBAA"}
!4 = !{!5, !8, i64 8}
!5 = !{!"node", !6, i64 0, !8, i64 8}
!6 = !{!"p1 omnipotent char", !7, i64 0}
!7 = !{!"any pointer", !2, i64 0}
!8 = !{!"p1 _ZTS4node", !7, i64 0}
!9 = !{!5, !6, i64 0}
!10 = !{!6, !6, i64 0}
!11 = distinct !{!11, !12}
!12 = !{!"llvm.loop.mustprogress"}
!13 = !{!14, !14, i64 0}
!14 = !{!"p1 _ZTS8_IO_FILE", !7, i64 0}
