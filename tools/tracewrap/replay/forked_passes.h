/* Runs each pass in a child process, which has the model without a copy being made. A child
 * that stays, as a worker does, would need its own copy of every thread's track. */
#ifndef TW_REPLAY_FORKED_PASSES_H
#define TW_REPLAY_FORKED_PASSES_H

#include "replay/pass_packing.h"

/* As tw_run_passes(), `jobs` at a time. A pass whose child fails is run by this process. */
bool tw_run_in_children(const struct tw_model *model, const struct tw_pass *passes, size_t jobs,
                        tw_take_pass *take, void *context);

#endif
