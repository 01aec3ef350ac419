/* What the files of this folder share. */
#ifndef TW_ANALYSIS_STEPS_PARTS_H
#define TW_ANALYSIS_STEPS_PARTS_H

#include "profile/series.h"
#include "profile/shards.h"
#include "profile/steps.h"

static inline enum tw_slowness tw_slowness_of(const struct tw_steps *steps)
{
    return steps->are_periods ? TW_SLOW_PERIOD : TW_SLOW_CALL;
}

static inline uint64_t tw_step_ticks(const struct tw_steps *steps, const struct tw_timed_call *call)
{
    return call->ticks + (steps->are_periods ? call->gap : 0);
}

/* calls.c: those with a record come first, and then those with the most time. */
int tw_compare_repeated_calls(const void *a, const void *b);

/* A shard's calls of the node that it is asked about, in that order, as an array of copies for the
 * caller to free. */
struct tw_repeated_call *tw_asked_calls(const struct tw_asked *asked);

/* durations.c: the median and the spread. */
void tw_measure_steps(const struct tw_model *model, struct tw_steps *steps);

/* changes.c: the lasting changes, with their causes. */
void tw_find_step_changes(const struct tw_model *model, struct tw_steps *steps);

/* slow.c: the slowest steps, with their causes. It needs both of the above. */
void tw_find_slow_steps(const struct tw_model *model, struct tw_steps *steps);

/* Steps in a row, by tw_series_clock(). */
struct tw_stretch {
    double from_s, to_s;
    double steps, median_s;
};

/* causes.c: why a step was slow; and why steps took longer in one stretch than in
 * another, on that thread. */
struct tw_step_cause tw_blame_slow_step(const struct tw_model *model, const struct tw_steps *steps,
                                        const struct tw_slow_step *slow);
struct tw_step_cause tw_blame_change(const struct tw_model *model, const struct tw_steps *steps,
                                     int thread, struct tw_stretch faster,
                                     struct tw_stretch slower);

/* Of an array that has at least one; which it sorts. */
double tw_quantile(double *values, double part);

#endif
