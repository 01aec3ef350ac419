/* Where inline hooks jump to, as each instrumented module has it. Until the runtime fills in the
 * targets, they return at once. A program exports them to libraries that were linked without stubs. */
#include <cet.h>

.macro entry name, slot
    .globl \name
#ifdef TW_STUBS
    .hidden \name
#endif
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
    jmp *tw_inline_targets + 8 * \slot(%rip)
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    entry __tracewrap_enter_v1, 0
    entry __tracewrap_exit_v1, 1

ignore:
    .cfi_startproc
    _CET_ENDBR
    ret
    .cfi_endproc

    .data
    .balign 8
    .globl tw_inline_targets
    .hidden tw_inline_targets
tw_inline_targets:
    .quad ignore, ignore

    .section .note.GNU-stack, "", @progbits
