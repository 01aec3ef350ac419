/* How long each pass through a region or a timed function took. */
#ifndef TW_ANALYSIS_PASSES_H
#define TW_ANALYSIS_PASSES_H

#include "profile/model.h"

/* An array of seconds, over all threads, for the caller to free. Recursion counts once, and a pass
 * that a gap cuts not at all. NULL if the run has no timeline. */
double *tw_pass_lengths(const struct tw_model *model, const char *region);

#endif
