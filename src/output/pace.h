/* How often and how much a mirror may copy: less as the job gets wider, and less often as it gets
 * older. docs/running.md states these figures as a promise. */
#ifndef TW_OUTPUT_PACE_H
#define TW_OUTPUT_PACE_H

#include <stdbool.h>

#include "output/copy.h"

/* A power of two, in seconds, from 1 to 32. */
static inline uint32_t tw_copy_interval_ms(int64_t ranks, uint64_t age_ms)
{
    uint64_t age_s = age_ms / 1000, reach = ranks > (int64_t)age_s ? (uint64_t)ranks : age_s;
    uint32_t seconds = 1;
    while (seconds < 32 && reach >= 2ULL * 128 * seconds)
        seconds *= 2;
    return seconds * 1000;
}

static inline int64_t tw_share_of(int64_t whole, int64_t ranks, int64_t least, int64_t most)
{
    int64_t share = whole / (ranks > 1 ? ranks : 1);
    return share < least ? least : share > most ? most : share;
}

static inline int64_t tw_refilled(int64_t balance, int64_t a_minute, uint64_t elapsed_ms)
{
    balance += a_minute * (int64_t)elapsed_ms / 60000;
    return balance < a_minute ? balance : a_minute;
}

/* Adds what `elapsed_ms` has earned, up to a minute's worth. Returns whether nothing is owed. */
static inline bool tw_copy_budget_refill(struct tw_copy_budget *budget, int64_t ranks,
                                         uint64_t age_ms, uint64_t elapsed_ms)
{
    budget->interval_ms = tw_copy_interval_ms(ranks, age_ms);
    budget->bytes_a_minute = tw_share_of(2LL << 30, ranks, 1 << 20, 128 << 20);
    budget->operations_a_minute = tw_share_of(120000, ranks, 30, 1200);
    budget->bytes = tw_refilled(budget->bytes, budget->bytes_a_minute, elapsed_ms);
    budget->operations = tw_refilled(budget->operations, budget->operations_a_minute, elapsed_ms);
    return budget->bytes >= 0 && budget->operations >= 0;
}

#endif
