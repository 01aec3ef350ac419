/* Cuts a pass over a whole run into slices of time, which can be replayed at once (parallel.h).
 *
 * A slice first replays a short lead-in without counting it, to learn what is in flight at its
 * first cut. The work that came before is joined on afterwards (stitching.h), so waits, causes and
 * the critical path come out as they do in one piece, but for a sample or so of each thread at
 * each cut, and the order of events that have the same time. The number of slices follows from the
 * run alone, so that even rounding is the same however many processes share them. */
#ifndef TW_REPLAY_DIVIDED_H
#define TW_REPLAY_DIVIDED_H

#include "replay/engine.h"

/* 1 if the run is too small to gain by it, or cannot be cut. */
int tw_slice_count(const struct tw_model *model);

/* As tw_run_pass(). Returns false, and leaves the pass as it was, if it needs one piece. */
bool tw_run_in_slices(const struct tw_model *model, struct tw_pass *pass, int count);

/* The `links` of an aligning pass, without the trips that cross a cut. */
struct tw_clock_link *tw_find_trips_in_slices(const struct tw_model *model,
                                              const struct tw_pass *pass, int count);

#endif
