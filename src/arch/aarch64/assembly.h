/* For the files in assembly. */
#ifndef TW_ARCH_ASSEMBLY_H
#define TW_ARCH_ASSEMBLY_H

/* clang-format off */
#define LANDING_PAD hint 34 /* bti c */

/* Vouches for landing pads and signed return addresses, as the compiler does for C. */
.macro end_of_file
    .section .note.GNU-stack, "", %progbits
#ifdef __ARM_FEATURE_BTI_DEFAULT
    .section .note.gnu.property, "a"
    .balign 8
    .long 4, 16, 5
    .asciz "GNU"
    .long 0xc0000000, 4, 3, 0
#endif
.endm
/* clang-format on */

#endif
