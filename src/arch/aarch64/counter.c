/* The generic timer. The architecture requires it to run at one rate, in step on all processors. */
#include "arch/arch.h"
#include "cpu.h"

enum {
    SLOWEST_HZ = 1000 * 1000 * 1000,
    TIME_BITS = 61, /* the file's times have 63, which leaves room to count on */
};

const char *const tw_arch_counter_name = "arch_sys_counter";
const bool tw_arch_counter_is_required = true;

unsigned tw_arch_counter_shift;

/* It may run as slowly as 25 MHz. The runtime has thresholds in ticks, which it takes for about a
 * nanosecond or less, so readings are scaled up to that. */
void tw_arch_counter_init(void)
{
    uint64_t hz, count;
    unsigned shift = 0;
    __asm__ volatile("mrs %0, cntfrq_el0; mrs %1, cntvct_el0" : "=r"(hz), "=r"(count));
    while (hz && hz << shift < SLOWEST_HZ && !(count >> (TIME_BITS - 1 - shift)))
        shift++;
    tw_arch_counter_shift = shift;
}
