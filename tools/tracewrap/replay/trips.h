/* Collects what went from one clock domain to another, for clock_fit.h. */
#ifndef TW_REPLAY_TRIPS_H
#define TW_REPLAY_TRIPS_H

#include "replay/clock_fit.h"
#include "replay/replay.h"

struct tw_trip_finder {
    const struct tw_model *model;
    struct tw_clock_link **links; /* the hash map that it adds to */
    bool trusts_counting;         /* else it takes only messages that were matched by number */
};

struct tw_observer tw_trip_observer(struct tw_trip_finder *finder);

void tw_links_add(const struct tw_model *model, struct tw_clock_link **links,
                  const struct tw_clock_link *more);
void tw_links_free(struct tw_clock_link **links);

#endif
