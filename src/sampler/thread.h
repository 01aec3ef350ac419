/* What the sampler keeps for each thread. The sample handler may use it at any moment. */
#ifndef TW_SAMPLER_THREAD_H
#define TW_SAMPLER_THREAD_H

#include "core/thread_state.h"
#include "sampler/usage.h"

struct tw_sampling {
    struct tw_table rows, counts;
    struct tw_events events;

    /* These are zeroed for each thread. */
    struct tw_unwinder *unwinder; /* made at the first sample */
    unsigned blocks;              /* open calls of trace_block_samples() */
    bool on;                      /* the thread is not ignored */
    bool in_handler;              /* of a sample, or in a hook that catches up with them */
    bool in_papi;                 /* the runtime is calling PAPI */
    uint64_t quiet_until, unbilled_ticks;
    uint64_t unplaced_faults; /* page faults since a sample last landed in one */
    struct tw_usage_meter usage;
    struct tw_counting *counting;         /* if PAPI is in use */
    const struct tw_papi_sets *papi_sets; /* likewise */
    uint64_t state[TW_MAX_EVENTS][17];
};

TW_DECLARE_THREAD_STATE(tw_sampling_state);

static inline struct tw_sampling *tw_sampling_of(const struct tw_thread *thread)
{
    return tw_state_of(thread, &tw_sampling_state);
}

/* Takes the value of TRACE_IGNORE_THREAD. For start-up. */
void tw_ignore_threads(const char *list);

/* Whether TRACE_IGNORE_THREAD has that number. */
bool tw_is_ignored_thread(uint32_t number);

#endif
