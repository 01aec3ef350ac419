/* Works out what follows from the nodes' own times. */
#ifndef TW_PROFILE_TOTALS_H
#define TW_PROFILE_TOTALS_H

#include "profile/model.h"

/* Once every node has its own times: works out inclusive times and functions' totals, and sorts. */
void tw_model_finish(struct tw_model *model);

#endif
