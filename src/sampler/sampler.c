#include "sampler/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "arch/floats.h"
#include "common/event_list.h"
#include "core/clock.h"
#include "core/entries.h"
#include "core/history.h"
#include "core/unseen_time.h"
#include "output/file.h"
#include "sampler/alternate_stacks.h"
#include "sampler/perf_event.h"
#include "sampler/record.h"
#include "sampler/shortage.h"
#include "sampler/signals.h"
#include "sampler/source.h"

static const struct tw_source *const registry[TW_SOURCE_COUNT] = {
#define TW_SOURCE(name, help) &tw_##name##_source,
#include "common/sources.def"
#undef TW_SOURCE
};

static uint64_t delivery_ticks;
static bool signals[TW_MAX_EVENTS]; /* the events that work, and use the signal */
static struct tw_event_request driver_requests[TW_MAX_EVENTS];

#define TW_EACH_EVENT(index)                                                                       \
    for (size_t index = 0; (index) < TW_MAX_EVENTS; (index)++)                                     \
        if (signals[index])

static bool is_active(void)
{
    return tw_is_borrowed(TW_SAMPLE_SIGNAL);
}

static const struct tw_event_request *request(size_t event)
{
    return &tw_process.settings.events.each[event];
}

static const struct tw_source *source(size_t event)
{
    return registry[request(event)->type->source];
}

/* What a device's driver runs in its own threads is timed by its queues. Their samples are only
 * signs of life, as while a kernel hangs, so a few will do. */
static const struct tw_event_request *request_on(const struct tw_thread *thread, size_t event)
{
    return thread->is_for_driver ? &driver_requests[event] : request(event);
}

/* A moving average. Samples that were preempted, or met a new library, must not sway it. With this
 * cap it runs away only if most are, and on a shared CPU a third can be. */
static void note_cost(uint64_t ticks)
{
    enum {
        SMOOTHING = 16,
        MOST_TIMES_AVERAGE = 2
    };
    uint64_t cost = ticks * TW_COST_SCALE, average = tw_header->sample_cost;
    cost = cost < average * MOST_TIMES_AVERAGE || !average ? cost : average * MOST_TIMES_AVERAGE;
    if (cost < UINT32_MAX)
        tw_header->sample_cost = (uint32_t)((average * (SMOOTHING - 1) + cost) / SMOOTHING);
}

/* After a slow sample the thread gets as long again to itself, so that it moves on at any rate. The
 * next sample takes the weight of those that are passed over. A sample far slower than the average
 * was preempted, and cost the thread nothing more. */
static uint64_t quiet_until(uint64_t start, uint64_t end)
{
    enum {
        SLOW_NS = 50 * 1000
    };
    uint64_t took = tw_ticks_between(start, end);
    uint64_t most = (uint64_t)tw_header->sample_cost * 2 / TW_COST_SCALE;
    took = took < most ? took : most;
    return (double)took > SLOW_NS * tw_ticks_per_ns() ? end + took : 0;
}

static bool is_handling_sample(void)
{
    return tw_self && tw_self->record && tw_sampling_of(tw_self)->in_handler;
}

void tw_handle_sample(int number, siginfo_t *info, void *context)
{
    struct tw_thread *thread = tw_self;
    (void)number;
    if (!thread || !thread->record || !tw_sampling_of(thread)->on || !tw_is_recording() ||
        info->si_code == SI_TKILL)
        return;
    struct tw_sampling *sampling = tw_sampling_of(thread);
    uint64_t start = tw_ticks();
    /* Many threads may have lost their CPUs while they extend the file. A sample that could not do
     * so would be lost, where one that is passed over goes into the next. */
    if (start < sampling->quiet_until || tw_descriptors_are_scarce() ||
        (sampling->in_handler && thread->busy))
        return;
    TW_HOLD_FLOATS();
    int saved_errno = errno;
    sampling->in_handler = true;
    bool wanted = tw_samples_wanted(thread), recorded = false;
    struct tw_sample sample;
    TW_EACH_EVENT (event) {
        if (sampling->blocks) { /* as in a child that was forked with samples blocked */
            source(event)->stop(sampling->state[event]);
        } else if (source(event)->take(sampling->state[event], request_on(thread, event), info,
                                       &sample) &&
                   wanted) {
            tw_sample_record(thread, event, &sample, context);
            recorded = true;
        }
    }
    tw_clock_sync();
    tw_unseen_time_follow();
    uint64_t end = tw_ticks();
    sampling->unbilled_ticks += delivery_ticks + tw_ticks_between(start, end);
    if (recorded) {
        note_cost(TW_SWAP(sampling->unbilled_ticks, 0));
        sampling->quiet_until = quiet_until(start, end);
    }
    sampling->in_handler = false;
    errno = saved_errno;
}

/* A thread that gets no samples still has its usage read, from its hooks. */
static void catch_up(struct tw_thread *thread)
{
    enum {
        LONGEST_UNREAD_NS = 20 * 1000 * 1000
    };
    struct tw_sampling *sampling = tw_sampling_of(thread);
    if (sampling->in_handler || !sampling->usage.record || thread != tw_self ||
        tw_clock_ns(CLOCK_MONOTONIC) < sampling->usage.wall_ns + LONGEST_UNREAD_NS)
        return;
    int saved_errno = errno;
    sampling->in_handler = true;
    TW_BARRIER();
    tw_usage_read(&sampling->usage);
    TW_EACH_EVENT (event)
        if (source(event)->catch_up && is_active() && tw_samples_wanted(thread))
            source(event)->catch_up(sampling->state[event], request_on(thread, event));
    tw_unseen_time_follow();
    TW_BARRIER();
    sampling->in_handler = false;
    errno = saved_errno;
}

/* The quickest of a few signals: the first pays for page faults, and any may be preempted. */
static void time_delivery(int thread_id)
{
    delivery_ticks = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        uint64_t start = tw_ticks();
        TW_SYS(tgkill, tw_process.pid, thread_id, TW_SAMPLE_SIGNAL);
        uint64_t took = tw_ticks_between(start, tw_ticks());
        delivery_ticks = took < delivery_ticks ? took : delivery_ticks;
    }
    tw_header->sample_cost = (uint32_t)(delivery_ticks * TW_COST_SCALE);
}

static void warn_signal_taken(void)
{
    tw_warn("The program uses SIGURG itself, so there are no samples from then on.");
}

static void end_sources(void)
{
    for (struct tw_thread *thread = tw_threads(); thread; thread = thread->next)
        TW_EACH_EVENT (event)
            source(event)->thread_fini(tw_sampling_of(thread)->state[event]);
}

static void give_way(int number)
{
    (void)number;
    end_sources();
    warn_signal_taken();
}

static void install_handler(const struct tw_thread *thread)
{
    struct sigaction action = {.sa_sigaction = tw_handle_sample,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction programs_action;
    /* sigfillset() would let cancellation in, and the thread would end with this mask. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    __sigaction(TW_SAMPLE_SIGNAL, NULL, &programs_action);
    if (tw_has_handler(&programs_action)) {
        warn_signal_taken();
        return;
    }
    if (__sigaction(TW_SAMPLE_SIGNAL, &action, NULL) != 0)
        return;
    tw_borrow_signal(TW_SAMPLE_SIGNAL, &programs_action, give_way);
    tw_alternate_stacks_apply();
    tw_unblock_borrowed_signals();
    time_delivery(thread->record->tid);
}

/* Returns whether the event needs the signal. */
static bool init_event(size_t event, bool forked)
{
    enum {
        DRIVER_PERIOD_NS = 50 * 1000 * 1000
    };
    const struct tw_event_request *asked = request(event);
    driver_requests[event] = *asked;
    if (source(event) == &tw_cputime_source && asked->period < DRIVER_PERIOD_NS)
        driver_requests[event].period = DRIVER_PERIOD_NS;
    const char *problem = source(event)->init ? source(event)->init(asked, forked) : NULL;
    static bool failed[TW_MAX_EVENTS];
    if (problem && *problem)
        tw_warn_of_event("samples", asked->name, problem);
    failed[event] |= problem != NULL;
    char text[TW_EVENT_NAME_BYTES + 32];
    snprintf(text, sizeof text, "%s %s%llu", asked->name, asked->is_rate ? "f" : "",
             failed[event] ? 0 : (unsigned long long)asked->period);
    tw_file_note(TW_CHUNK_PROPERTY, "event=", text);
    return !failed[event] && source(event)->take;
}

static void process_begin(struct tw_thread *thread, bool forked)
{
    const struct tw_settings *settings = &tw_process.settings;
    bool any = false;
    tw_is_handling_sample = is_handling_sample;
    tw_at_beat = catch_up;
    tw_forget_shortage();
    if (forked)
        tw_perf_forget();
    else if (*settings->ignored_threads)
        tw_ignore_threads(settings->ignored_threads);
    if (!forked && settings->events.list && tw_speaks())
        tw_list_events(STDOUT_FILENO);
    for (size_t event = 0; event < settings->events.count; event++) {
        signals[event] = init_event(event, forked);
        any |= signals[event];
    }
    if (!forked && any)
        install_handler(thread);
}

/* A brief thread may go without a CPU for most of its life, and meet neither a tick nor a beat. */
static void read_last_usage(struct tw_thread *thread)
{
    if (thread && thread == tw_self && thread->record && tw_sampling_of(thread)->usage.record)
        tw_usage_read(&tw_sampling_of(thread)->usage);
}

static void thread_end(struct tw_thread *thread)
{
    static bool warned;
    if (thread == tw_self && is_active() && tw_is_pending(TW_SAMPLE_SIGNAL))
        tw_warn_once(
            &warned,
            "A thread blocked SIGURG in code that was not linked with tracewrap's wrappers, so "
            "it has no samples from then on.");
    TW_EACH_EVENT (event)
        source(event)->thread_fini(tw_sampling_of(thread)->state[event]);
    read_last_usage(thread);
    tw_sample_record_end(thread);
}

static void warn_of_threads(size_t event, const char *problem)
{
    static bool warned[TW_MAX_EVENTS];
    if (problem && !TW_SWAP(warned[event], true))
        tw_warn("Some threads have no %s samples: %s.", request(event)->name, problem);
}

static void start_sources(struct tw_thread *thread)
{
    TW_EACH_EVENT (event)
        warn_of_threads(event, source(event)->start(tw_sampling_of(thread)->state[event],
                                                    request_on(thread, event)));
}

static void thread_begin(struct tw_thread *thread)
{
    tw_sampling_of(thread)->on = !tw_is_ignored_thread(thread->number);
    tw_usage_begin(&tw_sampling_of(thread)->usage, thread->record);
    if (!is_active() || !tw_sampling_of(thread)->on)
        return;
    tw_unblock_borrowed_signals();
    TW_EACH_EVENT (event)
        if (source(event)->thread_init)
            warn_of_threads(event, source(event)->thread_init(tw_sampling_of(thread)->state[event],
                                                              request(event)));
    start_sources(thread);
    if (!is_active()) /* end_sources() may have missed this thread */
        thread_end(thread);
}

static void process_end(void)
{
    if (tw_end_borrowing(TW_SAMPLE_SIGNAL)) {
        end_sources();
        if (!tw_restore_action(TW_SAMPLE_SIGNAL))
            warn_signal_taken();
    }
    read_last_usage(tw_self);
}

static void module_attached(const struct tw_attachment *attachment, struct tw_module *module)
{
    (void)attachment, (void)module;
    tw_alternate_stacks_init();
}

const struct tw_part tw_sampler_part = {.module_attached = module_attached,
                                        .process_begin = process_begin,
                                        .thread_begin = thread_begin,
                                        .thread_end = thread_end,
                                        .process_end = process_end};

void tw_block_samples(bool blocked)
{
    struct tw_thread *thread = tw_thread_acquire(TW_CALLER_SP());
    if (!thread)
        return;
    unsigned *blocks = &tw_sampling_of(thread)->blocks;
    bool outermost = blocked ? (*blocks)++ == 0 : *blocks > 0 && --*blocks == 0;
    if (outermost && blocked)
        TW_EACH_EVENT (event)
            source(event)->stop(tw_sampling_of(thread)->state[event]);
    if (outermost && !blocked && tw_sampling_of(thread)->on && is_active())
        start_sources(thread);
    tw_thread_release(thread);
}
