#ifndef TW_ANALYSIS_ESTIMATES_SERIES_TIMES_H
#define TW_ANALYSIS_ESTIMATES_SERIES_TIMES_H

#include "profile/series.h"

/* tw_series_times() for every thread, from all shards. `spans` is an array by thread, as is
 * `times`. */
void tw_gather_series_times(const struct tw_model *model, const struct tw_tick_span *spans,
                            struct tw_seconds_by_index **times);

#endif
