/* Replays the timelines to add to the model why ranks waited, the critical path, and what a change
 * would gain. docs/scaling.md explains it. */
#ifndef TW_ANALYSIS_WAIT_STATES_H
#define TW_ANALYSIS_WAIT_STATES_H

#include "profile/load/load.h"
#include "profile/wait_analysis.h"

/* Sets model->wait_analysis and adds to model->waits. `changes` is an array. Returns NULL, or a
 * message for the caller to free. A model of one rank or thread has no other side to its waits. */
char *tw_analyse_waits(struct tw_model *model, struct tw_selection selection,
                       const struct tw_change *changes);

/* After that: how much shorter the run would be if MPI's calls took no time but their waits. This
 * replays it again. NAN without a whole timeline. */
double tw_gain_of_ideal_network(const struct tw_model *model);

#endif
