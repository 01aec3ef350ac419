/* Each thread's elapsed time, by a POSIX timer. Its signal also wakes a thread that is asleep. */
#include "core/clock.h"
#include "sampler/timer.h"

struct realtime_state {
    struct tw_timer timer;
    uint64_t wall_ns; /* up to when samples account for the time */
};
TW_SOURCE_STATE_FITS(struct realtime_state);

static const char *thread_init(void *opaque, const struct tw_event_request *request)
{
    (void)request;
    return tw_timer_create(&((struct realtime_state *)opaque)->timer, CLOCK_MONOTONIC);
}

/* The first sample comes at a random point of the first period and stands for a whole one. */
static const char *start(void *opaque, const struct tw_event_request *request)
{
    struct realtime_state *state = opaque;
    uint64_t now = tw_clock_ns(CLOCK_MONOTONIC);
    uint64_t first = 1 + (tw_hash_word(now) >> 16) % request->period;
    state->wall_ns = now + first - request->period;
    tw_timer_set(&state->timer, first, request->period);
    return NULL;
}

static bool take(void *opaque, const struct tw_event_request *request, const siginfo_t *info,
                 struct tw_sample *sample)
{
    struct realtime_state *state = opaque;
    (void)request;
    if (!tw_timer_fired(&state->timer, info))
        return false;
    uint64_t now = tw_clock_ns(CLOCK_MONOTONIC);
    *sample = (struct tw_sample){.weight = now - state->wall_ns};
    state->wall_ns = now;
    return true;
}

const struct tw_source tw_realtime_source = {
    NULL, thread_init, start, tw_timer_stop, tw_timer_delete, take, NULL};
