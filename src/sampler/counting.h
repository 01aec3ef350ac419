/* Runs PAPI on every thread, and charges the events of TRACE_COUNTERS to call paths. It comes
 * before the calibration among the parts, so that a call's measured cost includes the reads. */
#ifndef TW_SAMPLER_COUNTING_H
#define TW_SAMPLER_COUNTING_H

#include "core/process.h"

extern const struct tw_part tw_counting_part;

#endif
