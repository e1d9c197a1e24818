// What sme.s needs of macOS: the Mach-O directives, and the processor's features, which a
// constructor asks `sysctlbyname` for. Apple's processors have no SVE outside streaming mode.
        .macro inreg_routine name
        .globl _\name
        .weak_definition _\name
        .private_extern _\name
_\name:
        .cfi_startproc
        .endm
        .macro inreg_call name
        bl _\name
        .endm
        .macro inreg_features
        adrp x16, l_inreg_features@PAGE
        ldr w16, [x16, l_inreg_features@PAGEOFF]
        .endm
// Sets one bit of w19 from a flag of the kernel. An unknown flag reads as 0.
        .macro inreg_ask flag, bit
        mov x8, #4
        stp xzr, x8, [sp]
        adrp x0, \flag@PAGE
        add x0, x0, \flag@PAGEOFF
        mov x1, sp
        add x2, sp, #8
        mov x3, #0
        mov x4, #0
        bl _sysctlbyname
        ldr w8, [sp]
        bfi w19, w8, #\bit, #1
        .endm
        .zerofill __DATA, __bss, l_inreg_features, 4, 2
        .pushsection __TEXT, __cstring, cstring_literals
l_inreg_sme:
        .asciz "hw.optional.arm.FEAT_SME"
l_inreg_sme2:
        .asciz "hw.optional.arm.FEAT_SME2"
        .popsection
        .pushsection __DATA, __mod_init_func, mod_init_funcs
        .p2align 3
        .quad l_inreg_detect
        .popsection
        .pushsection __TEXT, __text, regular, pure_instructions
        .p2align 2
l_inreg_detect:
        sub sp, sp, #32
        stp x19, x30, [sp, #16]
        mov w19, #0
        inreg_ask l_inreg_sme, 0
        inreg_ask l_inreg_sme2, 1
        adrp x0, l_inreg_features@PAGE
        str w19, [x0, l_inreg_features@PAGEOFF]
        ldp x19, x30, [sp, #16]
        add sp, sp, #32
        ret
