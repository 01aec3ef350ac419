#include "arch/arch.h"

#include <sys/auxv.h>

/* In trampolines.S. */
extern bool tw_arch_has_sve __attribute__((visibility("hidden")));
void tw_arch_inline_enter(void);
void tw_arch_inline_exit(void);

void tw_arch_connect_inline_hooks(void (**targets)(void))
{
    const unsigned long processor_has_sve = 1 << 22; /* older headers lack the name */
    tw_arch_has_sve = getauxval(AT_HWCAP) & processor_has_sve;
    __atomic_store_n(&targets[1], tw_arch_inline_exit, __ATOMIC_RELEASE);
    __atomic_store_n(&targets[0], tw_arch_inline_enter, __ATOMIC_RELEASE);
}
