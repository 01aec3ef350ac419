/* Counts the MPI operations that lack another side, when the sides may be in different slices.
 * Each slice lists what does not come out even in it, and the lists are added up. */
#ifndef TW_REPLAY_TALLIES_H
#define TW_REPLAY_TALLIES_H

#include <stdint.h>

/* An entry of a hash map. It goes as soon as it is even. */
struct tw_match_tally {
    uint64_t key;
    int64_t seen; /* on a channel, sends less receives; in a collective, arrivals and exits */
    int64_t even; /* 0 for a channel */
};

void tw_tally_add(struct tw_match_tally **tallies, struct tw_match_tally more);

static inline void tw_tally_message(struct tw_match_tally **tallies, uint64_t channel, int sends)
{
    tw_tally_add(tallies, (struct tw_match_tally){channel, sends, 0});
}

static inline void tw_tally_member(struct tw_match_tally **tallies, uint64_t collective,
                                   uint32_t members)
{
    tw_tally_add(tallies, (struct tw_match_tally){collective, 1, 2 * (int64_t)members});
}

uint64_t tw_tallies_unmatched(const struct tw_match_tally *tallies);

#endif
