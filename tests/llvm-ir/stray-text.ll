!0 = !{}
; ERROR: expected
<<<<<<< HEAD
; -----
!0 = !{}
; ERROR: expected
defin void @g() {
  ret void
}
