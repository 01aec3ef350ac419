/* Each thread's CPU time. A POSIX timer on its CPU clock never fires while it sleeps and covers
 * system time, but the kernel looks at it only once a tick. For higher rates a perf event joins it.
 * That one fires only in user mode, so the ticks that fall in the kernel still stand for the rest.
 * From twice the tick's rate on, it takes all samples of user time. Below that it only adds those
 * that the ticks are short of, since it needs an interrupt of its own for each.
 *
 * A thread can also miss the ticks. On a shared CPU it gets its turn at one tick, and loses it
 * before the next if it yields, sleeps or reads its CPU clock. Once that is noticed, the event
 * takes all of that thread's samples of user time, at any rate. */
#include <errno.h>

#include "core/clock.h"
#include "output/file.h"
#include "sampler/perf_event.h"
#include "sampler/signals.h"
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
    /* CPU time without a tick, in ticks, that is too long to be chance. */
    MOST_TICKS_MISSED = 5,
    ALL_PARTS = 1024,
};

struct cputime_state {
    struct tw_timer timer;
    bool first, running;
    bool misses_ticks;
    int ticks_to_try;
    struct tw_perf_event perf;
    uint64_t ticked_ns, system_ns; /* as last read */
    uint64_t unticked_ns;          /* the event's periods since the last tick */
    int64_t owed_ns;               /* CPU time that no sample stands for yet, */
    uint64_t owed_delay_ns;        /* and time spent waiting for a CPU, */
    uint64_t owed_faults;          /* and page faults */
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

static struct tw_usage_meter *meter(void)
{
    return &tw_sampling_of(tw_self)->usage;
}

/* Whether the event, if it is open, takes all samples of user time. */
static bool event_leads(const struct cputime_state *state, const struct tw_event_request *request)
{
    return state->misses_ticks || is_high_rate(request);
}

static const struct tw_event_request *event_request(const struct cputime_state *state,
                                                    const struct tw_event_request *request)
{
    return state->misses_ticks ? request : &of_event;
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

/* No sample will stand for the time until now. The report shares it out among the timed paths. */
static void start_afresh(struct cputime_state *state)
{
    tw_usage_claim(meter());
    kernel_part(state);
    state->owed_ns = 0;
    state->owed_delay_ns = state->owed_faults = state->unticked_ns = 0;
}

/* The first sample comes at a random point of the first period and stands for a whole one. That
 * gives threads shorter than a period their fair share. */
static const char *start(void *opaque, const struct tw_event_request *request)
{
    struct cputime_state *state = opaque;
    uint64_t slack = spacing_ns(request) - tick_ns;
    start_afresh(state);
    state->misses_ticks = false;
    state->ticks_to_try = is_high_rate(request) ? 0 : TICKS_BEFORE_TRYING;
    state->first = state->running = true;
    tw_timer_set(&state->timer, 1 + (tw_hash_word(meter()->wall_ns) >> 16) % (slack + 1),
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

static void thread_fini(void *opaque)
{
    struct cputime_state *state = opaque;
    tw_timer_delete(&state->timer);
    tw_perf_end(&state->perf);
}

/* Returns 0, or why not. That is EINPROGRESS while the kernel is getting ready. */
static int open_event(struct cputime_state *state, const struct tw_event_request *request)
{
    int error = tw_perf_prepare(request->type, false);
    if (error == EINPROGRESS)
        return error;
    if (!error) {
        tw_perf_close(&state->perf);
        error = tw_perf_open(&state->perf, request);
    }
    if (error && !TW_SWAP(limit_noted, true))
        tw_file_note(TW_CHUNK_PROPERTY, "rate_limit=", tw_event_refusal(request->type, error));
    return error;
}

static bool rarely_switches(const struct tw_event_request *request, uint64_t switches, uint64_t ns)
{
    return is_high_rate(request) || switches * FEWEST_NS_PER_SWITCH <= ns + tick_ns;
}

static bool is_gap(const struct tw_event_request *request, uint64_t cpu_ns)
{
    return cpu_ns > spacing_ns(request) + MOST_TICKS_MISSED * tick_ns;
}

/* For a thread that has used so much without a tick. */
static void do_without_ticks(struct cputime_state *state, const struct tw_event_request *request,
                             struct tw_usage usage)
{
    if (!state->running || tw_self->is_for_driver || !is_gap(request, usage.cpu_ns) ||
        (event_leads(state, request) && TW_LOAD(state->perf.mapping)) ||
        !rarely_switches(request, usage.switches, usage.cpu_ns + usage.delay_ns) ||
        open_event(state, request) != 0)
        return;
    start_afresh(state);
    state->misses_ticks = true;
    state->first = false;
}

static void catch_up(void *state, const struct tw_event_request *request)
{
    if (is_gap(request, meter()->unclaimed.cpu_ns) && !tw_is_pending(TW_SAMPLE_SIGNAL))
        do_without_ticks(state, request, meter()->unclaimed);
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
    int error = open_event(state, &of_event);
    if (error == EINPROGRESS)
        return false;
    state->ticks_to_try = TICKS_BETWEEN_TRIES * (error != 0);
    state->owed_ns = 0;
    return !error;
}

/* A tick's sample stands for the half tick after it too, unless finer samples take over. */
static uint64_t weigh_tick(struct cputime_state *state, const struct tw_event_request *request,
                           uint64_t used, bool may_open)
{
    if (state->first && used < spacing_ns(request))
        used = spacing_ns(request);
    state->first = false;
    if (may_open && try_perf_event(state, request, used) && is_high_rate(request))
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

/* Returns false if the time is too long for one sample to stand for. A thread that met the ticks
 * all the while, and not only in the kernel, must have had the signal blocked. */
static bool can_stand_for(const struct tw_event_request *request, uint64_t used, bool met_ticks,
                          uint64_t in_kernel)
{
    return used <= spacing_ns(request) + LONGEST_EXTRA_GAP_NS || !met_ticks ||
           in_kernel >= ALL_PARTS - ALL_PARTS / 50;
}

static uint64_t weigh(struct cputime_state *state, const struct tw_event_request *request,
                      struct tw_usage usage, uint64_t periods_ns, bool in_kernel)
{
    bool wants_event = rarely_switches(request, usage.switches,
                                       usage.cpu_ns + (state->misses_ticks ? usage.delay_ns : 0));
    if (!TW_LOAD(state->perf.mapping))
        return weigh_tick(state, request, usage.cpu_ns, wants_event);
    uint64_t weight = event_leads(state, request)
                          ? weigh_event(state, request, usage.cpu_ns, periods_ns, in_kernel)
                          : weigh_shared(state, request, usage.cpu_ns, periods_ns, in_kernel);
    if (wants_event)
        return weight;
    tw_perf_close(&state->perf);
    state->misses_ticks = false;
    state->ticks_to_try = TICKS_BEFORE_TRYING;
    return weight + (state->owed_ns > 0 ? (uint64_t)state->owed_ns : 0);
}

static bool take(void *opaque, const struct tw_event_request *request, const siginfo_t *info,
                 struct tw_sample *sample)
{
    struct cputime_state *state = opaque;
    bool has_event = TW_LOAD(state->perf.mapping), tick = tw_timer_fired(&state->timer, info);
    bool leads = has_event && event_leads(state, request);
    uint64_t ticked_before_ns = state->ticked_ns, in_kernel = tick ? kernel_part(state) : 0;
    uint64_t periods_ns = tw_perf_take(&state->perf, event_request(state, request));
    if (!periods_ns && !(leads ? in_kernel > 0 : tick))
        return false;
    /* Several periods at once mean that the signal was blocked, which hides the ticks too. */
    bool lacks_ticks = !tick && !leads && periods_ns == of_event.period;
    struct tw_usage usage = tick || leads || (lacks_ticks && is_gap(request, state->unticked_ns))
                                ? tw_usage_claim(meter())
                                : (struct tw_usage){0};
    state->unticked_ns = lacks_ticks ? state->unticked_ns + periods_ns : 0;
    bool met_ticks = tick ? 2 * (state->ticked_ns - ticked_before_ns) > usage.cpu_ns : !lacks_ticks;
    if (!can_stand_for(request, usage.cpu_ns, met_ticks, in_kernel)) {
        tw_file_count_loss(TW_LOST_SAMPLE_NS, usage.cpu_ns);
        state->owed_delay_ns = 0;
        return false;
    }
    state->owed_delay_ns += usage.delay_ns;
    state->owed_faults += usage.faults;
    sample->weight = weigh(state, request, usage, periods_ns, in_kernel);
    if (!sample->weight)
        return false;
    sample->runnable_ns = sample->weight + state->owed_delay_ns;
    sample->system_ns = sample->weight * in_kernel / ALL_PARTS;
    sample->faults = state->owed_faults;
    meter()->record->unsampled_delay_ns -= state->owed_delay_ns;
    state->owed_delay_ns = state->owed_faults = 0;
    if (!met_ticks)
        do_without_ticks(state, request, usage);
    return true;
}

const struct tw_source tw_cputime_source = {init,        thread_init, start,   stop,
                                            thread_fini, take,        catch_up};
