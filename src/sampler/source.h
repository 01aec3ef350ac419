/* What a sample source provides. Adding one takes a row in common/sources.def, the names of its
 * events in common/event_types.c, and a file here. */
#ifndef TW_SAMPLER_SOURCE_H
#define TW_SAMPLER_SOURCE_H

#include <signal.h>

#include "sampler/thread.h"

/* The sources interrupt with this signal. Its default action is to do nothing, so it cannot kill
 * a program after an exec; debuggers pass it on silently; and programs seldom use it. */
#define TW_SAMPLE_SIGNAL SIGURG

struct tw_sample {
    uint64_t weight;
    uint64_t runnable_ns, system_ns; /* these three only for CPU time */
    uint64_t faults;                 /* since the last sample */
};

/* `state` is the thread's own for this event, zeroed at first. All but `init` must be signal-safe.
 * A source that has only `init` delivers its samples itself. */
struct tw_source {
    /* If not NULL: once, and again in a forked child. Returns NULL, or why it cannot work:
     * "" if that has been said. */
    const char *(*init)(const struct tw_event_request *request, bool forked);

    /* On the thread. The first may be NULL. Both return NULL, or why the thread has no samples. */
    const char *(*thread_init)(void *state, const struct tw_event_request *request);
    const char *(*start)(void *state, const struct tw_event_request *request);
    void (*stop)(void *state);

    /* On any thread, and maybe more than once. Afterwards start and stop do nothing. */
    void (*thread_fini)(void *state);

    /* In the handler. Returns false if the signal is not from this source, or is worth nothing. */
    bool (*take)(void *state, const struct tw_event_request *request, const siginfo_t *info,
                 struct tw_sample *sample);

    /* If not NULL: in a hook, when the thread has long had no sample, and its usage was just read.
     */
    void (*catch_up)(void *state, const struct tw_event_request *request);
};

#define TW_SOURCE_STATE_FITS(type)                                                                 \
    _Static_assert(sizeof(type) <= sizeof((struct tw_sampling *)0)->state[0], "state too large")

#define TW_SOURCE(name, help) extern const struct tw_source tw_##name##_source;
#include "common/sources.def"
#undef TW_SOURCE

/* Leaves a warning, and prints it too from the first process of a job. For start-up. */
void tw_warn_of_event(const char *what, const char *name, const char *reason);

#endif
