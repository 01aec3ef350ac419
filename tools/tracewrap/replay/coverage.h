/* The time for which every process has a timeline. Outside it, waits may have one side only. */
#ifndef TW_REPLAY_COVERAGE_H
#define TW_REPLAY_COVERAGE_H

#include "profile/wait_analysis.h"

/* The run, less what is outside any process's TRACE_WINDOW and, in format version 1, after the
 * first timeline was full. Clocks must be aligned. */
struct tw_time_span tw_recorded_span(const struct tw_model *model);

/* That, less the gaps: an array of spans in order, for the caller to free. */
struct tw_time_span *tw_find_coverage(const struct tw_model *model);

/* The one of the spans that has this moment, or NULL. */
static inline const struct tw_time_span *tw_span_at(const struct tw_time_span *spans, double at_s)
{
    size_t count = TW_COUNT_UP_TO(spans, from_s, at_s);
    return count && at_s <= spans[count - 1].to_s ? &spans[count - 1] : NULL;
}

/* Whether thinning has left a gap in any timeline. */
bool tw_has_gaps(const struct tw_model *model);

#endif
