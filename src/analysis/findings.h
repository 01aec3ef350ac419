/* What to look at first, in sentences. */
#ifndef TW_ANALYSIS_FINDINGS_H
#define TW_ANALYSIS_FINDINGS_H

#include "analysis/model.h"

struct tw_finding {
    const char *kind; /* lock, imbalance, mpi, function, blocked or region */
    double time_s;    /* at stake */
    char *text;
};

/* An array of a few, the weightiest first. */
struct tw_finding *tw_find(const struct tw_model *model);
void tw_findings_free(struct tw_finding *findings);

#endif
