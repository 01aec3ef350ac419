#include "profile/wait_analysis.h"

#include "base/units.h"

char *tw_coverage_text(const struct tw_study *study)
{
    return tw_format("from %s to %s of the run", tw_seconds(study->from_s).text,
                     tw_seconds(study->to_s).text);
}

void tw_study_free(struct tw_study *study)
{
    if (!study)
        return;
    TW_EACH (delay, study->delays) {
        arrfree(delay->waiters);
        arrfree(delay->culprits);
    }
    TW_EACH (misplacement, study->misplacements) {
        arrfree(misplacement->processes);
        free(misplacement->text);
    }
    arrfree(study->delays);
    arrfree(study->misplacements);
    arrfree(study->critical);
    free(study);
}
