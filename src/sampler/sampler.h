/* Runs the sample sources on every thread, and shares their signal with the program. */
#ifndef TW_SAMPLER_SAMPLER_H
#define TW_SAMPLER_SAMPLER_H

#include <signal.h>

#include "core/process.h"

extern const struct tw_part tw_sampler_part;

/* The handler of TW_SAMPLE_SIGNAL. */
void tw_handle_sample(int number, siginfo_t *info, void *context);

#endif
