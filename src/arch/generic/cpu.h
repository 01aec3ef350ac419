#ifndef TW_ARCH_CPU_H
#define TW_ARCH_CPU_H

#include <stdint.h>

#define TW_HAS_LINK_REGISTER 0
#define TW_SAVE_AREA_BYTES 0
#define TW_HAS_FENTRY 0
#define TW_HAS_INLINE_HOOKS 0
#define TW_VDSO_CLOCK ""

/* Never called, since tw_arch_counter_name is NULL. */
static inline uint64_t tw_arch_counter(void)
{
    return 0;
}

static inline uintptr_t tw_arch_strip_signature(uintptr_t return_address)
{
    return return_address;
}

#endif
