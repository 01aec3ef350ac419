/* Measures what a timed call costs on this machine, into the header. It takes some microseconds, at
 * the start of the process. */
#ifndef TW_CYG_PROFILE_CALIBRATE_H
#define TW_CYG_PROFILE_CALIBRATE_H

#include "core/process.h"

extern const struct tw_part tw_calibration_part;

#endif
