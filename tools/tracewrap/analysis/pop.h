/* The efficiencies of the POP centre's multiplicative model, from totals. Useful time is all that
 * is outside MPI, OpenMP's runtime and waits for other threads. */
#ifndef TW_ANALYSIS_POP_H
#define TW_ANALYSIS_POP_H

#include "profile/wait_analysis.h"

struct tw_pop tw_find_pop(const struct tw_model *model);

#endif
