/* The model's waits as tables show them: one row for all who waited in one call for one thread's
 * work in one function. */
#ifndef TW_ANALYSIS_WAIT_GROUPS_H
#define TW_ANALYSIS_WAIT_GROUPS_H

#include "profile/model.h"

struct tw_wait_group {
    struct tw_wait_key {
        enum tw_wait_kind kind;
        int call, thread, work; /* the first and last are functions; any may be TW_NONE */
    } key;
    double wait_s;
    int *ranks; /* an array, in which they may repeat */
    bool for_work;
};

/* An array, in the order of the waits that begin them. */
struct tw_wait_group *tw_group_waits(const struct tw_model *model, bool only_mpi);
void tw_wait_groups_free(struct tw_wait_group *groups);

#endif
