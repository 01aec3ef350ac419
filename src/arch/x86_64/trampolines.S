/* From the hooks of fentry.S, and from inline hooks, into C. At those any register may be live, so
 * all are kept. The fast paths use only general registers; the slow ones may use any. */
#include <cet.h>

#include "save_area.h"

/* x87, SSE, AVX and AVX-512: all that libc may touch. */
#define SAVED_STATE 0xe7
#define XSAVE_HEADER 512
#define IN_USE (TW_SAVE_AREA_BYTES - 64)

.macro begin name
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
.endm

.macro restore_and_return
    lea -9 * 8(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    .cfi_remember_state
    pop %rbp
    .cfi_def_cfa rsp, 8
    ret
    .cfi_restore_state
.endm

.macro finish name
    .cfi_endproc
    .size \name, . - \name
.endm

/* Above the frame pointer are the hook's return address, and then the function's own. */
.macro load_frame
    lea 16(%rbp), %rdi
    mov 8(%rbp), %rsi
.endm

.macro trampoline name, fast, slow
    begin \name
    and $-16, %rsp
    load_frame
    call \fast
    test %al, %al
    jz 2f
1:  restore_and_return
2:  load_frame
    lea \slow(%rip), %rax
    call tw_arch_keep_registers
    jmp 1b
    finish \name
.endm

.macro move_vectors with_xsave, without
    mov $SAVED_STATE, %eax
    xor %edx, %edx
    cmpb $0, tw_arch_has_xsave(%rip)
    je 1f
    \with_xsave (%r10)
    jmp 2f
1:  \without (%r10)
2:
.endm

    .bss
    .globl tw_arch_has_xsave
    .hidden tw_arch_has_xsave
tw_arch_has_xsave:
    .zero 1

    .text
    trampoline tw_arch_fentry_enter, tw_fentry_try_enter, tw_fentry_enter_slowly
    trampoline tw_arch_fentry_return, tw_fentry_try_return, tw_fentry_return_slowly

/* Calls the function in %rax with the arguments as they are. The vector registers go to the
 * thread's save area, since a small stack has no room for them and a sample's signal frame at once.
 * They go on the stack only if the thread has no area yet, or an interrupted hook is using it. */
    begin tw_arch_keep_registers
    mov tw_self@gottpoff(%rip), %r10
    mov %fs:(%r10), %r10
    test %r10, %r10
    jz 3f
    add tw_save_area_offset(%rip), %r10
    lock btsl $0, IN_USE(%r10)
    jnc 4f
3:  sub $TW_SAVE_AREA_BYTES, %rsp
    and $-64, %rsp
    mov %rsp, %r10
4:  and $-16, %rsp
    push %r10
    push %r10
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    movq $0, XSAVE_HEADER + 8 * \word(%r10)
    .endr
    move_vectors xsave64, fxsave64
    mov -3 * 8(%rbp), %rdx
    call *-8(%rbp)
    pop %r10
    move_vectors xrstor64, fxrstor64
    movl $0, IN_USE(%r10)
    restore_and_return
    finish tw_arch_keep_registers

    .section .note.GNU-stack, "", @progbits
