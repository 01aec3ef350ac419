#include "arch/registers.h"

#include <stddef.h>
#include <ucontext.h>

uintptr_t tw_arch_context_pc(const void *context)
{
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

uintptr_t tw_arch_context_sp(const void *context)
{
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
}

/* The instruction leaves its end in rcx. To restart it, the kernel steps back over its 2 bytes. */
bool tw_arch_context_is_system_call(const void *context)
{
    uintptr_t end = (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RCX];
    return end - tw_arch_context_pc(context) <= 2;
}

const uint8_t tw_arch_sp_register = 7;
const uint8_t tw_arch_kept_registers[TW_KEPT_REGISTERS] = {16, 6, 3}; /* rip, rbp, rbx */

uint32_t tw_arch_context_registers(const void *context, uintptr_t registers[TW_REGISTERS])
{
    static const uint8_t slots[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                    REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < sizeof slots; i++)
        registers[i] = (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[slots[i]];
    return (1U << sizeof slots) - 1;
}

bool tw_arch_ends_with_call(const uint8_t code[TW_CALL_BYTES])
{
    enum {
        DIRECT = 0xe8,
        INDIRECT = 0xff,
        OPERATION_BITS = 0x38,
        CALL = 0x10
    };
    bool found = code[TW_CALL_BYTES - 5] == DIRECT;
    for (int i = 1; i < TW_CALL_BYTES - 1; i++)
        found |= code[i] == INDIRECT && (code[i + 1] & OPERATION_BITS) == CALL;
    return found;
}

const bool tw_arch_has_bare_syscall = true;

long tw_arch_bare_syscall(long number, const long arguments[6])
{
    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = arguments[4];
    register long r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
