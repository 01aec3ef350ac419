/* Causes, the critical path and what-if for the whole of a run whose timeline has gaps.
 *
 * The run is cut into parts. The series of totals says how long each process spent in each call in
 * a part, and the kept epochs that are most like the part say what that time was spent waiting for.
 * Where none is like it, the ranks' totals are compared.
 *
 * Each epoch is replayed alone. A thread's first wait in one does not count, since the work that it
 * was for may lie before the epoch. */
#ifndef TW_ANALYSIS_ESTIMATES_ESTIMATES_H
#define TW_ANALYSIS_ESTIMATES_ESTIMATES_H

#include "replay/engine.h"

/* Gives the pass its results, as tw_run_pass() would have for a timeline with no gaps. Its times
 * must be finite, and take in all of `coverage`, which is an array. */
void tw_estimate_pass(const struct tw_model *model, const struct tw_time_span *coverage,
                      struct tw_pass *pass);

#endif
