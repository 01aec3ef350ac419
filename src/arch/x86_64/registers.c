#include "arch/arch.h"

#include <cpuid.h>
#include <ucontext.h>

const char *const tw_arch_counter_name = "tsc";

uintptr_t tw_arch_context_pc(const void *context)
{
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

uintptr_t tw_arch_context_sp(const void *context)
{
    return (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
}

/* glibc stores the stack pointer xor-ed with a secret and then rotated. */
static uintptr_t unrotated_sp(const struct __jmp_buf_tag *buffer)
{
    enum {
        SP_SLOT = 6,
        ROTATION = 17
    };
    uintptr_t stored = (uintptr_t)buffer->__jmpbuf[SP_SLOT];
    return stored >> ROTATION | stored << (64 - ROTATION);
}

uintptr_t tw_arch_jump_target(const struct __jmp_buf_tag *buffer)
{
    uintptr_t secret;
    __asm__("mov %%fs:0x30, %0" : "=r"(secret));

    /* That is not a promise of glibc's, so try it on a buffer whose answer is known. */
    jmp_buf known;
    (void)_setjmp(known);
    bool holds = (uintptr_t)known - (unrotated_sp(known) ^ secret) < 1024;
    return holds ? unrotated_sp(buffer) ^ secret : 0;
}

/* For trampolines.S. */
bool tw_arch_has_xsave;
void tw_arch_fentry_enter(void);
void tw_arch_fentry_return(void);

void tw_arch_connect_fentry(void (**targets)(void))
{
    unsigned eax, ebx, ecx = 0, edx;
    static bool asked; /* in a virtual machine, asking takes tens of microseconds */
    if (!asked && __get_cpuid(1, &eax, &ebx, &ecx, &edx))
        tw_arch_has_xsave = ecx & bit_OSXSAVE;
    asked = true;
    __atomic_store_n(&targets[1], tw_arch_fentry_return, __ATOMIC_RELEASE);
    __atomic_store_n(&targets[0], tw_arch_fentry_enter, __ATOMIC_RELEASE);
}
