/* A thread's running PAPI events: those of TRACE_COUNTERS, and those of TRACE_EVENTS, whose
 * overflows are samples. PAPI lets a thread run one set for each of its components, so the two
 * share them. Only the thread itself may use its sets. */
#ifndef TW_SAMPLER_PAPI_SETS_H
#define TW_SAMPLER_PAPI_SETS_H

#include "core/thread.h"

enum {
    TW_MAX_PAPI_EVENTS = TW_MAX_COUNTERS + TW_MAX_EVENTS
};

struct tw_papi_sets {
    struct tw_papi_set {
        int handle, component;
        size_t count;
        bool running;
        struct tw_papi_member {
            int code;
            int counter, event; /* its places in the two settings, or -1 */
        } members[TW_MAX_PAPI_EVENTS];
    } each[TW_MAX_PAPI_EVENTS];
    size_t count;
    bool overflows;      /* some event is sampled */
    int witness;         /* one of PAPI's descriptors, */
    uint64_t witness_id; /* and the perf event behind it, or 0 if PAPI has opened none */
};

/* Adding and starting go between these two. One thread at a time opens sets, so that it can tell
 * which descriptors they got. If the program closes those, the sets are never touched again. */
void tw_papi_begin_opening(struct tw_papi_sets *sets);
void tw_papi_end_opening(struct tw_papi_sets *sets);

/* Adds an event, as a counter or with a period as a source. Returns NULL, or why it failed. */
const char *tw_papi_add(struct tw_papi_sets *sets, const char *name, int place, uint64_t period);

/* Returns NULL, or why some events are not running. */
const char *tw_papi_start(struct tw_papi_sets *sets);
void tw_papi_stop(struct tw_papi_sets *sets);

/* Sets `counts`, by the counters' places, for those that can be read. */
void tw_papi_read(struct tw_papi_sets *sets, int64_t *counts);

void tw_papi_destroy(struct tw_papi_sets *sets);

/* On any thread: silences all events that send this signal. Sets that have sampled events are never
 * touched again, and no more such events may be added. */
void tw_papi_give_up_overflows(int signal_number);
bool tw_papi_may_overflow(void);

/* In papi.c: what PAPI calls at an overflow. */
void tw_papi_overflowed(int handle, void *address, long long vector, void *context);

#endif
