#include "profile/wait_analysis.h"

#include "base/units.h"

char *tw_coverage_text(const struct tw_wait_analysis *analysis)
{
    return tw_format("from %s to %s of the run", tw_seconds(analysis->from_s).text,
                     tw_seconds(analysis->to_s).text);
}

double tw_covered_seconds(const struct tw_wait_analysis *analysis)
{
    double seconds = 0;
    TW_EACH (span, analysis->coverage)
        seconds += span->to_s - span->from_s;
    return seconds;
}

char *tw_estimate_text(const struct tw_wait_analysis *analysis)
{
    char *text =
        tw_format("they rest on the totals, and on events for %s of the time, in %s",
                  tw_percent(tw_covered_seconds(analysis), analysis->to_s - analysis->from_s).text,
                  tw_counted(arrlenu(analysis->coverage), "span").text);
    if (analysis->from_totals >= 0.05)
        tw_append(&text,
                  ". For %s of the waiting, no such events were kept, and the cause is where the "
                  "ranks' totals differ",
                  tw_percent(analysis->from_totals, 1).text);
    return text;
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
    arrfree(analysis->critical_nodes);
    arrfree(analysis->coverage);
    free(analysis);
}
