/* Snapshots of a thread's totals, spread evenly over the process's life, in bounded space.
 * output/format_series.h has their layout, and history.c calls this. */
#ifndef TW_CORE_SERIES_H
#define TW_CORE_SERIES_H

#include "core/beat.h"
#include "core/thread.h"
#include "output/format_series.h"

struct tw_series_state {
    uint64_t edge; /* the next snapshot is due from this time on */
    unsigned count;
    struct tw_chunk *snapshots[TW_SERIES_INTERVALS];
};

/* For a new process. */
void tw_series_reset(void);

void tw_series_begin(const struct tw_thread *thread, struct tw_series_state *series,
                     const struct tw_beat *beat);

void tw_series_take_snapshot(struct tw_thread *thread, struct tw_series_state *series,
                             const struct tw_beat *beat, uint64_t now);

#endif
