#include "arch/registers.h"

#include <signal.h>
#include <stddef.h>
#include <ucontext.h>

#include "common/a64.h"

const uint8_t tw_arch_sp_register = TW_A64_SP;
const uint8_t tw_arch_kept_registers[TW_KEPT_REGISTERS] = {TW_A64_LR, 29, 19};

_Static_assert(offsetof(ucontext_t, uc_mcontext.pstate) <= TW_CONTEXT_BYTES, "no room for pc");

uintptr_t tw_arch_context_pc(const void *context)
{
    return ((const ucontext_t *)context)->uc_mcontext.pc;
}

uintptr_t tw_arch_context_sp(const void *context)
{
    return ((const ucontext_t *)context)->uc_mcontext.sp;
}

/* No register tells, and code need not be readable. */
bool tw_arch_context_is_system_call(const void *context)
{
    (void)context;
    return false;
}

uint32_t tw_arch_context_registers(const void *context, uintptr_t registers[TW_REGISTERS])
{
    for (size_t i = 0; i < TW_A64_SP; i++)
        registers[i] = ((const ucontext_t *)context)->uc_mcontext.regs[i];
    registers[TW_A64_SP] = tw_arch_context_sp(context);
    return UINT32_MAX;
}

static uint32_t instruction_at(const uint8_t *code, size_t offset)
{
    uint32_t instruction;
    __builtin_memcpy(&instruction, code + offset, sizeof instruction);
    return instruction;
}

bool tw_arch_ends_with_call(const uint8_t code[TW_CALL_BYTES])
{
    uint32_t last = instruction_at(code, TW_CALL_BYTES - TW_A64_BYTES);
    return TW_A64_IS(last, BL) || TW_A64_IS(last, BLR);
}

bool tw_arch_is_linkers_stub(const uint8_t code[TW_STUB_BYTES])
{
    for (size_t at = 0; at < TW_STUB_BYTES; at += TW_A64_BYTES) {
        uint32_t instruction = instruction_at(code, at);
        if (TW_A64_IS(instruction, BR))
            return tw_a64_field(instruction, 5, 5) - TW_A64_IP0 < 2;
        if (tw_a64_field(instruction, 0, 5) - TW_A64_IP0 >= 2 && !TW_A64_IS(instruction, HINT))
            break;
    }
    return false;
}

uintptr_t tw_arch_signal_context(const uint8_t code[TW_STUB_BYTES], uintptr_t sp)
{
    const uint32_t choose_rt_sigreturn = 0xd2801168, call_kernel = 0xd4000001;
    bool returns = instruction_at(code, 0) == choose_rt_sigreturn &&
                   instruction_at(code, TW_A64_BYTES) == call_kernel;
    return returns ? sp + sizeof(siginfo_t) : 0;
}

const bool tw_arch_has_bare_syscall = true;

long tw_arch_bare_syscall(long number, const long arguments[6])
{
    long a = arguments[0], b = arguments[1], c = arguments[2];
    long d = arguments[3], e = arguments[4], f = arguments[5];
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                     : "memory");
    return x0;
}
