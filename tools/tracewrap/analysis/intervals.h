/* The series of totals, summed over threads on one grid of time. */
#ifndef TW_ANALYSIS_INTERVALS_H
#define TW_ANALYSIS_INTERVALS_H

#include "profile/series.h"

struct tw_interval_totals {
    double from_s, to_s;
    double work_s, wait_s, idle_s; /* waiting is in MPI calls, locks and barriers */
    double memory_bytes;           /* of all processes that have a reading; NAN if none has */
    struct tw_seconds_by_index *functions; /* an array of the larger ones, the largest first */
    struct tw_interval_value {
        int value; /* in model->series */
        double count, sum;
    } * values; /* an array */
};

/* An array, which is empty if the run has no series. */
struct tw_interval_totals *tw_find_intervals(const struct tw_model *model);
void tw_intervals_free(struct tw_interval_totals *intervals);

#endif
