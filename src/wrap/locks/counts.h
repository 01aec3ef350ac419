/* A thread's account of its locks and other waits. The inline calls are the fast paths of the
 * program's own wrappers. They read no clock, since two readings cost more than a lock, and they
 * change nothing when they fail. */
#ifndef TW_WRAP_LOCKS_COUNTS_H
#define TW_WRAP_LOCKS_COUNTS_H

#include "core/thread_state.h"
#include "output/file.h"
#include "wrap/calls.h"
#include "wrap/locks/contention.h"
#include "wrap/locks/names.h"

enum {
    TW_MOST_OPEN_WAITS = 4, /* a signal handler may wait while its thread does */
};

/* Debuggers know this by name. */
struct tw_holding {
    struct tw_held_record *held; /* made with the thread's first lock row */
};

/* A wait that has begun, and what to undo if its call is left without returning. */
struct tw_tracked_wait {
    struct tw_open_wait wait;
    uintptr_t exit_key;      /* of its frame */
    bool is_sleeper;         /* it counts among its slot's */
    struct tw_held regained; /* the mutex of a condition wait */
};

struct tw_locks_thread {
    struct tw_holding holding;
    /* Beside each slot of `held` whose lock was watched when it was taken: its share then. */
    struct tw_share_note {
        const void *lock;
        uint64_t share;
    } notes[TW_HELD_SLOTS];
    struct tw_table rows, blame;
    struct tw_held released; /* by the condition wait that is about to begin */
    size_t open_count;
    struct tw_tracked_wait open[TW_MOST_OPEN_WAITS];
};

static inline struct tw_locks_thread *tw_locks_of(const struct tw_thread *thread)
{
    return (struct tw_locks_thread *)((char *)thread + TW_FIRST_STATE);
}

static inline void tw_hold(struct tw_thread *thread, const void *lock, struct tw_lock_row *row)
{
    struct tw_held_record *held = tw_locks_of(thread)->holding.held;
    held->slots[++held->top % TW_HELD_SLOTS] = (struct tw_held){lock, row};
}

/* For an acquisition without a wait. Unless it may `search`, the lock must have the same name as
 * the last one that was taken on its path. */
TW_HOT bool tw_lock_try_count_in(struct tw_site site, struct tw_lock_ref lock, bool search)
{
    struct tw_thread *thread = tw_self;
    if (TW_UNLIKELY(!lock.tag) || !tw_thread_try_acquire(thread, site.sp))
        return false;
    const struct tw_frame frame = tw_site_frame(&site);
    struct tw_path *path = tw_route_follow(thread, tw_site_key(&site), &frame);
    uint64_t id = tw_tagged_id(lock);
    struct tw_lock_row *row = TW_LIKELY(path) ? tw_recent_row(path, id) : NULL;
    const struct tw_label *label = search && path && !row ? tw_lock_known(lock) : NULL;
    if (label && label->id == id) /* and so is not diverted */
        row = tw_remember_row(
            path, id, tw_table_find(&tw_locks_of(thread)->rows, (uintptr_t)path, (uintptr_t)label));
    bool done = TW_LIKELY(row) && TW_LIKELY(!thread->paused);
    if (done) {
        row->acquisitions++;
        path->stored.totals[0].calls++;
        tw_hold(thread, lock.address, row);
    }
    tw_thread_release(thread);
    return done;
}

TW_HOT bool tw_lock_try_count(struct tw_site site, struct tw_lock_ref lock)
{
    return tw_lock_try_count_in(site, lock, false);
}

/* For the release of the lock that was taken last, if nobody waits for it. */
static inline bool tw_lock_try_release(const void *lock)
{
    struct tw_thread *thread = tw_self;
    struct tw_held_record *held =
        tw_thread_may_go_fast(thread) ? tw_locks_of(thread)->holding.held : NULL;
    if (TW_UNLIKELY(!held || tw_may_have_pending_wait(lock) ||
                    held->slots[held->top % TW_HELD_SLOTS].lock != lock))
        return false;
    held->slots[held->top-- % TW_HELD_SLOTS].lock = NULL;
    return true;
}

/* ---- For waits.c and for OpenMP. All need an acquired thread. ---- */

/* A time on the clock of contention.h. */
static inline uint64_t tw_unpaused(uint64_t ticks)
{
    uint64_t pauses = TW_LOAD(tw_header->pauses);
    return TW_LIKELY(!pauses) ? ticks : ticks - tw_paused_ticks(pauses, ticks);
}

static inline uint64_t tw_unpaused_last(const struct tw_thread *thread)
{
    return tw_unpaused(thread->record->last);
}

static inline uint64_t tw_unpaused_now(void)
{
    return tw_unpaused(tw_ticks());
}

/* The thread's row for a lock at a path. NULL if either is, or past the runtime's limits. */
struct tw_lock_row *tw_lock_row(struct tw_thread *thread, struct tw_path *path,
                                struct tw_label *label);

/* The thread waits at `row` from its latest event on. */
static inline void tw_wait_start(const struct tw_thread *thread, struct tw_lock_row *row,
                                 const void *object)
{
    row->awaited = (uintptr_t)object;
    TW_STORE(row->waiting_since, tw_unpaused_last(thread));
}

/* The thread no longer waits at `row`, for now, after `ticks` of waiting. */
static inline void tw_wait_suspend(struct tw_lock_row *row, uint64_t ticks)
{
    row->waiting_since = 0;
    row->wait_ticks += ticks;
}

/* The same for good. Every kind of wait ends here. */
static inline void tw_wait_finish(const struct tw_thread *thread, struct tw_lock_row *row,
                                  uint64_t ticks, bool acquired, bool contended)
{
    tw_wait_suspend(row, ticks);
    row->acquisitions += acquired && !thread->paused;
    row->contended += contended && !thread->paused;
}

/* Opens a frame for a call that waits for `object`. Returns NULL past the runtime's limits. */
struct tw_lock_row *tw_wait_open(struct tw_thread *thread, const struct tw_site *site,
                                 struct tw_label *label, const void *object);

/* Has a wait that was just opened end by itself if its frame is closed by a jump, an exception,
 * cancellation or the thread's end. */
void tw_wait_track(struct tw_thread *thread, const struct tw_site *site, struct tw_open_wait wait,
                   bool is_sleeper);

/* For a call that has returned. NULL if its wait has ended in that way all the same. The result
 * lasts while the thread stays acquired. */
const struct tw_tracked_wait *tw_wait_untrack(struct tw_thread *thread,
                                              const struct tw_open_wait *wait);

/* Closes the frame, and returns how long it waited. */
uint64_t tw_wait_close(struct tw_thread *thread, const struct tw_site *site,
                       struct tw_lock_row *wait, bool acquired, bool contended);

/* Adds `blame.ticks` to the thread's row with the same other members. Returns the row's ticks. */
uint64_t tw_blame(struct tw_thread *thread, struct tw_blame_row blame);

/* The same for a hold of `lock`, which the timeline is told of too. The waiting lies in the last
 * `span` ticks. */
void tw_blame_holder(struct tw_thread *thread, const void *lock, struct tw_blame_row blame,
                     uint64_t span);

#endif
