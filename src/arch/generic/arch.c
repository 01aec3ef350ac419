/* Any other processor: the portable clock, and no rewriting. */
#include "arch/arch.h"

#include <sys/mman.h>

const char *const tw_arch_counter_name = NULL;
const bool tw_arch_counter_is_required = false;

void tw_arch_counter_init(void)
{
}

const char *tw_arch_wide_vectors(void)
{
    return "";
}

size_t tw_arch_frame_size(uintptr_t function, uintptr_t call_site, uintptr_t sp,
                          uintptr_t hook_site)
{
    (void)function, (void)call_site, (void)sp, (void)hook_site;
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

void tw_arch_patch(const struct tw_patch *patch)
{
    (void)patch;
}

int tw_arch_code_protection(const uint32_t *properties, size_t size)
{
    (void)properties, (void)size;
    return PROT_READ | PROT_EXEC;
}
