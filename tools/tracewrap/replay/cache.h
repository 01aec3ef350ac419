/* Keeps the outcome of replaying a large finished run in its directory. The file names the run and
 * the model that it was made from and has a checksum, so a stale or damaged one is passed over. */
#ifndef TW_REPLAY_CACHE_H
#define TW_REPLAY_CACHE_H

#include "replay/engine.h"

/* Stands for the model and for the files as they are now. 0 if the run is not worth a cache. */
uint64_t tw_cache_key(const struct tw_model *model);

/* Sets the pass's results and the model's clocks, if they are there. */
bool tw_cache_read(const struct tw_model *model, uint64_t key, struct tw_pass *pass);

/* Failure is silent: the next report only takes longer. */
void tw_cache_write(const struct tw_model *model, uint64_t key, const struct tw_pass *pass);

#endif
