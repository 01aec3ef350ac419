/* Critical sections and their like. libomp tells of a release only after it, when the next holder
 * may already be running. So here each new holder resolves the wait that the one before it caused.
 *
 * These locks cannot be tried, so every request is timed as a wait. But a thread that has long had
 * a lock to itself expects to find it free. It adds no pending wait, and if nobody else has had the
 * lock meanwhile, it closes the frame without reading the clock again. */
#include "wrap/openmp/scopes.h"

enum {
    UNCONTENDED_TICKS = 1 << 10, /* an acquisition that takes less than this has not waited */
    TURNS_TO_EXPECT_FREE = 256,  /* in a row, with no other thread's in between */
};

__thread enum tw_lock_test tw_lock_test __attribute__((tls_model("initial-exec")));

const struct tw_call tw_omp_critical = {"omp critical", TW_LABEL_LOCKING, "omp critical"},
                     tw_omp_atomic = {"omp atomic", TW_LABEL_LOCKING, "omp atomic"},
                     tw_omp_ordered = {"omp ordered", TW_LABEL_LOCKING, "omp ordered"},
                     tw_omp_lock = {"omp_set_lock", TW_LABEL_LOCKING, "omp lock"};

static struct tw_lock_ref identity_of(const struct tw_call *call, const void *lock)
{
    return (struct tw_lock_ref){call == &tw_omp_lock ? lock : (const void *)~(uintptr_t)lock, NULL};
}

/* What `ordered` waits for belongs to a team, not to a loop. A critical section's lock is the
 * OpenMP runtime's, so it is known by its first use and not by its variable. */
static struct tw_label *name_of(const struct tw_site *site, const void *lock)
{
    if (site->call == &tw_omp_ordered)
        return tw_scope_label(TW_LABEL_LOCK_SITE, tw_site_key(site), site->return_address,
                              site->call->lock_kind);
    return tw_lock_name(site, identity_of(site->call, lock), false);
}

/* A program's own lock may be renewed, which gives it another name. */
TW_HOT uint64_t row_key(const struct tw_call *call, const void *lock)
{
    return (uintptr_t)(call == &tw_omp_lock ? tw_untagged_lock_known(lock) : lock);
}

__attribute__((noinline)) static struct tw_lock_row *
row_at(struct tw_thread *thread, struct tw_path *path, const struct tw_site *site, const void *lock)
{
    struct tw_lock_row *row = tw_lock_row(thread, path, name_of(site, lock));
    uint64_t key = row_key(site->call, lock);
    return row && key ? tw_remember_row(path, key, row) : row;
}

/* The row of a request that is like the last one from its place, or NULL. Its owner is its path. */
TW_HOT struct tw_lock_row *recent_row(const struct tw_thread *thread, const struct tw_site *site,
                                      const void *lock)
{
    const struct tw_frame frame = tw_site_frame(site);
    const struct tw_path *path = tw_stack_known_call(thread, tw_site_key(site), &frame);
    return path ? tw_recent_row(path, row_key(site->call, lock)) : NULL;
}

__attribute__((noinline)) static struct tw_lock_row *open_wait_slowly(struct tw_thread *thread,
                                                                      const struct tw_call *call,
                                                                      uintptr_t address,
                                                                      const void *lock)
{
    struct tw_site site = tw_openmp_site(thread, call, address);
    struct tw_lock_row *row = tw_wait_open(thread, &site, name_of(&site, lock), lock);
    return row ? row_at(thread, row->row.owner, &site, lock) : NULL;
}

TW_HOT struct tw_lock_row *open_wait(struct tw_thread *thread, const struct tw_site *site,
                                     const void *lock)
{
    struct tw_lock_row *row = thread->fast_path ? recent_row(thread, site, lock) : NULL;
    tw_stack_prepare(thread, tw_site_frame(site));
    if (TW_UNLIKELY(!row || !tw_stack_try_open_at(thread, row->row.owner, tw_arch_counter())))
        return open_wait_slowly(thread, site->call, site->return_address, lock);
    tw_wait_start(thread, row, lock);
    return row;
}

/* Nobody else has taken the lock since this thread did, and nobody is asking for it. */
static inline bool has_lock_to_itself(const struct tw_thread *thread, const void *lock)
{
    return TW_LOAD(tw_slot_of(lock)->causes[0].thread) == thread->number &&
           !tw_may_have_pending_wait(lock);
}

void tw_exclusion_begin(const struct tw_call *call, uintptr_t address, const void *lock)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_exclusion *own = &tw_openmp_of(thread)->exclusion;
    const struct tw_site site = tw_openmp_site(thread, call, address);
    own->lock = lock;
    own->frame = tw_site_frame(&site).exit_key;
    own->row = open_wait(thread, &site, lock);
    own->expects_free = own->turns >= TURNS_TO_EXPECT_FREE && has_lock_to_itself(thread, lock);
    own->beat = thread->next_beat;
    own->is_pending =
        !own->expects_free && own->row && tw_pending_wait_add(lock, own->row->waiting_since);
    tw_thread_release(thread);
}

/* The lock's slot says who has it, and since when. Returns who had it before. */
TW_HOT struct tw_cause take_over(struct tw_thread *thread, const void *lock,
                                 struct tw_lock_row *row, uint64_t now)
{
    struct tw_slot *slot = tw_slot_of(lock);
    struct tw_cause before, own = {thread->number, row->path};
    __atomic_load(slot->causes, &before, __ATOMIC_RELAXED);
    TW_STORE(slot->caused_at[0], now);
    __atomic_store(slot->causes, &own, __ATOMIC_RELEASE);
    tw_hold(thread, lock, row);
    return before;
}

/* `passing` is what the thread has added to the pending wait without having waited. */
static void blame(struct tw_thread *thread, const void *lock, const struct tw_lock_row *row,
                  struct tw_cause before, uint64_t now, uint64_t passing)
{
    uint64_t waited = tw_ticks_between(passing, tw_pending_wait_resolve(lock, now));
    if (waited >= UNCONTENDED_TICKS)
        tw_blame_holder(thread, lock,
                        (struct tw_blame_row){.lock = row->lock,
                                              .cause_thread = before.thread,
                                              .cause_path = before.path,
                                              .ticks = waited},
                        waited / (1 + tw_pending_state(lock).waiters));
}

/* Another thread came first after all. There may have been several, and only the last is known, so
 * the wait is pending from when that one took the lock. */
static bool add_pending_wait_late(const struct tw_exclusion *own)
{
    uint64_t taken = tw_caused_at(own->lock, 0), since = own->row->waiting_since;
    return taken && tw_pending_wait_add(own->lock, taken > since ? taken : since);
}

__attribute__((noinline)) static void end_wait(struct tw_thread *thread, struct tw_exclusion *own)
{
    const void *lock = own->lock;
    if (own->expects_free)
        own->is_pending = add_pending_wait_late(own);
    uint64_t now = tw_scope_tick(thread);
    struct tw_cause before = take_over(thread, lock, own->row, now);
    bool follows_other = before.path && before.thread != thread->number;
    bool contended =
        follows_other && tw_ticks_between(own->row->waiting_since, now) >= UNCONTENDED_TICKS;
    if (contended) { /* a release that has not seen the new holder is earlier than this */
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        now = tw_scope_tick(thread);
        tw_scope_event(thread, TW_EVENT_WOKEN, lock, 0);
    }
    tw_frame_close(thread, &own->frame);
    uint64_t ticks = tw_ticks_between(own->row->waiting_since, now);
    tw_wait_finish(thread, own->row, contended ? ticks : 0, true, contended);
    if (own->is_pending)
        tw_pending_wait_remove(lock, now);
    if (tw_may_have_pending_wait(lock))
        blame(thread, lock, own->row, before, now, contended ? 0 : ticks);
    own->turns = follows_other ? 0 : own->turns + 1;
}

/* At a new beat, the thread's history may have noted that the frame was still open. */
static inline bool was_free(const struct tw_thread *thread, const struct tw_exclusion *own)
{
    return own->expects_free && TW_LIKELY(has_lock_to_itself(thread, own->lock)) &&
           TW_LIKELY(own->beat == thread->next_beat);
}

void tw_exclusion_acquired(void)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_exclusion *own = &tw_openmp_of(thread)->exclusion;
    struct tw_lock_row *row = own->row;
    if (row && was_free(thread, own)) {
        take_over(thread, own->lock, row, row->waiting_since);
        tw_wait_finish(thread, row, 0, true, false);
        tw_frame_close(thread, &own->frame);
    } else if (row) {
        end_wait(thread, own);
    }
    own->row = NULL;
    tw_thread_release(thread);
}

static bool has_other_holder(const void *lock)
{
    return TW_LOAD(tw_slot_of(lock)->causes[0].thread) != tw_self->number;
}

/* If the next holder has the lock already, the release is dated back to when it got it. */
static void put_release(struct tw_thread *thread, const void *lock)
{
    uint64_t before = tw_unpaused_last(thread), now = tw_scope_tick(thread);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (has_other_holder(lock)) {
        uint64_t taken = tw_caused_at(lock, 0);
        thread->record->last -= tw_ticks_between(taken > before ? taken : before, now);
    }
    tw_scope_event(thread, TW_EVENT_RELEASE, lock, 0);
}

__attribute__((noinline)) static void release_slowly(const void *lock, bool is_let_go)
{
    struct tw_site site = {&tw_omp_lock, 0, TW_CALLER_SP()};
    if (!is_let_go)
        tw_lock_releasing(&site, (struct tw_lock_ref){lock, NULL}, true);
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    if (tw_may_have_pending_wait(lock) || (has_other_holder(lock) && tw_caused_at(lock, 0)))
        put_release(thread, lock);
    tw_thread_release(thread);
}

void tw_exclusion_released(const void *lock)
{
    bool is_let_go = tw_lock_try_release(lock);
    if (TW_UNLIKELY(!is_let_go || has_other_holder(lock)))
        release_slowly(lock, is_let_go);
}

void tw_exclusion_taken(const struct tw_call *call, uintptr_t address, const void *lock)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    const struct tw_site site = tw_openmp_site(thread, call, address);
    struct tw_lock_row *row = recent_row(thread, &site, lock);
    if (TW_UNLIKELY(!row))
        row = row_at(thread, tw_site_path(thread, &site), &site, lock);
    if (row) {
        ((struct tw_path *)row->row.owner)->stored.totals[thread->paused].calls++;
        row->acquisitions += !thread->paused;
        uint64_t now = tw_may_have_pending_wait(lock) ? tw_unpaused_now() : 0;
        struct tw_cause before = take_over(thread, lock, row, now);
        if (now)
            blame(thread, lock, row, before, now, 0);
    }
    tw_thread_release(thread);
}

void tw_exclusion_renewed(const struct tw_call *call, uintptr_t address, const void *lock)
{
    tw_lock_renewed(&(struct tw_site){call, address, TW_CALLER_SP()},
                    (struct tw_lock_ref){lock, NULL});
}
