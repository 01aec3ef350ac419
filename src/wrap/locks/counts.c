#include "wrap/locks/counts.h"

#include "common/limits.h"
#include "wrap/records.h"

static void begin_state(struct tw_thread *thread)
{
    struct tw_locks_thread *self = tw_locks_of(thread);
    self->holding = (struct tw_holding){0};
    self->released = (struct tw_held){0};
    self->open_count = 0;
    tw_table_init(&self->rows, TW_CHUNK_LOCKS, sizeof(struct tw_lock_row), thread->number);
    tw_table_init(&self->blame, TW_CHUNK_BLAME, sizeof(struct tw_blame_row), thread->number);
}

static void go_on_with_state(struct tw_thread *thread)
{
    struct tw_held_record *held = tw_locks_of(thread)->holding.held;
    if (held)
        *held = (struct tw_held_record){0};
}

static void end_state(struct tw_thread *thread)
{
    tw_table_destroy(&tw_locks_of(thread)->rows);
    tw_table_destroy(&tw_locks_of(thread)->blame);
}

TW_THREAD_STATE(tw_locks_state) = {.size = sizeof(struct tw_locks_thread),
                                   .first = true,
                                   .begin = begin_state,
                                   .go_on = go_on_with_state,
                                   .end = end_state};

static uint64_t unpaused(uint64_t ticks)
{
    return ticks - tw_paused_ticks(TW_LOAD(tw_header->pauses), ticks);
}

uint64_t tw_unpaused_last(const struct tw_thread *thread)
{
    return unpaused(thread->record->last);
}

uint64_t tw_unpaused_now(void)
{
    return unpaused(tw_ticks());
}

/* A row's owner is its path. */
struct tw_lock_row *tw_lock_row(struct tw_thread *thread, struct tw_path *path,
                                struct tw_label *label)
{
    if (!path || !label)
        return NULL;
    struct tw_lock_row *row =
        tw_table_find(&tw_locks_of(thread)->rows, (uintptr_t)path, (uintptr_t)label);
    if (row)
        return row;
    /* No other code names it, and lld's --gc-sections would drop it. */
    __asm__ volatile("" : : "r"(&tw_locks_state));
    struct tw_lock_row first = {.row = {.key = {(uintptr_t)path, (uintptr_t)label}, .owner = path},
                                .path = path->stored.row.id,
                                .lock = tw_label_id(label)};
    if (!tw_locks_of(thread)->holding.held)
        tw_locks_of(thread)->holding.held =
            tw_record_new(TW_CHUNK_HELD, thread->number, sizeof(struct tw_held_record));
    row = tw_locks_of(thread)->holding.held ? tw_table_add(&tw_locks_of(thread)->rows, &first.row)
                                            : NULL;
    if (row)
        row->self = row;
    return row;
}

void tw_blame(struct tw_thread *thread, struct tw_blame_row blame)
{
    if (!blame.ticks || !blame.cause_path)
        return;
    blame.row.key[0] = (uint64_t)blame.cause_thread << 32 | blame.cause_path;
    blame.row.key[1] = (uint64_t)blame.waiter << 32 | blame.lock << 1 | blame.idle;
    if (blame.member) /* the waiter tells the lock */
        blame.row.key[1] = ~((uint64_t)blame.waiter << 32 | blame.member);
    struct tw_blame_row *row =
        tw_table_find(&tw_locks_of(thread)->blame, blame.row.key[0], blame.row.key[1]);
    if (row)
        row->ticks += blame.ticks;
    else if (tw_locks_of(thread)->blame.count < TW_MAX_PATHS)
        tw_table_add(&tw_locks_of(thread)->blame, &blame.row);
}

/* ---- Waiting ---- */

struct tw_lock_row *tw_wait_open(struct tw_thread *thread, const struct tw_site *site,
                                 struct tw_label *label, const void *object)
{
    struct tw_frame frame = tw_site_frame(site);
    frame.path = tw_site_path(thread, site);
    if (tw_locks_of(thread)->open_count == TW_MOST_OPEN_WAITS)
        return NULL;
    struct tw_lock_row *row = tw_lock_row(thread, frame.path, label);
    if (!row || !tw_stack_enter(thread, frame))
        return NULL;
    row->awaited = (uintptr_t)object;
    TW_STORE(row->waiting_since, tw_unpaused_last(thread));
    return row;
}

static bool has_frame(const struct tw_thread *thread, const struct tw_tracked_wait *tracked)
{
    const struct tw_frame *frame = thread->top;
    while (frame > thread->frames && tw_frame_exit_key(thread, frame) != tracked->exit_key)
        frame--;
    return frame > thread->frames;
}

/* Like a wait that timed out, but for the mutex, which a cancelled condition wait takes again. */
static void abandon(struct tw_thread *thread, const struct tw_tracked_wait *tracked)
{
    const struct tw_open_wait *wait = &tracked->wait;
    uint64_t now = tw_unpaused_last(thread), since = wait->row->waiting_since;
    tw_wait_finish(thread, wait->row, since ? tw_ticks_between(since, now) : 0, false, true);
    if (wait->is_pending)
        tw_pending_wait_remove(wait->object, now);
    if (tracked->is_sleeper)
        TW_ADD(tw_slot_of(wait->object)->sleepers, -1);
    if (tracked->regained.row)
        tw_hold(thread, tracked->regained.lock, tracked->regained.row);
}

static void end_abandoned_waits(struct tw_thread *thread)
{
    struct tw_locks_thread *self = tw_locks_of(thread);
    while (self->open_count && !has_frame(thread, &self->open[self->open_count - 1]))
        abandon(thread, &self->open[--self->open_count]);
}

void tw_wait_track(struct tw_thread *thread, const struct tw_site *site, struct tw_open_wait wait,
                   bool is_sleeper)
{
    struct tw_locks_thread *self = tw_locks_of(thread);
    if (wait.row) {
        self->open[self->open_count] = (struct tw_tracked_wait){wait, tw_site_frame(site).exit_key,
                                                                is_sleeper, self->released};
        TW_BARRIER();
        self->open_count++;
        thread->frames_dropped = end_abandoned_waits;
    }
    self->released.row = NULL;
}

bool tw_wait_untrack(struct tw_thread *thread, const struct tw_open_wait *wait)
{
    struct tw_locks_thread *self = tw_locks_of(thread);
    size_t count = self->open_count;
    while (count && self->open[count - 1].wait.row != wait->row)
        count--;
    if (!count)
        return false;
    while (self->open_count > count) /* a signal handler's, which it jumped out of */
        abandon(thread, &self->open[--self->open_count]);
    self->open_count--;
    return true;
}

uint64_t tw_wait_close(struct tw_thread *thread, const struct tw_site *site,
                       struct tw_lock_row *wait, bool acquired, bool contended)
{
    tw_site_close(thread, tw_site_open_frame(thread, site));
    uint64_t since = wait->waiting_since;
    uint64_t waited = contended && since ? tw_ticks_between(since, tw_unpaused_last(thread)) : 0;
    tw_wait_finish(thread, wait, waited, acquired, contended);
    return waited;
}

/* ---- Locks ---- */

void tw_lock_tried(const struct tw_site *site, struct tw_lock_ref lock, bool acquired)
{
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return;
    struct tw_label *label = tw_lock_name(site, lock, false);
    struct tw_lock_row *row = tw_lock_row(thread, tw_site_path(thread, site), label);
    if (row && acquired)
        tw_hold(thread, lock.address, row);
    if (row && !thread->paused) {
        ((struct tw_path *)row->row.owner)->stored.totals[0].calls++;
        row->acquisitions += acquired;
        *tw_recent_lock(thread, tw_recent_site(site) + label->id) = (struct tw_recent_lock){
            tw_recent_site(site), label->id, (uintptr_t)thread->top->path, row};
    }
    tw_thread_release(thread);
}

struct tw_open_wait tw_lock_wait_begin(const struct tw_site *site, struct tw_lock_ref lock)
{
    struct tw_open_wait wait = {.object = lock.address};
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return wait;
    wait.row = tw_wait_open(thread, site, tw_lock_name(site, lock, false), lock.address);
    wait.is_pending = wait.row && tw_pending_wait_add(lock.address, wait.row->waiting_since);
    tw_wait_track(thread, site, wait, false);
    tw_thread_release(thread);
    return wait;
}

/* The time from a release until the next holder has woken is still the releaser's doing. */
static void blame_handover(struct tw_thread *thread, const void *lock, uint32_t label,
                           uint64_t since)
{
    struct tw_cause cause = tw_cause_get(lock, 0, since), idle = tw_cause_get(lock, 1, since);
    tw_blame(thread, (struct tw_blame_row){
                         .lock = label,
                         .cause_thread = cause.path ? cause.thread : idle.thread,
                         .cause_path = cause.path ? cause.path : idle.path,
                         .idle = !cause.path,
                         .ticks = tw_pending_wait_resolve(lock, tw_unpaused_last(thread))});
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
    }
    tw_thread_release(thread);
}

/* The row of the thread's latest acquisition of the lock, or NULL if it has seen none. */
static struct tw_lock_row *let_go(struct tw_held_record *held, const void *lock)
{
    for (uint32_t depth = 0; held && depth < TW_HELD_SLOTS; depth++) {
        uint32_t at = held->top - depth;
        if (held->slots[at % TW_HELD_SLOTS].lock != lock)
            continue;
        struct tw_lock_row *row = held->slots[at % TW_HELD_SLOTS].row;
        for (; at != held->top; at++)
            held->slots[at % TW_HELD_SLOTS] = held->slots[(at + 1) % TW_HELD_SLOTS];
        held->slots[held->top-- % TW_HELD_SLOTS].lock = NULL;
        return row;
    }
    return NULL;
}

/* A lock that was taken out of the wrappers' sight is charged to the place that lets it go. So is a
 * semaphore that this thread did not take, whose waiters were waiting for work. */
static void blame_hold(struct tw_thread *thread, const struct tw_site *site,
                       struct tw_lock_ref lock, const struct tw_lock_row *taken)
{
    struct tw_label *label = taken ? NULL : tw_lock_known(lock);
    struct tw_path *path = label ? tw_site_path(thread, site) : NULL;
    if (!taken && !path)
        return;
    uint64_t now = tw_unpaused_now();
    struct tw_blame_row blame = {.lock = taken ? taken->lock : tw_label_id(label),
                                 .cause_thread = thread->number,
                                 .cause_path = taken ? taken->path : path->stored.row.id,
                                 .idle = !taken && strcmp(site->call->lock_kind, "semaphore") == 0,
                                 .ticks = tw_pending_wait_resolve(lock.address, now)};
    tw_cause_set(lock.address, blame.idle, (struct tw_cause){blame.cause_thread, blame.cause_path},
                 now);
    tw_blame(thread, blame);
    tw_stack_release(thread, tw_token(lock.address, 0));
}

struct tw_lock_row *tw_lock_releasing(const struct tw_site *site, struct tw_lock_ref lock,
                                      bool nested)
{
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return NULL;
    struct tw_lock_row *taken = let_go(tw_locks_of(thread)->holding.held, lock.address);
    if (!nested && tw_may_have_pending_wait(lock.address))
        blame_hold(thread, site, lock, taken);
    if (site->call->kind == TW_LABEL_WAITING)
        tw_locks_of(thread)->released = (struct tw_held){lock.address, taken};
    tw_thread_release(thread);
    return taken;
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
        tw_lock_forget(lock.address);
        return;
    }
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return;
    tw_lock_name(site, lock, true);
    tw_thread_release(thread);
}
