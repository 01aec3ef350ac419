/* From the hooks of fentry.S into C. At a function's entry and return any register may be live, so
 * all are kept. The fast path uses only general registers; the slow one may use any. */
#include <cet.h>

/* x87, SSE, AVX and AVX-512: all that libc may touch. */
#define SAVED_STATE 0xe7
#define XSAVE_BYTES 2688
#define XSAVE_HEADER 512

/* Above the frame pointer are the hook's return address, and then the function's own. */
.macro call_with_frame function
    lea 16(%rbp), %rdi
    mov 8(%rbp), %rsi
    call \function
.endm

.macro move_vectors with_xsave, without
    mov $SAVED_STATE, %eax
    xor %edx, %edx
    cmpb $0, tw_arch_has_xsave(%rip)
    je 1f
    \with_xsave (%rsp)
    jmp 2f
1:  \without (%rsp)
2:
.endm

.macro trampoline name, fast, slow
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    _CET_ENDBR
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    and $-16, %rsp
    call_with_frame \fast
    test %al, %al
    jz 4f
3:  lea -9 * 8(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    .cfi_remember_state
    pop %rbp
    .cfi_def_cfa rsp, 8
    ret
    .cfi_restore_state

4:  sub $XSAVE_BYTES, %rsp
    and $-64, %rsp
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    movq $0, XSAVE_HEADER + 8 * \word(%rsp)
    .endr
    move_vectors xsave64, fxsave64
    call_with_frame \slow
    move_vectors xrstor64, fxrstor64
    jmp 3b
    .cfi_endproc
    .size \name, . - \name
.endm

    .bss
    .globl tw_arch_has_xsave
    .hidden tw_arch_has_xsave
tw_arch_has_xsave:
    .zero 1

    .text
    trampoline tw_arch_fentry_enter, tw_fentry_try_enter, tw_fentry_enter_slowly
    trampoline tw_arch_fentry_return, tw_fentry_try_return, tw_fentry_return_slowly

    .section .note.GNU-stack, "", @progbits
