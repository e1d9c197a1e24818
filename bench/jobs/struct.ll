define i32 @fNUMBER(ptr %data, i32 %n) {
entry:
  %state = alloca { i32, i32 }, align 4
  %i = alloca i32, align 4
  %count = getelementptr inbounds { i32, i32 }, ptr %state, i32 0, i32 1
  store i32 NUMBER, ptr %state, align 4
  store i32 0, ptr %count, align 4
  store i32 0, ptr %i, align 4
  br label %test

test:
  %at = load i32, ptr %i, align 4
  %goes_on = icmp slt i32 %at, %n
  br i1 %goes_on, label %body, label %exit

body:
  %address = getelementptr inbounds i32, ptr %data, i32 %at
  %x = load i32, ptr %address, align 4
  %old = load i32, ptr %state, align 4
  %new = add i32 %old, %x
  store i32 %new, ptr %state, align 4
  %next = add nsw i32 %at, 1
  store i32 %next, ptr %i, align 4
  store i32 %next, ptr %count, align 4
  br label %test

exit:
  %sum = load i32, ptr %state, align 4
  %seen = load i32, ptr %count, align 4
  %result = xor i32 %sum, %seen
  ret i32 %result
}
