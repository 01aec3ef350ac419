#include "sampler/usage.h"

#include <sys/resource.h>

#include "core/clock.h"
#include "output/sys.h"
#include "sampler/shortage.h"

enum {
    DELAY_NS_BETWEEN_NOTES = 20 * 1000 * 1000,
    SLEEP_NS_BETWEEN_QUESTIONS = 20 * 1000 * 1000, /* to the scheduler, which take some 5 us */
    USUAL_WAKING_NS = 100 * 1000, /* that even an idle CPU may take, under a hypervisor */
};

/* How long the thread has waited for a CPU in all, or 0: the second number of its schedstat. */
static uint64_t run_delay_ns(void)
{
    char text[64];
    tw_read_file("/proc/thread-self/schedstat", text, sizeof text);
    return tw_number_after(text, " ");
}

struct delays {
    uint64_t preempted_ns, woken_ns;
};

/* The parts of `away_ns` for which the thread wanted a CPU. That is all of it if the thread has not
 * slept. Otherwise only the scheduler knows. */
static struct delays delays_within(struct tw_usage_meter *meter, const struct rusage *now,
                                   uint64_t away_ns)
{
    if (now->ru_nvcsw == meter->sleeps) {
        meter->delay_ns += away_ns;
        return (struct delays){.preempted_ns = away_ns};
    }
    bool was_preempted = now->ru_nivcsw != meter->preemptions;
    meter->asleep_ns += away_ns;
    meter->wakings += (uint64_t)(now->ru_nvcsw - meter->sleeps);
    if (!was_preempted && meter->asleep_ns < SLEEP_NS_BETWEEN_QUESTIONS)
        return (struct delays){0};
    uint64_t total = run_delay_ns(), delay = tw_ticks_between(meter->delay_ns, total);
    delay = delay < meter->asleep_ns ? delay : meter->asleep_ns;
    meter->delay_ns = total ? total : meter->delay_ns;
    uint64_t usual_ns = meter->wakings * USUAL_WAKING_NS;
    meter->asleep_ns = meter->wakings = 0;
    uint64_t preempted_ns = !was_preempted ? 0 : delay < away_ns ? delay : away_ns;
    return (struct delays){preempted_ns, tw_ticks_between(preempted_ns + usual_ns, delay)};
}

static void note_delays(struct tw_usage_meter *meter, struct delays delays)
{
    meter->unclaimed.delay_ns += delays.preempted_ns;
    meter->record->unsampled_delay_ns += delays.preempted_ns;
    meter->record->wake_delay_ns += delays.woken_ns;
    meter->unnoted_delay_ns += delays.preempted_ns + delays.woken_ns;
    if (meter->unnoted_delay_ns >= DELAY_NS_BETWEEN_NOTES) {
        meter->unnoted_delay_ns = 0;
        tw_note_shortage(meter->record);
    }
}

void tw_usage_read(struct tw_usage_meter *meter)
{
    struct rusage now = {0};
    TW_SYS(getrusage, RUSAGE_THREAD, &now);
    uint64_t cpu_ns = tw_clock_ns(CLOCK_THREAD_CPUTIME_ID), wall_ns = tw_clock_ns(CLOCK_MONOTONIC);
    uint64_t used_ns = tw_ticks_between(meter->cpu_ns, cpu_ns);
    if (meter->record) {
        uint64_t away_ns = tw_ticks_between(used_ns, wall_ns - meter->wall_ns);
        note_delays(meter, delays_within(meter, &now, away_ns));
        meter->unclaimed.cpu_ns += used_ns;
        meter->unclaimed.switches +=
            (uint64_t)(now.ru_nvcsw - meter->sleeps + now.ru_nivcsw - meter->preemptions);
        meter->unclaimed.faults += (uint64_t)(now.ru_minflt + now.ru_majflt - meter->faults);
    }
    meter->cpu_ns = cpu_ns;
    meter->wall_ns = wall_ns;
    meter->sleeps = now.ru_nvcsw;
    meter->preemptions = now.ru_nivcsw;
    meter->faults = now.ru_minflt + now.ru_majflt;
}

void tw_usage_begin(struct tw_usage_meter *meter, struct tw_thread_record *record)
{
    *meter = (struct tw_usage_meter){0};
    tw_usage_read(meter);
    meter->record = record;
}

struct tw_usage tw_usage_claim(struct tw_usage_meter *meter)
{
    tw_usage_read(meter);
    struct tw_usage usage = meter->unclaimed;
    meter->unclaimed = (struct tw_usage){0};
    return usage;
}
