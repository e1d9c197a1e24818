// What sme.s needs of Linux and Android: the ELF directives, and the processor's features.
        .macro inreg_routine name
        .weak \name
        .hidden \name
        .type \name, %function
        .variant_pcs \name
\name:
        .cfi_startproc
        hint #34 // A landing pad for branch target identification.
        .endm
        .macro inreg_call name
        bl \name
        .endm
// The kernel answers a read of an ID register with what it supports. That takes a trap, so the
// answer is kept, with bit 3 set. Threads that race here store the same word.
        .macro inreg_features
        adrp x17, .Linreg_features
        ldr w16, [x17, :lo12:.Linreg_features]
        cbnz w16, 9f
        mrs x16, id_aa64pfr1_el1
        ubfx x16, x16, #24, #4 // 1 for SME, and 2 or more for SME2.
        cmp w16, #2
        mov w17, #3
        csel w16, w17, w16, hs
        mrs x17, id_aa64pfr0_el1
        tst x17, #0xf00000000 // SVE
        cset w17, ne
        orr w16, w16, w17, lsl #2
        orr w16, w16, #8
        adrp x17, .Linreg_features
        str w16, [x17, :lo12:.Linreg_features]
9:
        .endm
        .pushsection .bss
        .p2align 2
.Linreg_features:
        .zero 4
        .popsection
        .pushsection .text
        .p2align 2
