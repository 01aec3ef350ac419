/* The first half of a comparison: each run's time as a whole, and whether the sides differ. */
#ifndef TW_ANALYSIS_RUN_TIMES_H
#define TW_ANALYSIS_RUN_TIMES_H

#include "analysis/comparison.h"

struct tw_compared_run {
    const struct tw_model *model;
    enum tw_side side;
    int index;                        /* within its side */
    double scale;                     /* from its times to those of the comparison */
    const struct tw_function *region; /* or NULL */
};

/* Fills in all of the result but its differences, and adds the runs to an array. Returns NULL, or a
 * message for the caller to free. */
char *tw_compare_run_times(struct tw_comparison *result, struct tw_model *const sides[TW_SIDES],
                           struct tw_compared_run **runs);

#endif
