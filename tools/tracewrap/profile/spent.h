/* Each thread's own time at the nodes of the call tree, by reason. Shards keep it (shards.h). */
#ifndef TW_PROFILE_SPENT_H
#define TW_PROFILE_SPENT_H

#include "profile/model.h"

/* Is given a thread's times, as an array that lasts for the call. It leaves out trifles, and has
 * all time as work if the thread's running_s is NAN. It must not ask the shards anything itself. */
typedef void tw_spent_visitor(void *context, int thread, const struct tw_spent *spent);

/* Calls it for each of a sorted array of threads in turn, or with NULL for all. Those that have no
 * times are left out. */
void tw_visit_spent(const struct tw_model *model, const int *threads, tw_spent_visitor *visit,
                    void *context);

#endif
