/* A POSIX timer on each thread's CPU clock. It needs no descriptor and no permission, never fires
 * while the thread sleeps, and covers system time. The kernel looks at it once a tick, so it may
 * fire less often than asked: each sample is weighed by the CPU time that really passed. */
#include <sys/resource.h>

#include "core/clock.h"
#include "output/file.h"
#include "sampler/source.h"

/* A longer gap means that the signal was blocked, and the sample says nothing about it. */
enum {
    LONGEST_EXTRA_GAP_NS = 250 * 1000 * 1000
};

struct state {
    int timer; /* its id plus one, or 0 */
    bool first;
    uint64_t spacing_ns; /* the period, or the kernel's tick if that is longer */
    uint64_t cpu_ns, wall_ns;
    long sleeps;
};
TW_SOURCE_STATE_FITS(struct state);

static int thread_init(void *opaque, const struct tw_event_request *request)
{
    struct state *state = opaque;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TW_SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = state};
    event._sigev_un._tid = (pid_t)TW_SYS(gettid);
    int timer = 0;
    long result = TW_SYS(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer);
    (void)request;
    if (result == 0)
        TW_STORE(state->timer, timer + 1);
    return (int)-result;
}

static void set_timer(const struct state *state, uint64_t first_ns, uint64_t period_ns)
{
    enum {
        BILLION = 1000000000
    };
    struct itimerspec times = {
        .it_value = {(time_t)(first_ns / BILLION), (long)(first_ns % BILLION)},
        .it_interval = {(time_t)(period_ns / BILLION), (long)(period_ns % BILLION)}};
    int timer = TW_LOAD(state->timer);
    if (timer)
        TW_SYS(timer_settime, timer - 1, 0, &times);
}

/* If the thread has not slept since the last reading, it wanted a CPU all that time. */
static struct tw_sample advance(struct state *state)
{
    struct rusage usage = {0};
    TW_SYS(getrusage, RUSAGE_THREAD, &usage);
    uint64_t cpu_ns = tw_clock_ns(CLOCK_THREAD_CPUTIME_ID), wall_ns = tw_clock_ns(CLOCK_MONOTONIC);
    struct tw_sample sample = {cpu_ns - state->cpu_ns, wall_ns - state->wall_ns};
    if (usage.ru_nvcsw != state->sleeps || sample.runnable_ns < sample.weight)
        sample.runnable_ns = sample.weight;
    state->cpu_ns = cpu_ns;
    state->wall_ns = wall_ns;
    state->sleeps = usage.ru_nvcsw;
    return sample;
}

/* The first sample comes at a random point of the first period and stands for a whole one. That
 * gives threads shorter than a period their fair share. */
static void start(void *opaque, const struct tw_event_request *request)
{
    struct state *state = opaque;
    struct timespec tick = {0};
    TW_SYS(clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    uint64_t slack = tw_ticks_between((uint64_t)tick.tv_nsec, request->period_ns);
    state->spacing_ns = (uint64_t)tick.tv_nsec + slack;
    state->first = true;
    advance(state);
    set_timer(state, 1 + (tw_hash_word(state->wall_ns) >> 16) % (slack + 1), request->period_ns);
}

static void stop(void *state)
{
    set_timer(state, 0, 0);
}

static void thread_fini(void *opaque)
{
    struct state *state = opaque;
    int timer = TW_SWAP(state->timer, 0);
    if (timer)
        TW_SYS(timer_delete, timer - 1);
}

static bool take(void *opaque, const siginfo_t *info, struct tw_sample *sample)
{
    struct state *state = opaque;
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != state)
        return false;
    *sample = advance(state);
    if (sample->weight > state->spacing_ns + LONGEST_EXTRA_GAP_NS) {
        tw_file_count_loss(TW_LOST_SAMPLE_NS, sample->weight);
        return false;
    }
    if (state->first)
        *sample = (struct tw_sample){state->spacing_ns, state->spacing_ns};
    state->first = false;
    return true;
}

const struct tw_source tw_cputime_source = {thread_init, start, stop, thread_fini, take};
