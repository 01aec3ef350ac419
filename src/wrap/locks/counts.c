#include "wrap/locks/counts.h"

#include "common/limits.h"
#include "wrap/records.h"

static void begin_state(struct tw_thread *thread)
{
    struct tw_locks_thread *self = tw_locks_of(thread);
    self->holding.held = NULL;
    self->released = (struct tw_held){0};
    self->open_count = 0;
    memset(self->notes, 0, sizeof self->notes);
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

uint64_t tw_blame(struct tw_thread *thread, struct tw_blame_row blame)
{
    if (!blame.ticks || !blame.cause_path)
        return 0;
    blame.row.key[0] = (uint64_t)blame.cause_thread << 32 | blame.cause_path;
    blame.row.key[1] = (uint64_t)blame.waiter << 32 | blame.lock << 1 | blame.idle;
    if (blame.member) /* the waiter tells the lock */
        blame.row.key[1] = ~((uint64_t)blame.waiter << 32 | blame.member);
    struct tw_blame_row *row =
        tw_table_find(&tw_locks_of(thread)->blame, blame.row.key[0], blame.row.key[1]);
    if (row)
        return row->ticks += blame.ticks;
    if (tw_locks_of(thread)->blame.count < TW_MAX_PATHS)
        tw_table_add(&tw_locks_of(thread)->blame, &blame.row);
    return blame.ticks;
}

static uint32_t at_most_32_bits(uint64_t value)
{
    return value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}

/* Short waits make an event only when their sum passes another unit. */
void tw_blame_holder(struct tw_thread *thread, const void *lock, struct tw_blame_row blame,
                     uint64_t span)
{
    uint64_t sum = tw_blame(thread, blame);
    uint64_t units = sum ? sum / TW_BLAME_UNIT - (sum - blame.ticks) / TW_BLAME_UNIT : 0;
    if (!units || blame.idle)
        return;
    struct tw_blame_event event = {tw_token(lock, 0), blame.cause_thread, blame.cause_path,
                                   at_most_32_bits(units), at_most_32_bits(span / TW_BLAME_UNIT)};
    tw_stack_event(thread, TW_EVENT_BLAMED, thread->record->last, (const uint32_t *)&event,
                   sizeof event / sizeof(uint32_t));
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
    tw_wait_start(thread, row, object);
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
    self->released = (struct tw_held){0};
}

const struct tw_tracked_wait *tw_wait_untrack(struct tw_thread *thread,
                                              const struct tw_open_wait *wait)
{
    struct tw_locks_thread *self = tw_locks_of(thread);
    size_t count = self->open_count;
    while (count && self->open[count - 1].wait.row != wait->row)
        count--;
    if (!count)
        return NULL;
    while (self->open_count > count) /* a signal handler's, which it jumped out of */
        abandon(thread, &self->open[--self->open_count]);
    return &self->open[--self->open_count];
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
