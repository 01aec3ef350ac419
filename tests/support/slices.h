/* Compares a replay in slices with one in a single piece. */
#ifndef TESTS_SUPPORT_SLICES_H
#define TESTS_SUPPORT_SLICES_H

#include "profile/model.h"

struct slice_comparison {
    bool was_cut;             /* else it needs one piece, and the differences are 0 */
    double waits_s, length_s; /* all waiting, and the critical path, in one piece */
    /* Summed over all rows: by place and cause, by thread and node, and of the run's end. */
    double waits_differ_s, critical_differs_s, end_differs_s;
    uint64_t unmatched, unmatched_in_slices;
};

struct slice_comparison compare_slices(const struct tw_model *model, int count);

#endif
