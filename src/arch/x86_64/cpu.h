#ifndef TW_ARCH_CPU_H
#define TW_ARCH_CPU_H

#include <stdint.h>

#include "save_area.h"

#define TW_HAS_LINK_REGISTER 0
#define TW_HAS_FENTRY 1
#define TW_HAS_INLINE_HOOKS 1
#define TW_VDSO_CLOCK "__vdso_clock_gettime"

static inline uint64_t tw_arch_counter(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uintptr_t tw_arch_strip_signature(uintptr_t return_address)
{
    return return_address;
}

#endif
