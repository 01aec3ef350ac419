#include "core/unseen_time.h"

#include <time.h>

#include "core/clock.h"
#include "core/thread_state.h"
#include "output/file.h"

enum {
    NS_BETWEEN_COMPARISONS = 1000 * 1000 * 1000,
    /* Less is not reported: the kernel and libc take some for each thread, after its last hook. */
    EXIT_NS = 500 * 1000,
    LEAST_NS = 20 * 1000 * 1000,
    LEAST_PERCENT = 1,
};

struct thread_clock {
    int tid; /* 0 once its time is in `ended_ns` */
    uint64_t first_ns;
    uint64_t earlier_ns; /* of the threads that had its record before */
};

TW_THREAD_STATE(tw_unseen_time_state) = {.size = sizeof(struct thread_clock)};

static uint64_t first_ns, ended_ns, ended_threads, due_ns;
static struct tw_thread *first_thread; /* until it has begun */

static struct thread_clock *clock_of(const struct tw_thread *thread)
{
    return tw_state_of(thread, &tw_unseen_time_state);
}

/* The clock is the one that pthread_getcpuclockid() would give. */
static uint64_t used_ns(const struct thread_clock *clock, int tid)
{
    enum {
        SCHEDULER_CLOCK_OF_THREAD = 6
    };
    clockid_t id = (clockid_t)(~(unsigned)tid << 3 | SCHEDULER_CLOCK_OF_THREAD);
    return tw_ticks_between(clock->first_ns, tw_clock_ns(id));
}

/* Returns the thread's CPU time, and leaves that in its record. */
static uint64_t note_used_ns(const struct tw_thread *thread, int tid)
{
    struct tw_thread_record *record = TW_LOAD(thread->record);
    uint64_t ns = used_ns(clock_of(thread), tid);
    if (record && record->tid == tid && ns)
        record->cpu_ns = clock_of(thread)->earlier_ns + ns;
    return ns;
}

/* In this order, a thread that goes on or ends meanwhile can only make the result smaller. */
static void compare(void)
{
    uint64_t all_ns = tw_ticks_between(first_ns, tw_clock_ns(CLOCK_PROCESS_CPUTIME_ID)),
             seen_ns = 0;
    for (struct tw_thread *thread = tw_threads(); thread; thread = thread->next) {
        int tid = TW_LOAD(clock_of(thread)->tid);
        seen_ns += tid ? note_used_ns(thread, tid) : 0;
    }
    uint64_t unseen_ns = tw_ticks_between(seen_ns + TW_LOAD(ended_ns), all_ns);
    uint64_t least_ns = LEAST_NS + all_ns / 100 * LEAST_PERCENT + TW_LOAD(ended_threads) * EXIT_NS;
    TW_STORE(tw_header->losses[TW_UNSEEN_CPU_NS], unseen_ns > least_ns ? unseen_ns : 0);
}

void tw_unseen_time_follow(void)
{
    uint64_t now = tw_clock_ns(CLOCK_MONOTONIC), due = TW_LOAD(due_ns);
    if (now >= due && TW_CAS(due_ns, due, now + NS_BETWEEN_COMPARISONS))
        compare();
}

static void process_begin(struct tw_thread *thread, bool forked)
{
    (void)forked;
    TW_STORE(first_thread, thread);
    first_ns = tw_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    ended_ns = ended_threads = 0;
    due_ns = tw_clock_ns(CLOCK_MONOTONIC) + NS_BETWEEN_COMPARISONS;
}

/* A thread that only a hook has found was unseen until now. */
static void thread_begin(struct tw_thread *thread)
{
    clock_of(thread)->first_ns = thread->start_function ? 0 : tw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    clock_of(thread)->earlier_ns = thread->record->cpu_ns;
    TW_STORE(clock_of(thread)->tid, thread->record->tid);
    /* The other parts' beginnings, and the first samples, were no unseen thread's work. */
    if (thread == TW_LOAD(first_thread)) {
        first_ns = tw_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        TW_STORE(first_thread, NULL);
    }
}

static void thread_end(struct tw_thread *thread)
{
    struct thread_clock *clock = clock_of(thread);
    TW_ADD(ended_ns, note_used_ns(thread, clock->tid));
    TW_ADD(ended_threads, 1);
    TW_STORE(clock->tid, 0);
}

static void executing(bool beginning)
{
    if (beginning)
        compare();
}

const struct tw_part tw_unseen_time_part = {.process_begin = process_begin,
                                            .thread_begin = thread_begin,
                                            .thread_end = thread_end,
                                            .process_end = compare,
                                            .executing = executing};
