#include "core/thread_pool.h"

#include <sys/mman.h>

#include "common/limits.h"
#include "core/thread_state.h"

struct tw_thread *tw_thread_pool;
static size_t thread_size; /* with the registered states */
static uint32_t next_number;
static uint32_t unused_count; /* or more; it spares a search while thousands of threads start */

static void place_states(bool first)
{
    TW_EACH_THREAD_STATE (state)
        if (state->first == first) {
            state->offset = thread_size;
            thread_size += tw_round_up(state->size, _Alignof(struct tw_thread));
        }
}

void tw_thread_pool_init(void)
{
    thread_size = TW_FIRST_STATE;
    place_states(true);
    place_states(false);
    tw_thread_pool = NULL;
    next_number = unused_count = 0;
}

void tw_thread_set_inheritable(struct tw_thread *thread, bool inheritable)
{
    TW_SYS(madvise, thread, thread_size, inheritable ? MADV_KEEPONFORK : MADV_WIPEONFORK);
}

void tw_thread_unclaim(struct tw_thread *thread)
{
    thread->is_for_driver = false;
    TW_ADD(unused_count, 1);
    TW_STORE(thread->in_use, false);
}

static bool matches(struct tw_thread *thread, bool parked, const uintptr_t *start_function)
{
    return TW_LOAD(thread->parked) == parked &&
           (!start_function || TW_LOAD(thread->start_function) == *start_function);
}

/* Without `start_function`, any will do. A state may change until it is in use. */
static struct tw_thread *claim_unused(bool parked, const uintptr_t *start_function)
{
    for (struct tw_thread *thread = tw_threads(); thread && TW_LOAD(unused_count);
         thread = thread->next) {
        if (TW_LOAD(thread->in_use) || !matches(thread, parked, start_function) ||
            TW_SWAP(thread->in_use, true))
            continue;
        TW_ADD(unused_count, -1);
        if (matches(thread, parked, start_function))
            return thread;
        tw_thread_unclaim(thread);
    }
    return NULL;
}

static struct tw_thread *claim_parked(uintptr_t start_function)
{
    static const uintptr_t several = 0;
    struct tw_thread *thread = claim_unused(true, &start_function);
    if (thread || TW_LOAD(next_number) < TW_MAX_SINGLE_THREADS + TW_MAX_SHARED_RECORDS)
        return thread;
    thread = claim_unused(true, &several);
    thread = thread ? thread : claim_unused(true, NULL);
    if (thread)
        TW_STORE(thread->start_function, several);
    return thread;
}

static struct tw_thread *claim_new(void)
{
    struct tw_thread *thread = tw_map(thread_size);
    if (!thread)
        return NULL;
    tw_thread_set_inheritable(thread, false);
    thread->in_use = true;
    thread->next = tw_threads();
    while (!TW_CAS(tw_thread_pool, thread->next, thread))
        continue;
    return thread;
}

struct tw_thread *tw_thread_claim(uintptr_t start_function)
{
    struct tw_thread *thread =
        TW_LOAD(next_number) > TW_MAX_SINGLE_THREADS ? claim_parked(start_function) : NULL;
    if (thread)
        return thread;
    thread = claim_unused(false, NULL);
    thread = thread ? thread : claim_new();
    if (thread) {
        thread->number = TW_ADD(next_number, 1);
        TW_STORE(thread->start_function, start_function);
    }
    return thread;
}
