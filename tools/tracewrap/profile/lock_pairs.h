/* A lock's holder knows how much waiting it caused, but not whose. This shares that out over the
 * places where other threads waited, for the totals and for the replay alike. */
#ifndef TW_PROFILE_LOCK_PAIRS_H
#define TW_PROFILE_LOCK_PAIRS_H

#include "profile/model.h"

/* The waiting that a thread did at a node, or that it caused by a hold. */
struct tw_lock_party {
    int thread, node;
    double seconds;
};

struct tw_lock_pair {
    int holder; /* an index */
    int node;   /* where others waited for it */
    double seconds;
};

/* Both are arrays, for one lock. Returns an array for
 * the caller to free, whose length is linear in theirs. */
struct tw_lock_pair *tw_pair_with_holders(const struct tw_lock_party *waiters,
                                          const struct tw_lock_party *holders);

#endif
