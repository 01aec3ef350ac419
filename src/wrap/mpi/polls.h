/* Keeps polls that find nothing off the timeline, and finds the loops that do little else, which
 * are waits. Such a loop shows as one call, from its first poll to the one that succeeded. Other
 * events in it, as of timed functions, cut that call short, so TW_EVENT_POLLING marks it too.
 * All need an acquired thread. */
#ifndef TW_WRAP_MPI_POLLS_H
#define TW_WRAP_MPI_POLLS_H

#include "core/stack.h"

struct tw_polls {
    struct tw_events_place {
        uint32_t *cursor;
        uint32_t chunks;
        uint64_t last;
    } before; /* the open call's entry */
    uint32_t *after;
    bool missed;          /* the last call was a poll that found nothing */
    uint64_t since;       /* when the loop began, or 0 */
    uint64_t quiet_since; /* when its first poll after the last event began, or 0 */
    uint64_t marked;      /* when it was marked, or 0 */
    uint64_t inside;      /* its time in polls, or asleep between them */
    uint64_t took;        /* its last poll */
    uint64_t left;        /* when that returned */
    bool has_slept;       /* in any loop so far */
    bool has_worked;      /* in the last long gap */
    struct tw_poll_clocks {
        uint64_t ticks, wall_ns, cpu_ns;
    } clocks; /* at some earlier poll */
};

/* In place of the next two, for a call that cannot be a poll. */
static inline void tw_polls_interrupt(struct tw_polls *polls)
{
    polls->missed = false;
}

/* Around the opening of an MPI call's frame. */
static inline void tw_polls_entering(struct tw_polls *polls, const struct tw_events *events)
{
    if (!polls->missed)
        polls->since = 0;
    else if (polls->before.cursor != events->cursor || polls->before.chunks != events->chunks)
        polls->quiet_since = 0;
    polls->missed = false;
    polls->before = (struct tw_events_place){events->cursor, events->chunks, events->last};
}

static inline void tw_polls_entered(struct tw_polls *polls, const struct tw_events *events)
{
    polls->after = events->cursor;
}

/* Closes the top frame, a poll that began at `entered` and found nothing. */
void tw_polls_missed(struct tw_polls *polls, struct tw_thread *thread, uint64_t entered);

/* The top frame is a poll that has succeeded, and has yet to write its events. */
void tw_polls_hit(struct tw_polls *polls, struct tw_thread *thread, uint64_t entered);

#endif
