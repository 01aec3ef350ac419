/* What blame.c, which reads the rows of blame, shares with culprits.c, which finds the work behind
 * them. */
#ifndef TW_PROFILE_LOAD_CHARGES_H
#define TW_PROFILE_LOAD_CHARGES_H

#include "profile/load/loader.h"

struct tw_charged_work {
    struct tw_thread_load *thread;
    struct tw_source_place place;
    double share;
};

/* One stored row of blame, resolved. */
struct tw_charge {
    enum tw_wait_kind kind;
    int lock;                      /* or TW_NONE, for a join */
    struct tw_thread_load *waiter; /* NULL for all who waited for the lock meanwhile */
    int node;                      /* at which that one waited */
    struct tw_thread_load *cause;  /* the thread that ended the wait, */
    struct tw_source_place place;  /* and where it did so, or took the lock */
    bool idle;
    double seconds;
    struct tw_charged_work *culprits; /* an array, whose shares add up to 1 */
};

/* Gives each of a process's charges its culprits. Both are arrays, and the charges have the longest
 * first. */
void tw_explain_charges(const struct tw_model *model, struct tw_thread_load *loads,
                        struct tw_charge *charges);

#endif
