/* A perf event that signals the thread that opened it. No descriptor is kept: the event lives on in
 * its mapping, which the program cannot close, and which ends at a fork or an exec. Signal-safe. */
#ifndef TW_SAMPLER_PERF_EVENT_H
#define TW_SAMPLER_PERF_EVENT_H

#include "sampler/source.h"

struct tw_perf_event {
    void *mapping; /* taken out by whoever is using it */
    uint64_t read_to;
    bool ended;
};

/* Returns 0 or an errno value. */
int tw_perf_open(struct tw_perf_event *event, const struct tw_event_request *request);
void tw_perf_close(struct tw_perf_event *event);

/* Closes it for good. Any thread may call this. */
void tw_perf_end(struct tw_perf_event *event);

/* The sum of the periods that have ended since the last call. Signals get merged, but these do not.
 */
uint64_t tw_perf_take(struct tw_perf_event *event, const struct tw_event_request *request);

/* When no thread on the machine has a perf event, opening one sleeps for tens of milliseconds. So a
 * process prepares by opening one that it keeps: at once, or else on a short-lived thread. The
 * result is 0 when it is ready, EINPROGRESS, or why perf events cannot be used. */
int tw_perf_prepare(const struct tw_event_type *type, bool at_once);

/* For a forked child. */
void tw_perf_forget(void);

#endif
