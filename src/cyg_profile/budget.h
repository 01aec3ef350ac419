/* Keeps the hooks within TRACE_BUDGET by retiring the functions that are called most and do least.
 */
#ifndef TW_CYG_PROFILE_BUDGET_H
#define TW_CYG_PROFILE_BUDGET_H

#include "core/process.h"
#include "core/thread.h"

extern const struct tw_part tw_budget_part;

/* For an acquired thread whose calls_to_review has run out. Never blocks. */
void tw_budget_review(struct tw_thread *thread);

#endif
