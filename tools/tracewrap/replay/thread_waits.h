/* Lists the waits among threads by the rules that the totals follow, for a part of the run. A wait
 * for a lock is charged to the holders that the runtime blamed, and a worker's at the end of an
 * OpenMP region is a wait at its barrier. All else is left to the chains of work (causes.h). */
#ifndef TW_REPLAY_THREAD_WAITS_H
#define TW_REPLAY_THREAD_WAITS_H

#include "replay/engine.h"

struct tw_thread_waits *tw_thread_waits_new(const struct tw_model *model);

/* Adds the waits for locks to the pass's, and frees the rest. */
void tw_thread_waits_finish(struct tw_engine *engine);

/* The cursor's event is a TW_EVENT_BLAMED. */
void tw_note_blame(struct tw_engine *engine, const struct tw_cursor *cursor, double at_s);

/* The cursor has entered a call, which is looked at for being a worker's idle time. */
void tw_note_entry(struct tw_engine *engine, const struct tw_cursor *cursor);

/* The cursor has reached `own`, in a barrier that ends once `latest` has come. If that is the end
 * of a region, the waits of its idle workers end too. */
void tw_end_idle_waits(struct tw_engine *engine, uint32_t token, const struct tw_timestamp *own,
                       const struct tw_timestamp *latest);

/* Returns whether the cursor's wait, which it may change, is one for the chains of work. */
bool tw_place_thread_wait(struct tw_engine *engine, const struct tw_cursor *cursor,
                          struct tw_wait_interval *wait);

#endif
