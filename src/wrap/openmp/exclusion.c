/* Critical sections and their like. libomp tells of a release only after it, when the next holder
 * may already be running. So here each new holder resolves the wait that the one before it caused.
 *
 * These locks cannot be tried, so a request is timed as a wait. But a thread that has long had a
 * lock to itself expects to find it free: it only leaves its request in the lock's slot, and reads
 * no clock. If another thread gets the lock first after all, that one finds the request, and begins
 * the wait on its behalf. */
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

static inline struct tw_path *path_of(const struct tw_lock_row *row)
{
    return row->row.owner;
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

/* The row of a request that is like the last one from its place, or NULL. */
TW_HOT struct tw_lock_row *recent_row(const struct tw_thread *thread, const struct tw_site *site,
                                      const void *lock)
{
    const struct tw_frame frame = tw_site_frame(site);
    const struct tw_path *path = tw_stack_known_call(thread, tw_site_key(site), &frame);
    return path ? tw_recent_row(path, row_key(site->call, lock)) : NULL;
}

static struct tw_lock_row *open_wait_slowly(struct tw_thread *thread, const struct tw_site *site,
                                            const void *lock)
{
    struct tw_lock_row *row = tw_wait_open(thread, site, name_of(site, lock), lock);
    return row ? row_at(thread, path_of(row), site, lock) : NULL;
}

/* `row` is from recent_row(). */
__attribute__((noinline)) static void begin_wait(struct tw_thread *thread, struct tw_exclusion *own,
                                                 struct tw_lock_row *row)
{
    const struct tw_site site = tw_openmp_site(thread, own->call, own->address);
    own->frame = tw_stack_prepare(thread, tw_site_frame(&site))->exit_key;
    if (row && thread->fast_path && tw_stack_try_open_at(thread, path_of(row), tw_arch_counter()))
        tw_wait_start(thread, row, own->lock);
    else
        row = open_wait_slowly(thread, &site, own->lock);
    own->row = row;
    own->is_pending = row && tw_pending_wait_add(own->lock, row->waiting_since);
}

/* Nobody else has taken the lock since this thread did, and nobody is asking for it. */
static inline bool has_to_itself(const struct tw_thread *thread, const struct tw_slot *slot)
{
    return TW_LIKELY(TW_LOAD(slot->causes[0].thread) == thread->number) &&
           TW_LIKELY(!TW_LOAD(slot->pending));
}

/* Of a request's own thread and the holder of its lock, only one succeeds. */
static bool take_request(struct tw_slot *slot, void *request)
{
    return TW_CAS(slot->untimed_request, request, NULL);
}

/* The first look spares another thread's request. After the second, any thread that takes the lock
 * will find this one. */
TW_HOT bool try_leave_request(struct tw_thread *thread, struct tw_exclusion *own,
                              struct tw_lock_row *row)
{
    struct tw_slot *slot = tw_slot_of(own->lock);
    if (!has_to_itself(thread, slot))
        return false;
    own->row = row;
    own->is_pending = false;
    TW_STORE(slot->untimed_request, own);
    TW_BARRIER();
    return has_to_itself(thread, slot) || !take_request(slot, own);
}

void tw_exclusion_begin(const struct tw_call *call, uintptr_t address, const void *lock)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_exclusion *own = &tw_openmp_of(thread)->exclusion;
    const struct tw_site site = tw_openmp_site(thread, call, address);
    own->call = call;
    own->address = address;
    own->lock = lock;
    struct tw_lock_row *row = recent_row(thread, &site, lock);
    thread->may_wait_untimed =
        row && own->turns >= TURNS_TO_EXPECT_FREE && try_leave_request(thread, own, row);
    if (!thread->may_wait_untimed)
        begin_wait(thread, own, row);
    tw_thread_release(thread);
}

/* For a thread that has just taken the lock from another. While it holds the lock, the thread whose
 * request it finds cannot go on, and so leaves these words alone. */
__attribute__((noinline)) static void begin_others_wait(struct tw_slot *slot, const void *lock)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    struct tw_exclusion *other = TW_LOAD(slot->untimed_request);
    if (!other || TW_LOAD(other->lock) != lock || !take_request(slot, other))
        return;
    uint64_t now = tw_ticks();
    other->is_pending = tw_pending_wait_add(lock, tw_unpaused(now));
    other->row->awaited = (uintptr_t)lock;
    TW_STORE(other->row->waiting_since, tw_unpaused(now));
    TW_STORE(path_of(other->row)->stored.entered, now); /* for a reader of a job that hangs */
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

/* A request that was not timed has met another thread. Its frame begins when its wait did. */
static void open_frame_late(struct tw_thread *thread, struct tw_exclusion *own)
{
    take_request(tw_slot_of(own->lock), own);
    uint64_t since = TW_SWAP(path_of(own->row)->stored.entered, 0);
    const struct tw_site site = tw_openmp_site(thread, own->call, own->address);
    struct tw_frame frame = tw_site_frame(&site);
    frame.path = tw_site_path(thread, &site);
    thread->record->last = tw_not_before_last(thread, since ? since : tw_ticks());
    own->frame = tw_stack_enter_at_last(thread, frame) ? frame.exit_key : 0;
    if (!since)
        tw_wait_start(thread, own->row, own->lock);
}

__attribute__((noinline)) static void end_wait(struct tw_thread *thread, struct tw_exclusion *own)
{
    const void *lock = own->lock;
    if (thread->may_wait_untimed)
        open_frame_late(thread, own);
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
    if (follows_other)
        begin_others_wait(tw_slot_of(lock), lock);
    own->turns = follows_other ? 0 : own->turns + 1;
}

static inline void count_call(const struct tw_thread *thread, struct tw_lock_row *row)
{
    path_of(row)->stored.totals[thread->paused].calls++;
    row->acquisitions += !thread->paused;
}

void tw_exclusion_acquired(void)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_exclusion *own = &tw_openmp_of(thread)->exclusion;
    struct tw_lock_row *row = own->row;
    struct tw_slot *slot = tw_slot_of(own->lock);
    if (TW_LOAD(slot->untimed_request) == own && has_to_itself(thread, slot)) {
        TW_STORE(slot->untimed_request, NULL);
        take_over(thread, own->lock, row, 0);
        count_call(thread, row);
    } else if (row) {
        end_wait(thread, own);
    }
    own->row = NULL;
    thread->may_wait_untimed = false;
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
        count_call(thread, row);
        uint64_t now = tw_may_have_pending_wait(lock) ? tw_unpaused_now() : 0;
        struct tw_cause before = take_over(thread, lock, row, now);
        if (now)
            blame(thread, lock, row, before, now, 0);
        if (TW_UNLIKELY(before.thread != thread->number))
            begin_others_wait(tw_slot_of(lock), lock);
    }
    tw_thread_release(thread);
}

void tw_exclusion_renewed(const struct tw_call *call, uintptr_t address, const void *lock)
{
    tw_lock_renewed(&(struct tw_site){call, address, TW_CALLER_SP()},
                    (struct tw_lock_ref){lock, NULL});
}
