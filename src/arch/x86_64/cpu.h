#ifndef TW_ARCH_CPU_H
#define TW_ARCH_CPU_H

#include <stdint.h>

/* Whether a function's return address is sure to be found, unchanged, in its stack frame. */
#define TW_RETURN_ADDRESS_ON_STACK 1

/* Whether fentry.S provides hooks after inlining. */
#define TW_HAS_FENTRY 1

static inline uint64_t tw_arch_counter(void)
{
    return __builtin_ia32_rdtsc();
}

#endif
