/* trace_push() and trace_pop(). A region is a frame that no return closes: when the function that
 * opened it returns, it moves out to that function's caller. */
#ifndef TW_CYG_PROFILE_REGIONS_H
#define TW_CYG_PROFILE_REGIONS_H

#include "core/process.h"

extern const struct tw_part tw_regions_part;

#endif
