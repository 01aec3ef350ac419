/* What a sample source provides. Adding one takes a row in common/sources.def and a file here. */
#ifndef TW_SAMPLER_SOURCE_H
#define TW_SAMPLER_SOURCE_H

#include <signal.h>

#include "core/thread.h"

/* Every source interrupts with this signal. Its default action is to do nothing, so it cannot kill
 * a program after an exec; debuggers pass it on silently; and programs seldom use it. */
#define TW_SAMPLE_SIGNAL SIGURG

struct tw_sample {
    uint64_t weight;
    uint64_t runnable_ns;
};

/* `state` is the thread's own for this source, zeroed at first. All of these must be signal-safe.
 */
struct tw_source {
    /* On the thread. Returns 0 or an errno value. Leaves the source stopped. */
    int (*thread_init)(void *state, const struct tw_event_request *request);
    void (*start)(void *state, const struct tw_event_request *request);
    void (*stop)(void *state);

    /* On any thread, and maybe more than once. Afterwards start and stop do nothing. */
    void (*thread_fini)(void *state);

    /* In the handler. Returns false if the signal is not from this source, or is worth nothing. */
    bool (*take)(void *state, const siginfo_t *info, struct tw_sample *sample);
};

#define TW_SOURCE_STATE_FITS(type)                                                                 \
    _Static_assert(sizeof(type) <= sizeof((struct tw_sampling *)0)->state[0], "state too large")

#define TW_SOURCE(name, help) extern const struct tw_source tw_##name##_source;
#include "common/sources.def"
#undef TW_SOURCE

#endif
