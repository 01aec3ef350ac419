/* Finds offsets and drifts for clock domains, with which nothing arrives before it has left. */
#ifndef TW_REPLAY_CLOCK_FIT_H
#define TW_REPLAY_CLOCK_FIT_H

#include "profile/tracks.h"

/* Something left one domain at `at_s`, and by the other's clock took `took_s`. */
struct tw_trip {
    double at_s, took_s;
};

/* One direction between two domains. Only the corners of the trips' lower hull can bind a line. */
struct tw_link_direction {
    struct tw_trip *corners;
    double latency_s; /* about what the fastest trip really took, or 0 if that is not known */
};

/* What to add to a domain's times. */
struct tw_correction {
    double offset_s, drift;
};

struct tw_clock_link {
    uint64_t key; /* the two domains, the lower first */
    struct tw_link_direction directions[2];
    struct tw_correction second; /* relative to the first */
    double error_s;              /* huge if it is bound on one side only */
};

/* Corrects the recordings' clocks, and says how well. `links` is a hash map with its ways set. */
void tw_fit_domains(struct tw_tracks *tracks, struct tw_clock_link *links);

#endif
