/* Critical sections and their like. libomp tells of a release only after it, when the next holder
 * may already be running. So here each new holder resolves the wait that the one before it caused.
 */
#include "wrap/openmp/scopes.h"

/* An acquisition that takes less than this has not waited. */
enum {
    UNCONTENDED_TICKS = 1 << 10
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

void tw_exclusion_begin(const struct tw_call *call, uintptr_t address, const void *lock)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    struct tw_open_wait *wait = &state->exclusion;
    struct tw_site site = tw_openmp_site(thread, call, address);
    wait->object = lock;
    wait->row = tw_wait_open(thread, &site, name_of(&site, lock), lock);
    state->asking = tw_site_frame(&site).exit_key;
    wait->is_pending = wait->row && tw_pending_wait_add(lock, wait->row->waiting_since);
    tw_thread_release(thread);
}

/* The lock's slot says who has it, and since when. Returns who had it before. */
static struct tw_cause take_over(struct tw_thread *thread, const void *lock,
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

void tw_exclusion_acquired(void)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    struct tw_open_wait *wait = &state->exclusion;
    if (wait->row) {
        uint64_t now = tw_scope_tick(thread);
        struct tw_cause before = take_over(thread, wait->object, wait->row, now);
        bool contended = tw_ticks_between(wait->row->waiting_since, now) >= UNCONTENDED_TICKS &&
                         before.path && before.thread != thread->number;
        if (contended) { /* a release that has not seen the new holder is earlier than this */
            __atomic_thread_fence(__ATOMIC_SEQ_CST);
            now = tw_scope_tick(thread);
            tw_scope_event(thread, TW_EVENT_WOKEN, wait->object, 0);
        }
        tw_frame_close(thread, &state->asking);
        uint64_t ticks = tw_ticks_between(wait->row->waiting_since, now);
        tw_wait_finish(thread, wait->row, contended ? ticks : 0, true, contended);
        if (wait->is_pending)
            tw_pending_wait_remove(wait->object, now);
        if (tw_may_have_pending_wait(wait->object))
            blame(thread, wait->object, wait->row, before, now, contended ? 0 : ticks);
        wait->row = NULL;
    }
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
    struct tw_site site = tw_openmp_site(thread, call, address);
    struct tw_path *path = tw_site_path(thread, &site);
    struct tw_lock_row *row = tw_lock_row(thread, path, name_of(&site, lock));
    if (row) {
        path->stored.totals[thread->paused].calls++;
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
