/* A POSIX timer that signals the thread that made it. It needs no descriptor and no permission, and
 * ends at a fork or an exec. Signal-safe. */
#ifndef TW_SAMPLER_TIMER_H
#define TW_SAMPLER_TIMER_H

#include <time.h>

#include "sampler/source.h"

struct tw_timer {
    int id; /* plus one, or 0 */
};

/* Returns NULL, or why it failed. */
const char *tw_timer_create(struct tw_timer *timer, clockid_t clock);
void tw_timer_set(const struct tw_timer *timer, uint64_t first_ns, uint64_t period_ns);

/* These take a timer, or a source's state that starts with one. Any thread may delete it. */
void tw_timer_stop(void *timer);
void tw_timer_delete(void *timer);

static inline bool tw_timer_fired(const struct tw_timer *timer, const siginfo_t *info)
{
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == timer;
}

#endif
