/* A relay, and the code that binds one at its first call. See preload/relays.h. */
#ifndef TW_ARCH_RELAY_H
#define TW_ARCH_RELAY_H

#include "arch/relay_in_assembly.h"

#define TW_RELAY_JUMP(relay) "lea " relay "(%rip), %r11; jmp *(%r11)\n"

/* clang-format off */
#define TW_RELAY_BINDER(bind)                                                                      \
    __asm__(".pushsection .text\n"                                                                 \
            "bind_relay:\n"                                                                        \
            "   .cfi_startproc\n"                                                                  \
            "   .irp register, rdi, rsi, rdx, rcx, r8, r9, rax\n"                                  \
            "   push %\\register\n"                                                                \
            "   .cfi_adjust_cfa_offset 8\n"                                                        \
            "   .endr\n"                                                                           \
            "   mov %r11, %rdi\n"                                                                  \
            "   call " #bind "\n"                                                                  \
            "   mov %rax, %r11\n"                                                                  \
            "   .irp register, rax, r9, r8, rcx, rdx, rsi, rdi\n"                                  \
            "   pop %\\register\n"                                                                 \
            "   .cfi_adjust_cfa_offset -8\n"                                                       \
            "   .endr\n"                                                                           \
            "   jmp *%r11\n"                                                                       \
            "   .cfi_endproc\n"                                                                    \
            ".popsection");
/* clang-format on */

#endif
