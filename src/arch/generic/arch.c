/* Any other processor: the portable clock, no rewriting, and samples without an address. */
#include "arch/arch.h"

#include <stddef.h>

const char *const tw_arch_counter_name = NULL;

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

uintptr_t tw_arch_jump_target(const struct __jmp_buf_tag *buffer)
{
    (void)buffer;
    return 0;
}

bool tw_arch_plan_call(const struct tw_code_view *code, uintptr_t return_address,
                       struct tw_patch *patch)
{
    (void)code, (void)return_address, (void)patch;
    return false;
}

bool tw_arch_plan_jump(const struct tw_code_view *code, uintptr_t address, struct tw_patch *patch)
{
    (void)code, (void)address, (void)patch;
    return false;
}

void tw_arch_connect_fentry(void (**targets)(void))
{
    (void)targets;
}
