/* Ticks: the CPU's counter where the kernel trusts it, else nanoseconds. Signal-safe. */
#ifndef TW_CORE_CLOCK_H
#define TW_CORE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "cpu.h"
#include "output/format.h"

extern bool tw_clock_is_counter;

/* Chooses the clock. Also for a forked child. */
void tw_clock_init(void);

/* The kernel's name for the clock source that it uses, or "". */
const char *tw_clock_source(void);

uint64_t tw_clock_ns(clockid_t clock);

static inline uint64_t tw_ticks(void)
{
    return tw_clock_is_counter ? tw_arch_counter() : tw_clock_ns(CLOCK_MONOTONIC);
}

struct tw_clock_pair tw_clock_pair(void);

/* Stores a new pair in the header: a sign of life, and what turns ticks into seconds. */
void tw_clock_sync(void);

/* As known at the last tw_clock_sync(). Needs TW_HOLD_FLOATS(). */
double tw_ticks_per_ns(void);

#endif
