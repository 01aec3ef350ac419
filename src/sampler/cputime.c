/* Each thread's CPU time. A POSIX timer on its CPU clock never fires while it sleeps and covers
 * system time, but the kernel looks at it only once a tick. For higher rates a perf event joins it.
 * That one fires only in user mode, so the ticks that fall in the kernel still stand for the rest.
 * From twice the tick's rate on, it takes all samples of user time. Below that it only adds those
 * that the ticks are short of, since it needs an interrupt of its own for each. */
#include <errno.h>
#include <sys/resource.h>

#include "core/clock.h"
#include "output/file.h"
#include "sampler/perf_event.h"
#include "sampler/timer.h"

enum {
    /* A longer gap means that the signal was blocked, and the sample says nothing about it;
     * unless it was all in the kernel, and so one system call. */
    LONGEST_EXTRA_GAP_NS = 250 * 1000 * 1000,
    EVERY_TICK_NS = 50 * 1000,
    /* A perf event makes each context switch dearer. At a modest rate, that is not worth it. */
    FEWEST_NS_PER_SWITCH = 250 * 1000,
    /* At a modest rate. Short threads and short programs thus pay nothing for a perf event. */
    TICKS_BEFORE_TRYING = 25,
    TICKS_BETWEEN_TRIES = 250,
    ALL_PARTS = 1024,
};

struct cputime_state {
    const struct tw_thread *thread;
    struct tw_timer timer;
    bool first, running;
    int ticks_to_try;
    struct tw_perf_event perf;
    uint64_t cpu_ns, wall_ns, ticked_ns, system_ns, delay_ns; /* as last read */
    long sleeps, preemptions, faults;
    int64_t owed_ns;        /* CPU time that no sample stands for yet, */
    uint64_t owed_delay_ns; /* and time spent waiting for a CPU, */
    uint64_t owed_faults;   /* and page faults */
};
TW_SOURCE_STATE_FITS(struct cputime_state);

static uint64_t tick_ns;
static struct tw_event_request of_event; /* what the perf event is asked for */
static bool limit_noted;

static bool outruns_ticks(const struct tw_event_request *request)
{
    return request->period < tick_ns - tick_ns / 50;
}

static bool is_high_rate(const struct tw_event_request *request)
{
    return request->period <= tick_ns / 2;
}

static uint64_t spacing_ns(const struct tw_event_request *request)
{
    return request->period > tick_ns ? request->period : tick_ns;
}

/* The event is opened in a tick's handler. With a period of whole ticks it would go on firing in
 * that handler, where its sample merges with the tick's. */
static uint64_t out_of_step(uint64_t period_ns)
{
    uint64_t drift_ns = tick_ns / 23, beyond_ns = (period_ns + drift_ns) % tick_ns;
    return beyond_ns < 2 * drift_ns ? period_ns - beyond_ns : period_ns;
}

static const char *init(const struct tw_event_request *request, bool forked)
{
    struct timespec tick = {0};
    TW_SYS(clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    tick_ns = (uint64_t)tick.tv_nsec;
    of_event = *request;
    if (outruns_ticks(request) && !is_high_rate(request))
        of_event.period = out_of_step(request->period * tick_ns / (tick_ns - request->period));
    limit_noted = false;
    if (is_high_rate(request) && !forked)
        tw_perf_prepare(request->type, true);
    return NULL;
}

static const char *thread_init(void *opaque, const struct tw_event_request *request)
{
    (void)request;
    return tw_timer_create(&((struct cputime_state *)opaque)->timer, CLOCK_THREAD_CPUTIME_ID);
}

/* How long the thread has waited for a CPU in all, or 0: the second number of its schedstat. */
static uint64_t run_delay_ns(void)
{
    char text[64];
    tw_read_file("/proc/thread-self/schedstat", text, sizeof text);
    return tw_number_after(text, " ");
}

/* Returns the CPU time since the last call, and counts the switches. A thread that has not slept
 * wanted a CPU all that time. For one that also was preempted, only the scheduler knows. */
static uint64_t advance(struct cputime_state *state, uint64_t *switches)
{
    struct rusage usage = {0};
    TW_SYS(getrusage, RUSAGE_THREAD, &usage);
    uint64_t cpu_ns = tw_clock_ns(CLOCK_THREAD_CPUTIME_ID), wall_ns = tw_clock_ns(CLOCK_MONOTONIC);
    uint64_t used = cpu_ns - state->cpu_ns, away = tw_ticks_between(used, wall_ns - state->wall_ns);
    if (usage.ru_nvcsw == state->sleeps) {
        state->delay_ns += away;
    } else if (usage.ru_nivcsw == state->preemptions || !state->running) {
        away = 0;
    } else {
        uint64_t total = run_delay_ns(), delay = tw_ticks_between(state->delay_ns, total);
        state->delay_ns = total;
        away = delay < away ? delay : away;
    }
    *switches = (uint64_t)(usage.ru_nvcsw - state->sleeps + usage.ru_nivcsw - state->preemptions);
    state->owed_delay_ns += away;
    state->cpu_ns = cpu_ns;
    state->wall_ns = wall_ns;
    state->sleeps = usage.ru_nvcsw;
    state->preemptions = usage.ru_nivcsw;
    state->owed_faults += (uint64_t)(usage.ru_minflt + usage.ru_majflt - state->faults);
    state->faults = usage.ru_minflt + usage.ru_majflt;
    return used;
}

/* The part of the ticks since the last call that fell in the kernel, out of ALL_PARTS. The kernel
 * charges each tick to the mode that it finds, and these two clocks give the raw sums. */
static uint64_t kernel_part(struct cputime_state *state)
{
    enum {
        USER_AND_SYSTEM = -4,
        USER = -3
    };
    uint64_t ticked_ns = tw_clock_ns(USER_AND_SYSTEM);
    uint64_t system_ns = tw_ticks_between(tw_clock_ns(USER), ticked_ns);
    uint64_t all = tw_ticks_between(state->ticked_ns, ticked_ns);
    uint64_t system = tw_ticks_between(state->system_ns, system_ns);
    state->ticked_ns = ticked_ns;
    state->system_ns = system_ns;
    return !system ? 0 : system < all ? system * ALL_PARTS / all : ALL_PARTS;
}

/* The first sample comes at a random point of the first period and stands for a whole one. That
 * gives threads shorter than a period their fair share. */
static const char *start(void *opaque, const struct tw_event_request *request)
{
    struct cputime_state *state = opaque;
    uint64_t slack = spacing_ns(request) - tick_ns, switches;
    if (!state->wall_ns)
        state->wall_ns = tw_clock_ns(CLOCK_MONOTONIC);
    advance(state, &switches);
    kernel_part(state);
    state->owed_delay_ns = state->owed_faults = 0;
    state->ticks_to_try = is_high_rate(request) ? 0 : TICKS_BEFORE_TRYING;
    state->thread = tw_self;
    state->first = state->running = true;
    tw_timer_set(&state->timer, 1 + (tw_hash_word(state->wall_ns) >> 16) % (slack + 1),
                 outruns_ticks(request) ? EVERY_TICK_NS : request->period);
    return NULL;
}

static void stop(void *opaque)
{
    struct cputime_state *state = opaque;
    state->running = false;
    TW_BARRIER();
    tw_timer_stop(&state->timer);
    tw_perf_close(&state->perf);
}

/* A thread that yields or is brief may go without a CPU for long, and never meet a tick. */
static void thread_fini(void *opaque)
{
    struct cputime_state *state = opaque;
    uint64_t switches;
    tw_timer_delete(&state->timer);
    tw_perf_end(&state->perf);
    if (!state->running || state->thread != tw_self || !tw_self->record)
        return;
    advance(state, &switches);
    tw_self->record->last_delay_ns += state->owed_delay_ns;
    state->owed_delay_ns = 0;
    state->running = false;
}

/* A thread that is preempted between ticks meets few of them, so they are counted by CPU time. */
static bool try_perf_event(struct cputime_state *state, const struct tw_event_request *request,
                           uint64_t used)
{
    if (!outruns_ticks(request) || !state->running)
        return false;
    state->ticks_to_try -= used < 2 * tick_ns ? 1 : (int)(used / tick_ns);
    if (state->ticks_to_try > 0)
        return false;
    int error = tw_perf_prepare(request->type, false);
    if (error == EINPROGRESS)
        return false;
    error = error ? error : tw_perf_open(&state->perf, &of_event);
    if (error && !TW_SWAP(limit_noted, true))
        tw_file_note(TW_CHUNK_PROPERTY, "rate_limit=", tw_event_refusal(request->type, error));
    state->ticks_to_try = TICKS_BETWEEN_TRIES * (error != 0);
    state->owed_ns = 0;
    return !error;
}

/* A tick's sample stands for the half tick after it too, unless finer samples take over. */
static uint64_t weigh_tick(struct cputime_state *state, const struct tw_event_request *request,
                           uint64_t used, bool rarely_switches)
{
    if (state->first && used < spacing_ns(request))
        used = spacing_ns(request);
    state->first = false;
    if (rarely_switches && try_perf_event(state, request, used) && is_high_rate(request))
        return tw_ticks_between((tick_ns - request->period) / 2, used);
    return used;
}

/* The event's clock also runs while a hypervisor has the CPU, so it may not get ahead of the
 * thread's own. What it leaves over, beyond the period in progress, was system time. */
static uint64_t weigh_event(struct cputime_state *state, const struct tw_event_request *request,
                            uint64_t used, uint64_t periods_ns, bool in_kernel)
{
    int64_t period = (int64_t)request->period, weight = (int64_t)periods_ns;
    state->owed_ns += (int64_t)used;
    if (weight > state->owed_ns + period)
        weight = state->owed_ns + period;
    if (in_kernel && state->owed_ns - weight > period)
        weight = state->owed_ns - period / 2;
    state->owed_ns -= weight;
    return (uint64_t)weight;
}

/* Each tick in user mode leaves a share of its time to the event's next sample. */
static uint64_t weigh_shared(struct cputime_state *state, const struct tw_event_request *request,
                             uint64_t used, bool fired, bool in_kernel)
{
    uint64_t weight = in_kernel ? used : used * request->period / tick_ns;
    state->owed_ns += (int64_t)(used - weight);
    if (fired) {
        weight += (uint64_t)state->owed_ns;
        state->owed_ns = 0;
    }
    return weight;
}

static bool take(void *opaque, const struct tw_event_request *request, const siginfo_t *info,
                 struct tw_sample *sample)
{
    struct cputime_state *state = opaque;
    bool has_event = TW_LOAD(state->perf.mapping), tick = tw_timer_fired(&state->timer, info);
    uint64_t in_kernel = tick ? kernel_part(state) : 0;
    uint64_t periods_ns = tw_perf_take(&state->perf, &of_event), switches = 0;
    bool shared = has_event && !is_high_rate(request);
    if (!periods_ns && !(has_event && !shared ? in_kernel > 0 : tick))
        return false;
    uint64_t used = shared && !tick ? 0 : advance(state, &switches);
    if (used > spacing_ns(request) + LONGEST_EXTRA_GAP_NS &&
        in_kernel < ALL_PARTS - ALL_PARTS / 50) {
        tw_file_count_loss(TW_LOST_SAMPLE_NS, used);
        state->owed_delay_ns = 0;
        return false;
    }
    bool rarely_switches =
        is_high_rate(request) || switches * FEWEST_NS_PER_SWITCH <= used + tick_ns;
    sample->weight = shared      ? weigh_shared(state, request, used, periods_ns, in_kernel)
                     : has_event ? weigh_event(state, request, used, periods_ns, in_kernel)
                                 : weigh_tick(state, request, used, rarely_switches);
    if (has_event && !rarely_switches) {
        tw_perf_close(&state->perf);
        state->ticks_to_try = TICKS_BEFORE_TRYING;
        sample->weight += state->owed_ns > 0 ? (uint64_t)state->owed_ns : 0;
    }
    if (!sample->weight)
        return false;
    sample->runnable_ns = sample->weight + state->owed_delay_ns;
    sample->system_ns = sample->weight * in_kernel / ALL_PARTS;
    sample->faults = state->owed_faults;
    state->owed_delay_ns = state->owed_faults = 0;
    return true;
}

const struct tw_source tw_cputime_source = {init, thread_init, start, stop, thread_fini, take};
