/* Blames waiting on threads that were woken but then lacked a CPU. */
#ifndef TW_ANALYSIS_WAKING_H
#define TW_ANALYSIS_WAKING_H

#include "profile/model.h"

/* Moves such time from the rows of model->waits, which have their reasons, into rows of its own. */
void tw_blame_slow_waking(struct tw_model *model);

#endif
