; What llvm-as wrote, as text. tests/peers/bitcode checks that LLVM reads this as it reads the bitcode.
; RUN: opt -S inputs/features-22.bc
; RUN: opt -S inputs/metadata-14.bc
; RUN: opt -S inputs/metadata-22.bc
; RUN: opt -S inputs/records-19.bc
; RUN: opt -S inputs/strings-22.bc
; RUN: opt -S inputs/typed-14.bc
