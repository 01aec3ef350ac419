/* Finds the program's step, and says how long its calls took, which were slow, and why. */
#ifndef TW_ANALYSIS_STEPS_STEPS_H
#define TW_ANALYSIS_STEPS_STEPS_H

#include "profile/steps.h"

/* Fills in model->repetition->steps, unless nothing repeats. `name` is the selection's `steps`.
 * Returns NULL, or a message for the caller to free. */
char *tw_find_steps(struct tw_model *model, const char *name);

/* Some steps in a row, on the aligned clocks. */
struct tw_step_span {
    uint64_t first, last;
    double from_s, to_s;
};

/* locate.c: the step with that number or, if its own times were not kept, the fewest steps around
 * it whose times were. Returns NULL, or a message for the caller to free. */
char *tw_locate_step(const struct tw_model *model, uint64_t number, struct tw_step_span *span);

#endif
