/* The hooks that GCC calls after inlining, as each instrumented module has them. They are hidden, so
 * no call of them is ever bound lazily: the loader's resolver destroys r10 and r11. Until the
 * runtime fills in the targets, they return at once. */
#include <cet.h>

.macro hook name, slot
    .weak \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
    jmp *tw_fentry_targets + 8 * \slot(%rip)
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    hook __fentry__, 0
    hook __return__, 1

    /* For static links, where libc has a __fentry__ too. */
    .weak __wrap___fentry__
    .hidden __wrap___fentry__
    .set __wrap___fentry__, __fentry__

ignore:
    .cfi_startproc
    _CET_ENDBR
    ret
    .cfi_endproc

    .data
    .balign 8
    .globl tw_fentry_targets
    .hidden tw_fentry_targets
tw_fentry_targets:
    .quad ignore, ignore

    .section .note.GNU-stack, "", @progbits
