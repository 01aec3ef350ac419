/* Where each thread was during a slow call. A call is known to be slow only once it is over, so a
 * thread always remembers its innermost path at recent moments: every beat for the last 128 beats,
 * every fourth for the last 512, and so on. On request, it copies the part that is wanted to the
 * file. history.c calls this. */
#ifndef TW_CORE_EXCERPTS_H
#define TW_CORE_EXCERPTS_H

#include "core/beat.h"
#include "core/thread.h"
#include "output/format_series.h"

enum {
    TW_RECENT_LEVELS = 10, /* the last reaches back more than an hour and a half */
    TW_MOST_EXCERPTS = 16, /* of each kind of slowness */
};

/* Rings of ids, indexed by time. */
struct tw_recent {
    uint64_t head; /* they are filled up to this time */
    uint32_t ids[TW_RECENT_LEVELS][TW_EXCERPT_POINTS];
};

struct tw_excerpts_state {
    struct tw_excerpt_slot {
        struct tw_excerpt_record *record;
        uint64_t from, to, excess;
    } slots[TW_SLOWNESSES][TW_MOST_EXCERPTS];
    struct tw_recent paths, samples;
};

/* Asks every thread of the process for an excerpt of a span that took `excess` ticks longer than
 * usual. Each keeps those with the most. Lock-free. */
void tw_excerpts_request(enum tw_slowness kind, uint64_t from, uint64_t to, uint64_t excess);

/* How many requests there have been. */
uint64_t tw_excerpts_requests(void);

void tw_excerpts_begin(const struct tw_thread *thread, struct tw_excerpts_state *excerpts);

/* Notes that the thread has been where it is until `now`, and serves the new requests. */
void tw_excerpts_advance(struct tw_thread *thread, struct tw_excerpts_state *excerpts,
                         const struct tw_beat *beat, uint64_t now);

/* Notes that the time since the last such call, up to `until`, belongs to that row, or to none. */
void tw_excerpts_add_sample(struct tw_excerpts_state *excerpts, const struct tw_beat *beat,
                            uint32_t row, uint64_t until);

#endif
