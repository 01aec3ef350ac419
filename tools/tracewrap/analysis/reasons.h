/* Says why the cause of each wait took its time: work, no CPU, blocked, or in the kernel. */
#ifndef TW_ANALYSIS_REASONS_H
#define TW_ANALYSIS_REASONS_H

#include "profile/model.h"

/* Splits the rows of model->waits, whatever made them, into one for each reason. */
void tw_give_reasons(struct tw_model *model);

/* An array by thread: how long it stood still in MPI calls, where other ranks were seen to poll.
 * Such a thread was stopped or frozen, which the kernel counts as sleep. */
double *tw_find_standstills(const struct tw_model *model);

#endif
