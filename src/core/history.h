/* What a thread keeps about when its time was spent, whether or not it has a timeline.
 * series.c, steps.c and excerpts.c each own a part. All of it needs an acquired thread, or the
 * sample handler outside a hook. */
#ifndef TW_CORE_HISTORY_H
#define TW_CORE_HISTORY_H

#include "core/excerpts.h"
#include "core/series.h"
#include "core/steps.h"

/* Private memory, which a thread gets once it has lived for a millisecond or so. */
struct tw_history {
    struct tw_series_state series;
    struct tw_steps_state steps;
    struct tw_excerpts_state excerpts;
};

/* For a thread that has its record. The first thread of a process also sets the beat. */
void tw_history_begin(struct tw_thread *thread);
void tw_history_end(struct tw_thread *thread);

/* If set, called at a thread's first hook or sample of each beat. Must be signal-safe. */
extern void (*tw_at_beat)(struct tw_thread *thread);

uint64_t tw_history_advance(struct tw_thread *thread, uint64_t now);

/* To be called before the thread's stack or totals change, with the time of the change.
 * Returns the ticks that it took, for the caller to charge to the runtime. */
static inline uint64_t tw_history_follow(struct tw_thread *thread, uint64_t now)
{
    return TW_LIKELY(now < thread->next_beat) ? 0 : tw_history_advance(thread, now);
}

/* A call has ended, after no less than its path's `notable_ticks`. */
void tw_history_end_call(struct tw_thread *thread, struct tw_path *path, uint64_t ticks,
                         uint64_t now);

/* A pause has cut an open call, after that many ticks. It will be opened again. */
void tw_history_cut_call(const struct tw_thread *thread, struct tw_path *path, uint64_t ticks);

/* For the sample handler, inside a hook too: a sample stands for the `runnable_ns` up to `now`, of
 * which the thread had a CPU for `cpu_ns`. */
void tw_history_add_sample(struct tw_thread *thread, uint32_t row, uint64_t runnable_ns,
                           uint64_t cpu_ns, uint64_t now);

#endif
