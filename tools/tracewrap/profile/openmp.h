/* What a run's parallel regions cost, and what it spends outside them. */
#ifndef TW_PROFILE_OPENMP_H
#define TW_PROFILE_OPENMP_H

#include "profile/model.h"

/* Completes model->openmp, after tw_model_finish(). */
void tw_openmp_finish(struct tw_model *model);

/* Whether it is a barrier or a wait for tasks, which the regions' own findings cover. */
bool tw_is_openmp_barrier(const struct tw_lock *lock);

#endif
