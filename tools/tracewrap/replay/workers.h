/* Shares passes among the ranks of a report that runs under mpirun. Rank 0 loads the run and adds
 * up the results. The others are its workers, and each reads only the events of its own passes. */
#ifndef TW_REPLAY_WORKERS_H
#define TW_REPLAY_WORKERS_H

#include "replay/pass_packing.h"

/* As tw_run_passes(). A pass whose files its worker cannot read is run by this process. */
bool tw_run_on_workers(const struct tw_model *model, const struct tw_pass *passes,
                       tw_take_pass *take, void *context);

/* A worker's life: returns when rank 0 has called the next. */
void tw_serve_passes(void);

/* Returns false if they are in the middle of passes, and so cannot be told. */
bool tw_dismiss_workers(void);

#endif
