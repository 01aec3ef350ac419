/* Runs passes that do not depend on each other at the same time: on the ranks of a report that
 * runs under mpirun (parallel/workers.h), or else each in a child process (forked_passes.h). */
#ifndef TW_REPLAY_PARALLEL_H
#define TW_REPLAY_PARALLEL_H

#include "replay/pass_packing.h"

/* `passes` is an array. They have no observers, and all have the same `saving`.
 * Returns false if `take` did. */
bool tw_run_passes(const struct tw_model *model, const struct tw_pass *passes, tw_take_pass *take,
                   void *context);

#endif
