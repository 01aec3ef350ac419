/* A thread's totals for part of a run that has no events, from what was kept without them. */
#ifndef TW_REPLAY_RANGE_SERIES_H
#define TW_REPLAY_RANGE_SERIES_H

#include "read/curves.h"

struct tw_ticks_range {
    uint64_t from, to;
    double tick_s;
};

/* Rewrites the thread's paths, samples and values, whose curves are those of the whole run. Leaves
 * each path's totals for the whole run in totals[1]. A range of less than two intervals comes from
 * an excerpt, if the thread has one of it. */
void tw_recount_from_series(struct tw_stored_process *process, struct tw_stored_thread *thread,
                            const struct tw_curves *curves, unsigned interval_shift,
                            struct tw_ticks_range range);

#endif
