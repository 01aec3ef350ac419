#include "arch/arch.h"

#include <cpuid.h>

/* In trampolines.S. */
extern bool tw_arch_has_xsave __attribute__((visibility("hidden")));
void tw_arch_fentry_enter(void);
void tw_arch_fentry_return(void);

/* In cyg_profile/, as hook_call.h describes them. */
void tw_inline_enter(void);
void tw_inline_exit(void);

static void connect(void (**targets)(void), void (*enter)(void), void (*leave)(void))
{
    unsigned eax, ebx, ecx = 0, edx;
    static bool asked; /* in a virtual machine, asking takes tens of microseconds */
    if (!asked && __get_cpuid(1, &eax, &ebx, &ecx, &edx))
        tw_arch_has_xsave = ecx & bit_OSXSAVE;
    asked = true;
    __atomic_store_n(&targets[1], leave, __ATOMIC_RELEASE);
    __atomic_store_n(&targets[0], enter, __ATOMIC_RELEASE);
}

void tw_arch_connect_fentry(void (**targets)(void))
{
    connect(targets, tw_arch_fentry_enter, tw_arch_fentry_return);
}

void tw_arch_connect_inline_hooks(void (**targets)(void))
{
    connect(targets, tw_inline_enter, tw_inline_exit);
}
