/* The taking and letting go of locks, off the fast paths, and the blame for holding them.
 *
 * Each moment of waiting is charged to those who held the lock at that moment. Where there may be
 * several, it is divided by their number and added to the lock's `share`. A holder's blame is what
 * that grew by during its hold. One that took the lock by the fast path did so before the watch. */
#include "wrap/locks/counts.h"

/* ---- Locks with several holders ---- */

static bool is_rwlock(const struct tw_site *site)
{
    return strcmp(site->call->lock_kind, "rwlock") == 0;
}

static bool is_semaphore(const struct tw_site *site)
{
    return strcmp(site->call->lock_kind, "semaphore") == 0;
}

static bool may_be_shared(const struct tw_site *site)
{
    return is_rwlock(site) || is_semaphore(site);
}

/* With the caller, who holds it. A semaphore does not say, but has the same number whenever a
 * thread waits, so the report can divide instead. */
static unsigned count_holders(const struct tw_site *site, const void *lock)
{
    enum {
        READER_SHIFT = 3 /* glibc keeps flags below the count */
    };
    const pthread_rwlock_t *rwlock = lock;
    if (!is_rwlock(site) || TW_LOAD(rwlock->__data.__cur_writer))
        return 1;
    unsigned readers = TW_LOAD(rwlock->__data.__readers) >> READER_SHIFT;
    return readers ? readers : 1;
}

static void watch_holders(struct tw_lock_ref lock)
{
    struct tw_lock_watch *watch = tw_lock_watch_of(lock.address);
    uint64_t share = TW_LOAD(watch->share);
    if (tw_lock_watch_begin(lock.address))
        TW_STORE(watch->first_share, share);
    tw_lock_divert(lock, true);
}

static void share_pending_wait(const void *lock, unsigned holders, uint64_t now)
{
    TW_ADD(tw_lock_watch_of(lock)->share, tw_pending_wait_resolve(lock, now) / holders);
}

/* For the hold that has just begun. */
static void note_share(struct tw_thread *thread, const void *lock)
{
    struct tw_locks_thread *self = tw_locks_of(thread);
    self->notes[self->holding.held->top % TW_HELD_SLOTS] =
        (struct tw_share_note){lock, TW_LOAD(tw_lock_watch_of(lock)->share)};
}

/* The thread has taken the lock without a wait, so the waiting until now was for others. */
__attribute__((noinline)) static void join_holders(struct tw_thread *thread,
                                                   const struct tw_site *site, const void *lock)
{
    struct tw_pending_state state = tw_pending_state(lock);
    if (!state.is_watched || !may_be_shared(site))
        return;
    unsigned others = is_rwlock(site) ? count_holders(site, lock) - 1 : 1;
    if (state.has_wait && others)
        share_pending_wait(lock, others, tw_unpaused_now());
    note_share(thread, lock);
}

/* ---- Taking ---- */

/* A waiter may come just as the tag is mended. */
static void end_diversion(struct tw_lock_ref lock)
{
    if (!(tw_tagged_id(lock) & TW_TAG_DIVERTED) || tw_pending_state(lock.address).is_watched)
        return;
    tw_lock_divert(lock, false);
    if (tw_pending_state(lock.address).is_watched)
        tw_lock_divert(lock, true);
}

__attribute__((noinline)) static void count_slowly(const struct tw_site *site,
                                                   struct tw_lock_ref lock, bool acquired)
{
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return;
    struct tw_label *label = tw_lock_name(site, lock, false);
    struct tw_lock_row *row = tw_lock_row(thread, tw_site_path(thread, site), label);
    if (row && acquired) {
        tw_hold(thread, lock.address, row);
        if (tw_may_have_pending_wait(lock.address))
            join_holders(thread, site, lock.address);
    }
    if (row && !thread->paused) {
        ((struct tw_path *)row->row.owner)->stored.totals[0].calls++;
        row->acquisitions += acquired;
    }
    if (row && !thread->paused && lock.tag)
        end_diversion(lock);
    tw_thread_release(thread);
}

void tw_lock_tried(const struct tw_site *site, struct tw_lock_ref lock, bool acquired)
{
    if (!acquired || !tw_lock_try_count_in(*site, lock, true))
        count_slowly(site, lock, acquired);
}

struct tw_open_wait tw_lock_wait_begin(const struct tw_site *site, struct tw_lock_ref lock)
{
    struct tw_open_wait wait = {.object = lock.address};
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return wait;
    wait.row = tw_wait_open(thread, site, tw_lock_name(site, lock, false), lock.address);
    wait.is_pending = wait.row && tw_pending_wait_add(lock.address, wait.row->waiting_since);
    if (wait.is_pending && may_be_shared(site))
        watch_holders(lock);
    tw_wait_track(thread, site, wait, false);
    tw_thread_release(thread);
    return wait;
}

/* The time from a release until the next holder has woken is still the releaser's doing. */
static void blame_handover(struct tw_thread *thread, const void *lock, uint32_t label,
                           uint64_t since)
{
    struct tw_cause cause = tw_cause_get(lock, 0, since), idle = tw_cause_get(lock, 1, since);
    uint64_t now = tw_unpaused_last(thread);
    tw_blame_holder(thread, lock,
                    (struct tw_blame_row){.lock = label,
                                          .cause_thread = cause.path ? cause.thread : idle.thread,
                                          .cause_path = cause.path ? cause.path : idle.path,
                                          .idle = !cause.path,
                                          .ticks = tw_pending_wait_resolve(lock, now)},
                    tw_ticks_between(tw_caused_at(lock, 0), now));
}

void tw_lock_wait_end(const struct tw_site *site, const struct tw_open_wait *wait, bool acquired,
                      bool contended)
{
    struct tw_thread *thread = tw_site_acquire(site);
    if (thread && !tw_wait_untrack(thread, wait)) {
        tw_thread_release(thread);
        return;
    }
    uint64_t since = wait->row->waiting_since;
    if (thread && acquired && contended)
        tw_stack_woken(thread, tw_token(wait->object, 0));
    if (thread)
        tw_wait_close(thread, site, wait->row, acquired, contended);
    if (wait->is_pending)
        tw_pending_wait_remove(wait->object, thread ? tw_unpaused_last(thread) : tw_unpaused_now());
    if (!thread)
        return;
    if (acquired) {
        blame_handover(thread, wait->object, wait->row->lock, since);
        tw_hold(thread, wait->object, wait->row);
        if (may_be_shared(site))
            note_share(thread, wait->object);
    }
    tw_thread_release(thread);
}

void tw_lock_regained(const struct tw_site *site, const void *lock, struct tw_lock_row *taken)
{
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return;
    if (tw_may_have_pending_wait(lock))
        blame_handover(thread, lock, taken->lock, 0);
    tw_hold(thread, lock, taken);
    tw_thread_release(thread);
}

void tw_lock_renewed(const struct tw_site *site, struct tw_lock_ref lock)
{
    if (!site) {
        if (TW_UNLIKELY(tw_may_have_pending_wait(lock.address)))
            tw_lock_watch_end(lock.address);
        tw_lock_forget(lock.address);
        return;
    }
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return;
    tw_lock_name(site, lock, true);
    tw_thread_release(thread);
}

/* ---- Letting go ---- */

struct hold {
    struct tw_lock_row *row; /* NULL if the thread has not been seen to take the lock */
    uint64_t share;          /* when it did, or any earlier one */
};

/* Takes the thread's latest acquisition of the lock off its list. */
static struct hold let_go(struct tw_locks_thread *self, const void *lock)
{
    struct tw_held_record *held = self->holding.held;
    for (uint32_t depth = 0; held && depth < TW_HELD_SLOTS; depth++) {
        uint32_t at = held->top - depth;
        if (held->slots[at % TW_HELD_SLOTS].lock != lock)
            continue;
        const struct tw_share_note *note = &self->notes[at % TW_HELD_SLOTS];
        struct hold hold = {held->slots[at % TW_HELD_SLOTS].row,
                            note->lock == lock ? note->share : 0};
        for (; at != held->top; at++) {
            held->slots[at % TW_HELD_SLOTS] = held->slots[(at + 1) % TW_HELD_SLOTS];
            self->notes[at % TW_HELD_SLOTS] = self->notes[(at + 1) % TW_HELD_SLOTS];
        }
        held->slots[held->top-- % TW_HELD_SLOTS].lock = NULL;
        return hold;
    }
    return (struct hold){0};
}

/* The waiting that is due to one of several holders, which is leaving. */
static uint64_t take_share(const struct tw_site *site, const void *lock, struct hold hold,
                           unsigned holders, uint64_t now)
{
    const struct tw_lock_watch *watch = tw_lock_watch_of(lock);
    if (now)
        share_pending_wait(lock, holders, now);
    uint64_t first = TW_LOAD(watch->first_share);
    uint64_t ticks =
        tw_ticks_between(hold.share > first ? hold.share : first, TW_LOAD(watch->share));
    if (holders == 1 && is_rwlock(site))
        tw_lock_watch_end(lock);
    return ticks;
}

/* A lock that was taken out of the wrappers' sight is charged to the place that lets it go. So is a
 * semaphore that this thread did not take, whose waiters were waiting for work. */
__attribute__((noinline)) static void blame_hold(struct tw_thread *thread,
                                                 const struct tw_site *site,
                                                 struct tw_lock_ref lock, struct hold hold)
{
    struct tw_pending_state state = tw_pending_state(lock.address);
    bool is_shared = may_be_shared(site), idle = !hold.row && is_semaphore(site);
    if (!state.has_wait && (!state.is_watched || idle))
        return;
    struct tw_label *label = hold.row ? NULL : tw_lock_known(lock);
    struct tw_path *path = label ? tw_site_path(thread, site) : NULL;
    bool may_wake = state.has_wait || !is_shared;
    uint64_t now = may_wake ? tw_unpaused_now() : 0;
    unsigned holders = count_holders(site, lock.address);
    uint64_t ticks = is_shared && state.is_watched && !idle
                         ? take_share(site, lock.address, hold, holders, now)
                         : tw_pending_wait_resolve(lock.address, now);
    if (state.is_watched && !is_shared && TW_ADD(tw_lock_watch_of(lock.address)->releases, -1) <= 1)
        tw_lock_watch_end(lock.address);
    if (!hold.row && !path)
        return;
    struct tw_blame_row blame = {.lock = hold.row ? hold.row->lock : tw_label_id(label),
                                 .cause_thread = thread->number,
                                 .cause_path = hold.row ? hold.row->path : path->stored.row.id,
                                 .idle = idle,
                                 .ticks = ticks};
    if (may_wake) {
        tw_cause_set(lock.address, idle, (struct tw_cause){thread->number, blame.cause_path}, now);
        tw_stack_release(thread, tw_token(lock.address, 0));
    }
    tw_blame_holder(thread, lock.address, blame,
                    ticks * holders / (state.waiters ? state.waiters : 1));
}

struct tw_lock_row *tw_lock_releasing(const struct tw_site *site, struct tw_lock_ref lock,
                                      bool nested)
{
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return NULL;
    struct hold hold = let_go(tw_locks_of(thread), lock.address);
    if (!nested && tw_may_have_pending_wait(lock.address))
        blame_hold(thread, site, lock, hold);
    if (site->call->kind == TW_LABEL_WAITING)
        tw_locks_of(thread)->released = (struct tw_held){lock.address, hold.row};
    tw_thread_release(thread);
    return hold.row;
}
