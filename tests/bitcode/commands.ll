; Every command takes bitcode, and binary output is refused where it cannot go.
; RUN: explain inputs/records-19.bc
; RUN: check inputs/records-19.bc --promote
; RUN: opt inputs/records-19.bc inputs/typed-14.bc
; RUN: opt --emit-bitcode ../bytecode/inputs/sample.mlir
; RUN: opt --emit-bytecode inputs/records-19.bc
