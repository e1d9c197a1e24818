// The support routines of SME's procedure call standard, for a processor that is known to have SME.
// They change only x0, x1, x14 to x17 and the flags.
        .arch_extension sme
        .macro inreg_routine name
        .weak \name
        .type \name, %function
        .variant_pcs \name
\name:
        .endm
        .pushsection .text
        .p2align 2

// Commits a pending lazy save. The TPIDR2 block has the address of a buffer, then a 16-bit count of rows.
        inreg_routine __arm_tpidr2_save
        mrs x14, tpidr2_el0
        cbz x14, 2f
        ldr x16, [x14]
        ldrh w17, [x14, #8]
        cbz x16, 2f
        mov w15, #0
1:      cmp w15, w17
        b.hs 2f
        str za[w15, 0], [x16]
        addsvl x16, x16, #1
        add w15, w15, #1
        b 1b
2:      ret

// Reloads ZA from the TPIDR2 block at x0.
        inreg_routine __arm_tpidr2_restore
        ldr x16, [x0]
        ldrh w17, [x0, #8]
        cbz x16, 2f
        mov w15, #0
1:      cmp w15, w17
        b.hs 2f
        ldr za[w15, 0], [x16]
        addsvl x16, x16, #1
        add w15, w15, #1
        b 1b
2:      ret

// In x0: SME exists (bit 63), so does TPIDR2 (62), ZA is on (1), the mode is streaming (0). In x1: TPIDR2.
        inreg_routine __arm_sme_state
        mrs x0, svcr
        orr x0, x0, #0xc000000000000000
        mrs x1, tpidr2_el0
        ret

        inreg_routine __arm_za_disable
        str x30, [sp, #-16]!
        bl __arm_tpidr2_save
        msr tpidr2_el0, xzr
        smstop za
        ldr x30, [sp], #16
        ret

// In x0: the vector length in units of 64 bits, or 0 outside streaming mode if there is no SVE.
        inreg_routine __arm_get_current_vg
        mrs x0, svcr
        tbnz x0, #0, 1f
        mrs x0, id_aa64pfr0_el1 // Linux emulates this read.
        ubfx x0, x0, #32, #4
        cbz x0, 2f
1:      cntd x0
2:      ret
        .popsection
        .purgem inreg_routine
