/* A relay's data and symbol, for a processor whose relay.h has the instructions. Its
 * TW_RELAY_JUMP(relay) goes to the relay's target, which at first is its `bind_relay`. */
#ifndef TW_ARCH_RELAY_IN_ASSEMBLY_H
#define TW_ARCH_RELAY_IN_ASSEMBLY_H

/* clang-format off */
#define TW_RELAY(symbol, name, words, find)                                                        \
    __asm__(".pushsection tw_relays, \"aw\"\n"                                                     \
            "   .balign 8\n"                                                                       \
            "1: .quad bind_relay, 2f, " #find "\n"                                                 \
            ".section .rodata\n"                                                                   \
            "2: .asciz \"" #name "\"\n"                                                            \
            ".text\n"                                                                              \
            "   .balign 4\n"                                                                       \
            "   .globl " #symbol "\n"                                                              \
            "   .type " #symbol ", %function\n"                                                    \
            "   .hidden " #symbol "\n"                                                             \
            #symbol ":\n"                                                                          \
            "   .cfi_startproc\n"                                                                  \
            TW_RELAY_JUMP("1b")                                                                    \
            "   .cfi_endproc\n"                                                                    \
            ".popsection");
/* clang-format on */

#endif
