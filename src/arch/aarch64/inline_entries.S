/* Where inline hooks jump to, as each instrumented module has it. Until the runtime fills in the
 * targets, they return at once. A program exports them to libraries that were linked without stubs.
 * Only x16 is free, and x17 points to the hook's record. */
#include "assembly.h"

.macro entry name, slot
    .globl \name
#ifdef TW_STUBS
    .hidden \name
#endif
    .type \name, %function
\name:
    .cfi_startproc
    LANDING_PAD
    adrp x16, tw_inline_targets + 8 * \slot
    ldr x16, [x16, #:lo12:tw_inline_targets + 8 * \slot]
    br x16
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    .balign 4
    entry __tracewrap_enter_v1, 0
    entry __tracewrap_exit_v1, 1

ignore:
    .cfi_startproc
    LANDING_PAD
    ret
    .cfi_endproc

    .data
    .balign 8
    .globl tw_inline_targets
    .hidden tw_inline_targets
tw_inline_targets:
    .quad ignore, ignore

    end_of_file
