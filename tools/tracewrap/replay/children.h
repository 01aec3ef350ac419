/* Runs each pass in a child process, which has the model without a copy being made. Threads would
 * not do: even a look-up in one of the model's hash maps writes to it. */
#ifndef TW_REPLAY_CHILDREN_H
#define TW_REPLAY_CHILDREN_H

#include "replay/pass_packing.h"

/* As tw_run_passes(), `jobs` at a time. A pass whose child fails is run by this process. */
bool tw_run_in_children(const struct tw_model *model, const struct tw_pass *passes, size_t jobs,
                        tw_take_pass *take, void *context);

#endif
