/* What to look at first, in sentences. */
#ifndef TW_ANALYSIS_FINDINGS_FINDINGS_H
#define TW_ANALYSIS_FINDINGS_FINDINGS_H

#include "profile/model.h"

struct tw_finding {
    const char *kind; /* docs/report.md lists them */
    double time_s;    /* at stake */
    char *text;
    bool is_estimate; /* it rests in part on a sample of the timeline */

    /* What it is about, in the model. Any may be NULL. */
    const struct tw_function *work; /* to blame */
    const struct tw_function *call; /* in which others wait for that, */
    const struct tw_node *site;     /* and on which path */
};

/* An array of a few, the weightiest first. */
struct tw_finding *tw_find(const struct tw_model *model);
void tw_findings_free(struct tw_finding *findings);

/* If the holder's function takes the lock for several callers, the one that tells this path from
 * the others. Else NULL. */
const struct tw_function *tw_holder_caller(const struct tw_model *model, const struct tw_lock *lock,
                                           const struct tw_holder *holder);

#endif
