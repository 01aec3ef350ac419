#include "replay/tallies.h"

#include "base/containers.h"

void tw_tally_add(struct tw_match_tally **tallies, struct tw_match_tally more)
{
    struct tw_match_tally *tally = hmgetp_null(*tallies, more.key);
    if (!tally && more.seen != more.even)
        hmputs(*tallies, more);
    else if (tally && (tally->seen += more.seen) == tally->even)
        (void)hmdel(*tallies, more.key);
}

uint64_t tw_tallies_unmatched(const struct tw_match_tally *tallies)
{
    uint64_t unmatched = 0;
    for (ptrdiff_t i = 0; i < hmlen(tallies); i++)
        unmatched += tallies[i].even ? 1 : (uint64_t)llabs(tallies[i].seen);
    return unmatched;
}
