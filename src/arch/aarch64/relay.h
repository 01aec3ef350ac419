/* A relay, and the code that binds one at its first call. See preload/relays.h.
 * `hint 34` is BTI C, the landing pad for a call or for a jump through x16 or x17. */
#ifndef TW_ARCH_RELAY_H
#define TW_ARCH_RELAY_H

#include "arch/relay_in_assembly.h"

/* clang-format off */
#define TW_RELAY_JUMP(relay)                                                                       \
    "   hint 34\n"                                                                                 \
    "   adrp x16, " relay "\n"                                                                     \
    "   add x16, x16, :lo12:" relay "\n"                                                           \
    "   ldar x17, [x16]\n"                                                                         \
    "   br x17\n"

#define TW_RELAY_BINDER(bind)                                                                      \
    __asm__(".pushsection .text\n"                                                                 \
            "   .balign 4\n"                                                                       \
            "bind_relay:\n"                                                                        \
            "   .cfi_startproc\n"                                                                  \
            "   hint 34\n"                                                                         \
            "   stp x8, x30, [sp, -80]!\n"                                                         \
            "   .cfi_def_cfa_offset 80\n"                                                          \
            "   .cfi_offset x30, -72\n"                                                            \
            "   stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]\n"                                      \
            "   stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]\n"                                      \
            "   mov x0, x16\n"                                                                     \
            "   bl " #bind "\n"                                                                    \
            "   mov x17, x0\n"                                                                     \
            "   ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]\n"                                      \
            "   ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64]\n"                                      \
            "   ldp x8, x30, [sp], 80\n"                                                           \
            "   .cfi_restore x30\n"                                                                \
            "   .cfi_def_cfa_offset 0\n"                                                           \
            "   br x17\n"                                                                          \
            "   .cfi_endproc\n"                                                                    \
            ".popsection");
/* clang-format on */

#endif
