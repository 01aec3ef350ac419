/* Steps in words, for the text report and the page. The caller frees each result. */
#ifndef TW_ANALYSIS_STEPS_WORDING_H
#define TW_ANALYSIS_STEPS_WORDING_H

#include "profile/steps.h"

/* An array, for tw_free_texts(): what the step is, its count, median and spread, and then its
 * lasting changes. The model must have steps. */
char **tw_steps_sentences(const struct tw_model *model);

/* "solve on rank 1", "no CPU in solve on thread 2", or "not known" */
char *tw_step_cause_text(const struct tw_model *model, const struct tw_step_cause *cause);

/* Code that is not timed is often a helper, whose caller says more. Returns that, or NULL. */
const struct tw_function *tw_caller_to_name(const struct tw_model *model, int node);

/* " on rank 1", " on rank 1, thread 2", " on thread 2"; nothing if the run has one thread. */
char *tw_on_thread_text(const struct tw_model *model, int thread);

#endif
