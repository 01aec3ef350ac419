/* Adds up waits by where they happened and by the work that caused them. A wait's cause is what
 * the chain that ended it holds beyond the waiter's own. */
#ifndef TW_ANALYSIS_REPLAY_CAUSES_H
#define TW_ANALYSIS_REPLAY_CAUSES_H

#include "analysis/replay/chain.h"

struct tw_causes;

struct tw_causes *tw_causes_new(const struct tw_model *model);

void tw_causes_add(struct tw_causes *causes, const struct tw_wait_interval *wait,
                   const struct tw_segment *late, const struct tw_segment *waiter);

/* Frees `causes`, and returns an array for the caller to free. */
struct tw_wait *tw_causes_finish(struct tw_causes *causes);

#endif
