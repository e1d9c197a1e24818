; inreg's runtime. Each paragraph defines or declares one symbol.

declare i32 @printf(ptr, ...)

declare i32 @dprintf(i32, ptr, ...)

declare i32 @clock_gettime(i32, ptr)

declare i32 @prctl(i32, ...)

declare void @exit(i32)

declare ptr @memcpy(ptr, ptr, i64)

@inreg.signed = private constant [5 x i8] c"%lld\00"

@inreg.unsigned = private constant [5 x i8] c"%llu\00"

@inreg.float = private constant [3 x i8] c"%g\00"

@inreg.string = private constant [3 x i8] c"%s\00"

@inreg.character = private constant [3 x i8] c"%c\00"

@inreg.complex = private constant [8 x i8] c"(%g,%g)\00"

@inreg.open = private constant [3 x i8] c"( \00"

@inreg.close = private constant [3 x i8] c" )\00"

@inreg.comma = private constant [3 x i8] c", \00"

@inreg.newline = private constant [2 x i8] c"\0A\00"

@inreg.flops = private constant [11 x i8] c"%f GFLOPS\0A\00"

@inreg.refused = private constant [64 x i8] c"the processor or the system refuses a vector length of %d bits\0A\00"

@inreg.unranked = private constant [10 x i8] c"Unranked \00"

@inreg.heading = private constant [54 x i8] c"Memref base\40 = 0x0 rank = %lld offset = %lld sizes = \00"

@inreg.strides = private constant [12 x i8] c" strides = \00"

@inreg.data = private constant [10 x i8] c" data = \0A\00"

@inreg.indent = private constant [4 x i8] c"%*s\00"

define weak hidden void @printI64(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @inreg.signed, i64 %number)
  ret void
}

define weak hidden void @printU64(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @inreg.unsigned, i64 %number)
  ret void
}

define weak hidden void @printF64(double %number) {
  call i32 (ptr, ...) @printf(ptr @inreg.float, double %number)
  ret void
}

define weak hidden void @printF32(float %number) {
  %wide = fpext float %number to double
  call void @printF64(double %wide)
  ret void
}

define weak hidden void @printF16(i16 %bits) {
  %number = bitcast i16 %bits to half
  %wide = fpext half %number to float
  call void @printF32(float %wide)
  ret void
}

define weak hidden void @printBF16(i16 %bits) {
  %low = zext i16 %bits to i32
  %high = shl i32 %low, 16
  %number = bitcast i32 %high to float
  call void @printF32(float %number)
  ret void
}

define weak hidden void @printString(ptr %text) {
  call i32 (ptr, ...) @printf(ptr @inreg.string, ptr %text)
  ret void
}

define weak hidden void @printOpen() {
  call i32 (ptr, ...) @printf(ptr @inreg.open)
  ret void
}

define weak hidden void @printClose() {
  call i32 (ptr, ...) @printf(ptr @inreg.close)
  ret void
}

define weak hidden void @printComma() {
  call i32 (ptr, ...) @printf(ptr @inreg.comma)
  ret void
}

define weak hidden void @printNewline() {
  call i32 (ptr, ...) @printf(ptr @inreg.newline)
  ret void
}

define weak hidden void @printFlops(double %flops) {
  %giga = fdiv double %flops, 1.0e9
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @inreg.flops, double %giga)
  ret void
}

define weak hidden i64 @_mlir_ciface_nanoTime() {
  %time = alloca [2 x i64]
  call i32 @clock_gettime(i32 0, ptr %time)
  %both = load [2 x i64], ptr %time
  %seconds = extractvalue [2 x i64] %both, 0
  %rest = extractvalue [2 x i64] %both, 1
  %scaled = mul i64 %seconds, 1000000000
  %all = add i64 %scaled, %rest
  ret i64 %all
}

define weak hidden double @rtclock() {
  %count = call i64 @_mlir_ciface_nanoTime()
  %nanoseconds = sitofp i64 %count to double
  %seconds = fdiv double %nanoseconds, 1.0e9
  ret double %seconds
}

define private void @inreg.setLength(i32 %request, i32 %bits) {
  %bytes = lshr i32 %bits, 3
  %wide = zext i32 %bytes to i64
  %status = call i32 (i32, ...) @prctl(i32 %request, i64 %wide, i64 0, i64 0, i64 0)
  %failed = icmp slt i32 %status, 0
  br i1 %failed, label %fail, label %done
fail:
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @inreg.refused, i32 %bits)
  call void @exit(i32 1)
  unreachable
done:
  ret void
}

; 50 is PR_SVE_SET_VL.
define weak hidden void @setArmVLBits(i32 %bits) {
  call void @inreg.setLength(i32 50, i32 %bits)
  ret void
}

; 63 is PR_SME_SET_VL.
define weak hidden void @setArmSVLBits(i32 %bits) {
  call void @inreg.setLength(i32 63, i32 %bits)
  ret void
}

; mlir-runner prints the bytes of a memref as characters.
define private void @inreg.printI8(ptr %element) {
  %byte = load i8, ptr %element
  %wide = zext i8 %byte to i32
  call i32 (ptr, ...) @printf(ptr @inreg.character, i32 %wide)
  ret void
}

define private void @inreg.printI16(ptr %element) {
  %number = load i16, ptr %element
  %wide = sext i16 %number to i64
  call void @printI64(i64 %wide)
  ret void
}

define private void @inreg.printI32(ptr %element) {
  %number = load i32, ptr %element
  %wide = sext i32 %number to i64
  call void @printI64(i64 %wide)
  ret void
}

define private void @inreg.printI64(ptr %element) {
  %number = load i64, ptr %element
  call void @printI64(i64 %number)
  ret void
}

define private void @inreg.printInd(ptr %element) {
  %number = load i64, ptr %element
  call void @printU64(i64 %number)
  ret void
}

define private void @inreg.printF16(ptr %element) {
  %number = load i16, ptr %element
  call void @printF16(i16 %number)
  ret void
}

define private void @inreg.printBF16(ptr %element) {
  %number = load i16, ptr %element
  call void @printBF16(i16 %number)
  ret void
}

define private void @inreg.printF32(ptr %element) {
  %number = load float, ptr %element
  call void @printF32(float %number)
  ret void
}

define private void @inreg.printF64(ptr %element) {
  %number = load double, ptr %element
  call void @printF64(double %number)
  ret void
}

define private void @inreg.printC32(ptr %element) {
  %parts = load <2 x float>, ptr %element, align 4
  %wide = fpext <2 x float> %parts to <2 x double>
  %real = extractelement <2 x double> %wide, i64 0
  %imaginary = extractelement <2 x double> %wide, i64 1
  call i32 (ptr, ...) @printf(ptr @inreg.complex, double %real, double %imaginary)
  ret void
}

define private void @inreg.printC64(ptr %element) {
  %parts = load <2 x double>, ptr %element, align 4
  %real = extractelement <2 x double> %parts, i64 0
  %imaginary = extractelement <2 x double> %parts, i64 1
  call i32 (ptr, ...) @printf(ptr @inreg.complex, double %real, double %imaginary)
  ret void
}

define private void @inreg.printList(ptr %numbers, i64 %count) {
entry:
  call i32 (ptr, ...) @printf(ptr @inreg.character, i32 91)
  br label %test
test:
  %at = phi i64 [ 0, %entry ], [ %next, %number ]
  %more = icmp slt i64 %at, %count
  br i1 %more, label %item, label %done
item:
  %is_first = icmp eq i64 %at, 0
  br i1 %is_first, label %number, label %comma
comma:
  call void @printComma()
  br label %number
number:
  %address = getelementptr i64, ptr %numbers, i64 %at
  %value = load i64, ptr %address
  call void @printI64(i64 %value)
  %next = add i64 %at, 1
  br label %test
done:
  call i32 (ptr, ...) @printf(ptr @inreg.character, i32 93)
  ret void
}

; Prints the elements from dimension %dim inward. The strides follow the sizes.
define private void @inreg.printDimension(ptr %start, i64 %dim, i64 %rank, ptr %sizes, i64 %bytes, ptr %print) {
entry:
  %is_element = icmp eq i64 %dim, %rank
  br i1 %is_element, label %element, label %list
element:
  call void %print(ptr %start)
  ret void
list:
  %size_address = getelementptr i64, ptr %sizes, i64 %dim
  %stride_address = getelementptr i64, ptr %size_address, i64 %rank
  %size = load i64, ptr %size_address
  %stride = load i64, ptr %stride_address
  %step = mul i64 %stride, %bytes
  %inner = add i64 %dim, 1
  call i32 (ptr, ...) @printf(ptr @inreg.character, i32 91)
  br label %test
test:
  %at = phi i64 [ 0, %list ], [ %next, %item ]
  %more = icmp slt i64 %at, %size
  br i1 %more, label %separator, label %done
separator:
  %is_first = icmp eq i64 %at, 0
  br i1 %is_first, label %item, label %comma
comma:
  call void @printComma()
  %is_innermost = icmp eq i64 %inner, %rank
  br i1 %is_innermost, label %indent, label %break
break:
  call void @printNewline()
  br label %indent
indent:
  %width = trunc i64 %inner to i32
  call i32 (ptr, ...) @printf(ptr @inreg.indent, i32 %width, ptr getelementptr (i8, ptr @inreg.newline, i64 1))
  br label %item
item:
  %distance = mul i64 %at, %step
  %address = getelementptr i8, ptr %start, i64 %distance
  call void @inreg.printDimension(ptr %address, i64 %inner, i64 %rank, ptr %sizes, i64 %bytes, ptr %print)
  %next = add i64 %at, 1
  br label %test
done:
  call i32 (ptr, ...) @printf(ptr @inreg.character, i32 93)
  ret void
}

define private ptr @inreg.firstElement(ptr %descriptor, i64 %bytes) {
  %fields = load { ptr, ptr, i64 }, ptr %descriptor
  %aligned = extractvalue { ptr, ptr, i64 } %fields, 1
  %offset = extractvalue { ptr, ptr, i64 } %fields, 2
  %distance = mul i64 %offset, %bytes
  %first = getelementptr i8, ptr %aligned, i64 %distance
  ret ptr %first
}

; With no %print, it prints only the shape. The address is always 0x0, so that runs can be compared.
define private void @inreg.printMemref(i1 %is_unranked, i64 %rank, ptr %descriptor, i64 %bytes, ptr %print) {
  br i1 %is_unranked, label %unranked, label %heading
unranked:
  call i32 (ptr, ...) @printf(ptr @inreg.unranked)
  br label %heading
heading:
  %offset_address = getelementptr i64, ptr %descriptor, i64 2
  %offset = load i64, ptr %offset_address
  %sizes = getelementptr i64, ptr %descriptor, i64 3
  %strides = getelementptr i64, ptr %sizes, i64 %rank
  call i32 (ptr, ...) @printf(ptr @inreg.heading, i64 %rank, i64 %offset)
  call void @inreg.printList(ptr %sizes, i64 %rank)
  call i32 (ptr, ...) @printf(ptr @inreg.strides)
  call void @inreg.printList(ptr %strides, i64 %rank)
  %has_data = icmp ne ptr %print, null
  br i1 %has_data, label %data, label %done
data:
  call i32 (ptr, ...) @printf(ptr @inreg.data)
  %first = call ptr @inreg.firstElement(ptr %descriptor, i64 %bytes)
  %is_scalar = icmp eq i64 %rank, 0
  br i1 %is_scalar, label %scalar, label %nested
scalar:
  call i32 (ptr, ...) @printf(ptr @inreg.character, i32 91)
  call void %print(ptr %first)
  call i32 (ptr, ...) @printf(ptr @inreg.character, i32 93)
  br label %done
nested:
  call void @inreg.printDimension(ptr %first, i64 0, i64 %rank, ptr %sizes, i64 %bytes, ptr %print)
  br label %done
done:
  call void @printNewline()
  ret void
}

; Counts the elements, from dimension %dim inward, that %is_right rejects. Both memrefs have these sizes and strides.
define private i64 @inreg.verifyDimension(ptr %actual, ptr %expected, i64 %dim, i64 %rank, ptr %sizes, i64 %bytes, ptr %is_right) {
entry:
  %is_element = icmp eq i64 %dim, %rank
  br i1 %is_element, label %element, label %list
element:
  %right = call i1 %is_right(ptr %actual, ptr %expected)
  %error = select i1 %right, i64 0, i64 1
  ret i64 %error
list:
  %size_address = getelementptr i64, ptr %sizes, i64 %dim
  %stride_address = getelementptr i64, ptr %size_address, i64 %rank
  %size = load i64, ptr %size_address
  %stride = load i64, ptr %stride_address
  %step = mul i64 %stride, %bytes
  %inner = add i64 %dim, 1
  br label %test
test:
  %at = phi i64 [ 0, %list ], [ %next, %item ]
  %errors = phi i64 [ 0, %list ], [ %sum, %item ]
  %more = icmp slt i64 %at, %size
  br i1 %more, label %item, label %done
item:
  %distance = mul i64 %at, %step
  %actual_item = getelementptr i8, ptr %actual, i64 %distance
  %expected_item = getelementptr i8, ptr %expected, i64 %distance
  %found = call i64 @inreg.verifyDimension(ptr %actual_item, ptr %expected_item, i64 %inner, i64 %rank, ptr %sizes, i64 %bytes, ptr %is_right)
  %sum = add i64 %errors, %found
  %next = add i64 %at, 1
  br label %test
done:
  ret i64 %errors
}

; Gives the number of wrong elements, or -1 if the ranks, offsets, sizes or strides differ.
define private i64 @inreg.verifyMemref(ptr %unranked_actual, ptr %unranked_expected, i64 %bytes, ptr %is_right) {
entry:
  %first = load { i64, ptr }, ptr %unranked_actual
  %second = load { i64, ptr }, ptr %unranked_expected
  %rank = extractvalue { i64, ptr } %first, 0
  %other_rank = extractvalue { i64, ptr } %second, 0
  %actual = extractvalue { i64, ptr } %first, 1
  %expected = extractvalue { i64, ptr } %second, 1
  %extents = mul i64 %rank, 2
  %words = add i64 %extents, 3
  %is_same_rank = icmp eq i64 %rank, %other_rank
  br i1 %is_same_rank, label %test, label %unlike
test:
  %at = phi i64 [ 2, %entry ], [ %next, %word ]
  %more = icmp slt i64 %at, %words
  br i1 %more, label %word, label %alike
word:
  %actual_address = getelementptr i64, ptr %actual, i64 %at
  %expected_address = getelementptr i64, ptr %expected, i64 %at
  %actual_word = load i64, ptr %actual_address
  %expected_word = load i64, ptr %expected_address
  %next = add i64 %at, 1
  %is_same = icmp eq i64 %actual_word, %expected_word
  br i1 %is_same, label %test, label %unlike
alike:
  %sizes = getelementptr i64, ptr %actual, i64 3
  %actual_start = call ptr @inreg.firstElement(ptr %actual, i64 %bytes)
  %expected_start = call ptr @inreg.firstElement(ptr %expected, i64 %bytes)
  %errors = call i64 @inreg.verifyDimension(ptr %actual_start, ptr %expected_start, i64 0, i64 %rank, ptr %sizes, i64 %bytes, ptr %is_right)
  ret i64 %errors
unlike:
  ret i64 -1
}

define private void @inreg.copyDimension(ptr %from, ptr %to, i64 %dim, i64 %rank, ptr %source, ptr %target, i64 %bytes) {
entry:
  %is_element = icmp eq i64 %dim, %rank
  br i1 %is_element, label %element, label %list
element:
  call ptr @memcpy(ptr %to, ptr %from, i64 %bytes)
  ret void
list:
  %size_word = add i64 %dim, 3
  %stride_word = add i64 %size_word, %rank
  %size_address = getelementptr i64, ptr %source, i64 %size_word
  %from_address = getelementptr i64, ptr %source, i64 %stride_word
  %to_address = getelementptr i64, ptr %target, i64 %stride_word
  %size = load i64, ptr %size_address
  %from_stride = load i64, ptr %from_address
  %to_stride = load i64, ptr %to_address
  %inner = add i64 %dim, 1
  br label %test
test:
  %at = phi i64 [ 0, %list ], [ %next, %item ]
  %more = icmp slt i64 %at, %size
  br i1 %more, label %item, label %done
item:
  %scaled = mul i64 %at, %bytes
  %from_distance = mul i64 %scaled, %from_stride
  %to_distance = mul i64 %scaled, %to_stride
  %from_item = getelementptr i8, ptr %from, i64 %from_distance
  %to_item = getelementptr i8, ptr %to, i64 %to_distance
  call void @inreg.copyDimension(ptr %from_item, ptr %to_item, i64 %inner, i64 %rank, ptr %source, ptr %target, i64 %bytes)
  %next = add i64 %at, 1
  br label %test
done:
  ret void
}

define weak hidden void @memrefCopy(i64 %bytes, ptr %unranked_source, ptr %unranked_target) {
  %first = load { i64, ptr }, ptr %unranked_source
  %second = load { i64, ptr }, ptr %unranked_target
  %rank = extractvalue { i64, ptr } %first, 0
  %source = extractvalue { i64, ptr } %first, 1
  %target = extractvalue { i64, ptr } %second, 1
  %from = call ptr @inreg.firstElement(ptr %source, i64 %bytes)
  %to = call ptr @inreg.firstElement(ptr %target, i64 %bytes)
  call void @inreg.copyDimension(ptr %from, ptr %to, i64 0, i64 %rank, ptr %source, ptr %target, i64 %bytes)
  ret void
}

; Rounds to the nearest, and ties to even.
define weak hidden bfloat @__truncsfbf2(float %number) {
  %bits = bitcast float %number to i32
  %high = lshr i32 %bits, 16
  %is_odd = and i32 %high, 1
  %bias = add i32 %is_odd, 32767
  %biased = add i32 %bits, %bias
  %rounded = lshr i32 %biased, 16
  %quiet = or i32 %high, 64
  %is_nan = fcmp uno float %number, %number
  %chosen = select i1 %is_nan, i32 %quiet, i32 %rounded
  %narrow = trunc i32 %chosen to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}

; Rounding to a float that is odd if it is inexact keeps the second rounding right.
define weak hidden bfloat @__truncdfbf2(double %number) {
  %nearest = fptrunc double %number to float
  %back = fpext float %nearest to double
  %is_above = fcmp ogt double %back, %number
  %is_inexact = fcmp one double %back, %number
  %is_negative = fcmp olt double %number, 0.0
  %is_outward = xor i1 %is_above, %is_negative
  %overshot = and i1 %is_inexact, %is_outward
  %bits = bitcast float %nearest to i32
  %excess = zext i1 %overshot to i32
  %truncated = sub i32 %bits, %excess
  %sticky = zext i1 %is_inexact to i32
  %odd = or i32 %truncated, %sticky
  %single = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
}
