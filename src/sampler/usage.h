/* What a thread has had of a CPU, and how long it went without one, by the kernel's own counts.
 * They are kept whether or not the thread is sampled, so a lack of CPU is seen either way.
 * All of it is for the calling thread, and signal-safe. */
#ifndef TW_SAMPLER_USAGE_H
#define TW_SAMPLER_USAGE_H

#include "output/format.h"

struct tw_usage {
    uint64_t cpu_ns;
    uint64_t delay_ns; /* ready to run, but without a CPU */
    uint64_t switches, faults;
};

struct tw_usage_meter {
    struct tw_thread_record *record;    /* the thread's, or NULL before it has begun */
    uint64_t cpu_ns, wall_ns, delay_ns; /* as last read, */
    long sleeps, preemptions, faults;   /* and so are these */
    uint64_t asleep_ns, wakings;        /* since the scheduler was last asked */
    uint64_t unnoted_delay_ns;          /* since tw_note_shortage() */
    struct tw_usage unclaimed;
};

void tw_usage_begin(struct tw_usage_meter *meter, struct tw_thread_record *record);

/* Adds the use since the last reading to `unclaimed`. Any delay also goes to the record's
 * `unsampled_delay_ns`, from where a sample may take it. But delay on waking has nothing to
 * do with where the next sample falls, so it goes only to `wake_delay_ns`. */
void tw_usage_read(struct tw_usage_meter *meter);

/* Reads, and hands over all that is unclaimed. */
struct tw_usage tw_usage_claim(struct tw_usage_meter *meter);

#endif
