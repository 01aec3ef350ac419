/* Adds up waits by where they happened and by the work that caused them. A wait's cause is what
 * the chain that ended it holds beyond the waiter's own. */
#ifndef TW_REPLAY_CAUSES_H
#define TW_REPLAY_CAUSES_H

#include "base/packing.h"
#include "replay/chain.h"

struct tw_causes;

/* `parts`: how many such sums share the run, and so the effort that may be spent on it. */
struct tw_causes *tw_causes_new(size_t threads, int parts);
void tw_causes_free(struct tw_causes *causes);

/* Hints that this wait will be added: an early one, and one for when that has had its effect. */
void tw_causes_prefetch(const struct tw_causes *causes, const struct tw_wait_interval *wait);

void tw_causes_prefetch_indirect(const struct tw_causes *causes,
                                 const struct tw_wait_interval *wait);

void tw_causes_add(struct tw_causes *causes, const struct tw_wait_interval *wait,
                   const struct tw_segment *late, const struct tw_segment *waiter);

/* Returns an array for the caller to free. */
struct tw_wait *tw_causes_list(const struct tw_causes *causes, const struct tw_model *model);

/* Packs the sums (base/packing.h), and adds packed sums to others of the same run. */
void tw_causes_pack(const struct tw_causes *causes, struct tw_packer *out);
void tw_causes_add_packed(struct tw_causes *causes, struct tw_packer *in);

#endif
