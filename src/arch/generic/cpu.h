#ifndef TW_ARCH_CPU_H
#define TW_ARCH_CPU_H

#include <stdint.h>

#define TW_RETURN_ADDRESS_ON_STACK 0
#define TW_HAS_FENTRY 0

/* Never called, since tw_arch_counter_name is NULL. */
static inline uint64_t tw_arch_counter(void)
{
    return 0;
}

#endif
