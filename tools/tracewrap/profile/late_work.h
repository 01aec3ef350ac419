/* Finds the work that made a thread late, from threads' totals. So it needs no timeline, and covers
 * the whole run. It compares the late thread with a punctual one, and takes the first that fits:
 *
 * 1. The deepest function whose extra time matches the delay, or several that add up to it.
 * 2. A function that runs in only some rounds and takes as long as the delay. This finds threads
 *    that take turns at being late, whose totals are equal.
 * 3. The causes of the late thread's own waits for a third thread, which load/culprits.c follows.
 * 4. The function that holds nearly all of the thread's time there, unless the other did as much of
 *    it and was never late itself.
 * 5. The function around the place of lateness.
 *
 * With no thread to compare with, as for a join, only the last three apply. */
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
