/* Finds the work that made a thread late, from threads' totals. So it needs no timeline, and covers
 * the whole run. Where totals cannot tell, it gives the function around the place of lateness. */
#ifndef TW_PROFILE_LATE_WORK_H
#define TW_PROFILE_LATE_WORK_H

#include "profile/own_code.h"

void tw_add_seconds(struct tw_seconds_by_index **map, int key, double seconds);
void tw_work_free(struct tw_work *work);

/* A thread was late by `delay_s` in all, on its way to a call made from the node `place`. */
struct tw_lateness {
    int place;
    double delay_s;
    struct tw_work *late;
    struct tw_work *punctual; /* a thread with the same job that was on time, or NULL */
    double rounds;            /* how often the two met */
    bool in_turn;             /* at other times, the late one waited there itself */
    double effort;            /* how many nodes may be looked at */
};

struct tw_late_work {
    /* An array, for the caller to free: nodes, and their parts of the delay, which add up to 1. */
    struct tw_seconds_by_index *parts;
    double explained_s; /* how much of the delay the thread's own work is seen to account for */
};

struct tw_late_work tw_delaying_work(const struct tw_model *model, struct tw_lateness lateness);

/* The node outside which nothing can have made a thread late for `place`. */
int tw_widest_scope(const struct tw_model *model, int place);

#endif
