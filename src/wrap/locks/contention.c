#include "wrap/locks/contention.h"

/* A pending wait is the waiting for a lock that no holder has been blamed for yet.
 * It is one word, so that it changes all at once. With n waiters, its length at t is
 * sum + n * t. `sum` wraps around, and counts in units of several ticks. `mark` tells apart most
 * locks that share a slot. */
union pending_wait {
    uint64_t word;
    struct {
        int64_t sum : 46;
        uint64_t waiters : 12, watched : 1, mark : 5;
    };
};
enum {
    UNIT_BITS = 6,
    MOST_WAITERS = (1 << 12) - 1
};

struct tw_slot tw_slots[1 << TW_SLOT_BITS];
struct tw_lock_watch tw_lock_watches[1 << TW_SLOT_BITS];

static bool ever_waited;

static unsigned mark_of(const void *lock)
{
    return tw_hash_word((uintptr_t)lock) >> (64 - TW_SLOT_BITS - 5) & 31;
}

static void store_sum(union pending_wait *pending, uint64_t sum)
{
    pending->sum = (int64_t)(sum << 18) >> 18;
    if (!pending->sum && !pending->waiters && !pending->watched)
        pending->word = 0;
}

bool tw_pending_wait_add(const void *lock, uint64_t now)
{
    struct tw_slot *slot = tw_slot_of(lock);
    union pending_wait old = {TW_LOAD(slot->pending)}, pending;
    if (!TW_LOAD(ever_waited))
        TW_STORE(ever_waited, true);
    do {
        pending = old;
        if (pending.mark != mark_of(lock) && !pending.waiters)
            pending = (union pending_wait){.mark = mark_of(lock)};
        if (pending.mark != mark_of(lock) || pending.waiters == MOST_WAITERS)
            return false;
        pending.waiters++;
        store_sum(&pending, (uint64_t)pending.sum - (now >> UNIT_BITS));
    } while (!TW_CAS(slot->pending, old.word, pending.word));
    return true;
}

void tw_pending_wait_remove(const void *lock, uint64_t now)
{
    struct tw_slot *slot = tw_slot_of(lock);
    union pending_wait old = {TW_LOAD(slot->pending)}, pending;
    do {
        pending = old;
        if (!pending.waiters) /* a signal handler forked during the wait */
            return;
        pending.waiters--;
        store_sum(&pending, (uint64_t)pending.sum + (now >> UNIT_BITS));
    } while (!TW_CAS(slot->pending, old.word, pending.word));
}

uint64_t tw_pending_wait_resolve(const void *lock, uint64_t now)
{
    struct tw_slot *slot = tw_slot_of(lock);
    union pending_wait old = {TW_LOAD(slot->pending)}, pending, waited = {0};
    do {
        pending = old;
        uint64_t accrued = pending.waiters * (now >> UNIT_BITS);
        store_sum(&waited, (uint64_t)pending.sum + accrued);
        /* It is negative if a thread with a later reading of the clock came first. */
        if (pending.mark != mark_of(lock) || (waited.sum <= 0 && pending.waiters))
            return 0;
        store_sum(&pending, -accrued);
    } while (!TW_CAS(slot->pending, old.word, pending.word));
    return waited.sum > 0 ? (uint64_t)waited.sum << UNIT_BITS : 0;
}

struct tw_pending_state tw_pending_state(const void *lock)
{
    union pending_wait pending = {TW_LOAD(tw_slot_of(lock)->pending)};
    if (pending.mark != mark_of(lock))
        return (struct tw_pending_state){0};
    return (struct tw_pending_state){pending.waiters, pending.waiters || pending.sum,
                                     pending.watched};
}

bool tw_lock_watch_begin(const void *lock)
{
    struct tw_slot *slot = tw_slot_of(lock);
    union pending_wait old = {TW_LOAD(slot->pending)}, pending;
    if (!TW_LOAD(ever_waited))
        TW_STORE(ever_waited, true);
    do {
        bool is_own = old.mark == mark_of(lock);
        if (is_own ? old.watched : old.waiters)
            return false;
        pending = is_own ? old : (union pending_wait){.mark = mark_of(lock)};
        pending.watched = true;
    } while (!TW_CAS(slot->pending, old.word, pending.word));
    return true;
}

void tw_lock_watch_end(const void *lock)
{
    struct tw_slot *slot = tw_slot_of(lock);
    union pending_wait old = {TW_LOAD(slot->pending)}, pending;
    do {
        if (old.mark != mark_of(lock) || !old.watched || old.waiters)
            return;
        pending = old;
        pending.watched = false;
        store_sum(&pending, (uint64_t)pending.sum);
    } while (!TW_CAS(slot->pending, old.word, pending.word));
}

void tw_cause_set(const void *object, uint32_t round, struct tw_cause cause, uint64_t now)
{
    struct tw_slot *slot = tw_slot_of(object);
    __atomic_store(&slot->causes[round & 1], &cause, __ATOMIC_RELAXED);
    TW_STORE(slot->caused_at[round & 1], now);
}

struct tw_cause tw_cause_get(const void *object, uint32_t round, uint64_t since)
{
    struct tw_slot *slot = tw_slot_of(object);
    struct tw_cause cause = {0};
    if (TW_LOAD(slot->caused_at[round & 1]) >= since)
        __atomic_load(&slot->causes[round & 1], &cause, __ATOMIC_RELAXED);
    return cause;
}

/* A child has none of its parent's waiters. */
static void process_begin(struct tw_thread *thread, bool forked)
{
    (void)thread;
    for (size_t i = 0; forked && ever_waited && i < sizeof tw_slots / sizeof *tw_slots; i++)
        if (tw_slots[i].pending || tw_slots[i].untimed_request) {
            tw_slots[i].pending = 0;
            tw_slots[i].untimed_request = NULL;
        }
}

const struct tw_part tw_contention_part = {.process_begin = process_begin};
