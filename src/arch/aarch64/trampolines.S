/* From inline hooks into C. They give up only x16, x17 and the link register, so all else is kept.
 * The fast path uses only general registers; the slow one may use any. */
#include "assembly.h"

    .arch_extension sve

.macro begin name, frame_bytes
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
    LANDING_PAD
    stp x29, x30, [sp, #-\frame_bytes]!
    .cfi_def_cfa_offset \frame_bytes
    .cfi_offset x29, -\frame_bytes
    .cfi_offset x30, 8 - \frame_bytes
    mov x29, sp
    .cfi_def_cfa_register x29
.endm

.macro finish name, frame_bytes
    ldp x29, x30, [sp], #\frame_bytes
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

#define GENERAL_BYTES 160

.macro move_general pair
    \pair x0, x1, [sp, #16]
    \pair x2, x3, [sp, #32]
    \pair x4, x5, [sp, #48]
    \pair x6, x7, [sp, #64]
    \pair x8, x9, [sp, #80]
    \pair x10, x11, [sp, #96]
    \pair x12, x13, [sp, #112]
    \pair x14, x15, [sp, #128]
    \pair x16, x18, [sp, #144]
.endm

.macro trampoline name, function
    begin \name, GENERAL_BYTES
    mrs x16, nzcv
    move_general stp
    add x0, sp, #GENERAL_BYTES
    mov x1, x30
    ldr x2, [sp]
    mov x3, x17
    bl \function
    move_general ldp
    msr nzcv, x16
    finish \name, GENERAL_BYTES
.endm

#define SIXTEEN 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define THIRTY_TWO SIXTEEN, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

.macro move_neon move
    .irp n, THIRTY_TWO
    \move q\n, [sp, #16 * \n]
    .endr
.endm

/* The predicates take three vectors' room, with the first-fault register as the seventeenth. */
.macro move_sve move
    .irp n, THIRTY_TWO
    \move z\n, [sp, #3 + \n, mul vl]
    .endr
    .irp n, SIXTEEN
    \move p\n, [sp, #\n, mul vl]
    .endr
.endm

    .bss
    .globl tw_arch_has_sve
    .hidden tw_arch_has_sve
tw_arch_has_sve:
    .zero 1

    .text
    trampoline tw_arch_inline_enter, tw_inline_enter
    trampoline tw_arch_inline_exit, tw_inline_exit

/* Calls x4. Any use of a NEON register, and any system call, clears the rest of the SVE ones. */
    begin tw_arch_keep_vectors, 32
    mrs x9, fpsr
    str x9, [x29, #16]
    adrp x9, tw_arch_has_sve
    ldrb w9, [x9, #:lo12:tw_arch_has_sve]
    cbnz w9, 1f
    sub sp, sp, #32 * 16
    move_neon str
    blr x4
    move_neon ldr
    b 2f

1:  addvl sp, sp, #-32
    addvl sp, sp, #-3
    move_sve str
    rdffr p0.b
    str p0, [sp, #16, mul vl]
    blr x4
    ldr p0, [sp, #16, mul vl]
    wrffr p0.b
    move_sve ldr

2:  mov sp, x29
    ldr x9, [x29, #16]
    msr fpsr, x9
    finish tw_arch_keep_vectors, 32

    end_of_file
