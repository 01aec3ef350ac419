/* The part of the file that holds events. It grows up to an allowance, and from then on the space
 * of chunks that thinning.h does not want is used again, the oldest first. Until then such a chunk
 * stays readable. Lock-free and signal-safe, but the caller must keep signals blocked. */
#ifndef TW_OUTPUT_EVENT_SPACE_H
#define TW_OUTPUT_EVENT_SPACE_H

#include <stddef.h>

#include "output/format.h"
#include "output/thinning.h"

/* Sizes are the smallest times a power of the growth. */
enum {
    TW_SMALLEST_EVENTS = 256,
    TW_LARGEST_EVENTS = 256 * 1024,
    TW_EVENTS_GROWTH = 4,
};

/* The room for one chunk. It is a stream's own from when it is taken until it is finished. */
struct tw_event_slot {
    struct tw_event_slot *next;
    struct tw_chunk *chunk; /* NULL while it is not mapped */
    uint64_t offset;        /* in the file; 0 if it is always mapped */
    uint32_t size;
    uint32_t events; /* in its chunk; 0 if it has none */
    uint32_t is_taken;
    struct tw_chunk_age age;
};

/* For a new file. */
void tw_event_space_restart(void);

void tw_event_space_set_allowance(uint64_t bytes);
uint64_t tw_event_space_allowance(void);

/* A slot of about that size with a zeroed, unpublished chunk; or NULL. */
struct tw_event_slot *tw_event_space_take(size_t size, uint64_t now_ns);

/* Gives a slot back. The caller has set `events` and the times and kind in `age`. */
void tw_event_space_finish(struct tw_event_slot *slot);

/* In place of finishing it: saves a copy of the chunk, which costs a fraction of mapping other
 * pages, and leaves the slot as if just taken. Returns false, with no change, if it cannot. */
bool tw_event_space_save(struct tw_event_slot *slot);

/* Drops the slot's own chunk, and leaves it as if just taken. */
void tw_event_space_drop(struct tw_event_slot *slot);

/* Asks that a slow step outlive thinning: as much of its end as a 20th of the space holds. */
void tw_event_space_keep(uint64_t from_ns, uint64_t to_ns);

#endif
