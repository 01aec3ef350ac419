/* How long OpenMP's workers waited at the ends of regions, within a range of time. */
#ifndef TW_REPLAY_RANGE_TEAMS_H
#define TW_REPLAY_RANGE_TEAMS_H

#include "read/reader.h"

/* Leaves the process only the rows of blame that say this, with no cause, and empties its rows of
 * locks. The times are ticks. */
void tw_recount_teams(struct tw_stored_process *process, uint64_t from, uint64_t to);

#endif
