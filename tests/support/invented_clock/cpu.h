/* Stands before the architecture's own cpu.h, so that the program supplies the counter. */
#ifndef TESTS_SUPPORT_INVENTED_CLOCK_CPU_H
#define TESTS_SUPPORT_INVENTED_CLOCK_CPU_H

#define tw_arch_counter tw_real_counter
#include_next "cpu.h"
#undef tw_arch_counter

#define TW_INVENTED_CLOCK clock_gettime

extern volatile uint64_t invented_time;

static inline uint64_t tw_arch_counter(void)
{
    return invented_time;
}

#endif
