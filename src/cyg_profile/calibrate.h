#ifndef TW_CYG_PROFILE_CALIBRATE_H
#define TW_CYG_PROFILE_CALIBRATE_H

#include "core/thread.h"

/* Measures what a timed call costs on this machine, into the header. Takes some microseconds. */
void tw_calibrate_hooks(struct tw_thread *thread);

#endif
