/* Stands before the architecture's own cpu.h, so that the program supplies the counter. */
#ifndef TESTS_SUPPORT_INVENTED_CLOCK_CPU_H
#define TESTS_SUPPORT_INVENTED_CLOCK_CPU_H

#define tw_arch_counter tw_real_counter
#include_next "cpu.h"
#undef tw_arch_counter

/* The runtime then calls clock_gettime(), which the program supplies too. */
#undef TW_VDSO_CLOCK
#define TW_VDSO_CLOCK ""

extern volatile uint64_t invented_time;

static inline uint64_t tw_arch_counter(void)
{
    return invented_time;
}

#endif
