/* A relay, and the code that binds one at its first call. See preload/relays.h. */
#ifndef TW_ARCH_RELAY_H
#define TW_ARCH_RELAY_H

/* clang-format off */
#define TW_RELAY(symbol, name, visibility, find)                                                   \
    __asm__(".pushsection tw_relays, \"aw\"\n"                                                     \
            "   .balign 8\n"                                                                       \
            "1: .quad bind_relay, 2f, " #find "\n"                                                 \
            ".section .rodata\n"                                                                   \
            "2: .asciz \"" #name "\"\n"                                                            \
            ".text\n"                                                                              \
            "   .globl " #symbol "\n"                                                              \
            "   .type " #symbol ", @function\n"                                                    \
            TW_RELAY_##visibility(#symbol)                                                         \
            #symbol ":\n"                                                                          \
            "   .cfi_startproc\n"                                                                  \
            "   lea 1b(%rip), %r11\n"                                                              \
            "   jmp *(%r11)\n"                                                                     \
            "   .cfi_endproc\n"                                                                    \
            ".popsection");
#define TW_RELAY_default(symbol)
#define TW_RELAY_hidden(symbol) ".hidden " symbol "\n"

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
