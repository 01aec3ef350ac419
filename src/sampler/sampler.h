/* Runs the sample sources on every thread, and shares their signal with the program. */
#ifndef TW_SAMPLER_SAMPLER_H
#define TW_SAMPLER_SAMPLER_H

#include "core/process.h"

extern const struct tw_part tw_sampler_part;

#endif
