/* An append-only stream of events in the file. One writer; the sample handler has a stream of its
 * own. The tw_events_try_* calls do the common case inline and change nothing when they fail. */
#ifndef TW_OUTPUT_EVENTS_H
#define TW_OUTPUT_EVENTS_H

#include <stddef.h>

#include "output/event_space.h"
#include "output/sys.h"

enum tw_events_state {
    TW_EVENTS_OFF,
    TW_EVENTS_ON,
    TW_EVENTS_FULL, /* out of room for good */
};

struct tw_events {
    uint32_t *cursor;
    uint32_t *limit; /* any event fits below it */
    uint64_t last;
    uint64_t edge; /* an event from this time on is for tw_window_follow() to see first */
    enum tw_events_state state;
    enum tw_events_state unpaused_state;
    enum tw_chunk_kind kind;
    struct tw_event_slot *slot; /* of the open chunk */
    uint64_t begin_ns;          /* the time of day from which that chunk covers the stream */
    uint32_t extra_words;       /* in it, beyond one for each event */
    uint32_t thread;
    uint32_t chunks;
    unsigned phase; /* tw_window_follow()'s own */
};

void tw_events_init(struct tw_events *events, enum tw_chunk_kind kind, uint32_t thread, bool on,
                    uint64_t now_ns);

/* A paused stream is off. */
void tw_events_pause(struct tw_events *events, bool paused);

/* Lets go of the stream's chunk. */
void tw_events_destroy(struct tw_events *events, uint64_t now_ns);

static inline bool tw_events_have_room(const struct tw_events *events)
{
    return events->cursor < events->limit;
}

/* If a signal handler jumps out of this, the next event overwrites this one. With the cursor moved
 * first it would leave a zero word, which hides the rest of the chunk. */
static inline void tw_events_commit(struct tw_events *events, uint32_t first_word, size_t words,
                                    uint64_t now)
{
    uint32_t *event = events->cursor;
    TW_STORE(*event, first_word);
    TW_BARRIER();
    events->last = now;
    events->extra_words += (uint32_t)words - 1;
    events->cursor = event + words;
}

static inline bool tw_events_try_enter(struct tw_events *events, uint32_t path, uint64_t now)
{
    uint64_t delta = now - events->last;
    if (TW_UNLIKELY(!tw_events_have_room(events)))
        return false;
    if (TW_LIKELY(delta < 1 << TW_SHORT_DELTA_BITS) && TW_LIKELY(path < 1 << TW_SHORT_PATH_BITS)) {
        tw_events_commit(events, TW_FORM_ENTER + (path << 2) + ((uint32_t)delta << 16), 1, now);
        return true;
    }
    if (delta > INT32_MAX)
        return false;
    events->cursor[1] = (uint32_t)delta;
    tw_events_commit(events, TW_FORM_WIDE_ENTER + (path << 2), 2, now);
    return true;
}

static inline bool tw_events_try_exit(struct tw_events *events, uint64_t now)
{
    uint64_t delta = now - events->last;
    if (TW_UNLIKELY(!tw_events_have_room(events)) || TW_UNLIKELY(delta >= 1 << TW_EXIT_DELTA_BITS))
        return false;
    tw_events_commit(events, TW_FORM_EXIT + ((uint32_t)delta << 2), 1, now);
    return true;
}

/* The two halves of a long event, in a stream that has room. The first gives the payload's place.
 */
static inline uint32_t *tw_events_payload(const struct tw_events *events)
{
    return events->cursor + TW_LONG_EVENT_WORDS;
}

static inline void tw_events_commit_long(struct tw_events *events, enum tw_event_kind kind,
                                         uint64_t now, size_t words)
{
    uint64_t stored = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? now : now << 32 | now >> 32;
    __builtin_memcpy(events->cursor + 1, &stored, sizeof stored);
    tw_events_commit(events, TW_FORM_LONG | kind << 2 | (uint32_t)words << 8,
                     TW_LONG_EVENT_WORDS + words, now);
}

/* Whether an event at that time can simply be appended. */
static inline bool tw_events_are_ready(const struct tw_events *events, uint64_t now)
{
    return events->state == TW_EVENTS_ON && TW_LIKELY(now < events->edge) &&
           TW_LIKELY(tw_events_have_room(events));
}

/* Moves a stream that is on to a new chunk, at a moment given in ticks and as the time of day.
 * Returns the chunk's head, in which the caller lists the paths of the `depth` open calls; or NULL,
 * with the stream left full. Signals must be blocked. */
struct tw_events_head *tw_events_next_chunk(struct tw_events *events, uint64_t now, uint64_t now_ns,
                                            uint32_t depth);

/* Appends a long event to a stream that has room. */
void tw_events_put(struct tw_events *events, enum tw_event_kind kind, uint64_t now,
                   const uint32_t *payload, size_t words);

#endif
