#include "sampler/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/event_list.h"
#include "core/clock.h"
#include "core/entries.h"
#include "output/file.h"
#include "sampler/perf_event.h"
#include "sampler/record.h"
#include "sampler/source.h"

static const struct tw_source *const registry[TW_SOURCE_COUNT] = {
#define TW_SOURCE(name, help) &tw_##name##_source,
#include "common/sources.def"
#undef TW_SOURCE
};

/* sigaction() itself may be wrapped. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static bool active;
static struct sigaction programs_action;
static uint64_t delivery_ticks;
static bool signals[TW_MAX_EVENTS]; /* the events that work, and use the signal */

#define SIGNAL_BIT (1ULL << (TW_SAMPLE_SIGNAL - 1))

#define TW_EACH_EVENT(index)                                                                       \
    for (size_t index = 0; (index) < TW_MAX_EVENTS; (index)++)                                     \
        if (signals[index])

static const struct tw_event_request *request(size_t event)
{
    return &tw_process.settings.events.each[event];
}

static const struct tw_source *source(size_t event)
{
    return registry[request(event)->type->source];
}

/* A moving average. One sample that was preempted, or met a new library, must not sway it. */
static void note_cost(uint64_t ticks)
{
    enum {
        SMOOTHING = 16,
        MOST_TIMES_AVERAGE = 4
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

static void handle_signal(int number, siginfo_t *info, void *context)
{
    struct tw_thread *thread = tw_self;
    (void)number;
    if (!thread || !thread->record || !tw_sampling_of(thread)->on || !tw_is_recording() ||
        info->si_code == SI_TKILL)
        return;
    struct tw_sampling *sampling = tw_sampling_of(thread);
    uint64_t start = tw_ticks();
    if (start < sampling->quiet_until)
        return;
    int saved_errno = errno;
    bool wanted = tw_samples_wanted(thread), recorded = false;
    struct tw_sample sample;
    TW_EACH_EVENT (event) {
        if (sampling->blocks) { /* as in a child that was forked with samples blocked */
            source(event)->stop(sampling->state[event]);
        } else if (source(event)->take(sampling->state[event], request(event), info, &sample) &&
                   wanted) {
            tw_sample_record(thread, event, &sample, context);
            recorded = true;
        }
    }
    tw_clock_sync();
    uint64_t end = tw_ticks();
    sampling->unbilled_ticks += delivery_ticks + tw_ticks_between(start, end);
    if (recorded) {
        note_cost(TW_SWAP(sampling->unbilled_ticks, 0));
        sampling->quiet_until = quiet_until(start, end);
    }
    errno = saved_errno;
}

static void mask_signal(int how)
{
    uint64_t mask = SIGNAL_BIT;
    TW_SYS(rt_sigprocmask, how, &mask, NULL, sizeof mask);
}

/* The second of two signals, since the first pays for page faults. */
static void time_delivery(int thread_id)
{
    for (int i = 0; i < 2; i++) {
        uint64_t start = tw_ticks();
        TW_SYS(tgkill, tw_process.pid, thread_id, TW_SAMPLE_SIGNAL);
        delivery_ticks = tw_ticks_between(start, tw_ticks());
    }
    tw_header->sample_cost = (uint32_t)(delivery_ticks * TW_COST_SCALE);
}

static void warn_signal_taken(void)
{
    tw_warn("The program uses SIGURG itself, so there are no samples from then on.");
}

static void install_handler(const struct tw_thread *thread)
{
    struct sigaction action = {.sa_sigaction = handle_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* sigfillset() would let cancellation in, and the thread would end with this mask. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    __sigaction(TW_SAMPLE_SIGNAL, NULL, &programs_action);
    if (programs_action.sa_handler != SIG_DFL && programs_action.sa_handler != SIG_IGN) {
        warn_signal_taken();
        return;
    }
    active = __sigaction(TW_SAMPLE_SIGNAL, &action, NULL) == 0;
    mask_signal(SIG_UNBLOCK);
    time_delivery(thread->record->tid);
}

/* Returns whether the event needs the signal. */
static bool init_event(size_t event, bool forked)
{
    const struct tw_event_request *asked = request(event);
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

static void thread_end(struct tw_thread *thread)
{
    uint64_t blocked = 0;
    TW_SYS(rt_sigpending, &blocked, sizeof blocked);
    static bool warned;
    if (thread == tw_self && TW_LOAD(active) && blocked & SIGNAL_BIT)
        tw_warn_once(
            &warned,
            "A thread blocked SIGURG in code that was not linked with tracewrap's wrappers, so "
            "it has no samples from then on.");
    TW_EACH_EVENT (event)
        source(event)->thread_fini(tw_sampling_of(thread)->state[event]);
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
        warn_of_threads(event,
                        source(event)->start(tw_sampling_of(thread)->state[event], request(event)));
}

static void thread_begin(struct tw_thread *thread)
{
    tw_sampling_of(thread)->on = !tw_is_ignored_thread(thread->number);
    if (!TW_LOAD(active) || !tw_sampling_of(thread)->on)
        return;
    mask_signal(SIG_UNBLOCK);
    TW_EACH_EVENT (event)
        if (source(event)->thread_init)
            warn_of_threads(event, source(event)->thread_init(tw_sampling_of(thread)->state[event],
                                                              request(event)));
    start_sources(thread);
    if (!__atomic_load_n(&active, __ATOMIC_SEQ_CST)) /* shut_down() may have missed this thread */
        thread_end(thread);
}

/* Gives the signal back as it was, unless the program has taken it unseen. Returns false if so. */
static bool shut_down(void)
{
    for (struct tw_thread *thread = tw_threads(); thread; thread = thread->next)
        TW_EACH_EVENT (event)
            source(event)->thread_fini(tw_sampling_of(thread)->state[event]);
    struct sigaction current;
    __sigaction(TW_SAMPLE_SIGNAL, NULL, &current);
    if (current.sa_sigaction != handle_signal)
        return false;
    /* Either action ignores the signal, which also discards any that are pending. */
    __sigaction(TW_SAMPLE_SIGNAL, &programs_action, NULL);
    return true;
}

static void process_end(void)
{
    if (TW_SWAP(active, false) && !shut_down())
        warn_signal_taken();
}

const struct tw_part tw_sampler_part = {.process_begin = process_begin,
                                        .thread_begin = thread_begin,
                                        .thread_end = thread_end,
                                        .process_end = process_end};

/* A mask of most signals is not about this one. A mask of a few, with this among them, is. */
static bool is_blanket(const sigset_t *set)
{
    enum {
        MOST_SIGNALS = 16
    };
    int count = 0;
    for (int number = 1; number < 32; number++)
        count += sigismember(set, number);
    return count >= MOST_SIGNALS;
}

void tw_claiming_signal(int number)
{
    if (number != TW_SAMPLE_SIGNAL || !tw_is_recording_here() || !TW_SWAP(active, false))
        return;
    shut_down();
    warn_signal_taken();
    /* The program believes that a blanket mask has this signal too. */
    sigset_t mask = {0};
    TW_SYS(rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof(uint64_t));
    if (is_blanket(&mask))
        mask_signal(SIG_BLOCK);
}

/* An alternate stack may have room for only one signal, so samples wait for handlers that run on
 * one. The program still reads back the actions that it set. */
int tw_set_action(tw_action_function *real, int number, const struct sigaction *action,
                  struct sigaction *old)
{
    static bool masks_samples[NSIG];
    if (action)
        tw_claiming_signal(number);
    struct sigaction with;
    bool adding = TW_LOAD(active) && action && action->sa_flags & SA_ONSTACK &&
                  !sigismember(&action->sa_mask, TW_SAMPLE_SIGNAL);
    if (adding) {
        with = *action;
        sigaddset(&with.sa_mask, TW_SAMPLE_SIGNAL);
    }
    int result = real(number, adding ? &with : action, old);
    if (result != 0)
        return result;
    if (old && masks_samples[number])
        sigdelset(&old->sa_mask, TW_SAMPLE_SIGNAL);
    if (old && old->sa_sigaction == handle_signal)
        *old = programs_action;
    if (action)
        masks_samples[number] = adding;
    return 0;
}

/* Leaves the signal out of blanket masks: blocked, it would be lost, or returned by the program's
 * sigwait(). The program still reads back the mask that it set. */
int tw_mask_signals(tw_mask_function *real, int how, const sigset_t *set, sigset_t *old)
{
    sigset_t without;
    if (TW_LOAD(active) && set && how != SIG_UNBLOCK && sigismember(set, TW_SAMPLE_SIGNAL)) {
        if (is_blanket(set)) {
            without = *set;
            sigdelset(&without, TW_SAMPLE_SIGNAL);
            set = &without;
        } else {
            tw_claiming_signal(TW_SAMPLE_SIGNAL);
        }
    }
    int result = real(how, set, old);
    if (result == 0 && old && TW_LOAD(active) && is_blanket(old))
        sigaddset(old, TW_SAMPLE_SIGNAL);
    return result;
}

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
    if (outermost && !blocked && tw_sampling_of(thread)->on && TW_LOAD(active))
        start_sources(thread);
    tw_thread_release(thread);
}
