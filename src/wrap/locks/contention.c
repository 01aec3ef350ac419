#include "wrap/locks/contention.h"

/* A debt is one word, so that it changes all at once. With n waiters, the time owed at t is
 * sum + n * t. `sum` wraps around, and counts in units of several ticks. `mark` tells apart most
 * locks that share a slot. */
union debt {
    uint64_t word;
    struct {
        int64_t sum : 46;
        uint64_t waiters : 12, mark : 6;
    };
};
enum {
    UNIT_BITS = 6,
    MOST_WAITERS = (1 << 12) - 1
};

struct tw_slot tw_slots[1 << TW_SLOT_BITS];

static bool ever_waited;

static unsigned mark_of(const void *lock)
{
    return tw_hash_word((uintptr_t)lock) >> (64 - TW_SLOT_BITS - 6) & 63;
}

static void store_sum(union debt *debt, uint64_t sum)
{
    debt->sum = (int64_t)(sum << 18) >> 18;
    if (!debt->sum && !debt->waiters)
        debt->word = 0;
}

bool tw_debt_start(const void *lock, uint64_t now)
{
    struct tw_slot *slot = tw_slot_of(lock);
    union debt old = {TW_LOAD(slot->debt)}, debt;
    if (!TW_LOAD(ever_waited))
        TW_STORE(ever_waited, true);
    do {
        debt = old;
        if (debt.mark != mark_of(lock) && !debt.waiters)
            debt = (union debt){.mark = mark_of(lock)};
        if (debt.mark != mark_of(lock) || debt.waiters == MOST_WAITERS)
            return false;
        debt.waiters++;
        store_sum(&debt, (uint64_t)debt.sum - (now >> UNIT_BITS));
    } while (!TW_CAS(slot->debt, old.word, debt.word));
    return true;
}

void tw_debt_stop(const void *lock, uint64_t now)
{
    struct tw_slot *slot = tw_slot_of(lock);
    union debt old = {TW_LOAD(slot->debt)}, debt;
    do {
        debt = old;
        if (!debt.waiters) /* a signal handler forked during the wait */
            return;
        debt.waiters--;
        store_sum(&debt, (uint64_t)debt.sum + (now >> UNIT_BITS));
    } while (!TW_CAS(slot->debt, old.word, debt.word));
}

uint64_t tw_debt_settle(const void *lock, uint64_t now)
{
    struct tw_slot *slot = tw_slot_of(lock);
    union debt old = {TW_LOAD(slot->debt)}, debt, owed = {0};
    do {
        debt = old;
        uint64_t accrued = debt.waiters * (now >> UNIT_BITS);
        store_sum(&owed, (uint64_t)debt.sum + accrued);
        /* It is negative if a thread with a later reading of the clock came first. */
        if (debt.mark != mark_of(lock) || (owed.sum <= 0 && debt.waiters))
            return 0;
        store_sum(&debt, -accrued);
    } while (!TW_CAS(slot->debt, old.word, debt.word));
    return owed.sum > 0 ? (uint64_t)owed.sum << UNIT_BITS : 0;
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
        if (tw_slots[i].debt)
            tw_slots[i].debt = 0;
}

const struct tw_part tw_contention_part = {.process_begin = process_begin};
