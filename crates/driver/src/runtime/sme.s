// The support routines that AAPCS64 defines for SME. Each paragraph is one routine. They work on
// any AArch64 processor, in either mode, and none calls another, so a library may replace any.
//
// `inreg_features` loads what the processor has into x16: SME (bit 0), SME2 (1) and SVE (2). It
// changes x17.
// A TPIDR2 block holds the address of a buffer, a 16-bit count of rows, and six bytes of zeros.
        .arch_extension sme
        .arch_extension sme2
// Stores or loads the rows of ZA that the TPIDR2 block at x16 describes. Changes x15 to x17.
        .macro inreg_rows move
        ldr x17, [x16, #8]
        ldr x16, [x16]
        lsr x15, x17, #16
        cbz x15, 5f
        inreg_call abort
5:      cbz x16, 7f
6:      cmp w15, w17
        b.hs 7f
        \move za[w15, 0], [x16]
        addsvl x16, x16, #1
        add w15, w15, #1
        b 6b
7:
        .endm
// Branches unless ZA is on and has no lazy save pending. Changes x16 and x17.
        .macro inreg_unless_active label
        inreg_features
        tbz x16, #0, \label
        mrs x16, svcr
        tbz x16, #1, \label
        mrs x16, tpidr2_el0
        cbnz x16, \label
        .endm

// Commits a pending lazy save.
        inreg_routine __arm_tpidr2_save
        inreg_features
        tbz x16, #0, 1f
        mrs x16, tpidr2_el0
        cbz x16, 1f
        inreg_rows str
1:      ret

// Reloads ZA from the TPIDR2 block at x0. No lazy save may be pending.
        inreg_routine __arm_tpidr2_restore
        mrs x16, tpidr2_el0
        cbz x16, 1f
        inreg_call abort
1:      mov x16, x0
        inreg_rows ldr
        ret

// Commits a pending lazy save, and turns ZA off.
        inreg_routine __arm_za_disable
        inreg_features
        tbz x16, #0, 2f
        mrs x16, tpidr2_el0
        cbz x16, 1f
        inreg_rows str
        msr tpidr2_el0, xzr
1:      smstop za
2:      ret

// In x0: SME exists (bit 63), so does TPIDR2 (62), ZA is on (1), the mode is streaming (0).
// In x1: TPIDR2.
        inreg_routine __arm_sme_state
        mov x0, #0
        mov x1, #0
        inreg_features
        tbz x16, #0, 1f
        mrs x0, svcr
        and x0, x0, #3
        orr x0, x0, #0xc000000000000000
        mrs x1, tpidr2_el0
1:      ret

// In x0: the vector length in units of 64 bits, or 0 outside streaming mode if there is no SVE.
        inreg_routine __arm_get_current_vg
        inreg_features
        tbnz x16, #2, 1f
        tbz x16, #0, 2f
        mrs x16, svcr
        tbz x16, #0, 2f
1:      cntd x0
        ret
2:      mov x0, #0
        ret

// In x0: the size of the buffer for __arm_sme_save. That holds a word that says whether anything
// was saved, a TPIDR2 block at 16, ZT0 at 32, and room for ZA at 96.
        inreg_routine __arm_sme_state_size
        mov x0, #16
        inreg_unless_active 1f
        rdsvl x16, #1
        mul x0, x16, x16
        add x0, x0, #96
1:      ret

// If ZA is active, saves ZT0 in the buffer at x0 and sets up a lazy save of ZA.
        inreg_routine __arm_sme_save
        str xzr, [x0]
        inreg_unless_active 2f
        inreg_features
        str x16, [x0]
        tbz x16, #1, 1f
        add x16, x0, #32
        str zt0, [x16]
1:      add x16, x0, #96
        rdsvl x17, #1
        stp x16, x17, [x0, #16]
        add x16, x0, #16
        msr tpidr2_el0, x16
2:      ret

// Undoes __arm_sme_save. x15 must survive, and waits in the buffer.
        inreg_routine __arm_sme_restore
        ldr x16, [x0]
        cbz x16, 2f
        smstart za
        mrs x16, tpidr2_el0
        cbnz x16, 1f
        str x15, [x0, #8]
        add x16, x0, #16
        inreg_rows ldr
        ldr x15, [x0, #8]
1:      msr tpidr2_el0, xzr
        ldr x16, [x0]
        tbz x16, #1, 2f
        add x16, x0, #32
        ldr zt0, [x16]
2:      ret

// The C library's functions on memory may use Neon, which traps in streaming mode. llc calls these
// there.
        inreg_routine __arm_sc_memcpy
        mov x3, x0
        b 2f
1:      ldp x4, x5, [x1], #16
        stp x4, x5, [x3], #16
2:      subs x2, x2, #16
        b.hs 1b
        adds x2, x2, #16
        b.eq 4f
3:      ldrb w4, [x1], #1
        strb w4, [x3], #1
        subs x2, x2, #1
        b.ne 3b
4:      ret

// Copies upward if the destination is the lower one, and otherwise downward.
        inreg_routine __arm_sc_memmove
        mov x3, #0
        mov x6, #8
        cmp x0, x1
        b.ls 2f
        sub x3, x2, #8
        mov x6, #-8
        b 2f
1:      ldr x4, [x1, x3]
        str x4, [x0, x3]
        add x3, x3, x6
2:      subs x2, x2, #8
        b.hs 1b
        adds x2, x2, #8
        b.eq 4f
        asr x6, x6, #3
        tbz x6, #63, 3f
        add x3, x3, #7
3:      ldrb w4, [x1, x3]
        strb w4, [x0, x3]
        add x3, x3, x6
        subs x2, x2, #1
        b.ne 3b
4:      ret

        inreg_routine __arm_sc_memset
        mov x3, x0
        and x1, x1, #255
        mov x4, #0x0101010101010101
        mul x1, x1, x4
        b 2f
1:      stp x1, x1, [x3], #16
2:      subs x2, x2, #16
        b.hs 1b
        adds x2, x2, #16
        b.eq 4f
3:      strb w1, [x3], #1
        subs x2, x2, #1
        b.ne 3b
4:      ret

        inreg_routine __arm_sc_memchr
        cbz x2, 2f
1:      ldrb w3, [x0]
        cmp w3, w1, uxtb
        b.eq 3f
        add x0, x0, #1
        subs x2, x2, #1
        b.ne 1b
2:      mov x0, #0
3:      ret
