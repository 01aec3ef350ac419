/* The runtime's side of the lock wrappers: which lock an address is, and what happened to it. */
#include "output/file.h"
#include "wrap/calls.h"

enum {
    SET_BITS = 14,
    WAYS = 4
};

/* Remembers where heap locks were initialised or first used. A lock that finds its set full is
 * named after each place that uses it, so memory is bounded however many there are. */
static struct entry {
    uintptr_t address;
    struct tw_label *label;
} registry[1 << SET_BITS][WAYS] __attribute__((aligned(64)));

static struct entry *set_of(uintptr_t address)
{
    return registry[tw_hash_word(address) >> (64 - SET_BITS)];
}

static struct entry *find_entry(uintptr_t address)
{
    struct entry *set = set_of(address);
    for (size_t way = 0; way < WAYS; way++)
        if (TW_LOAD(set[way].address) == address)
            return &set[way];
    return NULL;
}

static struct entry *claim_entry(uintptr_t address)
{
    struct entry *set = set_of(address);
    for (size_t way = 0; way < WAYS; way++) {
        uintptr_t held = TW_LOAD(set[way].address);
        if ((!held && TW_CAS(set[way].address, held, address)) || held == address)
            return &set[way];
    }
    return NULL;
}

static struct tw_label *name_lock(const struct tw_site *site, uintptr_t address, bool afresh)
{
    struct entry *entry = find_entry(address);
    entry = entry ? entry : claim_entry(address);
    bool variable = entry && tw_module_known(address);
    uintptr_t place = variable ? address : site->return_address;
    struct tw_label *label = tw_label_get(variable ? TW_LABEL_LOCK_VARIABLE : TW_LABEL_LOCK_SITE,
                                          place, place, site->call->lock_kind);
    if (!entry)
        return label;
    struct tw_label *rival = TW_LOAD(entry->label);
    if (!afresh && rival && TW_LOAD(rival->timed))
        return rival;
    return TW_CAS(entry->label, rival, label) ? label : rival;
}

static struct tw_lock_row *lock_row(struct tw_thread *thread, const struct tw_site *site,
                                    const struct tw_path *path, const void *lock)
{
    const struct entry *entry = find_entry((uintptr_t)lock);
    struct tw_label *label = entry ? TW_LOAD(entry->label) : NULL;
    if (TW_UNLIKELY(!label || !TW_LOAD(label->timed)))
        label = name_lock(site, (uintptr_t)lock, false);
    struct tw_lock_row *row = tw_table_find(&thread->locks, (uintptr_t)path, (uintptr_t)label);
    if (row || !label)
        return row;
    struct tw_lock_row first = {.row.key = {(uintptr_t)path, (uintptr_t)label},
                                .path = path->stored.row.id,
                                .lock = tw_label_id(label)};
    return tw_table_add(&thread->locks, &first.row);
}

/* Reads no clock: two readings would cost more than the lock. */
void tw_lock_tried(const struct tw_site *site, const void *lock, bool acquired)
{
    uintptr_t sp = tw_site_frame(site).sp;
    struct tw_thread *thread = tw_self;
    if (!tw_thread_try_acquire(thread, sp) && !(thread = tw_thread_acquire(sp)))
        return;
    struct tw_path *path = thread->paused ? NULL : tw_site_path(thread, site);
    struct tw_lock_row *row = path ? lock_row(thread, site, path, lock) : NULL;
    if (row) {
        path->stored.totals[0].calls++;
        row->acquisitions += acquired;
    }
    tw_thread_release(thread);
}

/* The time of the thread's latest event, on a clock that stands still during pauses. */
static uint64_t unpaused_time(const struct tw_thread *thread)
{
    uint64_t last = thread->record->last;
    return last - tw_paused_ticks(TW_LOAD(tw_header->pauses), last);
}

struct tw_lock_row *tw_lock_wait_begin(const struct tw_site *site, const void *lock)
{
    struct tw_frame frame = tw_site_frame(site);
    struct tw_thread *thread = tw_thread_acquire(frame.sp);
    if (!thread)
        return NULL;
    frame.path = tw_site_path(thread, site);
    struct tw_lock_row *row = frame.path ? lock_row(thread, site, frame.path, lock) : NULL;
    row = row && tw_stack_enter(thread, frame) ? row : NULL;
    if (row)
        row->waiting_since = unpaused_time(thread);
    tw_thread_release(thread);
    return row;
}

void tw_lock_wait_end(const struct tw_site *site, struct tw_lock_row *wait, bool acquired,
                      bool contended)
{
    struct tw_thread *thread = tw_thread_acquire(tw_site_frame(site).sp);
    if (!thread)
        return;
    struct tw_frame *frame = tw_site_open_frame(thread, site);
    if (frame)
        tw_stack_return_from(thread, frame);
    uint64_t waited = tw_ticks_between(wait->waiting_since, unpaused_time(thread));
    wait->waiting_since = 0;
    if (contended)
        wait->wait_ticks += waited;
    if (!thread->paused) {
        wait->acquisitions += acquired;
        wait->contended += contended;
    }
    tw_thread_release(thread);
}

void tw_lock_renewed(const struct tw_site *site, const void *lock)
{
    struct entry *entry = site ? NULL : find_entry((uintptr_t)lock);
    if (entry) {
        TW_STORE(entry->label, NULL);
        TW_STORE(entry->address, 0);
    }
    struct tw_thread *thread = site ? tw_thread_acquire(tw_site_frame(site).sp) : NULL;
    if (!thread)
        return;
    name_lock(site, (uintptr_t)lock, true);
    tw_thread_release(thread);
}
