declare i32 @__gxx_personality_v0(...)
declare void @__cxa_throw(ptr, ptr, ptr)
define internal i32 @throw_if(i1 %throws, i32 %x) {
  br i1 %throws, label %throw, label %return
throw:
  call void @__cxa_throw(ptr null, ptr null, ptr null)
  unreachable
return:
  %square = mul i32 %x, %x
  ret i32 %square
}
