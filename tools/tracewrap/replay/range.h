/* A model of part of a run. Each file's totals are made again from its events in that part, and
 * then loaded as any file is, so that every table means the same span of time. */
#ifndef TW_REPLAY_RANGE_H
#define TW_REPLAY_RANGE_H

#include "profile/load/load.h"

/* Replaces the model of a whole run by one of the time between two moments, counted from the start
 * of the run. Call it before any analysis. Returns NULL, or a message for the caller to free. */
char *tw_model_narrow(struct tw_model *model, struct tw_selection selection, double from_s,
                      double to_s);

#endif
