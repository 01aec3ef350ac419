/* Where threads that wait for something meet the threads that keep them waiting. Each object has a
 * slot by the hash of its address, so memory is fixed however many there are. A slot is written
 * only while some thread waits. Lock-free and signal-safe.
 *
 * Times are ticks on a clock that stands still during pauses. */
#ifndef TW_WRAP_LOCKS_CONTENTION_H
#define TW_WRAP_LOCKS_CONTENTION_H

#include <stdbool.h>

#include "common/hash.h"
#include "core/process.h"

/* A thread and one of its paths. All zeros: unknown. */
struct tw_cause {
    uint32_t thread, path;
} __attribute__((aligned(8)));

struct tw_slot {
    uint64_t pending; /* packed: see contention.c */
    struct tw_cause causes[2];
    uint64_t caused_at[2];
    uint32_t round, sleepers;
    void *untimed_request; /* for an OpenMP lock, or NULL: see openmp/exclusion.c */
} __attribute__((aligned(64)));

enum {
    TW_SLOT_BITS = 13
};
extern struct tw_slot tw_slots[1 << TW_SLOT_BITS] __attribute__((visibility("hidden")));
extern const struct tw_part tw_contention_part;

static inline struct tw_slot *tw_slot_of(const void *object)
{
    return &tw_slots[tw_hash_word((uintptr_t)object) >> (64 - TW_SLOT_BITS)];
}

/* ---- Locks. Waiting is pending until the holder lets go and takes the blame for it. ---- */

static inline bool tw_may_have_pending_wait(const void *lock)
{
    return __atomic_load_n(&tw_slot_of(lock)->pending, __ATOMIC_RELAXED) != 0;
}

/* Returns false if another lock's waiters have the slot. Stop only after a start that succeeded. */
bool tw_pending_wait_add(const void *lock, uint64_t now);
void tw_pending_wait_remove(const void *lock, uint64_t now);

/* Returns all waiters' time since the last such call. */
uint64_t tw_pending_wait_resolve(const void *lock, uint64_t now);

struct tw_pending_state {
    unsigned waiters;
    bool has_wait; /* that nobody has been blamed for */
    bool is_watched;
};
struct tw_pending_state tw_pending_state(const void *lock);

/* ---- Watched locks ----
 * These count as having a pending wait, so that no release takes the fast path: a lock with several
 * holders until all have taken their blame, and a mutex that a signalled thread needs back. */

struct tw_lock_watch {
    uint64_t share;       /* adds up the blame that is due to each holder, */
    uint64_t first_share; /* and was this when the watch began */
    const void *mutex;    /* of a condition's sleepers */
    int32_t releases;     /* for which a mutex stays watched */
} __attribute__((aligned(32)));

extern struct tw_lock_watch tw_lock_watches[1 << TW_SLOT_BITS]
    __attribute__((visibility("hidden")));

static inline struct tw_lock_watch *tw_lock_watch_of(const void *object)
{
    return &tw_lock_watches[tw_slot_of(object) - tw_slots];
}

/* Returns whether that began a watch. A watch does not end while the lock has waiters. */
bool tw_lock_watch_begin(const void *lock);
void tw_lock_watch_end(const void *lock);

/* ---- Who ended a wait ---- */

static inline bool tw_may_have_sleepers(const void *object)
{
    return TW_LOAD(tw_slot_of(object)->sleepers) != 0;
}

/* A barrier's rounds overlap, so it has a cause for each of two. Others use round 0. */
void tw_cause_set(const void *object, uint32_t round, struct tw_cause cause, uint64_t now);

/* What the timeline calls an object's round: TW_EVENT_RELEASE and TW_EVENT_WOKEN have this. */
static inline uint32_t tw_token(const void *object, uint32_t round)
{
    return (uint32_t)(tw_hash_word((uintptr_t)object) >> 33) << 1 | (round & 1);
}

static inline uint64_t tw_caused_at(const void *object, uint32_t round)
{
    return TW_LOAD(tw_slot_of(object)->caused_at[round & 1]);
}

/* The latest cause, if it was set at `since` or later. */
struct tw_cause tw_cause_get(const void *object, uint32_t round, uint64_t since);

#endif
