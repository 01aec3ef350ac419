/* Any other processor: samples carry no address and no native stack. */
#include "arch/registers.h"

#include <errno.h>

const uint8_t tw_arch_sp_register = 0, tw_arch_kept_registers[TW_KEPT_REGISTERS] = {0};
const bool tw_arch_has_bare_syscall = false;

uintptr_t tw_arch_context_pc(const void *context)
{
    (void)context;
    return 0;
}

uintptr_t tw_arch_context_sp(const void *context)
{
    (void)context;
    return 0;
}

bool tw_arch_context_is_system_call(const void *context)
{
    (void)context;
    return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other processors write to it */
uint32_t tw_arch_context_registers(const void *context, uintptr_t registers[TW_REGISTERS])
{
    (void)context, (void)registers;
    return 0;
}

bool tw_arch_ends_with_call(const uint8_t code[TW_CALL_BYTES])
{
    (void)code;
    return false;
}

long tw_arch_bare_syscall(long number, const long arguments[6])
{
    (void)number, (void)arguments;
    return -ENOSYS;
}
