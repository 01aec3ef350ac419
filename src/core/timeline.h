/* Joins a thread to its streams of events: gives them the time of day, by which ranks agree on what
 * to keep, and the stack with which each chunk begins. Signal-safe. */
#ifndef TW_CORE_TIMELINE_H
#define TW_CORE_TIMELINE_H

#include "core/thread.h"

/* Sets how much space the timeline may take: for a new file, and when the job's width is known. */
void tw_timeline_set_allowance(void);

/* The time of day. Unlike the system's, it never steps. */
uint64_t tw_timeline_now_ns(void);

/* The same for an earlier moment, given in ticks. */
uint64_t tw_timeline_ns_at(uint64_t then);

/* The stack has changed already for the event in hand. This is its top from before that. */
static inline const struct tw_frame *tw_top_before(const struct tw_thread *thread,
                                                   enum tw_event_kind kind)
{
    return thread->top + (kind == TW_EVENT_EXIT) -
           (kind == TW_EVENT_ENTER || kind == TW_EVENT_RESUME);
}

/* Makes room for an event in a stream that is on. The calls up to `top` are open on the timeline.
 * Returns false, and leaves the stream full, if there is none to be had. */
bool tw_timeline_make_room(struct tw_thread *thread, const struct tw_frame *top, uint64_t now);

/* The same, for a stream of samples. */
bool tw_timeline_make_sample_room(struct tw_events *samples, uint64_t now);

/* Asks that the events of a slow step, which has just ended, outlive thinning. The times are ticks.
 * Only the longest few requests are granted. */
void tw_timeline_keep(uint64_t from, uint64_t to);

#endif
