/* The program's time step or request loop: what the threads recorded about their repeated calls,
 * and what analysis/steps.h makes of it. Ticks are by the clock of the thread's process. */
#ifndef TW_PROFILE_STEPS_H
#define TW_PROFILE_STEPS_H

#include "output/format_series.h"
#include "profile/model.h"

/* A path that one thread called again and again. */
struct tw_repeated_call {
    int thread, node;
    uint32_t path;  /* its id in the file */
    uint64_t calls; /* in pauses too */
    double time_s;
    double loop_s;                  /* with the other repeated calls of its caller */
    struct tw_steps_record *record; /* with its marks in order, and free slots last; or NULL */
    size_t marks;
};

/* Where a thread was at evenly spaced moments of a slow call. */
struct tw_excerpt {
    uint64_t first;
    unsigned shift;
    struct tw_excerpt_point {
        int node; /* or TW_NONE */
        bool has_no_cpu;
    } * points; /* an array */
};

/* The longest call of a path, where that was far longer than its others. */
struct tw_long_call {
    int node;
    uint64_t begin, end;
};

/* Both are arrays. */
struct tw_thread_excerpts {
    struct tw_excerpt *excerpts;
    struct tw_long_call *long_calls;
};

/* The work to blame for a step's extra time. */
struct tw_step_cause {
    int thread, node; /* TW_NONE if nothing that was kept tells */
    double extra_s;
    enum {
        TW_CAUSE_WORK,
        TW_CAUSE_NO_CPU,  /* the work was the same, but the thread was kept off its CPU */
        TW_CAUSE_WAITING, /* the node is a wait, which no thread's work explains */
    } reason;
};

struct tw_slow_step {
    uint64_t number;
    int thread; /* on which it took that long, */
    uint64_t begin, end;
    double at_s, time_s, usual_s;
    struct tw_step_cause cause;
};

/* From a step on, steps take longer or shorter for good, or until the next change. */
struct tw_step_change {
    uint64_t number;
    uint64_t steps; /* until then */
    double at_s, before_s, after_s;
    struct tw_step_cause cause;
};

struct tw_steps {
    int node;
    struct tw_repeated_call leader; /* of the thread with the most time; has its own record */
    uint64_t threads;               /* that take steps */
    bool are_periods; /* a step is a whole turn of the loop: from one return to the next */
    bool are_shared;  /* threads take different steps, as with requests, and number their own */
    uint64_t count;
    double median_s, low_s, high_s; /* the last two are the 10th and 90th percentiles; or NAN */
    struct tw_slow_step *slow;      /* an array, the slowest first */
    struct tw_step_change *changes; /* an array, in order */
};

/* Only a shard has the first two. */
struct tw_repetition {
    struct tw_repeated_call *calls;     /* an array */
    struct tw_thread_excerpts *threads; /* one for each of the model's */
    struct tw_steps *steps;             /* NULL until tw_find_steps(), or if nothing repeats */
};

static inline const struct tw_steps *tw_steps_of(const struct tw_model *model)
{
    return model->repetition ? model->repetition->steps : NULL;
}

static inline const char *tw_step_reason_name(const struct tw_step_cause *cause)
{
    static const char *const names[] = {"work", "no_cpu", "waiting"};
    return names[cause->reason];
}

void tw_repetition_free(struct tw_repetition *repetition);

#endif
