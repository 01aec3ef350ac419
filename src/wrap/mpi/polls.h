/* Keeps polls that find nothing off the timeline. A loop that does little else shows as one call,
 * from its first poll to the one that succeeded. All need an acquired thread. */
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
    uint64_t since;  /* when the loop began, or 0 */
    uint64_t inside; /* its time in polls */
};

/* Around the opening of any MPI call's frame. */
static inline void tw_polls_entering(struct tw_polls *polls, const struct tw_events *events)
{
    if (polls->before.cursor != events->cursor || polls->before.chunks != events->chunks)
        polls->since = 0;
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
