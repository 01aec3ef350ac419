#include "arch/floats.h"
/* The process's memory, CPU use and I/O, recorded as counters. Whichever thread is running when a
 * reading is due takes it, so no thread is added and none is woken. */
#include "core/clock.h"
#include "core/entries.h"
#include "sampler/timer.h"

enum {
    CPU_NS_BETWEEN_LOOKS = 3 * 1000 * 1000
};

#define MIB (1024.0 * 1024.0)

/* `reading` guards the rest. */
static bool reading;
static uint64_t due_ns, wall_ns, cpu_ns, own_bytes;

static const char *init(const struct tw_event_request *request, bool forked)
{
    (void)request, (void)forked;
    reading = false;
    due_ns = wall_ns = own_bytes = 0;
    return NULL;
}

static void record_files(void)
{
    char text[128];
    size_t length = tw_read_file("/proc/thread-self/statm", text, sizeof text);
    own_bytes += length;
    if (length)
        tw_value(TW_LABEL_COUNTER, "process: resident MiB",
                 (double)(tw_number_after(text, " ") * tw_page_size()) / MIB);
    length = tw_read_file("/proc/self/io", text, sizeof text);
    if (!length)
        return;
    tw_value(TW_LABEL_COUNTER, "process: MiB read",
             (double)tw_ticks_between(own_bytes, tw_number_after(text, "rchar: ")) / MIB);
    tw_value(TW_LABEL_COUNTER, "process: MiB written",
             (double)tw_number_after(text, "wchar: ") / MIB);
    own_bytes += length;
}

static void read_if_due(const struct tw_event_request *request)
{
    TW_HOLD_FLOATS();
    uint64_t now = tw_clock_ns(CLOCK_MONOTONIC);
    if (now < TW_LOAD(due_ns) || tw_self->busy || TW_SWAP(reading, true))
        return;
    if (now >= due_ns) {
        uint64_t cpu = tw_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        TW_STORE(due_ns, (now - due_ns < request->period / 2 ? due_ns : now) + request->period);
        if (wall_ns)
            tw_value(TW_LABEL_COUNTER, "process: CPU %",
                     100.0 * (double)(cpu - cpu_ns) / (double)(now - wall_ns));
        wall_ns = now;
        cpu_ns = cpu;
        record_files();
    }
    TW_STORE(reading, false);
}

static const char *thread_init(void *timer, const struct tw_event_request *request)
{
    if (tw_self->number == 0)
        read_if_due(request);
    return tw_timer_create(timer, CLOCK_THREAD_CPUTIME_ID);
}

static const char *start(void *timer, const struct tw_event_request *request)
{
    (void)request;
    tw_timer_set(timer, 1, CPU_NS_BETWEEN_LOOKS);
    return NULL;
}

static bool take(void *timer, const struct tw_event_request *request, const siginfo_t *info,
                 struct tw_sample *sample)
{
    (void)sample;
    if (tw_timer_fired(timer, info))
        read_if_due(request);
    return false;
}

const struct tw_source tw_process_source = {
    init, thread_init, start, tw_timer_stop, tw_timer_delete, take, NULL};
