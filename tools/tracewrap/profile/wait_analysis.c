#include "profile/wait_analysis.h"

#include "base/units.h"

char *tw_coverage_text(const struct tw_wait_analysis *analysis)
{
    return tw_format("from %s to %s of the run", tw_seconds(analysis->from_s).text,
                     tw_seconds(analysis->to_s).text);
}

void tw_wait_analysis_free(struct tw_wait_analysis *analysis)
{
    if (!analysis)
        return;
    TW_EACH (delay, analysis->delays) {
        arrfree(delay->waiters);
        arrfree(delay->culprits);
    }
    TW_EACH (misplacement, analysis->misplacements) {
        arrfree(misplacement->processes);
        free(misplacement->text);
    }
    arrfree(analysis->delays);
    arrfree(analysis->misplacements);
    arrfree(analysis->critical);
    free(analysis);
}
