#include "analysis/findings/findings.h"

#include "analysis/findings/finder.h"
#include "profile/wait_analysis.h"

static int by_gain(const void *a, const void *b)
{
    const struct tw_finding *left = a, *right = b;
    int order = TW_ORDER(right->gain_s, left->gain_s);
    order = order ? order : TW_ORDER(right->time_s, left->time_s);
    return order ? order : strcmp(left->text, right->text);
}

struct tw_finding *tw_find(const struct tw_model *model)
{
    struct tw_finder finder = {.model = model};
    tw_find_locks(&finder);
    tw_find_mpi(&finder);
    tw_find_openmp(&finder);
    tw_find_idle_workers(&finder);
    tw_find_allocation(&finder);
    tw_find_page_faults(&finder);
    tw_find_no_cpu(&finder);
    tw_find_hot_code(&finder);
    tw_find_over_time(&finder);
    TW_SORT(finder.findings, by_gain);
    TW_EACH (finding, finder.findings)
        if (model->wait_analysis && model->wait_analysis->is_range)
            tw_append(&finding->text, " This is %s.",
                      tw_phrase_keep(&finder, tw_coverage_text(model->wait_analysis)));
    tw_free_texts(finder.scraps);
    return finder.findings;
}

void tw_findings_free(struct tw_finding *findings)
{
    TW_EACH (finding, findings) {
        free(finding->text);
        free(finding->advice);
        arrfree(finding->ranks);
        arrfree(finding->threads);
    }
    arrfree(findings);
}
